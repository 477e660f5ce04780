"""Enrol writers once, then verify and identify against them."""

import functools
import threading
from collections.abc import Iterable
from dataclasses import replace
from typing import Self, cast

import numpy as np
import torch
from torch import Tensor

from sigtorch import __version__
from sigtorch.data.samples import Sample, as_samples, writer_id
from sigtorch.errors import NotJudged, SigtorchError
from sigtorch.gallery import enrolling
from sigtorch.gallery.store import Store
from sigtorch.imaging.boxes import ZoneLike
from sigtorch.imaging.reading import Source
from sigtorch.parallel import ordered_map
from sigtorch.verification.case import Case
from sigtorch.verification.documents import Document
from sigtorch.verification.enrolled import Enrolled
from sigtorch.verification.identification import Index
from sigtorch.verification.networks import ModelChoice, Networks
from sigtorch.verification.reports import reported
from sigtorch.verification.results import Enrolment, Identification, Verdict
from sigtorch.weights import PathLike

WRITERS_AT_HAND = 64


class Gallery:
    """A file of writers and their reference signatures. Threads and processes can share it."""

    def __init__(
        self,
        path: PathLike,
        model: ModelChoice = None,
        *,
        detector: PathLike | None = None,
        separator: PathLike | None = None,
        device: str = "cpu",
    ) -> None:
        self.store, self.verifier = (
            Store(path),
            Networks(model, detector, separator, device).verifier(),
        )
        self.model = self.verifier.model
        if not self.model.digest:
            raise SigtorchError("A gallery needs a model that was loaded from a file.")
        self._cache_key = f"{__version__}:{self.model.digest}"
        # Each is also keyed by the store's state, so that another process's changes show.
        self._index = functools.lru_cache(1)(self._read_index)
        self._at_hand = functools.lru_cache(WRITERS_AT_HAND)(self._read_enrolled)
        self._indexing = threading.Lock()
        if self.store.path.exists():
            self.store.check()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._forget()

    def writers(self) -> dict[str, int]:
        """Each writer, with its number of references."""
        return self.store.writers()

    def remove(self, writer: str) -> None:
        """Erase a writer from the file."""
        self._forget()
        self.store.remove(writer_id(writer))

    def enroll(
        self,
        writer: str,
        images: "Source | Iterable[Source]",
        *,
        page: int | None = None,
        zone: ZoneLike = None,
        force: bool = False,
    ) -> list[Enrolment]:
        """Add references, and return a result for each image.

        What looks like somebody else's signature is stored only with `force`.
        """
        return self.enroll_samples(writer, as_samples(images, page, zone), force)

    def verify(
        self,
        writer: str,
        image: Source,
        *,
        page: int | None = None,
        zone: ZoneLike = None,
        strictness: str = "high",
        report: PathLike | None = None,
    ) -> Verdict:
        """Judge whether the writer signed the image."""
        sample = Sample.of(image, writer, page, zone, strictness)
        return reported(self.verify_sample(sample, evidence=report is not None), report)

    def identify(
        self,
        image: Source,
        *,
        page: int | None = None,
        zone: ZoneLike = None,
        strictness: str = "high",
    ) -> Identification:
        """Find who signed the image. The writer is None when nobody fits."""
        case = self.identify_sample(Sample.of(image, None, page, zone, strictness))
        return cast(Identification, Verdict.of(case))

    def enroll_samples(
        self, writer: str, samples: Iterable[Sample], force: bool = False
    ) -> list[Enrolment]:
        writer = writer_id(writer)
        enrolling.check_id(self.store, writer)
        files = enrolling.read_files(self.verifier, writer, samples)
        while True:  # again if another process has changed this writer meanwhile
            plan = enrolling.plan(self.verifier, self.store, writer, files, force)
            if not plan.enrolled:
                return plan.results()
            if ids := self.store.add(writer, list(plan.new), [one.id for one in plan.stored]):
                self._cache(replace(plan.enrolled, ids=tuple(ids)))
                return plan.results()

    def verify_sample(self, sample: Sample, evidence: bool = False) -> Case:
        self.model.calibration.check(sample.strictness)
        try:
            names = map(writer_id, sample.signers or [sample.writer])
            signers = [self._enrolled(name, evidence) for name in names]
        except NotJudged as problem:
            return self.verifier.not_judged(Document(sample), problem)
        return self.verifier.verify(self.verifier.read(sample, evidence), signers)

    def identify_sample(self, sample: Sample, evidence: bool = False) -> Case:
        self.model.calibration.check(sample.strictness)
        sample = replace(sample, writer=None, signers=(), need=None)
        with self._indexing:
            writers, summaries = self._index(state := self.store.state())
        document = self.verifier.read(sample, evidence)
        if not writers:
            document = Document(
                sample, problem=NotJudged("unknown_writer", "No writers are enrolled.")
            )
        index = Index(summaries, lambda number: self._at_hand(writers[number], state))
        case = self.verifier.identify(document, index)
        if evidence and (named := case.outcome.writer):
            return self.verifier.with_evidence(case, document, [self._enrolled(named, evidence)])
        return case

    def _forget(self) -> None:
        self._index.cache_clear()
        self._at_hand.cache_clear()

    def _enrolled(self, writer: str, with_references: bool) -> Enrolled:
        while True:  # again if the references change between the two readings
            enrolled = self._at_hand(writer, self.store.state())
            if not with_references:
                return enrolled
            references = tuple(self.store.references(writer))
            if tuple(one.id for one in references) == enrolled.ids:
                return replace(enrolled, references=references)
            self._forget()

    def _read_enrolled(self, writer: str, state: object = None) -> Enrolled:
        if cached := self.store.profile(writer, self._cache_key):
            return Enrolled.from_bytes(cached, writer, self.model.device)
        self._cache(enrolled := self.verifier.enroll(writer, self.store.references(writer)))
        return enrolled

    def _cache(self, enrolled: Enrolled) -> None:
        summary, profile = enrolled.summary(self.model).tobytes(), enrolled.to_bytes()
        self.store.cache(str(enrolled.writer), enrolled.ids, self._cache_key, summary, profile)

    def _read_index(self, state: object) -> tuple[list[str], Tensor]:
        stored = self.store.summaries(self._cache_key)
        lacking = [writer for writer, data in stored.items() if data is None]
        described = ordered_map(lambda name: self._read_enrolled(name).summary(self.model), lacking)
        made = dict(zip(lacking, described, strict=True))
        rows = [np.frombuffer(data, np.float32) if data else made[w] for w, data in stored.items()]
        return list(stored), torch.from_numpy(np.array(rows)).to(self.model.device)
