"""Remove specks. This runs on every image of a bulk extraction, so it is compiled."""

import numpy as np

from sigtorch.compiling import compiled
from sigtorch.imaging.ink import SPECK_AREA


@compiled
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


@compiled
def inked_pixels(flat: np.ndarray) -> np.ndarray:
    """The indices of a flat copy's ones."""
    # Each loop always stores, and steps on only after a hit: a branch here is often mispredicted.
    words, starts, count = flat.view(np.uint64), np.empty(len(flat) // 8 + 1, np.uint32), 0
    for word in range(len(words)):
        starts[np.uint64(count)] = 8 * word
        count += words[word] != 0
    found, total = np.empty(8 * count + 1, np.uint32), 0
    for start in starts[:count]:
        for step in range(8):
            found[np.uint64(total)] = start + step
            total += flat[np.uint64(start + step)]
    return found[:total]


@compiled
def remove_specks(ink: np.ndarray) -> np.ndarray:
    """A 0/1 mask without its connected marks of at most SPECK_AREA pixels."""
    cleaned, flat, stride = ink.copy(), flat_copy(ink, 1), ink.shape[1] + 2
    # Every mark has a first pixel, with no ink to its left or above. Only those need a look.
    firsts = np.zeros_like(flat)
    inner, centre, left = firsts[stride + 1 :], flat[stride + 1 :], flat[stride:]
    above, above_right = flat[1:], flat[2:]
    for i in range(len(centre)):
        inner[i] = centre[i] & ~(left[i] | flat[i] | above[i] | above_right[i])

    steps = (-stride - 1, -stride, -stride + 1, -1, 1, stride - 1, stride, stride + 1)
    mark = np.empty(SPECK_AREA + len(steps), np.int64)
    for first in inked_pixels(firsts):
        mark[0], flat[first], done, size = first, 0, 0, 1
        while done < size <= SPECK_AREA:
            for step in steps:
                mark[size] = pixel = mark[done] + step
                size += flat[pixel]
                flat[pixel] = 0
            done += 1
        for pixel in mark[:size]:
            flat[pixel] = 1
            if size <= SPECK_AREA:
                cleaned[pixel // stride - 1, pixel % stride - 1] = 0
    return cleaned
