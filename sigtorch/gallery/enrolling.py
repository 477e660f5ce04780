"""Add the signatures in some files to a writer's references."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from sigtorch.data.layouts import SUFFIXES
from sigtorch.data.samples import Sample
from sigtorch.detection.finder import Detection
from sigtorch.errors import NotJudged, SigtorchError
from sigtorch.gallery.store import Store
from sigtorch.imaging.signature import Reference, Signature, from_png
from sigtorch.verification.case import Case, Finding
from sigtorch.verification.documents import Document, Measured
from sigtorch.verification.enrolled import MAX_REFERENCES, Enrolled
from sigtorch.verification.enrolment import Admission, admit, specimens
from sigtorch.verification.matcher import Matcher
from sigtorch.verification.results import Enrolment
from sigtorch.verification.verifier import Verifier

LONGEST_ID = 200
TOO_MANY = f"A writer can have at most {MAX_REFERENCES} references."
TOO_PLAIN = "is so plain that anybody could redraw it, so it will never be accepted."


def stored_references(store: Store, writer: str) -> list[Reference]:
    with suppress(NotJudged):
        return store.references(writer) if store.path.exists() else []
    return []


def check_id(store: Store, writer: str) -> None:
    """Refuse to create a writer by what must be a mistake."""
    problem = None
    if len(writer) > LONGEST_ID:
        problem = f"A writer id has at most {LONGEST_ID} characters, unlike '{writer:.40}...'."
    elif writer.lower().endswith(SUFFIXES):
        problem = f"'{writer}' looks like an image, not a writer: give the writer's id first."
    if problem and not stored_references(store, writer):
        raise SigtorchError(problem)


@dataclass(frozen=True)
class Plan:
    """What an enrolment would store. All the slow work is done, and nothing is written yet."""

    files: list[Admission]
    stored: list[Reference]
    new: dict[Reference, int]  # each with the index of its file
    enrolled: Enrolled | None  # the writer afterwards, if anything is new
    namesake: str | None

    def results(self) -> list[Enrolment]:
        first = next(iter(self.new.values()), None)
        return [self._result(at, file, at == first) for at, file in enumerate(self.files)]

    def _result(self, at: int, file: Admission, is_first: bool) -> Enrolment:
        sample, kept = file.document.sample, [one.signature for one in file.kept]
        if file.problem:
            return Enrolment.not_judged(sample, file.problem)
        warnings = [
            f"{sample.image}: the signature on page {one.page} at {one.box} was left out. "
            + (one.flaw or "It is unlike the others.")
            for one in file.left_out
        ]
        added = [
            len(self.stored) + place for place, own in enumerate(self.new.values()) if own == at
        ]
        is_simple = bool(added and self.enrolled and self.enrolled.is_simple)
        if self.enrolled and not set(added) <= set(self.enrolled.distinct):
            warnings.append(f"{sample.image} is a copy of another reference, so it adds nothing.")
        if is_first and is_simple:
            warnings.append(f"The signature of '{sample.writer}' {TOO_PLAIN}")
        if is_first and self.namesake:
            warnings.append(f"'{sample.writer}' is a new writer. Did you mean '{self.namesake}'?")
        confidence = {(one.page, one.box): one.confidence for one in file.document.detections}
        return Enrolment(
            sample.image,
            message="Labelled forged, so not enrolled." if sample.forged else None,
            writer=sample.writer,
            extra={**sample.extra},
            boxes=[one.box for one in kept],
            pages=[one.page for one in kept],
            page=kept[0].page if kept else None,
            confidence=[round(confidence[one.page, one.box], 3) for one in kept],
            added=len(added),
            references=len(self.stored) + len(self.new) if kept else None,
            warnings=warnings,
            flags=["simple"] if is_simple else [],
        )


def read_files(verifier: Verifier, writer: str, samples: Iterable[Sample]) -> Iterator[Document]:
    for sample in samples:
        own = replace(sample, writer=writer)
        yield Document(own) if own.forged else verifier.read(own)


def picked(documents: Iterable[Document], picks: Sequence[tuple[int, int]]) -> Iterator[Document]:
    """Each pick, which counts a file and one of its signatures from 0, as a file of its own."""
    files = dict(enumerate(documents))
    for file, at in picks:
        if file not in files or at not in range(len(files[file].detections)):
            raise SigtorchError(f"There is no signature {at} in image {file} to pick.")
        document = files[file]
        measured = {0: document.measured[at]} if at in document.measured else {}
        yield replace(document, detections=(document.detections[at],), measured=measured)


def signer_to_enroll(case: Case, writer: str | None) -> Finding:
    """The finding whose signature may become a reference, once a person accepts the case."""
    if case.need and writer is None:
        raise SigtorchError(
            f"Case {case.id} has several signers, so nothing was saved. Accept it first, and then "
            f"enrol one of them from it, as with `enroll GALLERY WRITER --case {case.id}`."
        )
    for finding in case.findings:
        if finding.evidence and finding.writer and writer in (None, finding.writer):
            return finding
    whose = f"'{writer:.200}'" if writer else "an enrolled writer"
    raise SigtorchError(f"Case {case.id} has no judged signature of {whose}.")


def from_case(verifier: Verifier, case: Case, finding: Finding) -> Document:
    """The judged signature as a file. It is named by the case: the file's name may name others."""
    assert finding.evidence and finding.page and finding.box
    dark, scan = map(from_png, finding.evidence.lossless)
    frame = next(page.frame for page in case.pages if page.number == finding.page)
    measured = Measured.of(verifier.model, Signature(dark, scan, finding.box, frame, finding.page))
    detection = Detection(finding.page, frame, finding.box, 1.0, True, flaw=finding.evidence.flaw)
    sample = Sample(f"case {case.id}", b"", finding.writer)
    return Document(sample, case.sha256, (), (detection,), {0: measured})


def admissions(verifier: Verifier, documents: Iterable[Document]) -> list[Admission]:
    matcher = Matcher(verifier.model)
    return [Admission(d) if d.sample.forged else specimens(matcher, d) for d in documents]


def plan(
    verifier: Verifier, store: Store, writer: str, files: Sequence[Admission], force: bool
) -> Plan:
    stored = stored_references(store, writer)
    digests = {reference.signature.digest for reference in stored}
    if (
        len(digests | {one.signature.digest for file in files for one in file.kept})
        > MAX_REFERENCES
    ):
        problem = NotJudged("unreadable", TOO_MANY)
        return Plan(
            [Admission(file.document, problem=problem) for file in files], stored, {}, None, None
        )
    matcher, new = Matcher(verifier.model), {}
    measured = [Measured.of(verifier.model, reference.signature) for reference in stored]
    files = list(files) if force else admit(matcher, files, measured)
    for at, file in enumerate(files):
        for one, reference in zip(file.kept, file.references(), strict=True):
            if (digest := reference.signature.digest) not in digests:
                digests.add(digest)
                measured.append(one)
                new[reference] = at
    enrolled = verifier.enroll(writer, [*stored, *new], measured, matcher) if new else None
    namesake = store.namesake(writer) if new and not stored and store.path.exists() else None
    return Plan(files, stored, new, enrolled, namesake)
