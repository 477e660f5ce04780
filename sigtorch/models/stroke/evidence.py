"""What the matching of two signatures shows, and what several references show together."""

from typing import NamedTuple

import numpy as np

from sigtorch.models.stroke.description import Description, Traits
from sigtorch.models.stroke.matching import Match, counterparts, log_cost, pooled
from sigtorch.models.stroke.settings import PARTS, Settings


class Facts(NamedTuple):
    """About one pair. Forth is from the questioned signature's parts, and back from the other's."""

    forth: np.ndarray  # the mean log cost of the matches
    back: np.ndarray
    worst_forth: np.ndarray  # the same, with the costliest parts counting most
    worst_back: np.ndarray
    strain: np.ndarray
    mutual: np.ndarray  # the share of parts whose partners choose them too
    torn: np.ndarray  # how far neighbouring parts are moved apart
    bending: np.ndarray  # how far the parts move, beyond what an affine map explains


TRAITS, FACTS = Traits._fields, Facts._fields
COMPARED = TRAITS[: TRAITS.index("fluency")]
HINTS = TRAITS[len(COMPARED) : -1]
EVIDENCE = (
    "best",  # the cost of each questioned part's best match in any reference
    *FACTS,  # as their means over the references
    *(f"closest_{name}" for name in FACTS),
    *(f"{name}_gap" for name in COMPARED),
    *(f"{name}_change" for name in HINTS),  # from the references to the questioned signature
    *(f"known_{name}" for name in (*HINTS, "variety", "length", "aspect")),
    "references",
)
_KNOWN = [TRAITS.index(name[6:]) for name in EVIDENCE if name.startswith("known_")]
# A pair's row: the questioned parts' costs and weights, the facts, and both signatures' traits.
_COLUMNS = np.cumsum([PARTS, PARTS, len(FACTS), len(TRAITS)])


def _facts(
    matches: list[Match], costs: list[np.ndarray], asked: Description, known: Description
) -> Facts:
    (forth, back), weights = matches, (asked.weight[:, None], known.weight)
    own, others = (side.position.copy().view(np.complex64)[..., 0] for side in (asked, known))
    a, k = np.arange(len(own))[:, None, None], np.arange(len(others))[:, None]
    moves = others[k, forth.partner] - own[:, None]
    returned = own[a, back.partner[a, k, forth.partner]]
    steps = abs(np.diff(own))[:, None]
    is_stroke = steps <= 2 * steps.mean(-1, keepdims=True)  # not a jump to the next stroke
    spacing = np.sort(steps)[..., PARTS // 2 - 1, None]
    design = np.dstack([asked.position, np.ones_like(asked.weight)])
    fit = np.linalg.solve(design.mT @ design + np.eye(3, dtype=np.float32), design.mT)
    affine = ((moves[:, :, None] * fit[:, None]).sum(-1)[..., None] * design.mT[:, None]).sum(2)
    worst = [np.log(pooled(np.exp(3 * c), w)) / 3 for c, w in zip(costs, weights, strict=True)]
    return Facts(
        forth=pooled(costs[0], weights[0]),
        back=pooled(costs[1], weights[1]),
        worst_forth=worst[0],
        worst_back=worst[1],
        strain=np.log((forth.strain + back.strain).mean(-1) + 1e-3),
        mutual=pooled(abs(returned - own[:, None]) <= 1.5 * spacing, weights[0]),
        torn=pooled(np.log(abs(np.diff(moves)) + spacing + 1e-3), is_stroke),
        bending=np.log(abs(moves - affine).mean(-1) + 1e-2),
    )


def compare(asked: Description, known: Description, settings: Settings) -> np.ndarray:
    """(asked, known, columns): a row for each pair."""
    matches = counterparts(
        asked.descriptor, known.descriptor, asked.position, known.position, settings
    )
    costs = [log_cost(match.likeness, match.strain, settings) for match in matches]
    facts = np.dstack(_facts(matches, costs, asked, known))
    pairs = np.empty((*facts.shape[:2], _COLUMNS[-1] + len(TRAITS)), np.float32)
    columns = (costs[0], asked.weight[:, None], facts, asked.traits[:, None], known.traits)
    for place, values in zip(np.split(pairs, _COLUMNS, -1), columns, strict=True):
        place[:] = values
    return pairs


def part_costs(pairs: np.ndarray) -> np.ndarray:
    return pairs[..., :PARTS]


def evidence(pairs: np.ndarray, settings: Settings) -> np.ndarray:
    """(questioned, EVIDENCE), from the pairs (questioned, references, columns)."""
    costs, weights, facts, asked, known = np.split(pairs, _COLUMNS, -1)
    closest = facts[np.arange(len(pairs)), facts[..., :2].sum(-1).argmin(1)]
    asked, known = asked[:, 0], known.mean(1)
    gaps = (asked - known)[:, : len(COMPARED)] / settings.tolerances
    columns = [
        pooled(costs.min(1), weights[:, 0])[:, None],
        facts.mean(1),
        closest,
        np.log1p(np.square(gaps)),
        (asked - known)[:, len(COMPARED) : -1],
        known[:, _KNOWN],
        np.full((len(pairs), 1), np.log(pairs.shape[1])),
    ]
    return np.concatenate(columns, 1, dtype=np.float32)


def evidence_among(pairs: np.ndarray, settings: Settings) -> np.ndarray:
    """The evidence of each reference against the others. It has no rows if there is only one."""
    count = len(pairs)
    if count == 1:
        return np.zeros((0, len(EVIDENCE)), np.float32)
    rows = np.arange(count)[:, None]
    return evidence(pairs[rows, (rows + rows[1:].T) % count], settings)
