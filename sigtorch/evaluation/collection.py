"""A labelled set of signatures, read once and measured for one model."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import torch
from torch import Tensor

from sigtorch.console import track
from sigtorch.data.samples import Sample, likeliest_signature
from sigtorch.errors import NotJudged, SigtorchError
from sigtorch.imaging.signature import Signature
from sigtorch.models.base import Model
from sigtorch.parallel import batched, ordered_map

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Writer:
    name: str
    collection: str
    genuine: list[int] = field(default_factory=list)  # rows of the Collection
    forged: list[int] = field(default_factory=list)


@dataclass(frozen=True)
class Collection:
    samples: list[Sample]
    versions: Tensor  # (samples, 1 or 2, ...): as measured, and as altered for training
    writers: list[Writer]
    duplicates: int = 0
    unjudged: tuple[tuple[str, str], ...] = ()  # each image's name, and the reason

    @property
    def measurements(self) -> Tensor:
        return self.versions[:, 0]

    def only(self, writers: Sequence[Writer]) -> "Collection":
        return replace(self, writers=list(writers))

    def genuine_rows(self) -> list[int]:
        return [row for writer in self.writers for row in writer.genuine]

    def folds(self, count: int, rng: np.random.Generator) -> list[list[Writer]]:
        """Deal out the writers, so that each fold has its share of collections and forgeries."""
        shuffled = [self.writers[index] for index in rng.permutation(len(self.writers))]
        shuffled.sort(key=lambda writer: (not writer.forged, writer.collection))
        return [shuffled[fold::count] for fold in range(count)]


@dataclass(frozen=True)
class Measured:
    digest: str
    versions: Tensor  # the measurement, and then that of an altered copy if one was asked for


Alteration = Callable[[Signature], Signature]


def measure_each(
    model: Model, samples: Sequence[Sample], alter: Alteration | None = None
) -> list[Measured | NotJudged]:
    """Measure each sample's likeliest signature, or say why it has none."""

    def measure(batch: list[Sample]) -> list[Measured | NotJudged]:
        found = [likeliest_signature(sample) for sample in batch]
        signatures = [item for item in found if isinstance(item, Signature)]
        versions = [signatures, list(map(alter, signatures))] if alter else [signatures]
        rows = iter(
            torch.stack([model.measure(v) for v in versions], 1).cpu() if signatures else ()
        )
        return [Measured(s.digest, next(rows)) if isinstance(s, Signature) else s for s in found]

    results = (item for batch in ordered_map(measure, batched(samples, 16)) for item in batch)
    return list(track(results, "Reading", len(samples)))


def load_collection(
    model: Model, samples: Sequence[Sample], alter: Alteration | None = None
) -> Collection:
    """Measure the samples. Exact duplicates, and images that cannot be judged, are left out."""
    kept: dict[str, tuple[Sample, Tensor]] = {}
    unjudged = []
    for sample, result in zip(samples, measure_each(model, samples, alter), strict=True):
        if isinstance(result, NotJudged):
            log.warning("Left out %s: %s", sample.image, result.message)
            unjudged.append((sample.image, result.message))
        else:
            kept.setdefault(result.digest, (sample, result.versions))
    if not kept:
        raise SigtorchError("None of the images holds a signature that can be judged.")
    writers: dict[str | None, Writer] = {}
    for row, (sample, _) in enumerate(kept.values()):
        writer = writers.setdefault(sample.writer, Writer(str(sample.writer), sample.collection))
        (writer.forged if sample.forged else writer.genuine).append(row)
    usable = [writer for writer in writers.values() if len(writer.genuine) > 1]
    duplicates = len(samples) - len(kept) - len(unjudged)
    log.info(
        "Read %d signatures of %d writers. Left out: %d exact duplicates, %d images that cannot "
        "be judged, and %d writers with fewer than two genuine signatures.",
        *(len(kept), len(writers), duplicates, len(unjudged), len(writers) - len(usable)),
    )
    chosen, rows = zip(*kept.values(), strict=True)
    return Collection(list(chosen), torch.stack(rows), usable, duplicates, tuple(unjudged))
