"""A file, read once: every signature in it, ready to be compared."""

import functools
import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from torch import Tensor

from sigtorch.data.samples import Sample
from sigtorch.detection.finder import Detection, Finder
from sigtorch.detection.quality import OVERPRINTED, flaw_in
from sigtorch.errors import NotJudged
from sigtorch.imaging.boxes import Frame, frame_of, size_of
from sigtorch.imaging.reading import read_bytes, read_pages
from sigtorch.imaging.signature import PackedSignature, Signature
from sigtorch.markup import thumbnail
from sigtorch.models.base import Model
from sigtorch.verification.outline import Outline

CHEQUE_SHAPES = (1.7, 3.2)  # length over height


@dataclass(frozen=True, eq=False)
class Measured:
    """A signature, with what one model's comparisons need of it. Each is worked out once."""

    model: Model
    ink: Signature | PackedSignature
    measurement: Tensor
    outline: Outline
    length: float  # of its strokes, in radii
    _turned: dict[int, Measured] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, model: Model, signature: Signature) -> Measured:
        measurement, trace = model.measure([signature])[0].cpu(), signature.trace
        return cls(model, signature, measurement, Outline.of(trace), trace.length)

    @property
    def signature(self) -> Signature:
        return self.ink if isinstance(self.ink, Signature) else self.ink.unpacked()

    @functools.cached_property
    def description(self) -> Tensor:
        """It is described alone, so that a score never depends on the rest of a batch."""
        return self.model.describe(self.measurement[None])[0]

    @functools.cached_property
    def flaw(self) -> str | None:
        return flaw_in(self.signature)

    def turned(self, degrees: int) -> Measured:
        if degrees and degrees not in self._turned:
            self._turned[degrees] = Measured.of(self.model, self.signature.turned(degrees))
        return self._turned.get(degrees, self)


@dataclass(frozen=True)
class Page:
    number: int
    frame: Frame
    picture: bytes | None = field(default=None, repr=False)  # a small JPEG, if it was asked for


@dataclass(frozen=True, eq=False)
class Document:
    sample: Sample
    sha256: str = ""  # of the file, or of the pixels of an image that never was one
    pages: tuple[Page, ...] = ()
    detections: tuple[Detection, ...] = ()  # without their ink
    measured: dict[int, Measured] = field(default_factory=dict)  # by detection, where it had ink
    problem: NotJudged | None = None  # why the file could not be read

    def flaw(self, index: int) -> str | None:
        """Why a poor match of this detection may not be its writer's fault, if it may not."""
        found = self.detections[index]
        return found.flaw or (OVERPRINTED if found.is_overprinted else self.measured[index].flaw)

    def is_in_a_signers_place(self, detection: Detection) -> bool:
        """Whether it is surely a signature, or is level with one, as a payee's name is not."""
        middle = detection.box[1] + detection.box[3] / 2
        sure = (one.box for one in self.detections if one.is_sure and one.page == detection.page)
        return any(top <= middle <= top + height for _, top, _, height in sure)

    def is_on_back(self, detection: Detection) -> bool:
        """Whether it is on the back of a cheque: on an even page, where all have that shape."""
        if detection.page % 2 or len(self.pages) == 1:
            return False
        shortest, longest = CHEQUE_SHAPES
        is_crop = size_of(detection.box) > size_of((0, 0, *detection.frame)) / 2
        shapes = (max(page.frame) / min(page.frame) for page in self.pages)
        return not is_crop and all(shortest < shape < longest for shape in shapes)

    def packed(self) -> Document:
        """With its ink compressed, so that a whole collection fits in memory."""
        packed = {at: replace(m, ink=m.signature.packed()) for at, m in self.measured.items()}
        return replace(self, measured=packed)

    def for_model(self, model: Model) -> Document:
        """For another model that measures in the same way."""
        measured = {at: replace(one, model=model) for at, one in self.measured.items()}
        return replace(self, measured=measured)


def _found(sample: Sample, finder: Finder, pictures: bool) -> Document:
    pages, found = [], []
    try:
        data = read_bytes(sample.source)
        digest = hashlib.sha256(data or b"")
        for number, pixels in read_pages(sample.source if data is None else data, sample.page):
            if data is None:
                digest.update(pixels.tobytes())
            pages.append(Page(number, frame_of(pixels), thumbnail(pixels) if pictures else None))
            found += finder.on_page(pixels, number, sample.zone)
    except NotJudged as problem:
        return Document(sample, problem=problem.bare())
    return Document(sample, digest.hexdigest(), tuple(pages), tuple(found))


def _measured(document: Document, model: Model) -> Document:
    found = document.detections
    measured = {at: Measured.of(model, one.ink) for at, one in enumerate(found) if one.ink}
    detections = tuple(replace(one, ink=None) for one in found)
    return replace(document, detections=detections, measured=measured)


def read_documents(
    samples: Iterable[Sample], finder: Finder, model: Model, pictures: bool = False
) -> list[Document]:
    """Each step is done for all before the next, which keeps its code in the CPU's cache."""
    found = [_found(sample, finder, pictures) for sample in samples]
    return [_measured(document, model) for document in found]


def describe_all(documents: Iterable[Document]) -> list[Tensor]:
    """Describe now, one after another, what would be described later between other steps."""
    return [one.description for document in documents for one in document.measured.values()]
