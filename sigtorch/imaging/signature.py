"""The one form in which every model sees a signature."""

import hashlib
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from sigtorch.imaging.boxes import Box, Frame, frame_of
from sigtorch.imaging.tracing import USUAL_TRACING, Trace, Tracing, trace


@dataclass(frozen=True, eq=False)
class Signature:
    """A signature cut from a page. It keeps no trace of the paper's shade or the ink's colour."""

    dark: np.ndarray  # uint8: 0 is paper, and 255 the blackest of the pen
    scan: np.ndarray  # the same crop in grey, before cleaning: for people, never for models
    box: Box  # of the ink, in the file's own frame. The crop is roomier, and may be turned
    frame: Frame
    page: int = 1
    _traces: dict[Tracing, Trace] = field(default_factory=dict, init=False, repr=False)

    def traced(self, settings: Tracing) -> Trace:
        if settings not in self._traces:
            self._traces[settings] = trace(self.dark, settings)
        return self._traces[settings]

    @property
    def trace(self) -> Trace:
        return self.traced(USUAL_TRACING)

    @property
    def digest(self) -> str:
        """The same for two files that hold the same ink."""
        return hashlib.sha256(str(self.dark.shape).encode() + self.dark.tobytes()).hexdigest()

    def turned(self, degrees: int) -> Signature:
        """Turned anticlockwise by a multiple of 90 degrees."""
        dark, scan = (np.rot90(image, degrees // 90).copy() for image in (self.dark, self.scan))
        return replace(self, dark=dark, scan=scan)

    def uncropped(self) -> np.ndarray:
        """The darkness at its place on a blank page."""
        sides = np.array(frame_of(self.dark))
        spare = (self.frame - sides).clip(0)
        left, top = before = (self.box[:2] + (self.box[2:] - sides) // 2).clip(0, spare)
        right, bottom = spare - before
        return np.pad(self.dark, ((top, bottom), (left, right)))

    def packed(self) -> PackedSignature:
        return PackedSignature(to_png(self.dark), self.box, self.frame, self.page)


@dataclass(frozen=True, eq=False)
class PackedSignature:
    """The ink alone, compressed, so that a whole collection fits in memory."""

    png: bytes
    box: Box
    frame: Frame
    page: int

    def unpacked(self) -> Signature:
        dark = from_png(self.png)
        return Signature(dark, 255 - dark, self.box, self.frame, self.page)


@dataclass(frozen=True)
class Reference:
    """A signature that is known to be genuine, and where it came from."""

    image: str
    sha256: str  # of that file
    signature: Signature = field(repr=False)
    id: str = ""  # a gallery gives it one
    added: str | None = None  # when, in ISO 8601; galleries of format 1 did not say


def to_png(image: np.ndarray) -> bytes:
    return cv2.imencode(".png", image)[1].tobytes()


def from_png(png: bytes) -> np.ndarray:
    """Grey pixels, or None if the bytes are damaged."""
    return cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_GRAYSCALE)
