"""What the matching of two signatures shows, and what several references show together."""

from typing import NamedTuple

import torch
from torch import Tensor

from sigtorch.models.stroke.description import Description, Traits
from sigtorch.models.stroke.matching import (
    Match,
    at_partners,
    counterparts,
    log_cost,
    pooled,
    smoothing,
)
from sigtorch.models.stroke.settings import PARTS, Settings


class Facts(NamedTuple):
    """About one pair. Forth is from the questioned signature's parts, and back from the other's."""

    forth: Tensor  # the mean log cost of the matches
    back: Tensor
    worst_forth: Tensor  # the same, with the costliest parts counting most
    worst_back: Tensor
    strain: Tensor
    mutual: Tensor  # the share of parts whose partners choose them too
    torn: Tensor  # how far neighbouring parts are moved apart
    bending: Tensor  # how far the parts move, beyond what an affine map explains


TRAITS, FACTS = Traits._fields, Facts._fields
COMPARED = TRAITS[: TRAITS.index("fluency")]
HINTS = TRAITS[len(COMPARED) :]
EVIDENCE = (
    "best",  # the cost of each questioned part's best match in any reference
    *FACTS,  # as their means over the references
    *(f"closest_{name}" for name in FACTS),
    *(f"{name}_gap" for name in COMPARED),
    *(f"questioned_{name}" for name in HINTS),
    *(f"known_{name}" for name in (*HINTS, "length", "aspect")),
    "references",
)
_KNOWN = [TRAITS.index(name[6:]) for name in EVIDENCE if name.startswith("known_")]
# A pair's row: the questioned parts' costs and weights, the facts, and both signatures' traits.
_COLUMNS = [PARTS, PARTS, len(FACTS), len(TRAITS), len(TRAITS)]


def _facts(
    matches: list[Match], costs: list[Tensor], asked: Description, known: Description
) -> Facts:
    forth, back = matches
    position, weights = asked.position, (asked.weight, known.weight)
    moves = at_partners(known.position, forth.partner) - position
    returned = at_partners(position, back.partner.gather(1, forth.partner))
    steps = position.diff(dim=1).norm(dim=-1)
    is_stroke = (steps <= 2 * steps.mean(1, keepdim=True)).float()  # not a jump to the next stroke
    design = torch.cat([position, torch.ones_like(position[..., :1])], -1)
    ridge = torch.eye(3, device=design.device)
    affine = design @ torch.linalg.solve(design.mT @ design + ridge, design.mT @ moves)
    spacing = steps.median(1, keepdim=True).values
    worst = [
        pooled((3 * cost).exp(), own).log() / 3 for cost, own in zip(costs, weights, strict=True)
    ]
    return Facts(
        forth=pooled(costs[0], weights[0]),
        back=pooled(costs[1], weights[1]),
        worst_forth=worst[0],
        worst_back=worst[1],
        strain=((forth.strain + back.strain).mean(1) + 1e-3).log(),
        mutual=pooled((returned - position).norm(dim=-1) <= 1.5 * spacing, weights[0]),
        torn=pooled((moves.diff(dim=1).norm(dim=-1) + spacing + 1e-3).log(), is_stroke),
        bending=((moves - affine).norm(dim=-1).mean(1) + 1e-2).log(),
    )


def compare(asked: Description, known: Description, settings: Settings) -> Tensor:
    """(asked, known, columns): a row for each pair."""
    shape = (len(asked.position), len(known.position))

    def each_asked(values: Tensor) -> Tensor:
        return values[:, None].expand(*shape, *values.shape[1:]).flatten(0, 1)

    def each_known(values: Tensor) -> Tensor:
        return values.expand(*shape, *values.shape[1:]).flatten(0, 1)

    smooth = each_asked(smoothing(asked.position, settings))
    asked, known = Description(*map(each_asked, asked)), Description(*map(each_known, known))
    likeness = (asked.descriptor @ known.descriptor.mT).div_(settings.experts)
    matches = counterparts(likeness, asked.position, known.position, smooth, settings)
    costs = [log_cost(match.likeness, match.strain, settings) for match in matches]
    facts = _facts(matches, costs, asked, known)
    columns = [costs[0], asked.weight, *facts, asked.traits, known.traits]
    return torch.column_stack(columns).unflatten(0, shape)


def part_costs(pairs: Tensor) -> Tensor:
    return pairs[..., :PARTS]


def evidence(pairs: Tensor, settings: Settings) -> Tensor:
    """(questioned, EVIDENCE), from the pairs (questioned, references, columns)."""
    costs, weights, facts, asked, known = pairs.split(_COLUMNS, -1)
    closest = facts[..., :2].sum(-1).argmin(1, keepdim=True)
    asked, known = asked[:, 0], known.mean(1)
    gaps = (asked - known)[:, : len(COMPARED)] / pairs.new_tensor(settings.tolerances)
    return torch.column_stack(
        [
            pooled(costs.amin(1), weights[:, 0]),
            facts.mean(1),
            at_partners(facts, closest)[:, 0],
            gaps.square().log1p(),
            asked[:, len(COMPARED) :],
            known[:, _KNOWN],
            pairs.new_full([len(pairs)], pairs.shape[1]).log(),
        ]
    )


def evidence_among(pairs: Tensor, settings: Settings) -> Tensor:
    """The evidence of each reference against the others. It has no rows if there is only one."""
    count = len(pairs)
    if count == 1:
        return pairs.new_zeros(0, len(EVIDENCE))
    rows = torch.arange(count, device=pairs.device)[:, None]
    return evidence(pairs[rows, (rows + rows[1:].T) % count], settings)
