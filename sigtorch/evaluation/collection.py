"""A labelled set of files, each read once, as the verifier reads it."""

import functools
import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import torch
from torch import Tensor

from sigtorch.console import track
from sigtorch.data.samples import Sample
from sigtorch.detection.finder import why_none_is_whole
from sigtorch.errors import SigtorchError
from sigtorch.models.base import Model
from sigtorch.parallel import ordered_map
from sigtorch.verification.documents import Document, Measured
from sigtorch.verification.verifier import Verifier

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Writer:
    name: str
    collection: str
    genuine: list[int] = field(default_factory=list)  # rows of the Collection, in the listed order
    forged: list[int] = field(default_factory=list)


def _likeliest(document: Document) -> Measured | None:
    found = document.detections
    whole = [at for at in document.measured if found[at].is_sure and not found[at].flaw]
    return document.measured[max(whole, key=lambda at: found[at].confidence)] if whole else None


@dataclass(frozen=True)
class Collection:
    documents: list[Document]
    writers: list[Writer]
    duplicates: int = 0

    @functools.cached_property
    def signatures(self) -> dict[int, Measured]:
        """The likeliest whole signature of each row that has one."""
        return {row: one for row, one in enumerate(map(_likeliest, self.documents)) if one}

    def unjudged(self) -> list[tuple[str, str]]:
        """The name of each file that has no whole signature, and the reason."""
        return [
            (
                document.sample.image,
                (document.problem or why_none_is_whole(document.detections)).message,
            )
            for row, document in enumerate(self.documents)
            if row not in self.signatures
        ]

    def measurements(self, rows: Sequence[int] | np.ndarray) -> Tensor:
        return torch.stack([self.signatures[row].measurement for row in rows])

    def only(self, writers: Sequence[Writer]) -> Collection:
        return replace(self, writers=list(writers))

    def legible(self) -> Collection:
        """Without the files that have no whole signature, or writers who are left with one."""

        def kept(rows: list[int]) -> list[int]:
            return [row for row in rows if row in self.signatures]

        writers = (replace(w, genuine=kept(w.genuine), forged=kept(w.forged)) for w in self.writers)
        return self.only([writer for writer in writers if len(writer.genuine) > 1])

    def for_model(self, model: Model) -> Collection:
        """With nothing described yet, for a model that measures as the first one did."""
        return replace(self, documents=[document.for_model(model) for document in self.documents])

    def genuine_rows(self) -> list[int]:
        return [row for writer in self.writers for row in writer.genuine]

    def folds(self, count: int, rng: np.random.Generator) -> list[list[Writer]]:
        """Deal out the writers, so that each fold has its share of collections and forgeries."""
        shuffled = [self.writers[index] for index in rng.permutation(len(self.writers))]
        shuffled.sort(key=lambda writer: (not writer.forged, writer.collection))
        return [shuffled[fold::count] for fold in range(count)]


def load_collection(verifier: Verifier, samples: Sequence[Sample]) -> Collection:
    """Read the samples. A file with exactly the ink of an earlier one is left out."""

    def read(sample: Sample) -> tuple[Document, str]:
        document = verifier.read(sample)
        return document.packed(), "".join(
            one.signature.digest for one in document.measured.values()
        )

    documents: list[Document] = []
    seen: set[tuple[str, str | None]] = set()
    writers: dict[str | None, Writer] = {}
    for document, ink in track(ordered_map(read, samples), "Reading", len(samples)):
        sample = document.sample
        # One person's own signature may stand as a forgery of several namesakes'.
        keys = {(ink, sample.writer)} if sample.forged else {(ink, sample.writer), (ink, None)}
        if not ink or seen.isdisjoint(keys):
            seen |= keys
            writer = writers.setdefault(
                sample.writer, Writer(str(sample.writer), sample.collection)
            )
            (writer.forged if sample.forged else writer.genuine).append(len(documents))
            documents.append(document)
    usable = [writer for writer in writers.values() if len(writer.genuine) > 1]
    data = Collection(documents, usable, len(samples) - len(documents))
    if not data.signatures:
        raise SigtorchError("None of the images holds a signature that can be judged.")
    for image, message in data.unjudged():
        log.warning("Cannot judge %s: %s", image, message)
    log.info(
        "Read %d images of %d writers. Left out: %d exact duplicates, and %d writers with fewer "
        "than two genuine signatures.",
        *(len(samples), len(writers), data.duplicates, len(writers) - len(usable)),
    )
    return data
