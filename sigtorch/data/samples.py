"""One image, and what is known about it."""

import os
import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from PIL import Image

from sigtorch.errors import SigtorchError
from sigtorch.imaging.boxes import Zone, ZoneLike, parse_zone
from sigtorch.imaging.reading import Source
from sigtorch.strictness import Strictness, parse_strictness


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
    own_strictness: Strictness | None = None
    signers: tuple[str, ...] = ()  # a signing rule, in place of the writer
    need: int | None = None  # how many of them must have signed

    @classmethod
    def of(
        cls,
        source: Source,
        writer: str | None = None,
        page: int | None = None,
        zone: ZoneLike = None,
        strictness: str = "high",
    ) -> "Sample":
        is_path = isinstance(source, str | os.PathLike)
        name = os.fspath(source) if is_path else f"<{type(source).__name__}>"  # type: ignore[arg-type]
        level = parse_strictness(strictness)
        return cls(name, source, writer, page=page, zone=parse_zone(zone), own_strictness=level)

    @property
    def strictness(self) -> Strictness:
        return self.own_strictness or "high"


def as_samples(
    images: "Source | Iterable[Source]", page: int | None = None, zone: ZoneLike = None
) -> list[Sample]:
    """One image, or any number of them."""
    is_file = isinstance(images, str | bytes | os.PathLike) or hasattr(images, "read")
    is_one = is_file or isinstance(images, Image.Image) or getattr(images, "ndim", 4) < 4
    sources: Any = [images] if is_one else images
    if not (samples := [Sample.of(source, None, page, zone) for source in sources]):
        raise SigtorchError("Give at least one image.")
    return samples


def writer_id(name: object) -> str:
    """The id in one Unicode form, since systems spell a letter such as ü in two ways."""
    if not isinstance(name, str) or not name.strip() or re.search(r"[\x00\ud800-\udfff]", name):
        raise SigtorchError(
            f"A writer id must be valid Unicode text and not blank, unlike {name!a:.80}."
        )
    return unicodedata.normalize("NFC", name.strip())
