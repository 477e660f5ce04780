"""The one form in which every model sees a signature."""

import hashlib
from dataclasses import dataclass, field

import cv2
import numpy as np

from sigtorch.imaging.boxes import Box
from sigtorch.imaging.tracing import Trace, trace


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
