"""Guo and Hall's thinning (Communications of the ACM 32(3), 1989), visiting only inked pixels."""

import numpy as np

RING = np.array([(0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1)])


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


HALF_ROUNDS = (_removable(0), _removable(4))


def thin(ink: np.ndarray) -> np.ndarray:
    """The one-pixel skeleton of a 0/1 mask."""
    padded = np.ascontiguousarray(np.pad(ink, 1))
    pixels = padded.ravel()
    offsets = (RING @ (padded.shape[1], 1))[:, None]
    bits = (1 << np.arange(8, dtype=np.uint8))[:, None]
    inked = np.flatnonzero(pixels.view(bool))
    before = -1
    while len(inked) != before:
        before = len(inked)
        for removable in HALF_ROUNDS:
            gone = removable[(pixels.take(inked + offsets) * bits).sum(0, dtype=np.uint8)]
            pixels[inked[gone]] = 0
            inked = inked[~gone]
    return np.ascontiguousarray(padded[1:-1, 1:-1])
