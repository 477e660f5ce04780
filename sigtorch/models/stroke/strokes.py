"""Traced signatures as batches of tensors, and the changes of frame that apply to them."""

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

    return torch.from_numpy(np.stack([columns(trace) for trace in traces]).astype(np.float16))


@dataclass(frozen=True)
class Strokes:
    """The fields of Trace, each with a batch axis in front."""

    points: Tensor
    axis: Tensor
    bend: Tensor
    crowding: Tensor
    width: Tensor
    darkness: Tensor
    zoom: Tensor
    length: Tensor
    pieces: Tensor

    @classmethod
    def unpack(cls, packed: Tensor) -> "Strokes":
        values = packed.float()
        vectors = torch.view_as_complex(values[..., :14].unflatten(-1, (7, 2)).contiguous())
        points, axis, bend = vectors.split([1, 3, 3], -1)
        each, whole = values[..., 17:19].unbind(-1), values[:, 0, 19:].unbind(-1)
        return cls(points[..., 0], axis, bend, values[..., 14:17], *each, *whole)

    def moved(self, points: Tensor, turn: Tensor, shear: Tensor) -> "Strokes":
        """At new points, under a map that is z -> turn * z + shear * conj(z) near each."""
        a, b = turn[..., None], shear[..., None]
        along = self.axis.sgn().sqrt()
        axis = self.axis.abs() * (a * along + b * along.conj()).sgn().square()
        bend = (a * self.bend + b * self.bend.conj()) / (a.abs() + b.abs())
        return replace(self, points=points, axis=axis, bend=bend)

    def elongation(self) -> Tensor:
        """(N,): its size runs from 0 for a disc to 1 for a line, at twice the long axis's angle."""
        points = self.points - self.points.mean(1, keepdim=True)
        return points.square().mean(1) / points.abs().square().mean(1)

    def levelled(self, settings: Settings) -> "Strokes":
        """Turned to level the long axis, as far as there is a clear one that is not upright.

        A rounder signature stays at the angle at which it was signed.
        """
        elongation, (start, full) = self.elongation()[:, None], settings.levelling
        tilt = elongation.angle() / 2
        is_long = ((elongation.abs() - start) / (full - start)).clamp(0, 1)
        is_flat = ((math.pi / 2 - tilt.abs()) / settings.upright).clamp(max=1)
        turn = torch.exp(-1j * tilt * is_long * is_flat)
        points, each = self.points - self.points.mean(1, keepdim=True), turn[..., None]
        return replace(
            self, points=points * turn, axis=self.axis * each * each, bend=self.bend * each
        )

    def layout(self, settings: Settings) -> tuple[Tensor, Tensor]:
        """Positions (N, POINTS, 2) in a frame of unit area, and the log aspect ratio (N,)."""
        positions = torch.view_as_real(self.points)
        spread = positions.std(1, keepdim=True).clamp(0.01)
        size = spread.prod(-1, keepdim=True).sqrt()
        aspect = (spread[:, 0, 0] / spread[:, 0, 1]).log()
        return positions / size / (spread / size) ** settings.even_out, aspect
