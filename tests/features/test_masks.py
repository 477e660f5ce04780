from itertools import combinations, product

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from sigtorch.errors import SigtorchError
from sigtorch.features.fused import count_windows
from sigtorch.features.masks import MaskCounts
from sigtorch.features.patterns import MASKS, mask_codes
from sigtorch.features.sets import FEATURE_SETS, Features

inks = arrays(
    np.uint8, array_shapes(min_dims=2, max_dims=2, max_side=18), elements=st.integers(0, 1)
)


def pixel_loop(ink):
    f = np.pad(ink, 3).astype(float)
    edge = np.zeros(f.shape, int)
    inside = list(product(range(1, f.shape[0] - 1), range(1, f.shape[1] - 1)))
    for y, x in inside:
        edge[y, x] = f[y, x] - (f[y + 1, x] + f[y - 1, x] + f[y, x + 1] + f[y, x - 1]) / 4 < 0
    windows = [
        "/".join("".join(map(str, row)) for row in edge[y - 1 : y + 2, x - 1 : x + 2])
        for y, x in inside
    ]
    return [windows.count(mask) for mask in MASKS]


@given(inks)
def test_conv2d_and_the_fused_kernel_equal_a_pixel_loop(ink):
    expected = pixel_loop(ink)
    assert MaskCounts()(torch.from_numpy(ink)[None, None].float())[0].tolist() == expected
    assert count_windows(ink)[mask_codes(MASKS)].tolist() == expected


def test_the_masks_are_the_centre_and_two_neighbours_that_do_not_touch():
    ring = [0, 1, 2, 5, 8, 7, 6, 3]
    pairs = [(ring[a], ring[b]) for a, b in combinations(range(8), 2) if b - a not in (1, 7)]
    assert sorted(mask_codes(MASKS)) == sorted(16 + 2**a + 2**b for a, b in pairs)


def test_reduced_precision_changes_no_count():
    ink = (torch.rand(2, 1, 60, 60, generator=torch.Generator().manual_seed(0)) < 0.3).float()
    with torch.autocast("cpu", torch.bfloat16):
        reduced = MaskCounts()(ink)
    assert reduced.equal(MaskCounts()(ink))


@given(st.lists(inks, min_size=2, max_size=4))
def test_padding_into_a_batch_changes_no_value(images):
    features, darks = Features(list(FEATURE_SETS)), [255 * image for image in images]
    alone = torch.cat([features.of([dark]) for dark in darks])
    torch.testing.assert_close(features.of(darks), alone, rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize("mask", ["000/101/000", "000111000", "00/11/00"])
def test_a_malformed_mask_is_refused(mask):
    with pytest.raises(SigtorchError, match="not a mask"):
        MaskCounts([mask])
