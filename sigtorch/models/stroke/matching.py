"""Find each part's counterpart in another signature, after bending one onto the other."""

from typing import NamedTuple

import torch
from torch import Tensor

from sigtorch.models.stroke.settings import Settings


def _nearness(points: Tensor, targets: Tensor, weight: float) -> tuple[Tensor, Tensor]:
    """Two factors whose product is minus the weighted squared distance."""

    def lift(xy: Tensor) -> tuple[Tensor, Tensor]:
        return xy.square().sum(-1, keepdim=True), torch.ones_like(xy[..., :1])

    left = torch.cat([-2 * points, *lift(points)], -1)
    return -weight * left, torch.cat([targets, *reversed(lift(targets))], -1).mT


def smoothing(positions: Tensor, settings: Settings) -> Tensor:
    """(N, PARTS, PARTS): how much each part's movement counts for each other part."""
    factors = _nearness(positions, positions, 0.5 / settings.stiffness**2)
    return torch.bmm(*factors).clamp_(-30).exp_()


class Match(NamedTuple):
    """For each part of one side of each pair (N, PARTS)."""

    partner: Tensor  # its counterpart on the other side
    likeness: Tensor  # of their descriptors
    strain: Tensor  # the cost of the distance between them that bending left


def log_cost(likeness: Tensor, strain: Tensor, settings: Settings) -> Tensor:
    return ((1 - likeness + strain).clamp(0) + settings.cost_floor).log()


def at_partners(values: Tensor, partner: Tensor) -> Tensor:
    return values.gather(1, partner[..., None].expand(-1, -1, values.shape[-1]))


@torch.no_grad()
def counterparts(
    likeness: Tensor, positions: Tensor, others: Tensor, smooth: Tensor, settings: Settings
) -> list[Match]:
    """The matches in both directions, for pairs whose parts have likeness (N, PARTS, PARTS)."""
    merit, partner = torch.baddbmm(likeness, *_nearness(positions, others, settings.loose)).max(2)
    trust = (settings.trust * (merit - 1)).clamp(-30).exp()[..., None]
    moves = at_partners(others, partner) - positions
    sums = smooth @ torch.cat([moves * trust, trust], -1)
    bent = positions + sums[..., :2] / (sums[..., 2:] + 1e-3)
    merits, matches = torch.baddbmm(likeness, *_nearness(bent, others, settings.tight)), []
    for side in (2, 1):
        merit, partner = merits.max(side)
        alike = likeness.gather(side, partner.unsqueeze(side)).squeeze(side)
        matches.append(Match(partner, alike, settings.strain * (alike - merit)))
    return matches


def pooled(costs: Tensor, weights: Tensor) -> Tensor:
    return (costs * weights).sum(-1) / weights.sum(-1)
