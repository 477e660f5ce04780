"""The evaluation protocol: draw references at random, and question all the rest."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
import torch
from torch import Tensor

from sigtorch.console import track
from sigtorch.evaluation.collection import Collection, Writer
from sigtorch.models.base import Model
from sigtorch.models.search import rank_writers
from sigtorch.parallel import ordered_map

GENUINE, SKILLED, RANDOM = KINDS = ("genuine", "skilled", "random")
COUNTS = (1, 3, 5, 10)
STRANGERS = 40  # other people's signatures that are tried against each writer


@dataclass(frozen=True)
class Trials:
    """A table with a row for each signature that was questioned against a draw of references."""

    references: np.ndarray
    writer: np.ndarray
    collection: np.ndarray
    row: np.ndarray  # of the questioned signature, in its Collection
    kind: np.ndarray
    score: np.ndarray

    def where(self, rows: np.ndarray) -> "Trials":
        return Trials(*(getattr(self, column.name)[rows] for column in fields(self)))

    def at(self, references: int) -> "Trials":
        return self.where(self.references == references)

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
    def join(cls, parts: Sequence["Trials"]) -> "Trials":
        names = [column.name for column in fields(cls)]
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in names))


def strangers_of(
    writer: Writer, writers: Sequence[Writer], rng: np.random.Generator, count: int = STRANGERS
) -> list[int]:
    """Other writers' genuine rows, from the same collection where it has any."""
    others = [other for other in writers if other is not writer]
    others = [other for other in others if other.collection == writer.collection] or others
    rows = [row for other in others for row in other.genuine]
    return rng.choice(rows, min(count, len(rows)), replace=False).tolist()


@torch.no_grad()
def describe_rows(
    model: Model, measurements: Tensor, writers: Sequence[Writer]
) -> dict[int, Tensor]:
    """The description of each of the writers' signatures, by row."""

    @torch.no_grad()
    def describe(rows: list[int]) -> dict[int, Tensor]:
        return dict(zip(rows, model.describe(measurements[rows]), strict=True))

    parts = ordered_map(describe, (writer.genuine + writer.forged for writer in writers))
    return {row: description for part in parts for row, description in part.items()}


def run_trials(
    model: Model,
    data: Collection,
    counts: Sequence[int] = COUNTS,
    draws: int = 10,
    seed: int = 0,
    altered: Tensor | None = None,
    strangers: int = STRANGERS,
) -> Trials:
    """Score every writer. Questioned signatures come from the `altered` measurements, if given."""
    clean = describe_rows(model, data.measurements, data.writers)
    questioned = clean if altered is None else describe_rows(model, altered, data.writers)

    @torch.no_grad()
    def try_writer(numbered: tuple[int, Writer]) -> list[Trials]:
        rng, writer = np.random.default_rng([seed, numbered[0]]), numbered[1]
        # Draws share a pool, so that a model can reuse its comparisons.
        pool = rng.permutation(writer.genuine)[: max(counts) + 4]
        choices = [
            rng.choice(len(pool), count, replace=False).tolist()
            for count in counts
            for _ in range(draws if count < len(writer.genuine) else 0)
        ]
        if not choices:
            return []
        groups = (writer.genuine, writer.forged, strangers_of(writer, data.writers, rng, strangers))
        rows = np.array([row for group in groups for row in group])
        kinds = np.repeat(np.array(KINDS, object), [len(group) for group in groups])
        scores = model.score_draws(stack(questioned, rows), stack(clean, pool), choices)
        name, group = (
            np.full(len(rows), text, object) for text in (writer.name, writer.collection)
        )
        return [
            Trials(np.full(len(rows), len(choice)), name, group, rows, kinds, score).where(
                ~np.isin(rows, pool[choice])
            )
            for choice, score in zip(choices, scores.double().numpy(force=True), strict=True)
        ]

    results = track(ordered_map(try_writer, enumerate(data.writers)), "Scoring", len(data.writers))
    return Trials.join([part for parts in results for part in parts])


def stack(descriptions: dict[int, Tensor], rows: Sequence[int] | np.ndarray) -> Tensor:
    return torch.stack([descriptions[row] for row in rows])


def split_samples(
    writers: Sequence[Writer], sizes: Sequence[int], rng: np.random.Generator
) -> tuple[list[list[int]], list[list[int]]]:
    """Each writer's genuine rows, as references and the rest. At least one is left to test."""
    shuffled = [rng.permutation(writer.genuine).tolist() for writer in writers]
    known = [rows[: min(size, len(rows) - 1)] for rows, size in zip(shuffled, sizes, strict=True)]
    return known, [rows[len(first) :] for rows, first in zip(shuffled, known, strict=True)]


@torch.no_grad()
def run_identification(
    model: Model, data: Collection, references: int, seed: int = 0
) -> np.ndarray:
    """The confusion matrix at rank 1: true writers down, named writers across."""
    described = describe_rows(model, data.measurements, data.writers)
    known, rest = split_samples(
        data.writers, [references] * len(data.writers), np.random.default_rng(seed)
    )
    profiles = [model.enrol(stack(described, rows)) for rows in known]
    summaries = torch.stack([model.summarise(stack(described, rows)).mean(0) for rows in known])

    @torch.no_grad()
    def name(rows: list[int]) -> np.ndarray:
        ranked = rank_writers(model, stack(described, rows), summaries, profiles.__getitem__)[1]
        return np.bincount(ranked[:, 0].cpu(), minlength=len(known))

    return np.stack(list(track(ordered_map(name, rest), "Identifying", len(rest))))
