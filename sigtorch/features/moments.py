"""Odeh and Khalil's features, for the whole signature and for blocks of it."""

import torch
from torch import Tensor

from sigtorch.features.tiles import TiledFeatures, Tiles

ROWS, COLUMNS = 2, 4
BLOCKS = [f"{row + 1}_{column + 1}" for row in range(ROWS) for column in range(COLUMNS)]


def _centred(mass: Tensor) -> Tensor:
    """Coordinates along the last axis, measured from the centre of mass."""
    places = torch.arange(mass.shape[-1], device=mass.device, dtype=mass.dtype)
    return places - (mass * places).sum(-1, keepdim=True) / mass.sum(-1, keepdim=True).clamp(1e-9)


def skewness_and_kurtosis(mass: Tensor) -> tuple[Tensor, Tensor]:
    """The paper's equations 1 and 2, over the ink in each column (..., W). 0 where undefined."""
    x, divisor = _centred(mass), (mass.sum(-1) - 1).clamp(1e-9)
    variance, third, fourth = ((mass * x**power).sum(-1) / divisor for power in (2, 3, 4))
    variance = variance.where(variance > 1e-9, torch.inf)
    return third / variance**1.5, fourth / variance**2


def _bands(mass: Tensor, count: int) -> Tensor:
    """(N, L, count): which of `count` equal bands of the ink's extent each place falls in."""
    places = torch.arange(mass.shape[-1], device=mass.device)
    first = places.where(mass > 0, len(places)).amin(-1, keepdim=True)
    last = places.where(mass > 0, 0).amax(-1, keepdim=True)
    band = (places - first) * count // (last - first + 1).clamp(1)
    return (band[..., None] == torch.arange(count, device=mass.device)).double()


class Moments(TiledFeatures):
    names = ("eccentricity", "skewness", "kurtosis", "orientation")

    def of_tiles(self, tiles: Tiles) -> Tensor:
        """The ellipse follows MATLAB's regionprops."""
        rows, columns = tiles.profiles()
        x, y, total = _centred(columns), -_centred(rows), rows.sum(1).clamp(1e-9)
        xx = (columns * x**2).sum(1) / total + 1 / 12
        yy = (rows * y**2).sum(1) / total + 1 / 12
        # Rounding keeps an upright shape at +90 degrees, whatever the order of summation.
        products = (tiles.own() * tiles.at(x, 1)[:, None]).sum(2) * tiles.at(y, 0)
        xy = (tiles.summed(products.sum(1)) / total).round(decimals=9) + 0.0
        excess = (xx - yy).round(decimals=9) + 0.0
        gap = torch.hypot(excess, 2 * xy)
        eccentricity = (2 * gap / (xx + yy + gap)).sqrt()
        orientation = torch.atan2(2 * xy, excess).rad2deg() / 2
        return torch.stack([eccentricity, *skewness_and_kurtosis(columns), orientation], 1).float()


class BlockMoments(TiledFeatures):
    names = tuple(f"{name}_{block}" for name in ("skewness", "kurtosis") for block in BLOCKS)

    def of_tiles(self, tiles: Tiles) -> Tensor:
        down, across = map(_bands, tiles.profiles(), (ROWS, COLUMNS), strict=True)
        bands = (tiles.at(down, 0).mT @ tiles.own()).unbind(1)
        columns = torch.stack([tiles.along(band, 1) for band in bands], 1)
        columns = columns[:, :, None] * across.mT[:, None]
        return torch.stack(skewness_and_kurtosis(columns), 1).flatten(1).float()


class BlockOrientation(TiledFeatures):
    """Each block's dominant stroke direction, as cos and sin of twice its angle, which never wrap.

    Both shrink towards 0 as the block's strokes disagree.
    """

    names = tuple(f"{name}_{block}" for name in ("level", "rising") for block in BLOCKS)

    def of_tiles(self, tiles: Tiles) -> Tensor:
        mass = tiles.pixels[:, 1:-1, 1:-1]
        across, down = mass[..., 2:] - mass[..., :-2], mass[:, 2:] - mass[:, :-2]
        dx = (across[:, :-2] + across[:, 2:]).add_(across[:, 1:-1], alpha=2)
        dy = (down[..., :-2] + down[..., 2:]).add_(down[..., 1:-1], alpha=2)
        rows, columns = map(_bands, tiles.profiles(), (ROWS, COLUMNS), strict=True)
        rows, columns = tiles.at(rows, 0).mT, tiles.at(columns, 1)
        parts = (dx * dx, dy * dy, dx * dy)
        xx, yy, xy = (tiles.summed(rows @ part.double() @ columns) for part in parts)
        energy = (xx + yy).clamp(1e-9)
        return torch.stack([(yy - xx) / energy, 2 * xy / energy], 1).flatten(1).float()
