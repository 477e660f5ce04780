"""A signature's centre line, and a rough map of it that needs no model.

The map is quick enough to try every way up, and against pieces of the references.
"""

import cmath
import functools
import math
from dataclasses import dataclass

import numpy as np

from sigtorch.compiling import compiled
from sigtorch.imaging.tracing import Trace

ZONES = np.linspace(-1.6, 1.6, 7, dtype=np.float32)  # their centres along each axis, in spreads
ZONE_WIDTH = 0.36
DIRECTIONS = np.array([1, 1j, -1, -1j], np.complex64)  # squared, as strokes run either way
_CELLS = np.arange(len(DIRECTIONS) * len(ZONES) ** 2).reshape(-1, len(ZONES), len(ZONES))
TURNED = np.array([np.rot90(np.roll(_CELLS, 2 * n, 0), n, (1, 2)).ravel() for n in range(4)])
PIECES = (0.3, 0.4, 0.5, 0.6, 0.7)  # shares of a signature, from either end


@dataclass(frozen=True, eq=False)
class Outline:
    line: np.ndarray  # (2, POINTS): each point in traced pixels, and the direction of its stroke

    @classmethod
    def of(cls, trace: Trace) -> Outline:
        direction = np.exp(0.5j * np.angle(trace.axis[:, 2]))
        return cls(np.stack([trace.points * trace.zoom, direction]).astype(np.complex64))

    @functools.cached_property
    def elongation(self) -> complex:
        """Its size is the log of length over breadth, and its angle twice the long axis's."""
        moment = moments(self.line[0])[2]
        return cmath.rect(math.atanh(min(abs(moment), 0.999)), cmath.phase(moment))

    @functools.cached_property
    def layouts(self) -> np.ndarray:
        """For 0 to 3 quarter turns anticlockwise: how much ink runs which way in each zone.

        The product of two layouts is 1 if they are the same.
        """
        return _layouts(self.line)[0][TURNED]

    @functools.cached_property
    def piece_layouts(self) -> np.ndarray:
        """The upright layouts of its beginnings and its ends, of several lengths."""
        line = self.line[:, np.argsort(self.line[0].real)]
        sizes = [round(share * line.shape[1]) for share in PIECES]
        return _layouts(*(piece for size in sizes for piece in (line[:, :size], line[:, -size:])))


@compiled
def moments(points: np.ndarray) -> tuple[complex, float, complex]:
    """The centre, the variance, and a moment whose angle is twice the long axis's.

    The moment's size runs from 0 for a disc to 1 for a line.
    """
    centre, spread, moment = complex(points.sum()) / len(points), 1e-6, 0j
    for point in points:
        arm = point - centre
        spread, moment = spread + arm.real**2 + arm.imag**2, moment + arm * arm
    return centre, spread / len(points), moment / spread


@compiled
def squeezed(points: np.ndarray, power: float) -> tuple[np.ndarray, complex]:
    """Points of unit spread, whose length over breadth is divided by this power of itself.

    It also gives the m of that map, which is z + m * conj(z).
    """
    centre, variance, moment = moments(points)
    size = min(abs(moment), 0.999)
    squeeze = ((1 + size) / (1 - size)) ** (power / 2)
    mirrored = moment / (abs(moment) + 1e-9) * (1 - squeeze) / (1 + squeeze)
    variance *= 1 + abs(mirrored) ** 2 + 2 * (mirrored * moment.conjugate()).real
    moved, zoom = np.empty_like(points), (variance + 1e-9) ** -0.5
    for at, point in enumerate(points):
        moved[at] = zoom * (point - centre + mirrored * (point - centre).conjugate())
    return moved, mirrored


def _layouts(*lines: np.ndarray) -> np.ndarray:
    def zoned(points: np.ndarray, directions: np.ndarray) -> np.ndarray:
        # As wide as it is high, so that tilt and proportions drop out.
        even = squeezed(points.copy(), 1.0)[0] * np.float32(2**0.5)
        gaps = np.stack([even.imag, even.real])[:, None] - ZONES[:, None]
        rows, columns = np.exp(np.maximum(gaps * gaps * (-0.5 / ZONE_WIDTH**2), -20))
        runs = np.maximum((directions**2 * DIRECTIONS.conj()[:, None]).real, 0) ** 2
        return (runs[:, None] * rows).reshape(-1, len(points)) @ columns.T

    ink = np.sqrt([zoned(*line) for line in lines]).reshape(len(lines), len(DIRECTIONS), -1)
    ink -= ink.mean(1, keepdims=True) / 2  # strangers agree more on where ink is than how it runs
    flat = (ink - ink.mean((1, 2), keepdims=True)).reshape(len(lines), -1)
    return flat / (np.sqrt(np.vecdot(flat, flat))[:, None] + 1e-6)
