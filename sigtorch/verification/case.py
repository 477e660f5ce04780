"""The one record of a judgement. Verdicts, reports and evaluations are all views of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from sigtorch.errors import Status
from sigtorch.imaging.boxes import Box
from sigtorch.models.thresholds import Decision, Targets, Thresholds
from sigtorch.strictness import Strictness
from sigtorch.verification.documents import Page

Flag = Literal["copy", "conflict", "simple", "endorsement", "mismatch"]
Outcome = Literal["judged", "repeat", "conflict", "other", "poor_quality"]
Kind = Literal["check", "search", "comparison"]
Ruling = Literal["accept", "reject"]


@dataclass(frozen=True)
class Method:
    """What a case was judged with."""

    version: str  # of sigtorch
    model: str  # its kind
    digests: Mapping[str, str]  # the SHA-256 of the model, the detector and the separator
    targets: Targets
    calibrated_on: str
    # The error rates at this strictness, and under "references" the count that they are for.
    measured: Mapping[str, float] = field(default_factory=dict)

    def measured_with(self, references: int, rates: Mapping[int, Mapping[str, float]]) -> Method:
        """With the rates for the nearest count that is not larger, which do not flatter it."""
        count = max((count for count in rates if count <= references), default=0)
        return replace(self, measured={"references": count, **rates[count]} if count else {})


@dataclass(frozen=True)
class Found:
    """A signature in the file, and what became of it.

    `judged` is the one that a writer's decision rests on. Another try at that writer's signature
    is a `repeat` if it would be accepted alone, and else a `conflict`. `other` is somebody else's.
    """

    page: int
    box: Box
    confidence: float  # that it is a signature
    outcome: Outcome
    writer: str | None = None  # whose it was taken to be a try at
    score: float | None = None
    message: str | None = None  # why it is poor


@dataclass(frozen=True)
class ShownReference:
    id: str
    image: str
    sha256: str
    picture: bytes = field(repr=False)
    similarity: float  # of the questioned signature to this reference alone
    own_similarity: float | None  # of this reference to the others


@dataclass(frozen=True, repr=False)
class Evidence:
    """What a report shows of one finding. Pictures are encoded images."""

    scan: bytes
    cleaned: bytes
    overlay: bytes
    differing: bytes | None
    notes: tuple[str, ...]
    references: tuple[ShownReference, ...]
    closest: int
    lossless: tuple[bytes, bytes]  # the ink and the scan, from which it can become a reference
    flaw: str | None = None  # why it may not become one


@dataclass(frozen=True)
class Finding:
    """What the file shows about one writer. With any status but ok, it has no decision."""

    writer: str | None
    status: Status = "ok"
    message: str | None = None
    decision: Decision | None = None
    flags: tuple[Flag, ...] = ()
    score: float | None = None
    attempt: float | None = None
    thresholds: Thresholds | None = None  # as they were applied
    page: int | None = None
    box: Box | None = None
    rotation: int | None = None
    references: tuple[str, ...] = ()  # their ids
    evidence: Evidence | None = None  # if it was asked for


@dataclass(frozen=True)
class Candidate:
    writer: str
    score: float


@dataclass(frozen=True)
class Review:
    """A person's decision on a recorded case."""

    decision: Ruling
    reviewer: str
    reason: str
    time: str


@dataclass(frozen=True)
class Case:
    image: str
    sha256: str
    extra: Mapping[str, str]
    pages: tuple[Page, ...]
    signatures: tuple[Found, ...]
    findings: tuple[Finding, ...]  # one for each claimed writer
    need: int | None  # how many of them must have signed, under a signing rule
    outcome: Finding  # the one writer's finding, or that of the rule as a whole
    strictness: Strictness
    method: Method
    time: str  # in ISO 8601
    candidates: tuple[Candidate, ...] | None = None  # of a search, best first
    id: str | None = None  # once it is recorded
    reviews: tuple[Review, ...] = ()  # oldest first
    is_earlier: bool = False  # it was already in the record, and stands for a second try

    @property
    def kind(self) -> Kind:
        if self.candidates is not None:
            return "search"
        return "check" if self.need or self.outcome.writer is not None else "comparison"

    @property
    def writers(self) -> list[str]:
        """Those who were claimed, or the one whom a search named."""
        return [finding.writer for finding in self.findings if finding.writer is not None]

    @property
    def is_open(self) -> bool:
        """Whether a claim that was not accepted still waits for a person."""
        return self.kind == "check" and self.outcome.decision != "accept" and not self.reviews
