"""The Laplacian edge and its mask counts compiled together, for bulk work on the CPU."""

import numpy as np

from sigtorch.compiling import compiled
from sigtorch.imaging.specks import flat_copy, inked_pixels


@compiled
def count_windows(ink: np.ndarray) -> np.ndarray:
    """How often each of the 512 window codes occurs, centred on the edge of a 0/1 mask."""
    stride, flat = ink.shape[1] + 4, flat_copy(ink, 2)
    edge = np.zeros_like(flat)
    # Slices in place of offsets let the compiler vectorise the loop.
    inner, centre, below = edge[stride:], flat[stride:], flat[2 * stride :]
    left, right = flat[stride - 1 :], flat[stride + 1 :]
    for i in range(len(below)):
        inner[i] = (flat[i] | below[i] | left[i] | right[i]) & ~centre[i]

    counts = np.zeros(512, np.int32)
    for pixel in inked_pixels(edge):
        code = 0
        for bit in range(9):
            code |= edge[np.uint64(pixel + (bit // 3 - 1) * stride + bit % 3 - 1)] << bit
        counts[np.uint64(code)] += 1
    return counts
