"""Search a gallery for the writer of a file's signature."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from sigtorch.models.base import Model, Profile
from sigtorch.models.search import rank_writers
from sigtorch.models.thresholds import Thresholds
from sigtorch.strictness import Strictness
from sigtorch.verification.case import Candidate
from sigtorch.verification.documents import Measured
from sigtorch.verification.enrolled import Enrolled
from sigtorch.verification.matcher import Matcher

CANDIDATES = 5


@dataclass(frozen=True)
class Index:
    """The writers that can be searched."""

    summaries: Tensor  # the mean summary of each writer's references
    enrolled: Callable[[int], Enrolled]

    def profile(self, writer: int) -> Profile:
        return self.enrolled(writer).profile or {}


@dataclass(frozen=True)
class Search:
    leader: Enrolled
    candidates: tuple[Candidate, ...]
    fits: bool  # whether the leader is named
    naming: float  # the score at which it would be named by itself

    def thresholds(self, model: Model, strictness: Strictness) -> Thresholds:
        """The leader is accepted only if named by itself, and rejected unless named at all."""
        usual = model.calibration.at(len(self.leader.distinct), strictness)
        if self.fits:
            return replace(usual, accept=max(usual.accept, self.naming))
        return usual.at_least(self.naming)


def _search(matcher: Matcher, asked: Sequence[Measured], index: Index, turns: int) -> Search:
    model, described = matcher.model, torch.stack([one.description for one in asked])
    likeness, ranked = rank_writers(model, described, index.summaries, index.profile)
    best = int(likeness[:, 0].argmax())
    writers = [index.enrolled(writer) for writer in ranked[best, :CANDIDATES].tolist()]
    scores = zip(writers, likeness[best].tolist(), strict=False)
    candidates = tuple(Candidate(str(one.writer), round(score, 4)) for one, score in scores)
    [score, attempt], *rivals = (matcher.assess([asked[best]], one)[0] for one in writers)
    # A clear lead happens by chance once in a while, so it counts half for the extra turns.
    lead = attempt - max((rival for _, rival in rivals), default=-math.inf)
    lead *= 1 if turns == 1 else 0.5
    size = (len(writers[0].distinct), len(index.summaries) * len(asked) * turns)
    naming = model.calibration.naming_threshold(*size) + score - attempt
    return Search(writers[0], candidates, model.calibration.names(attempt, lead, *size), naming)


def search(matcher: Matcher, asked: Sequence[Measured], index: Index) -> Search:
    """As the signatures stand or, if that names nobody, any other way up."""
    upright = _search(matcher, asked, index, 1)
    turned = ([one.turned(degrees) for one in asked] for degrees in (180, 90, 270))
    others = (_search(matcher, signatures, index, 16) for signatures in turned)
    return upright if upright.fits else next((other for other in others if other.fits), upright)
