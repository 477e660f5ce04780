"""Traced signatures as batches of arrays, and the changes of frame that apply to them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from sigtorch.imaging.tracing import POINTS, Trace
from sigtorch.models.stroke.settings import Settings


def pack(traces: Sequence[Trace], radius: float) -> Tensor:
    """(N, POINTS, 22) in half precision, for keeping a whole collection in memory."""

    def columns(trace: Trace) -> np.ndarray:
        points = (trace.points - trace.points.mean()) * trace.zoom / radius
        vectors = np.column_stack([points, trace.axis, trace.bend]).astype(np.complex64, order="C")
        whole = np.full((POINTS, 3), (trace.zoom, trace.length, trace.pieces))
        return np.column_stack(
            [vectors.view(np.float32), trace.crowding, trace.width, trace.darkness, whole]
        )

    return torch.from_numpy(np.array([columns(trace) for trace in traces], np.float32)).half()


@dataclass(frozen=True)
class Strokes:
    """The fields of Trace, each with a batch axis in front."""

    points: np.ndarray
    axis: np.ndarray
    bend: np.ndarray
    crowding: np.ndarray
    width: np.ndarray
    darkness: np.ndarray
    zoom: np.ndarray
    length: np.ndarray
    pieces: np.ndarray

    @classmethod
    def unpack(cls, packed: Tensor) -> Strokes:
        values = packed.float().numpy(force=True)
        vectors = values[..., :14].view(np.complex64)
        points, axis, bend = (vectors[..., own].copy() for own in (0, slice(1, 4), slice(4, 7)))
        each, whole = (values[..., 17], values[..., 18]), values[:, 0, 19:].T
        return cls(points, axis, bend, values[..., 14:17], *each, *whole)

    def moved(self, points: np.ndarray, turn: np.ndarray, shear: np.ndarray) -> Strokes:
        """At new points, under a map that is z -> turn * z + shear * conj(z) near each."""
        a, b = turn[..., None], shear[..., None]
        # The square of a * along + b * conj(along), where the axis is the square of along.
        squared = a * a * self.axis + 2 * a * b * abs(self.axis) + b * b * self.axis.conj()
        axis = squared * (abs(self.axis) / (abs(squared) + 1e-9))
        bend = (a * self.bend + b * self.bend.conj()) * (1 / (abs(a) + abs(b)))
        return replace(self, points=points, axis=axis, bend=bend)

    def elongation(self) -> np.ndarray:
        """(N,): its size runs from 0 for a disc to 1 for a line, at twice the long axis's angle."""
        points = self.points - self.points.mean(1, keepdims=True)
        return np.square(points).sum(1) / np.square(abs(points)).sum(1)

    def levelled(self, settings: Settings) -> Strokes:
        """Turned to level the long axis, as far as there is a clear one that is not upright.

        A rounder signature stays at the angle at which it was signed.
        """
        elongation, (start, full) = self.elongation()[:, None], settings.levelling
        tilt = np.angle(elongation) / 2
        is_long = ((abs(elongation) - start) / (full - start)).clip(0, 1)
        is_flat = np.minimum((math.pi / 2 - abs(tilt)) / settings.upright, 1)
        turn = np.exp(-1j * tilt * is_long * is_flat)
        points, each = self.points - self.points.mean(1, keepdims=True), turn[..., None]
        return replace(self, points=points * turn, axis=self.axis * each**2, bend=self.bend * each)

    def layout(self, settings: Settings) -> tuple[np.ndarray, np.ndarray]:
        """Positions (N, POINTS, 2) in a frame of unit area, and the log aspect ratio (N,)."""
        positions = np.stack([self.points.real, self.points.imag], 1)
        spread = np.maximum(positions.std(2, ddof=1, keepdims=True), 0.01)
        size = np.sqrt(spread.prod(1, keepdims=True))
        aspect = np.log(spread[:, 0, 0] / spread[:, 1, 0])
        return (positions / (size * (spread / size) ** settings.even_out)).mT, aspect
