"""The evaluation protocol: which files are each writer's references, and which are questioned."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sigtorch.errors import SigtorchError
from sigtorch.evaluation.collection import Collection, Writer

GENUINE, SKILLED, RANDOM = KINDS = ("genuine", "skilled", "random")
STRANGERS = 40
SPARE_REFERENCES = 4  # draws share a pool this much larger than the largest, to reuse comparisons


@dataclass(frozen=True)
class Draw:
    rows: tuple[int, ...]
    is_first: bool = False  # the writer's first files, which tend to be from one sitting


@dataclass(frozen=True)
class Plan:
    """One writer's trials: each questioned row against each draw that does not hold it."""

    writer: Writer
    draws: list[Draw]
    questioned: list[int]
    kinds: list[str]


def strangers_of(
    writer: Writer, writers: Sequence[Writer], rng: np.random.Generator, count: int = STRANGERS
) -> list[int]:
    """Other writers' genuine rows, from the same collection where it has any."""
    others = [other for other in writers if other is not writer]
    others = [other for other in others if other.collection == writer.collection] or others
    rows = [row for other in others for row in other.genuine]
    return rng.choice(rows, min(count, len(rows)), replace=False).tolist()


@dataclass(frozen=True)
class Protocol:
    counts: Sequence[int]  # numbers of references
    draws: int = 10  # at random, for each writer and count
    seed: int = 0
    first: bool = False  # also draw each writer's first files
    strangers: int = STRANGERS  # other people's signatures that are tried against each writer

    @classmethod
    def of(cls, references: int | Sequence[int], draws: int, seed: int, first: bool) -> Protocol:
        """A user's, in which `first` takes the place of the random draws."""
        counts = sorted({references} if isinstance(references, int) else set(references))
        if not counts or min(counts[0], draws) < 1:
            raise SigtorchError("The numbers of references and of draws must be at least 1.")
        return cls(counts, 0 if first else draws, seed, first)

    def plans(self, data: Collection) -> list[Plan]:
        plans = (self._plan(data, number) for number in range(len(data.writers)))
        return [plan for plan in plans if plan.draws]

    def _plan(self, data: Collection, number: int) -> Plan:
        rng, writer = np.random.default_rng([self.seed, number]), data.writers[number]
        legible = [row for row in writer.genuine if row in data.signatures]
        pool, draws = rng.permutation(legible)[: max(self.counts) + SPARE_REFERENCES], []
        for count in (count for count in self.counts if count < len(legible)):
            draws += [
                Draw(tuple(rng.choice(pool, count, False).tolist())) for _ in range(self.draws)
            ]
            draws += [Draw(tuple(legible[:count]), True)] * self.first
        groups = (
            writer.genuine,
            writer.forged,
            strangers_of(writer, data.writers, rng, self.strangers),
        )
        kinds = [kind for kind, group in zip(KINDS, groups, strict=True) for _ in group]
        return Plan(writer, draws, [row for group in groups for row in group], kinds)


def split_samples(
    writers: Sequence[Writer], sizes: Sequence[int], rng: np.random.Generator
) -> tuple[list[list[int]], list[list[int]]]:
    """Each writer's genuine rows, as references and the rest. At least one is left to test."""
    shuffled = [rng.permutation(writer.genuine).tolist() for writer in writers]
    known = [rows[: min(size, len(rows) - 1)] for rows, size in zip(shuffled, sizes, strict=True)]
    return known, [rows[len(first) :] for rows, first in zip(shuffled, known, strict=True)]
