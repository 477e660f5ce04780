"""Histograms of what the strokes do around each part of a signature, at three scales."""

import functools

import numpy as np

from sigtorch.compiling import compiled
from sigtorch.imaging.tracing import POINTS
from sigtorch.models.stroke.settings import PARTS, Settings
from sigtorch.models.stroke.strokes import Strokes

LANES = 16  # channels are handled this many at a time, which the compiler turns into one vector
OWN_SHAPE = 15  # figures of the part itself


def every_part(first: int = 0) -> slice:
    return slice(first, None, POINTS // PARTS)


def histogram_size(settings: Settings) -> int:
    channels = settings.directions + 9 + 2 * settings.pen
    return len(settings.scales) * settings.bins**2 * channels + OWN_SHAPE


def _signed(values: np.ndarray) -> np.ndarray:
    return np.maximum(np.concatenate([values, -values], 1), 0)


def _departure(values: np.ndarray) -> np.ndarray:
    """How far each point is above and below its signature's median, as log ratios."""
    logs, middle = np.log(values[:, None] + 0.01), POINTS // 2 - 1
    return _signed(logs - np.partition(logs, middle)[..., middle, None])


def _channels(strokes: Strokes, settings: Settings) -> np.ndarray:
    """(N, channels, POINTS): direction, bend, unsteadiness, and swelling or tapering."""
    fine, middle, coarse = strokes.axis.transpose(2, 0, 1)
    angles = np.linspace(0, 2 * np.pi, settings.directions, endpoint=False, dtype=np.float32)
    agreement = np.cos(np.angle(middle)[:, None] - angles[:, None]) - 1
    direction = np.exp(settings.direction_focus * agreement) * np.sqrt(abs(middle))[:, None]
    wide = strokes.bend[..., 2]
    bend = settings.gains[0] * _signed(np.stack([wide.real, wide.imag], 1))
    unsteadiness = abs(np.stack([fine - middle, middle - coarse, strokes.bend[..., 0]], 1))
    # Relative width survives a change of pen or scanner. Relative darkness does not.
    pressures = [strokes.width, strokes.darkness] if settings.pen else [strokes.width]
    pressure = [settings.gains[1] * _departure(values) for values in pressures]
    return np.concatenate([direction, bend, unsteadiness, *pressure], 1)


@functools.cache
def _blur(cells: int, scale: int, width: float) -> tuple[np.ndarray, np.ndarray]:
    """How each cell of one axis spreads over a grid that is thinned where that loses nothing.

    It gives the weights (cells, kept), and the range of those that are not 0.
    """
    kept = round(cells / max(1, scale / 1.4))
    offsets = (np.arange(kept) + 0.5) * cells / kept - (np.arange(cells)[:, None] + 0.5)
    is_near = abs(offsets) < 4 * scale
    reach = np.stack([is_near.argmax(1), is_near.argmax(1) + is_near.sum(1)], 1)
    return np.exp(-((offsets / (width * scale)) ** 2) / 2).astype(np.float32), reach


@compiled
def _spread(
    channels: np.ndarray,
    cells: np.ndarray,
    across: tuple[np.ndarray, np.ndarray],
    down: tuple[np.ndarray, np.ndarray],
) -> np.ndarray:
    """The blurred grid (rows, columns * LANES) of up to LANES channels, in a blank border."""
    grid = np.zeros((down[0].shape[1] + 2, (across[0].shape[1] + 2) * LANES), np.float32)
    own, row = np.zeros(LANES, np.float32), np.empty(grid.shape[1], np.float32)
    for point in range(len(cells)):
        x, y = cells[point]
        for lane in range(len(channels)):
            own[lane] = channels[lane, point]
        left, right = across[1][x]
        for column in range(right - left):
            weight, cell = across[0][x, left + column], row[column * LANES :]
            for lane in range(LANES):
                cell[lane] = weight * own[lane]
        for line in range(down[1][y, 0], down[1][y, 1]):
            weight, target = down[0][y, line], grid[line + 1, (left + 1) * LANES :]
            for at in range((right - left) * LANES):
                target[at] += weight * row[at]
    return grid


@compiled
def _sample(grid: np.ndarray, x: np.ndarray, y: np.ndarray, out: np.ndarray) -> None:
    """Fill (parts, channels, bins) from the grid, at each part's shares of its width and height."""
    rows, columns, one = len(grid) - 2, grid.shape[1] // LANES - 2, np.float32(1)
    mixed = np.empty((y.shape[1], x.shape[1], LANES), np.float32)
    for part in range(len(out)):
        for i in range(x.shape[1]):
            for j in range(y.shape[1]):
                across = min(max(x[part, i] * columns + 0.5, 0), columns + 0.9999)
                down = min(max(y[part, j] * rows + 0.5, 0), rows + 0.9999)
                upper, lower = (
                    grid[int(down), int(across) * LANES :],
                    grid[int(down) + 1, int(across) * LANES :],
                )
                right, low = np.float32(across - int(across)), np.float32(down - int(down))
                for lane in range(LANES):
                    above = (one - right) * upper[lane] + right * upper[lane + LANES]
                    below = (one - right) * lower[lane] + right * lower[lane + LANES]
                    mixed[i, j, lane] = (one - low) * above + low * below
        bins = mixed.reshape(-1, LANES)
        for lane in range(out.shape[1]):
            for at in range(len(bins)):
                out[part, lane, at] = bins[at, lane]


def histograms(
    strokes: Strokes, positions: np.ndarray, parts: slice, settings: Settings
) -> np.ndarray:
    """(N, PARTS, histogram_size), for the points that `parts` picks."""
    channels, grid = _channels(strokes, settings), np.array(settings.grid, np.float32)[:, None]
    places = positions.mT / settings.cell + grid / 2
    cells = places.clip(0, grid - 1).astype(np.intp).mT.copy()
    steps = np.arange(settings.bins, dtype=np.float32) - (settings.bins - 1) / 2
    found = np.empty((len(channels), PARTS, histogram_size(settings)), np.float32)
    sums = np.empty((len(channels), PARTS, channels.shape[1], settings.bins**2), np.float32)
    for at, scale in enumerate(settings.scales):
        blurs = [_blur(side, scale, settings.bin_blur) for side in settings.grid]
        bins = (places[..., parts, None] + scale * settings.bin_spacing * steps) / grid[..., None]
        for one in range(len(channels)):
            for first in range(0, channels.shape[1], LANES):
                lanes = slice(first, first + LANES)
                spread = _spread(channels[one, lanes], cells[one], *blurs)
                _sample(spread, *np.ascontiguousarray(bins[one]), sums[one, :, lanes])
        flat = sums.reshape(*sums.shape[:2], -1)
        flat *= 1 / (flat.sum(-1, keepdims=True) + 1e-6)
        np.sqrt(flat + 1e-7, out=found[..., at * flat.shape[2] : (at + 1) * flat.shape[2]])
    own = [np.array(f[:, parts], order="C").view(np.float32) for f in (strokes.axis, strokes.bend)]
    own.append(strokes.crowding[:, parts] - 1)
    found[..., -OWN_SHAPE:] = settings.gains[2] * np.concatenate(own, -1)
    return found
