"""Enrol writers once, then verify and identify against them."""

import functools
import threading
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date
from typing import Any, Self, Unpack, cast

import numpy as np
import torch
from torch import Tensor

from sigtorch import __version__
from sigtorch.data.claims import read_claims
from sigtorch.data.samples import Sample, Signers, as_samples, writer_id
from sigtorch.errors import NotJudged, SigtorchError
from sigtorch.gallery import enrolling, erasure
from sigtorch.gallery.day import Day
from sigtorch.gallery.erasure import Removal
from sigtorch.gallery.query import Query
from sigtorch.gallery.records import Records
from sigtorch.gallery.store import Store
from sigtorch.imaging.boxes import ZoneLike
from sigtorch.imaging.reading import Source
from sigtorch.imaging.signature import Reference
from sigtorch.parallel import ordered_map
from sigtorch.verification.case import Case
from sigtorch.verification.documents import Document
from sigtorch.verification.enrolled import Enrolled
from sigtorch.verification.identification import Index
from sigtorch.verification.networks import ModelChoice, Networks
from sigtorch.verification.reports import Heading, check_heading, reported
from sigtorch.verification.results import Enrolment, Identification, Recorded, Verdict
from sigtorch.verification.verifier import Claim, Judge
from sigtorch.weights import PathLike

