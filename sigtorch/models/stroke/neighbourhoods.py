"""Histograms of what the strokes do around each part of a signature, at three scales."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sigtorch.imaging.tracing import POINTS
from sigtorch.models.stroke.strokes import Strokes

PARTS = 128
CELL, COLUMNS, ROWS = 0.08, 100, 68  # the grid that strokes are drawn on, in layout units
SCALES = (1, 2, 4)
DIRECTIONS = 6
BINS = 4  # on each side of a part


def _blur(cells: int, scale: int) -> Tensor:
    """The matrix that smooths one axis of the grid, and thins it out where that loses nothing."""
    kept = round(cells / max(1, scale / 1.4))
    offsets = (torch.arange(kept)[:, None] + 0.5) * cells / kept - (torch.arange(cells) + 0.5)
    return torch.exp(-((offsets / (0.75 * scale)) ** 2) / 2).where(offsets.abs() < 4 * scale, 0)


def _signed(values: Tensor) -> Tensor:
    return torch.cat([values, -values], -1).relu()


def _departure(values: Tensor) -> Tensor:
    """How far each point is above and below its signature's median, as log ratios."""
    logs = (values + 0.01).log()
    return 2 * _signed((logs - logs.median(1, keepdim=True).values)[..., None])


def _channels(strokes: Strokes, pen: bool) -> Tensor:
    """(N, POINTS, channels): direction, bend, unsteadiness, and swelling or tapering."""
    fine, middle, coarse = strokes.axis.unbind(-1)
    angles = torch.arange(DIRECTIONS, device=fine.device) * 2 * math.pi / DIRECTIONS
    direction = (
        2.5 * ((middle.angle()[..., None] - angles).cos() - 1)
    ).exp() * middle.abs().sqrt()[..., None]
    bend = _signed(torch.view_as_real(strokes.bend[..., 2]))
    unsteadiness = torch.stack([fine - middle, middle - coarse, strokes.bend[..., 0]], -1).abs()
    # Relative width survives a change of pen or scanner. Relative darkness does not.
    pressure = [strokes.width, strokes.darkness] if pen else [strokes.width]
    return torch.cat([direction, 1.5 * bend, unsteadiness, *map(_departure, pressure)], -1)


class Neighbourhoods(nn.Module):
    bins: Tensor
    half_grid: Tensor

    def __init__(self, pen: bool) -> None:
        super().__init__()
        self.pen = pen
        self.size = len(SCALES) * BINS**2 * (DIRECTIONS + 9 + 2 * pen) + 15
        steps = 1.5 * (torch.arange(BINS) - (BINS - 1) / 2)
        constants = {
            "bins": torch.cartesian_prod(steps, steps),
            "half_grid": torch.tensor([COLUMNS, ROWS]) / 2,
            **{f"down_{scale}": _blur(ROWS, scale) for scale in SCALES},
            **{f"across_{scale}": _blur(COLUMNS, scale).T for scale in SCALES},
        }
        for name, constant in constants.items():
            self.register_buffer(name, constant, persistent=False)

    def forward(self, strokes: Strokes, positions: Tensor, parts: slice) -> Tensor:
        """(N, PARTS, size), for the points that `parts` picks."""
        x, y = (positions / CELL + self.half_grid).floor().long().unbind(-1)
        cells = y.clamp(0, ROWS - 1) * COLUMNS + x.clamp(0, COLUMNS - 1)
        channels = _channels(strokes, self.pen).mT
        grid = channels.new_zeros(*channels.shape[:2], ROWS * COLUMNS)
        grid = grid.scatter_add_(2, cells[:, None].expand_as(channels), channels).unflatten(
            2, (ROWS, -1)
        )
        pieces = []
        for scale in SCALES:
            smooth = self.get_buffer(f"down_{scale}") @ (grid @ self.get_buffer(f"across_{scale}"))
            places = (positions[:, parts, None] / CELL + scale * self.bins) / self.half_grid
            histogram = (
                F.grid_sample(smooth, places, align_corners=False).transpose(1, 2).flatten(2)
            )
            pieces.append((histogram / (histogram.sum(-1, keepdim=True) + 1e-6) + 1e-7).sqrt())
        own = [
            torch.view_as_real(field[:, parts]).flatten(2) for field in (strokes.axis, strokes.bend)
        ]
        return torch.cat([*pieces, 0.3 * torch.cat([*own, strokes.crowding[:, parts] - 1], -1)], -1)


def every_part(first: int = 0) -> slice:
    return slice(first, None, POINTS // PARTS)
