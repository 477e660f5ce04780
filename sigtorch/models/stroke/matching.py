"""Find each part's counterpart in another signature, after bending one onto the other."""

from typing import Any, NamedTuple

import numpy as np
from torch import Tensor

from sigtorch.compiling import compiled
from sigtorch.models.stroke.settings import PARTS, Settings

STEPS = 2**16  # merits are compared as whole numbers, with this many steps to a unit


class Match(NamedTuple):
    """For each part of one side of each pair (asked, known, PARTS)."""

    partner: np.ndarray  # its counterpart on the other side
    likeness: np.ndarray  # of their descriptors
    strain: np.ndarray  # the cost of the distance between them that bending left


def log_cost(likeness: np.ndarray, strain: np.ndarray | float, settings: Settings) -> np.ndarray:
    return np.log(np.maximum(1 - likeness + strain, 0) + settings.cost_floor)


def pooled(costs: Any, weights: Any) -> Any:
    return (costs * weights).sum(-1) / weights.sum(-1)


@compiled
def _best(
    likeness: np.ndarray, own: np.ndarray, other: np.ndarray, weight: np.float32
) -> np.ndarray:
    """Each part's best merit and partner, as merit * PARTS + partner, for both sides.

    A merit is the likeness less the weighted squared distance. The largest of such whole numbers
    is found with vector instructions, unlike the place of the largest float.
    """
    best = np.full((2, PARTS), -(2**31), np.int32)
    for i in range(PARTS):
        x, y, row, top = own[0, i], own[1, i], likeness[i], np.int32(-(2**31))
        for j in range(PARTS):
            merit = row[j] - weight * ((x - other[0, j]) ** 2 + (y - other[1, j]) ** 2)
            key = np.int32(max(merit, np.float32(-200)) * np.float32(STEPS)) * PARTS
            top = max(top, np.int32(key + j))
            best[1, j] = max(best[1, j], np.int32(key + i))
        best[0, i] = top
    return best


@compiled
def _match(
    likeness: np.ndarray,
    own: np.ndarray,
    other: np.ndarray,
    smooth: np.ndarray,
    weights: np.ndarray,
    out: np.ndarray,
) -> None:
    """Fill (sides, Match's fields, PARTS) for one pair. Places are (2, PARTS)."""
    loose, tight, trust, strain = weights
    pulls, bent = np.empty((3, PARTS), np.float32), np.empty((2, PARTS), np.float32)
    for i, key in enumerate(_best(likeness, own, other, loose)[0]):
        pulls[2, i] = np.exp(max(trust * (key // PARTS / STEPS - 1), -30))
        for axis in range(2):
            pulls[axis, i] = pulls[2, i] * (other[axis, key % PARTS] - own[axis, i])
    for i in range(PARTS):
        x, y, total = np.float32(0), np.float32(0), np.float32(1e-3)
        for j in range(PARTS):
            x += smooth[i, j] * pulls[0, j]
            y += smooth[i, j] * pulls[1, j]
            total += smooth[i, j] * pulls[2, j]
        bent[0, i], bent[1, i] = own[0, i] + x / total, own[1, i] + y / total
    for side, keys in enumerate(_best(likeness, bent, other, tight)):
        for i, key in enumerate(keys):
            partner = key % PARTS
            alike = likeness[partner, i] if side else likeness[i, partner]
            out[side, 0, i], out[side, 1, i] = partner, alike
            out[side, 2, i] = strain * max(alike - key // PARTS / STEPS, 0)


def counterparts(
    asked: Tensor, known: Tensor, positions: np.ndarray, others: np.ndarray, settings: Settings
) -> list[Match]:
    """The matches of every pair in both directions, from each side's descriptors and positions."""
    products = (asked.detach().flatten(0, 1) / settings.experts) @ known.detach().flatten(0, 1).T
    shape = (len(asked), PARTS, len(known), PARTS)
    likeness = products.view(shape).transpose(1, 2).contiguous().float().numpy(force=True)
    weights = np.array([settings.loose, settings.tight, settings.trust, settings.strain], "f4")
    found = np.empty((len(asked), len(known), 2, len(Match._fields), PARTS), np.float32)
    for a, own in enumerate(positions.mT.copy()):
        squares = np.square(own[0, :, None] - own[0]) + np.square(own[1, :, None] - own[1])
        smooth = np.exp(np.maximum(squares * (-0.5 / settings.stiffness**2), -30))
        for k, other in enumerate(others.mT.copy()):
            _match(likeness[a, k], own, other, smooth, weights, found[a, k])
    sides = found.transpose(2, 3, 0, 1, 4)
    return [Match(partner.astype(np.intp), *rest) for partner, *rest in sides]
