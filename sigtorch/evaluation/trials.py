"""Run a protocol's trials through the verifier, and keep their results in a table."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from itertools import batched, chain

import numpy as np
import torch

from sigtorch.console import track
from sigtorch.errors import NotJudged
from sigtorch.evaluation.collection import Collection
from sigtorch.evaluation.protocol import RANDOM, SKILLED, Draw, Plan, Protocol, split_samples
from sigtorch.models.base import Model
from sigtorch.models.search import rank_writers
from sigtorch.models.thresholds import UNCALIBRATED
from sigtorch.parallel import ordered_map, process_map
from sigtorch.verification.case import Finding
from sigtorch.verification.documents import describe_all
from sigtorch.verification.enrolment import Admission, admit, specimens
from sigtorch.verification.matcher import Matcher
from sigtorch.verification.verifier import Verifier

LEFT_OUT = ", left out"  # ends the name of a collection that the weights saw nothing of
NOTHING_STORED = NotJudged("unknown_writer", "None of the references could be enrolled.")


@dataclass(frozen=True)
class Trials:
    """A table with a row for each file that was questioned against a draw of references."""

    references: np.ndarray  # their number
    draw: np.ndarray
    writer: np.ndarray
    collection: np.ndarray
    row: np.ndarray  # of the questioned file, in its Collection
    kind: np.ndarray
    score: np.ndarray  # minus infinity if it was not judged, as is the attempt score
    attempt: np.ndarray
    log10_lr: np.ndarray
    outcome: np.ndarray  # (trials, the model's levels): the decision, or else the status

    @classmethod
    def of(cls, plan: Plan, draw: Draw, numbers: np.ndarray, outcome: np.ndarray) -> Trials:
        """From three numbers and the outcomes for each questioned row. References are dropped."""
        rows, kinds = np.array(plan.questioned), np.array(plan.kinds, object)
        same = (draw, plan.writer.name, plan.writer.collection)
        draws, writers, collections = (np.full(len(rows), one, object) for one in same)
        counts, (score, attempt, log10_lr) = np.full(len(rows), len(draw.rows)), numbers.T
        trials = cls(
            counts, draws, writers, collections, rows, kinds, score, attempt, log10_lr, outcome
        )
        return trials.where(~np.isin(rows, draw.rows))

    def where(self, rows: np.ndarray) -> Trials:
        return Trials(*(getattr(self, column.name)[rows] for column in fields(self)))

    def at(self, references: int) -> Trials:
        return self.where(self.references == references)

    def of_kind(self, kind: str) -> Trials:
        return self.where(self.kind == kind)

    def familiar(self) -> Trials:
        """Without the collections that were left out of training, if there are others."""
        is_left_out = np.char.endswith(self.collection.astype(str), LEFT_OUT)
        return self if is_left_out.all() else self.where(~is_left_out)

    def judged(self) -> Trials:
        return self.where(np.isfinite(self.score))

    def scores(self, kind: str) -> np.ndarray:
        return self.score[self.kind == kind]

    @property
    def counts(self) -> list[int]:
        return np.unique(self.references).tolist()

    @property
    def hardest(self) -> str:
        """The best impostors that the data has."""
        return SKILLED if SKILLED in self.kind else RANDOM

    @classmethod
    def join(cls, parts: Sequence[Trials]) -> Trials:
        names = [column.name for column in fields(cls)]
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in names))


def _numbers(finding: Finding) -> tuple[float | None, ...]:
    if finding.thresholds is None:
        return -np.inf, -np.inf, np.nan
    return finding.score, finding.attempt, finding.thresholds.log10_lr(finding.score)


def _try_draw(
    verifier: Verifier,
    matcher: Matcher,
    data: Collection,
    plan: Plan,
    draw: Draw,
    files: list[Admission],
) -> Trials:
    """What `enroll` would store of the draw's files, and what `verify` would then say."""
    calibration, documents = (
        verifier.model.calibration,
        [data.documents[r] for r in plan.questioned],
    )
    files = files if calibration is UNCALIBRATED else admit(matcher, files)
    if references := [one for file in files for one in file.kept]:
        enrolled = matcher.enroll(references)
        asked = [one for document in documents for one in document.measured.values()]
        compared = iter(matcher.compare(asked, enrolled))
        each = [{at: next(compared) for at in document.measured} for document in documents]
        cases = [
            [verifier.decide(document, [enrolled], [own], level) for level in calibration.levels]
            for document, own in zip(documents, each, strict=True)
        ]
    else:
        cases = [
            [verifier.not_judged(d, NOTHING_STORED)] * len(calibration.levels) for d in documents
        ]
    outcomes = [[case.outcome.decision or case.outcome.status for case in own] for own in cases]
    numbers = np.array([_numbers(own[0].outcome) for own in cases])
    return Trials.of(plan, draw, numbers, np.array(outcomes, object))


def run_trials(verifier: Verifier, data: Collection, protocol: Protocol) -> Trials:
    """The collection must have been read by this verifier, or be `for_model` of its model."""

    @torch.no_grad()
    def try_writer(plan: Plan) -> list[Trials]:
        matcher, rows = Matcher(verifier.model), {row for draw in plan.draws for row in draw.rows}
        files = {row: specimens(matcher, data.documents[row]) for row in rows}
        return [
            _try_draw(verifier, matcher, data, plan, d, [files[r] for r in d.rows])
            for d in plan.draws
        ]

    plans = protocol.plans(data)
    # Each file is described once, before the workers fork.
    used = {row for plan in plans for row in plan.questioned}
    list(ordered_map(describe_all, batched((data.documents[row] for row in used), 16)))
    tried = track(process_map(try_writer, plans), "Scoring", len(plans))
    return Trials.join([*chain.from_iterable(tried)])


@torch.no_grad()
def run_identification(
    model: Model, data: Collection, references: int, seed: int = 0
) -> np.ndarray:
    """The confusion matrix at rank 1, true writers down, of a collection that is `legible`."""

    def described(rows: list[int]) -> torch.Tensor:
        return torch.stack([data.signatures[row].description for row in rows])

    sizes = [references] * len(data.writers)
    known, rest = split_samples(data.writers, sizes, np.random.default_rng(seed))
    profiles = [model.enroll(described(rows)) for rows in known]
    summaries = torch.stack([model.summarise(described(rows)).float().mean(0) for rows in known])

    @torch.no_grad()
    def name(rows: list[int]) -> np.ndarray:
        ranked = rank_writers(model, described(rows), summaries, profiles.__getitem__)[1]
        return np.bincount(ranked[:, 0].cpu(), minlength=len(known))

    return np.stack(list(track(process_map(name, rest), "Identifying", len(rest))))
