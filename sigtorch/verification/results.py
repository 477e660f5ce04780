"""What callers get back. Python, `--json` and HTTP all carry these fields."""

import math
from dataclasses import asdict, dataclass, field
from typing import Any, Self

from sigtorch.data.samples import Sample
from sigtorch.detection.finder import Finder, why_none_is_whole
from sigtorch.detection.quality import OUTSIDE_ZONE
from sigtorch.errors import NotJudged, Status
from sigtorch.imaging.boxes import Box
from sigtorch.imaging.signature import Reference
from sigtorch.models.thresholds import Decision
from sigtorch.strictness import Strictness
from sigtorch.verification.case import Candidate, Case, Finding, Found, Kind, Review


@dataclass(frozen=True)
class Result:
    image: str
    status: Status = "ok"
    message: str | None = None
    writer: str | None = None
    extra: dict[str, str] = field(default_factory=dict, kw_only=True)

    @classmethod
    def not_judged(cls, sample: Sample, problem: NotJudged) -> Self:
        return cls(
            sample.image, problem.status, problem.message, sample.writer, extra={**sample.extra}
        )

    @property
    def exit_status(self) -> int:
        return 0 if self.status == "ok" else 2

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def _fields(finding: Finding) -> dict[str, Any]:
    names = ("status", "message", "writer", "decision", "page", "box", "rotation")
    fields = {name: getattr(finding, name) for name in names} | {"flags": list(finding.flags)}
    if finding.score is None or finding.thresholds is None:
        return fields
    score, thresholds = finding.score, finding.thresholds
    return fields | {
        "score": round(score, 4),
        "similarity": math.floor(10 * thresholds.similarity(score)) / 10,  # never up into a band
        "log10_lr": round(float(thresholds.log10_lr(score)), 2),
    }


@dataclass(frozen=True)
class Signer:
    """What a file shows about one of a rule's signers."""

    writer: str | None  # None once the writer is removed from the gallery
    status: Status
    message: str | None
    decision: Decision | None
    flags: list[str]
    page: int | None
    box: Box | None
    rotation: int | None
    score: float | None = None
    similarity: float | None = None
    log10_lr: float | None = None

    @staticmethod
    def of(finding: Finding) -> Signer:
        return Signer(**_fields(finding))

    @property
    def is_missing(self) -> bool:
        """Whether the file was judged, and has nothing that may be their signature."""
        return self.status == "unsigned" or self.decision == "reject"


def _case_fields(case: Case) -> dict[str, Any]:
    signers = [Signer.of(finding) for finding in case.findings if case.need]
    return _fields(case.outcome) | {
        "extra": {**case.extra},
        "strictness": case.strictness,
        "signatures": list(case.signatures),
        "signers": signers,
        "need": case.need,
        "missing": [one.writer for one in signers if one.writer and one.is_missing],
        "case": case.id,
    }


@dataclass(frozen=True)
class Verdict(Result):
    """The judgement of one image. With any status but ok, it has no decision and no score."""

    decision: Decision | None = None
    score: float | None = None
    similarity: float | None = None
    flags: list[str] = field(default_factory=list)
    page: int | None = None
    box: Box | None = None
    rotation: int | None = None
    log10_lr: float | None = None
    strictness: Strictness = "high"
    signatures: list[Found] = field(default_factory=list)
    signers: list[Signer] = field(default_factory=list)  # of a signing rule
    need: int | None = None
    missing: list[str] = field(default_factory=list)
    case: str | None = None  # its id in the record

    @staticmethod
    def of(case: Case) -> Verdict:
        fields = _case_fields(case)
        if case.is_earlier and case.reviews:
            last = case.reviews[-1]
            fields["message"] = f"{last.reviewer} has already decided this case: {last.decision}."
            if fields["decision"] == "accept" != last.decision:  # a rerun must not undo that
                fields["decision"] = "review"
        if case.candidates is not None:
            return Identification(case.image, **fields, candidates=list(case.candidates))
        return Verdict(case.image, **fields)

    @property
    def exit_status(self) -> int:
        return super().exit_status or int(self.decision != "accept")

    def __bool__(self) -> bool:
        """Only an accepted signature is true, so that `if gallery.verify(...)` is safe."""
        return self.decision == "accept"


@dataclass(frozen=True)
class Identification(Verdict):
    candidates: list[Candidate] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Recorded(Verdict):
    """A verdict as it was given, with what people have decided since."""

    kind: Kind
    time: str
    sha256: str
    open: bool
    reviews: list[Review]

    @staticmethod
    def of(case: Case) -> Recorded:
        return Recorded(
            case.image,
            **_case_fields(case),
            kind=case.kind,
            time=case.time,
            sha256=case.sha256,
            open=case.is_open,
            reviews=list(case.reviews),
        )


@dataclass(frozen=True)
class ListedReference:
    id: str
    writer: str
    image: str  # the file or the case that it came from
    page: int
    box: Box
    added: str | None
    sha256: str

    @staticmethod
    def of(writer: str, one: Reference) -> ListedReference:
        page, box = one.signature.page, one.signature.box
        return ListedReference(one.id, writer, one.image, page, box, one.added, one.sha256)


@dataclass(frozen=True)
class Location(Result):
    boxes: list[Box] = field(default_factory=list)
    pages: list[int] = field(default_factory=list)  # of each box
    page: int | None = None  # of the first box
    confidence: list[float] = field(default_factory=list, kw_only=True)  # of each box, from 0 to 1

    @staticmethod
    def of(sample: Sample, finder: Finder) -> Location:
        """A file whose signatures are all flawed is `poor_quality`, and still has their boxes."""
        try:
            found = [d for d in finder.find(sample.source, sample.page, sample.zone) if d.is_sure]
        except NotJudged as problem:
            return Location.not_judged(sample, problem)
        flawed = why_none_is_whole(found) if all(one.flaw for one in found) else None
        found = [one for one in found if one.flaw != OUTSIDE_ZONE]
        return Location(
            sample.image,
            flawed.status if flawed else "ok",
            flawed.message if flawed else None,
            boxes=[one.box for one in found],
            pages=[one.page for one in found],
            page=found[0].page if found else None,
            confidence=[round(one.confidence, 3) for one in found],
            extra={**sample.extra},
        )

    @property
    def exit_status(self) -> int:
        return 2 if self.status == "unreadable" else int(not self.boxes)


@dataclass(frozen=True)
class Enrolment(Location):
    added: int = 0  # references that were new
    references: int | None = None  # that the writer now has
    warnings: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)

    @property
    def exit_status(self) -> int:
        return 0 if self.status == "ok" else 2
