import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from sigtorch import compare, load_model
from sigtorch.detection.finder import Finder
from sigtorch.features.sets import FEATURE_SETS, Features
from tests.cheques import cheque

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


def test_a_cheque_gets_the_cpus_boxes(signed, tmp_path):
    image = cheque(tmp_path / "cheque.png", signed(0)[0], signed(1)[0])
    on_gpu, on_cpu = (Finder(device=device).find(image) for device in ("cuda", "cpu"))
    boxes = [sorted(one.box for one in found if one.is_sure) for found in (on_gpu, on_cpu)]
    assert len(boxes[0]) == 2
    np.testing.assert_allclose(*boxes, atol=3)


def test_a_batch_gets_the_cpus_decisions(run, enrolled, collection):
    on_gpu, on_cpu = (
        run("verify", enrolled.store.path, "--from", collection, "--device", device, "--json").rows
        for device in ("cuda", "cpu")
    )
    assert [row["decision"] for row in on_gpu] == [row["decision"] for row in on_cpu]
    assert {"accept", "reject"} <= {row["decision"] for row in on_gpu}


@pytest.mark.parametrize(
    "options",
    [
        ["model=stroke", "model.steps=8"],
        ["model=mlp", "draws=1", "model.examples=600", "model.epochs=3"],
        ["model=rules3ext", "identification.references=5"],
        ["model=detector", "model.steps=8", "model.init=shipped"],
        ["model=separator", "model.steps=8"],
    ],
    ids=lambda options: options[0],
)
def test_training_repeats_itself(run, collection, tmp_path, options):
    data = [f"data.root={collection}", "data.synthetic.writers=3", "references=4", "device=cuda"]
    for name in "ab":
        assert run("train", *options, *data, f"hydra.run.dir={tmp_path / name}").returncode == 0
    first, second = (load_file(tmp_path / name / "model.safetensors") for name in "ab")
    assert all(first[name].equal(second[name]) for name in first)
