"""The one form in which every model sees a signature."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field

import cv2
import numpy as np

from sigtorch.errors import NotJudged, SigtorchError
from sigtorch.imaging.tracing import Trace, trace

Box = tuple[int, int, int, int]  # x, y, width, height


@dataclass(frozen=True, eq=False)
class Signature:
    """Handwriting cut from a page. It keeps no trace of the paper's shade or the ink's colour."""

    dark: np.ndarray  # uint8: 0 is paper, and 255 the blackest of the pen
    scan: np.ndarray  # the same crop in grey, before cleaning: for people, never for models
    box: Box
    frame: tuple[int, int]  # the page's width and height
    page: int = 1
    _traced: list[Trace] = field(default_factory=list, init=False, repr=False)

    @property
    def trace(self) -> Trace:
        # Python 3.11's cached_property holds one lock for all instances, which stalls threads.
        if not self._traced:
            self._traced.append(trace(self.dark))
        return self._traced[0]

    @property
    def digest(self) -> str:
        """The same for two files that hold the same ink."""
        return hashlib.sha256(str(self.dark.shape).encode() + self.dark.tobytes()).hexdigest()

    def uncropped(self) -> np.ndarray:
        x, y, width, height = self.box
        right, bottom = self.frame[0] - x - width, self.frame[1] - y - height
        return cv2.copyMakeBorder(self.dark, y, bottom, x, right, cv2.BORDER_CONSTANT)


def window(box: Box) -> tuple[slice, slice]:
    x, y, width, height = box
    return slice(y, y + height), slice(x, x + width)


def grow(box: Box, margin: float, frame: tuple[int, int]) -> Box:
    """The box with a margin, clamped to the frame. It is empty if it lies outside."""
    x, y, width, height = box
    left, top = max(0, round(x - margin)), max(0, round(y - margin))
    right = min(frame[0], round(x + width + margin))
    bottom = min(frame[1], round(y + height + margin))
    return left, top, max(0, right - left), max(0, bottom - top)


def within(zone: Box, pixels: np.ndarray) -> Box:
    """The part of a user's zone that lies on the page."""
    height, width = pixels.shape[:2]
    box = grow(zone, 0, (width, height))
    if 0 in box[2:]:
        raise NotJudged("unreadable", f"The zone is empty, or off the {width} x {height} page.")
    return box


def parse_box(zone: str | Iterable[float] | None) -> Box | None:
    """A user's zone, as text or as numbers."""
    if zone is None:
        return None
    try:
        sides = zone.strip("[]() ").replace(",", " ").split() if isinstance(zone, str) else zone
        x, y, width, height = (round(float(side)) for side in sides)
    except (TypeError, ValueError, OverflowError):
        raise SigtorchError(f"A zone is four numbers, x,y,width,height, unlike '{zone}'.") from None
    return x, y, width, height