WRITERS_AT_HAND = 256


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
        self.model, self.records = self.verifier.model, Records(self.store)
        if not self.model.digest:
            raise SigtorchError("A gallery needs a model that was loaded from a file.")
        self._cache_key = f"{__version__}:{self.model.digest}"
        # Each is also keyed by the store's state, so that another process's changes show.
        self._index = functools.lru_cache(1)(self._read_index)
        self._at_hand = functools.lru_cache(WRITERS_AT_HAND)(self._read_enrolled)
        self._indexing = threading.Lock()
        self.judge: Judge = self.verifier.verify_claims  # the service moves this to processes
        if self.store.path.exists():
            self.store.check()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._forget()

    def writers(self) -> dict[str, int]:
        """Each writer, with its number of references."""
        return self.store.writers()

    def references(self, writer: str) -> list[Reference]:
        """A writer's references, oldest first."""
        return self.store.references(writer_id(writer))

    def remove(self, writer: str, *, reference: str | None = None, force: bool = False) -> Removal:
        """Erase a writer and their cases from the file, or only one of their references.

        Cases that people have decided are erased only with `force`.
        """
        self._forget()
        return erasure.remove(self.store, writer, reference, force)

    def enroll(
        self,
        writer: str,
        images: Source | Iterable[Source],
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
        writer: str | Source | None = None,
        image: Source | None = None,
        *,
        signers: Signers = None,
        need: int | None = None,
        page: int | None = None,
        zone: ZoneLike = None,
        strictness: str = "high",
        extra: Mapping[str, str] | None = None,
        record: bool = False,
        report: PathLike | None = None,
        **heading: Unpack[Heading],
    ) -> Verdict:
        """Judge whether the writer signed the image, or `need` of the `signers` in their place."""
        check_heading(heading, report)
        named: Any = (writer, None) if signers and image is None else (image, writer)
        sample = Sample.of(named[0], named[1], page, zone, strictness).signed_by(signers, need)
        case = self.verify_sample(sample.with_extra(extra), report is not None, record)
        return reported(case, report, heading)

    def verify_all(
        self,
        data: PathLike,
        *,
        page: int | None = None,
        zone: ZoneLike = None,
        strictness: str = "high",
        record: bool = False,
        out: PathLike | None = None,
        report: PathLike | None = None,
    ) -> Day:
        """Judge a spreadsheet's rows, or a folder. The result has `verdicts` and a `summary`."""
        samples = [sample.or_else(page, zone, strictness) for sample in read_claims(data)]
        day = Day(samples, [data, self.store.path], self.records if record else None, out, report)
        cases = ordered_map(lambda one: self.verify_sample(one, day.needs_evidence), samples)
        list(day.take(cases))
        day.write()
        return day

    def identify(
        self,
        image: Source,
        *,
        page: int | None = None,
        zone: ZoneLike = None,
        strictness: str = "high",
        record: bool = False,
    ) -> Identification:
        """Find who signed the image. The writer is None when nobody fits."""
        case = self.identify_sample(Sample.of(image, None, page, zone, strictness), record=record)
        return cast(Identification, Verdict.of(case))

    def cases(self, **filters: Any) -> list[Recorded]:
        """The recorded cases, oldest first. The keywords are the fields of `Query`."""
        return [Recorded.of(case) for case in self.records.find(Query(**filters))]

    def report(self, case: str, report: PathLike, **heading: Unpack[Heading]) -> Verdict:
        """Write a recorded case's evidence, as it was."""
        check_heading(heading, report)
        return reported(self.records.get(case), report, heading)

    def decide(
        self,
        case: str,
        decision: str,
        *,
        reviewer: str,
        reason: str,
        after: int = 0,
        enroll: bool = False,
    ) -> Enrolment | None:
        """Add a person's decision to a case, `after` as many others as they have seen.

        With `enroll`, the accepted signature also becomes a reference, whose result is returned.
        """
        if enroll:
            enrolling.signer_to_enroll(self.records.get(case), None)
            if decision != "accept":
                raise SigtorchError("Only an accepted signature can become a reference.")
        self.records.decide(case, decision, reviewer, reason, after)
        return self.enroll_case(case) if enroll else None

    def enroll_case(
        self, case: str, writer: str | None = None, *, force: bool = False
    ) -> Enrolment:
        """Make a reference of a signature that a person has accepted. A rule's needs its writer."""
        kept = self.records.get(case)
        finding = enrolling.signer_to_enroll(kept, writer and writer_id(writer))
        if not kept.reviews or kept.reviews[-1].decision != "accept":
            raise SigtorchError(f"A person must accept case {case} before it gives a reference.")
        document = enrolling.from_case(self.verifier, kept, finding)
        return self._enroll(str(finding.writer), [document], force)[0]

    def purge(self, before: date | str, *, force: bool = False) -> int:
        """Erase the cases from before a day, and count them. Open ones go only with `force`."""
        return erasure.purge(self.store, before, force)

    def enroll_samples(
        self,
        writer: str,
        samples: Iterable[Sample],
        force: bool = False,
        picks: Sequence[tuple[int, int]] = (),
    ) -> list[Enrolment]:
        """With `picks`, it takes those signatures alone, and has a result for each."""
        writer = writer_id(writer)
        enrolling.check_id(self.store, writer)
        documents = enrolling.read_files(self.verifier, writer, samples)
        return self._enroll(
            writer, enrolling.picked(documents, picks) if picks else documents, force
        )

    def verify_sample(self, sample: Sample, evidence: bool = False, record: bool = False) -> Case:
        if record:
            return self.records.add(self.verify_sample(sample, evidence=True), sample)
        return self.judge(self.claims([sample], evidence), evidence)[0]

    def claims(self, samples: Sequence[Sample], with_references: bool) -> list[Claim]:
        for sample in samples:
            self.model.calibration.check(sample.strictness)
            if sample.writer is None and not sample.signers:
                raise SigtorchError("Give a writer, or signers.")
        state = self.store.state()

        def claim(sample: Sample) -> Claim:
            try:
                names = map(writer_id, sample.signers or [sample.writer])
                return Claim(sample, [self._enrolled(n, state, with_references) for n in names])
            except NotJudged as problem:
                return Claim(sample, problem=problem.bare())

        return [claim(sample) for sample in samples]

    def index(self) -> Index:
        with self._indexing:
            writers, summaries = self._index(state := self.store.state())
        return Index(summaries, lambda number: self._at_hand(writers[number], state))

    def identify_sample(self, sample: Sample, evidence: bool = False, record: bool = False) -> Case:
        if record:
            return self.records.add(self.identify_sample(sample, evidence=True), sample)
        self.model.calibration.check(sample.strictness)
        sample = replace(sample, writer=None, signers=(), need=None)
        index, document = self.index(), self.verifier.read(sample, evidence)
        if not len(index.summaries):
            nobody = NotJudged("unknown_writer", "No writers are enrolled.")
            document = Document(sample, document.sha256, document.pages, problem=nobody)
        case = self.verifier.identify(document, index)
        if evidence and (named := case.outcome.writer):
            leader = self._enrolled(named, self.store.state(), evidence)
            return self.verifier.with_evidence(case, document, [leader])
        return case

    def _enroll(self, writer: str, documents: Iterable[Document], force: bool) -> list[Enrolment]:
        files = enrolling.admissions(self.verifier, documents)
        while True:  # again if another process has changed this writer meanwhile
            plan = enrolling.plan(self.verifier, self.store, writer, files, force)
            if not plan.enrolled:
                return plan.results()
            if ids := self.store.add(writer, list(plan.new), [one.id for one in plan.stored]):
                self._cache(replace(plan.enrolled, ids=tuple(ids)))
                return plan.results()

    def _forget(self) -> None:
        self._index.cache_clear()
        self._at_hand.cache_clear()

    def _enrolled(self, writer: str, state: object, with_references: bool) -> Enrolled:
        while True:  # again if the references change between the two readings
            enrolled = self._at_hand(writer, state)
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
