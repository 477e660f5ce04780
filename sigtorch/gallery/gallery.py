"""Enrol writers once, then verify and identify against them."""

import functools
import os
import threading
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Self, cast

import numpy as np
import torch
from torch import Tensor

from sigtorch import __version__
from sigtorch.data.samples import Sample
from sigtorch.errors import NotJudged, SigtorchError
from sigtorch.gallery.api import ModelChoice, as_model, as_samples, report_on
from sigtorch.gallery.enrolled import Enrolled, describe
from sigtorch.gallery.judging import Case, judge, name_or_nobody, references_in
from sigtorch.gallery.results import Candidate, Enrolment, Identification, Verdict
from sigtorch.gallery.store import Reference, Store, writer_id
from sigtorch.imaging.boxes import Box
from sigtorch.imaging.reading import Source
from sigtorch.models.search import rank_writers
from sigtorch.parallel import ordered_map

CANDIDATES = 5


class Gallery:
    """A file of writers and their reference signatures. Threads and processes can share it."""

    def __init__(self, path: str | os.PathLike[str], model: ModelChoice = None) -> None:
        self.store, self.model = Store(path), as_model(model)
        if not self.model.digest:
            raise SigtorchError("A gallery needs a model that was loaded from a file.")
        self._cache_key = f"{__version__}:{self.model.digest}"
        self._index = functools.lru_cache(1)(self._read_index)
        self._indexing = threading.Lock()
        if self.store.path.exists():
            self.store.check()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._index.cache_clear()

    def writers(self) -> dict[str, int]:
        """Each writer, with its number of references."""
        return self.store.writers()

    def remove(self, writer: str) -> None:
        """Erase a writer from the file."""
        self.store.remove(writer_id(writer))
        self._index.cache_clear()

    def enroll(
        self,
        writer: str,
        images: "Source | Iterable[Source]",
        *,
        page: int | None = None,
        zone: Box | None = None,
    ) -> list[Enrolment]:
        """Add references, and return a result for each image. The usable ones are all kept."""
        return self.enroll_samples(writer, as_samples(images, page, zone))

    def verify(
        self,
        writer: str,
        image: Source,
        *,
        page: int | None = None,
        zone: Box | None = None,
        report: str | os.PathLike[str] | None = None,
    ) -> Verdict:
        """Judge whether the writer signed the image."""
        case = self.verify_sample(Sample.of(image, writer, page, zone))
        return report_on(self.model, self.with_references(case) if report else case, report)

    def identify(
        self, image: Source, *, page: int | None = None, zone: Box | None = None
    ) -> Identification:
        """Find who signed the image. The writer is None when nobody fits."""
        return cast(
            Identification, self.identify_sample(Sample.of(image, None, page, zone)).verdict
        )

    def enroll_samples(self, writer: str, samples: Sequence[Sample]) -> list[Enrolment]:
        writer = writer_id(writer)
        results: list[Enrolment] = []
        found: list[tuple[int, Reference]] = []
        for index, sample in enumerate(samples):
            result, references = self._read_references(replace(sample, writer=writer))
            results.append(result)
            found += [(index, reference) for reference in references]
        if not found:
            return results
        try:
            added = self.store.add(writer, [reference for _, reference in found])
            total, warnings = self._review(writer, [reference for _, reference in found])
        except NotJudged as problem:
            return [Enrolment(s.image, problem.status, problem.message, writer) for s in samples]
        for (index, reference), is_new in zip(found, added, strict=True):
            result, warning = results[index], warnings.get(reference.signature.digest)
            result.warnings.extend([f"{reference.image} {warning}"] if warning and is_new else [])
            results[index] = replace(result, added=result.added + is_new, references=total)
        return results

    def _read_references(self, sample: Sample) -> tuple[Enrolment, list[Reference]]:
        if sample.forged:
            return Enrolment(
                sample.image, "ok", "Labelled forged, so not enrolled.", sample.writer
            ), []
        try:
            references, others = references_in(self.model, sample)
        except NotJudged as problem:
            return Enrolment.not_judged(sample, problem), []
        result = Enrolment(
            sample.image,
            writer=sample.writer,
            boxes=[reference.signature.box for reference in references],
            pages=[reference.signature.page for reference in references],
            page=references[0].signature.page,
            warnings=[
                f"{sample.image}: other writing on page {s.page} at {s.box} was left out."
                for s in others
            ],
        )
        return result, references

    def _review(self, writer: str, at_hand: Sequence[Reference]) -> tuple[int, dict[str, str]]:
        """A writer's number of references, and a warning for each doubtful one, by digest."""
        enrolled, references = self._describe(writer, at_hand)
        copies = set(range(len(references))) - set(enrolled.distinct)
        warnings = dict.fromkeys(copies, "is a copy of another reference, so it adds nothing.")
        warnings |= dict.fromkeys(
            enrolled.misfits(self.model), f"does not fit the other references of {writer}."
        )
        return len(references), {
            references[i].signature.digest: text for i, text in warnings.items()
        }

    def _describe(
        self, writer: str, at_hand: Sequence[Reference] = ()
    ) -> tuple[Enrolled, list[Reference]]:
        references, revision = self.store.references(writer)
        traced = {reference.signature.digest: reference.signature for reference in at_hand}
        signatures = [traced.get(r.signature.digest, r.signature) for r in references]
        enrolled = Enrolled.of(self.model, signatures)
        summary = enrolled.summary(self.model).numpy(force=True).tobytes()
        self.store.cache(writer, revision, self._cache_key, summary, enrolled.to_bytes())
        return enrolled, references

    def _enrolled(self, writer: str) -> Enrolled:
        cached = self.store.profile(writer, self._cache_key)
        return (
            Enrolled.from_bytes(cached, self.model.device) if cached else self._describe(writer)[0]
        )

    def verify_sample(self, sample: Sample) -> Case:
        try:
            enrolled = self._enrolled(writer_id(sample.writer))
        except NotJudged as problem:
            return Case(sample, Verdict.not_judged(sample, problem))
        return judge(self.model, sample, enrolled)

    def with_references(self, case: Case) -> Case:
        if case.signature is None:
            return case
        return replace(case, references=self.store.references(writer_id(case.sample.writer))[0])

    def _read_index(self, state: object) -> tuple[list[str], Tensor]:
        """The writers and their summaries. `state` only keys the cache."""
        stored = self.store.summaries(self._cache_key)
        if not stored:
            raise NotJudged("unknown_writer", "No writers are enrolled.")

        def summary(writer: str) -> np.ndarray:
            return self._enrolled(writer).summary(self.model).numpy(force=True)

        lacking = [writer for writer, data in stored.items() if data is None]
        made = dict(zip(lacking, ordered_map(summary, lacking), strict=True))
        rows = [np.frombuffer(data, np.float32) if data else made[w] for w, data in stored.items()]
        return list(stored), torch.from_numpy(np.stack(rows)).to(self.model.device)

    def identify_sample(self, sample: Sample) -> Case:
        sample, model = replace(sample, writer=None), self.model
        try:
            with self._indexing:
                writers, summaries = self._index(self.store.state())
            found = sample.signatures()
            enrolled = functools.cache(lambda index: self._enrolled(writers[index]))
            described = describe(model, found)
            likeness, ranked = rank_writers(
                model, described, summaries, lambda i: enrolled(i).profile
            )
        except NotJudged as problem:
            return Case(sample, Identification.not_judged(sample, problem))
        best = int(likeness[:, 0].argmax())
        pairs = [*zip(ranked[best].tolist(), likeness[best].tolist(), strict=True)][:CANDIDATES]
        candidates = [Candidate(writers[index], round(score, 4)) for index, score in pairs]
        nearest = replace(sample, writer=candidates[0].writer)
        leaders = [enrolled(index) for index in ranked[best, :2].tolist()]
        case = name_or_nobody(
            model, nearest, found[best], described[[best]], leaders, len(writers), len(found)
        )
        return replace(case, verdict=Identification(**vars(case.verdict), candidates=candidates))
