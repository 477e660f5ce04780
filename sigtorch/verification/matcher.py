"""Compare signatures with a writer's references, whichever way up they lie."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from sigtorch.models.base import Model
from sigtorch.verification.copies import CopyCheck
from sigtorch.verification.documents import Measured
from sigtorch.verification.enrolled import Enrolled
from sigtorch.verification.outline import Outline

# Of layouts, from what scripts/fit_checks.py prints.
ELONGATION_COST = 0.1  # in likeness, for each unit of difference
LEAST_LIKENESS = 0.4  # of a genuine signature that is the right way up
PIECE_LIKENESS = 0.78  # nine halves in ten reach it, and one stranger in forty
PLAIN = 2.72  # the intricacy of most pairs of initials, and of three real writers in a hundred


class Comparison(NamedTuple):
    """Of one signature with one writer's references. No threshold has been applied yet."""

    score: float
    attempt: float
    rotation: int = 0  # anticlockwise, to stand as the references do
    is_copy: bool = False
    is_partial: bool = False  # it scores poorly, and looks like one end of the references


def _likeliest_turn(outline: Outline, enrolled: Enrolled) -> int:
    elongations = outline.elongation * np.array([1, -1, 1, -1])
    likeness = (outline.layouts @ enrolled.layouts.T).max(1)
    likeness -= ELONGATION_COST * np.abs(elongations - enrolled.elongation)
    return 90 * int(likeness.argmax()) if likeness.max() >= LEAST_LIKENESS else 0


def piece_likeness(layout: np.ndarray, wholes: np.ndarray, pieces: np.ndarray) -> float:
    """How like one end of the references it is. Being less like their whole adds to that."""
    whole, best = (wholes @ layout).mean(), (pieces @ layout).max(1).mean()
    return float(best + (best - whole) / 2) if best > whole else 0


def _is_partial(outline: Outline, enrolled: Enrolled) -> bool:
    likeness = piece_likeness(outline.layouts[0], enrolled.layouts, enrolled.piece_layouts)
    return likeness > PIECE_LIKENESS


def intricacy(one: Measured) -> float:
    """How much there is to imitate. A long name needs less line for its radius than a flourish."""
    return math.log(one.length) + 2 / 3 * abs(one.outline.elongation)


def is_plain(references: Sequence[Measured]) -> bool:
    return bool(np.median([intricacy(one) for one in references]) < PLAIN)


class Matcher:
    """It remembers the pairs that it has compared, so make one for each piece of work."""

    def __init__(self, model: Model) -> None:
        self.model, self.assessor, self.copies = model, model.assessor(), CopyCheck()

    def enroll(self, references: Sequence[Measured]) -> Enrolled:
        outlines = tuple(reference.outline for reference in references)
        distinct = tuple(
            at for at, one in enumerate(outlines) if not self.copies.is_copy(one, outlines[:at])
        )
        return Enrolled(
            outlines, distinct, is_plain(references), None, tuple(references[i] for i in distinct)
        )

    def assess(self, questioned: Sequence[Measured], enrolled: Enrolled) -> list[list[float]]:
        """Each signature's score and attempt score, as it stands."""
        if not questioned:
            return []
        described = [one.description for one in questioned]
        if enrolled.profile:
            return self.model.assess(torch.stack(described), enrolled.profile).tolist()
        return self.assessor(described, [one.description for one in enrolled.measured]).tolist()

    def compare(self, questioned: Sequence[Measured], enrolled: Enrolled) -> list[Comparison]:
        """Each is scored as it stands, and also turned where its layout suggests that."""
        turns = [_likeliest_turn(one.outline, enrolled) for one in questioned]
        turned = [one.turned(turn) for one, turn in zip(questioned, turns, strict=True) if turn]
        assessed = self.assess([*questioned, *turned], enrolled)
        doubtful = self.model.calibration.at(len(enrolled.distinct)).reject
        others, comparisons = iter(assessed[len(questioned) :]), []
        for one, turn, scores in zip(questioned, turns, assessed, strict=False):
            other = next(others) if turn else scores
            (score, attempt), rotation = (other, turn) if other[0] > scores[0] else (scores, 0)
            is_copy = self.copies.is_copy(one.outline, enrolled.outlines)
            is_partial = score < doubtful and _is_partial(one.outline, enrolled)
            comparisons.append(Comparison(score, attempt, rotation, is_copy, is_partial))
        return comparisons
