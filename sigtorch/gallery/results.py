"""What callers get back. Python, `--json` and HTTP all carry these fields."""

from dataclasses import asdict, dataclass, field
from typing import Any, Self

from sigtorch.data.samples import Sample
from sigtorch.errors import NotJudged, Status
from sigtorch.imaging.boxes import Box
from sigtorch.models.thresholds import Decision


@dataclass(frozen=True)
class Result:
    image: str
    status: Status = "ok"
    message: str | None = None
    writer: str | None = None

    @classmethod
    def not_judged(cls, sample: Sample, problem: NotJudged) -> Self:
        return cls(sample.image, problem.status, problem.message, sample.writer)

    @property
    def exit_status(self) -> int:
        return 0 if self.status == "ok" else 2

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class Candidate:
    writer: str
    score: float


@dataclass(frozen=True)
class Verdict(Result):
    """The judgement of one image. With any status but ok, it has no decision and no score."""

    decision: Decision | None = None
    score: float | None = None
    similarity: float | None = None
    flags: list[str] = field(default_factory=list)
    page: int | None = None
    box: Box | None = None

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

    @property
    def exit_status(self) -> int:
        return 2 if self.status == "unreadable" else int(not self.boxes)


@dataclass(frozen=True)
class Enrolment(Location):
    added: int = 0  # references that were new
    references: int | None = None  # that the writer now has
    warnings: list[str] = field(default_factory=list)

    @property
    def exit_status(self) -> int:
        return 0 if self.status == "ok" else 2
