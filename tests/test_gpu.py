import numpy as np
import pytest
import torch

from sigtorch import compare, load_model
from sigtorch.features.sets import FEATURE_SETS, Features

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")


def test_features_equal_the_cpus_even_in_reduced_precision():
    rng, features = np.random.default_rng(0), Features(list(FEATURE_SETS))
    darks = [255 * (rng.random(rng.integers(5, 400, 2)) < 0.2).astype(np.uint8) for _ in range(30)]
    expected = features.of(darks)
    with torch.autocast("cuda"):
        found = features.cuda().of(darks).cpu()
    counts = [name.startswith("mask_") for name in features.names]
    assert found[:, counts].equal(expected[:, counts])
    torch.testing.assert_close(found, expected)


def test_stroke_scores_equal_the_cpus(signed):
    questioned, *references = signed(0)
    on_gpu = compare(questioned, references, model=load_model(device="cuda"))
    assert on_gpu.score == pytest.approx(compare(questioned, references).score, abs=5e-3)
