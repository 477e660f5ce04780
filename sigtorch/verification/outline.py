"""A signature's centre line, and a rough map of it that needs no model.

The map is quick enough to try every way up, and against pieces of the references.
"""

import functools
from dataclasses import dataclass

import numpy as np

from sigtorch.imaging.tracing import Trace

ZONES = np.linspace(-1.6, 1.6, 7, dtype=np.float32)  # their centres along each axis, in spreads
ZONE_WIDTH = 0.36
DIRECTIONS = np.array([1, 1j, -1, -1j], np.complex64)  # squared, as strokes run either way
PIECES = (0.3, 0.4, 0.5, 0.6, 0.7)  # shares of a signature, from either end


@dataclass(frozen=True, eq=False)
class Outline:
    line: np.ndarray  # (2, POINTS): each point in traced pixels, and the direction of its stroke

    @classmethod
    def of(cls, trace: Trace) -> "Outline":
        direction = np.exp(0.5j * np.angle(trace.axis[:, 2]))
        return cls(np.stack([trace.points * trace.zoom, direction]).astype(np.complex64))

    @functools.cached_property
    def elongation(self) -> complex:
        """Its size is the log of length over breadth, and its angle twice the long axis's."""
        points = self.line[0] - self.line[0].mean()
        moment = complex(np.mean(points**2) / (points.var() + 1e-6))
        return np.sign(moment) * np.arctanh(min(abs(moment), 0.999))

    @functools.cached_property
    def layouts(self) -> np.ndarray:
        """For 0 to 3 quarter turns anticlockwise: how much ink runs which way in each zone.

        The product of two layouts is 1 if they are the same.
        """
        points, directions = self.line
        centred = points - points.mean()
        # Squeezed until it is as wide as it is high, so that tilt and proportions drop out.
        squeeze = np.sign(self.elongation) * np.tanh(abs(self.elongation) / 2)
        centred = centred - np.complex64(squeeze) * centred.conj()
        centred *= np.sqrt(2) / (centred.std() + 1e-6)
        rows, columns = (
            np.exp(np.maximum(-((axis - ZONES[:, None]) ** 2) / (2 * ZONE_WIDTH**2), -20))
            for axis in (centred.imag, centred.real)
        )
        runs = (directions**2 * DIRECTIONS.conj()[:, None]).real.clip(0) ** 2
        ink = np.sqrt((runs[:, None] * rows) @ columns.T)
        ink -= ink.mean(0) / 2  # strangers agree more on where the ink is than on how it runs
        ink -= ink.mean()
        turned = [np.rot90(np.roll(ink, 2 * turns, 0), turns, (1, 2)) for turns in range(4)]
        return np.reshape(turned, (4, -1)) / (np.linalg.norm(ink) + 1e-6)

    @functools.cached_property
    def piece_layouts(self) -> np.ndarray:
        """The upright layouts of its beginnings and its ends, of several lengths."""
        line = self.line[:, np.argsort(self.line[0].real)]
        sizes = [round(share * line.shape[1]) for share in PIECES]
        pieces = (piece for size in sizes for piece in (line[:, :size], line[:, -size:]))
        return np.stack([Outline(piece).layouts[0] for piece in pieces])
