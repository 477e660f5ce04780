"""Remove specks. This runs on every image of a bulk extraction, so it is compiled."""

import numba
import numpy as np

from sigtorch.imaging.ink import SPECK_AREA


@numba.njit(cache=True, nogil=True)
def flat_copy(ink: np.ndarray, border: int) -> np.ndarray:
    """The mask with a blank border, as one row that can be read eight pixels at a time."""
    height, width = ink.shape
    stride = width + 2 * border
    flat = np.zeros(((height + 2 * border) * stride + 7) // 8 * 8, np.uint8)
    for y in range(height):
        source, target = ink[y], flat[(y + border) * stride + border :]
        for x in range(width):
            target[x] = source[x]
    return flat


@numba.njit(cache=True, nogil=True)
def remove_specks(ink: np.ndarray) -> np.ndarray:
    """A 0/1 mask without its connected marks of at most SPECK_AREA pixels."""
    cleaned, unseen, stride = ink.copy(), flat_copy(ink, 1), ink.shape[1] + 2
    words, mark = unseen.view(np.uint64), np.empty(ink.size + 1, np.int32)
    steps = (-stride - 1, -stride, -stride + 1, -1, 1, stride - 1, stride, stride + 1)
    for word in range(len(words)):
        while words[word]:
            mark[0], done, size = 8 * word + np.argmax(unseen[8 * word : 8 * word + 8]), 0, 1
            unseen[mark[0]] = 0
            while done < size:
                for step in steps:
                    mark[size] = pixel = mark[done] + step
                    size += unseen[pixel]
                    unseen[pixel] = 0
                done += 1
            if size <= SPECK_AREA:
                for pixel in mark[:size]:
                    cleaned[pixel // stride - 1, pixel % stride - 1] = 0
    return cleaned
