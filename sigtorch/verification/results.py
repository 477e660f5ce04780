"""What callers get back. Python, `--json` and HTTP all carry these fields."""

import math
from dataclasses import asdict, dataclass, field
from typing import Any, Self

from sigtorch.data.samples import Sample
from sigtorch.detection.finder import Finder, why_none_is_whole
from sigtorch.detection.quality import OUTSIDE_ZONE
from sigtorch.errors import NotJudged, Status
from sigtorch.imaging.boxes import Box
from sigtorch.models.thresholds import Decision
from sigtorch.strictness import Strictness
from sigtorch.verification.case import Candidate, Case, Finding, Found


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

    @staticmethod
    def of(case: Case) -> "Verdict":
        common = {"strictness": case.strictness, "extra": {**case.extra}}
        fields: dict[str, Any] = (
            _fields(case.outcome) | common | {"signatures": list(case.signatures)}
        )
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


@dataclass(frozen=True)
class Location(Result):
    boxes: list[Box] = field(default_factory=list)
    pages: list[int] = field(default_factory=list)  # of each box
    page: int | None = None  # of the first box
    confidence: list[float] = field(default_factory=list, kw_only=True)  # of each box, from 0 to 1

    @staticmethod
    def of(sample: Sample, finder: Finder) -> "Location":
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
