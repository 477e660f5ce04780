"""Find each part's counterpart in another signature, after bending one onto the other."""

from typing import NamedTuple

import torch
from torch import Tensor

LOOSE, TIGHT = 0.25, 0.6  # the cost of squared distance, before and after bending
COST_FLOOR = 0.03  # below this, a closer match is luck
STIFFNESS = 0.45  # the reach over which the bending is smoothed, in layout units


def _nearness(points: Tensor, targets: Tensor, weight: float) -> tuple[Tensor, Tensor]:
    """Two factors whose product is minus the weighted squared distance."""

    def lift(xy: Tensor) -> tuple[Tensor, Tensor]:
        return xy.square().sum(-1, keepdim=True), torch.ones_like(xy[..., :1])

    left = torch.cat([-2 * points, *lift(points)], -1)
    return -weight * left, torch.cat([targets, *reversed(lift(targets))], -1).mT


def smoothing(positions: Tensor) -> Tensor:
    """(N, PARTS, PARTS): how much each part's movement counts for each other part."""
    return torch.bmm(*_nearness(positions, positions, 0.5 / STIFFNESS**2)).clamp_(-30).exp_()


class Match(NamedTuple):
    """For each part of one side of each pair (N, PARTS)."""

    partner: Tensor  # its counterpart on the other side
    unlikeness: Tensor  # of their descriptors
    strain: Tensor  # the cost of the distance between them that bending left

    @property
    def cost(self) -> Tensor:
        return (self.unlikeness + self.strain / 2).clamp(0)


@torch.no_grad()
def counterparts(
    likeness: Tensor, positions: Tensor, others: Tensor, smooth: Tensor
) -> list[Match]:
    """The matches in both directions, for pairs whose parts have likeness (N, PARTS, PARTS)."""
    merit, index = torch.baddbmm(likeness, *_nearness(positions, others, LOOSE)).max(2)
    trust = (4 * (merit - 1)).clamp(-30).exp()[..., None]
    moves = others.gather(1, index[..., None].expand(-1, -1, 2)) - positions
    sums = smooth @ torch.cat([moves * trust, trust], -1)
    bent = positions + sums[..., :2] / (sums[..., 2:] + 1e-3)
    merits, matches = torch.baddbmm(likeness, *_nearness(bent, others, TIGHT)), []
    for side in (2, 1):
        merit, index = merits.max(side)
        alike = likeness.gather(side, index.unsqueeze(side)).squeeze(side)
        matches.append(Match(index, 1 - alike, alike - merit))
    return matches


def pooled(costs: Tensor, weights: Tensor) -> Tensor:
    return (costs * weights).sum(-1) / weights.sum(-1)
