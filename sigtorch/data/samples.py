"""One image, and what is known about it."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field

from sigtorch.errors import NotJudged
from sigtorch.imaging.boxes import Zone, ZoneLike, parse_zone
from sigtorch.imaging.reading import Source
from sigtorch.imaging.signature import Signature


@dataclass(frozen=True, slots=True)
class Sample:
    image: str  # the name to report it by
    source: Source = field(repr=False, compare=False)
    writer: str | None = None
    forged: bool = False
    page: int | None = None
    zone: Zone | None = None
    collection: str = ""
    extra: Mapping[str, str] = field(default_factory=dict, compare=False)  # a row's other columns

    @classmethod
    def of(
        cls,
        source: Source,
        writer: str | None = None,
        page: int | None = None,
        zone: ZoneLike = None,
    ) -> "Sample":
        is_path = isinstance(source, str | os.PathLike)
        name = os.fspath(source) if is_path else f"<{type(source).__name__}>"  # type: ignore[arg-type]
        return cls(name, source, writer, page=page, zone=parse_zone(zone))

    def signatures(self) -> list[Signature]:
        from sigtorch.imaging.finding import find_signatures  # bulk mask counts start without torch

        return find_signatures(self.source, self.page, self.zone)


def likeliest_signature(sample: Sample) -> Signature | NotJudged:
    try:
        return sample.signatures()[0]
    except NotJudged as problem:
        return NotJudged(problem.status, problem.message)  # its traceback would hold the page
