"""Guo and Hall's thinning (Communications of the ACM 32(3), 1989), visiting only inked pixels."""

import numpy as np

from sigtorch.compiling import compiled
from sigtorch.imaging.specks import flat_copy, inked_pixels

RING = ((0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1))


def _removable(turn: int) -> np.ndarray:
    """For each of the 256 neighbourhoods, whether this half of a round deletes the pixel."""
    x = [(np.arange(256) >> (bit + turn) % 8 & 1).astype(bool) for bit in range(9)]
    sides = range(0, 8, 2)
    crossings = np.sum([~x[i] & (x[i + 1] | x[i + 2]) for i in sides], axis=0)
    neighbours = np.minimum(
        np.sum([x[i] | x[i + 1] for i in sides], axis=0),
        np.sum([x[i + 1] | x[i + 2] for i in sides], axis=0),
    )
    return (crossings == 1) & np.isin(neighbours, (2, 3)) & ~((x[1] | x[2] | ~x[7]) & x[0])


HALF_ROUNDS = np.array([_removable(0), _removable(4)])


@compiled
def thin(ink: np.ndarray) -> np.ndarray:
    """The one-pixel skeleton of a 0/1 mask."""
    width, flat = ink.shape[1], flat_copy(ink, 1)
    inked = inked_pixels(flat)
    gone, before = np.empty_like(inked), -1
    while len(inked) != before:
        before = len(inked)
        for removable in HALF_ROUNDS:
            kept = removed = 0
            for pixel in inked:
                code = 0
                for bit, (down, across) in enumerate(RING):
                    code |= flat[np.uint64(pixel + down * (width + 2) + across)] << bit
                inked[np.uint64(kept)] = gone[np.uint64(removed)] = pixel
                removed += removable[np.uint64(code)]
                kept += not removable[np.uint64(code)]
            for pixel in gone[:removed]:
                flat[pixel] = 0
            inked = inked[:kept]
    skeleton = np.zeros(ink.shape, np.uint8)
    for pixel in inked:
        skeleton[pixel // (width + 2) - 1, pixel % (width + 2) - 1] = 1
    return skeleton
