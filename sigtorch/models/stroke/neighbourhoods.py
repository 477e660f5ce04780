"""Histograms of what the strokes do around each part of a signature, at three scales."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sigtorch.imaging.tracing import POINTS
from sigtorch.models.stroke.settings import PARTS, Settings
from sigtorch.models.stroke.strokes import Strokes


def _blur(cells: int, scale: int, width: float) -> Tensor:
    """The matrix that smooths one axis of the grid, and thins it out where that loses nothing."""
    kept = round(cells / max(1, scale / 1.4))
    offsets = (torch.arange(kept)[:, None] + 0.5) * cells / kept - (torch.arange(cells) + 0.5)
    return torch.exp(-((offsets / (width * scale)) ** 2) / 2).where(offsets.abs() < 4 * scale, 0)


def _signed(values: Tensor) -> Tensor:
    return torch.cat([values, -values], -1).relu()


def _departure(values: Tensor) -> Tensor:
    """How far each point is above and below its signature's median, as log ratios."""
    logs = (values + 0.01).log()
    return _signed((logs - logs.median(1, keepdim=True).values)[..., None])


def _channels(strokes: Strokes, settings: Settings) -> Tensor:
    """(N, POINTS, channels): direction, bend, unsteadiness, and swelling or tapering."""
    fine, middle, coarse = strokes.axis.unbind(-1)
    angles = torch.arange(settings.directions, device=fine.device) / settings.directions
    agreement = (middle.angle()[..., None] - 2 * math.pi * angles).cos() - 1
    direction = (settings.direction_focus * agreement).exp() * middle.abs().sqrt()[..., None]
    bend = settings.gains[0] * _signed(torch.view_as_real(strokes.bend[..., 2]))
    unsteadiness = torch.stack([fine - middle, middle - coarse, strokes.bend[..., 0]], -1).abs()
    # Relative width survives a change of pen or scanner. Relative darkness does not.
    pressures = [strokes.width, strokes.darkness] if settings.pen else [strokes.width]
    pressure = [settings.gains[1] * _departure(values) for values in pressures]
    return torch.cat([direction, bend, unsteadiness, *pressure], -1)


class Neighbourhoods(nn.Module):
    bins: Tensor
    half_grid: Tensor

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.settings, (columns, rows), blur = settings, settings.grid, settings.bin_blur
        channels = settings.directions + 9 + 2 * settings.pen
        self.size = len(settings.scales) * settings.bins**2 * channels + 15
        steps = settings.bin_spacing * (torch.arange(settings.bins) - (settings.bins - 1) / 2)
        constants = {
            "bins": torch.cartesian_prod(steps, steps),
            "half_grid": torch.tensor(settings.grid) / 2,
            **{f"down_{scale}": _blur(rows, scale, blur) for scale in settings.scales},
            **{f"across_{scale}": _blur(columns, scale, blur).T for scale in settings.scales},
        }
        for name, constant in constants.items():
            self.register_buffer(name, constant, persistent=False)

    def forward(self, strokes: Strokes, positions: Tensor, parts: slice) -> Tensor:
        """(N, PARTS, size), for the points that `parts` picks."""
        settings, (columns, rows) = self.settings, self.settings.grid
        positions = positions / settings.cell
        x, y = (positions + self.half_grid).floor().long().unbind(-1)
        cells = y.clamp(0, rows - 1) * columns + x.clamp(0, columns - 1)
        channels = _channels(strokes, settings).mT
        grid = channels.new_zeros(*channels.shape[:2], rows * columns)
        grid.scatter_add_(2, cells[:, None].expand_as(channels), channels)
        grid, pieces = grid.unflatten(2, (rows, -1)), []
        for scale in settings.scales:
            smooth = self.get_buffer(f"down_{scale}") @ (grid @ self.get_buffer(f"across_{scale}"))
            places = (positions[:, parts, None] + scale * self.bins) / self.half_grid
            histogram = (
                F.grid_sample(smooth, places, align_corners=False).transpose(1, 2).flatten(2)
            )
            pieces.append((histogram / (histogram.sum(-1, keepdim=True) + 1e-6) + 1e-7).sqrt())
        own = [torch.view_as_real(f[:, parts]).flatten(2) for f in (strokes.axis, strokes.bend)]
        own.append(strokes.crowding[:, parts] - 1)
        return torch.cat([*pieces, settings.gains[2] * torch.cat(own, -1)], -1)


def every_part(first: int = 0) -> slice:
    return slice(first, None, POINTS // PARTS)
