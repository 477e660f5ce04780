"""One image, and what is known about it."""

import os
import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from PIL import Image

from sigtorch.errors import SigtorchError
from sigtorch.imaging.boxes import Zone, ZoneLike, parse_zone
from sigtorch.imaging.reading import Source
from sigtorch.strictness import Strictness, parse_strictness

type Signers = str | Iterable[str] | None  # as text, the ids are joined by "|"
MAX_SIGNERS = 20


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
    ) -> Sample:
        is_path = isinstance(source, str | os.PathLike)
        name = os.fspath(source) if is_path else f"<{type(source).__name__}>"  # type: ignore[arg-type]
        level = parse_strictness(strictness)
        return cls(name, source, writer, page=page, zone=parse_zone(zone), own_strictness=level)

    @property
    def strictness(self) -> Strictness:
        return self.own_strictness or "high"

    def signed_by(self, signers: Signers, need: int | None) -> Sample:
        """With a signing rule, if there are signers: `need` of them must have signed."""
        names = signers.split("|") if signers and isinstance(signers, str) else signers
        if not (ids := tuple(map(writer_id, names or ()))):
            if need not in (None, 1):
                raise SigtorchError(f"The need of {need} has no signers: join their ids by '|'.")
            return self
        if self.writer is not None:
            raise SigtorchError("Give either a writer or signers, not both.")
        if len(ids) > MAX_SIGNERS:
            raise SigtorchError(f"A rule has at most {MAX_SIGNERS} signers, not {len(ids)}.")
        if repeated := [name for name in ids if ids.count(name) > 1]:
            raise SigtorchError(f"The signer '{repeated[0]:.200}' is named twice.")
        if need is None and len(ids) > 1:
            raise SigtorchError(f"Give the need: how many of the {len(ids)} signers must sign.")
        if need not in (None, *range(1, len(ids) + 1)):
            raise SigtorchError(f"The need is a number from 1 to {len(ids)}, not {need!a}.")
        return replace(self, signers=ids, need=int(need or 1))

    def with_extra(self, extra: object) -> Sample:
        """With the caller's own columns, as a spreadsheet's row would have them."""
        columns = {} if extra is None else extra
        if not isinstance(columns, Mapping) or not all(
            isinstance(text, str) for pair in columns.items() for text in pair
        ):
            raise SigtorchError('The extra columns are names with text, such as {"cheque": "007"}.')
        return replace(self, extra=dict(columns))

    def or_else(self, page: int | None, zone: ZoneLike, strictness: str) -> Sample:
        """With a batch's options, where its own row gives none."""
        zone, level = parse_zone(zone), parse_strictness(strictness)
        return replace(
            self,
            page=page if self.page is None else self.page,
            zone=self.zone or zone,
            own_strictness=self.own_strictness or level,
        )


def as_samples(
    images: Source | Iterable[Source], page: int | None = None, zone: ZoneLike = None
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
