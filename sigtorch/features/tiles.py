"""Most of an image is blank, so features are computed on the small tiles that hold ink."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

SIDE, HALO = 16, 2  # each tile also holds this many of its neighbours' pixels all round


class Tiles(NamedTuple):
    pixels: Tensor  # (T, SIDE + 2 * HALO, SIDE + 2 * HALO)
    image: Tensor  # (T,): the image that each is from
    rows: Tensor  # (T, SIDE): where its own pixels lie, in that image with a border of HALO
    columns: Tensor
    shape: tuple[int, int, int]  # of the batch, with the border

    @classmethod
    def of(cls, ink: Tensor) -> Tiles:
        """From ink (N, 1, H, W), as uint8 or from 0 to 1. Paper goes on beyond the border."""
        count, _, height, width = ink.shape
        down, across = ((side + 2 * HALO - 1) // SIDE + 1 for side in (height, width))
        whole, border = SIDE + 2 * HALO, 2 * HALO
        padded = F.pad(ink[:, 0], (border, across * SIDE - width, border, down * SIDE - height))
        bands = padded.unfold(1, whole, SIDE).amax(-1)
        image, row, column = bands.unfold(2, whole, SIDE).amax(-1).nonzero().T
        pixels = padded.unfold(1, whole, SIDE).unfold(2, whole, SIDE)[image, row, column]
        pixels = pixels.float().div_(255 if ink.dtype == torch.uint8 else 1)
        steps = torch.arange(SIDE, device=ink.device)
        rows, columns = row[:, None] * SIDE + steps, column[:, None] * SIDE + steps
        return cls(pixels, image, rows, columns, (count, down * SIDE, across * SIDE))

    def own(self) -> Tensor:
        return self.pixels[:, HALO:-HALO, HALO:-HALO].double()

    def summed(self, values: Tensor) -> Tensor:
        """(N, ...): the sum over each image's tiles of values (T, ...)."""
        return values.new_zeros(self.shape[0], *values.shape[1:]).index_add_(0, self.image, values)

    def along(self, values: Tensor, axis: int) -> Tensor:
        """(N, L): the sum in each row (axis 0) or column (axis 1) of values (T, SIDE)."""
        length, places = self.shape[1 + axis], (self.rows, self.columns)[axis]
        flat = (self.image[:, None] * length + places).flatten()
        sums = values.new_zeros(self.shape[0] * length).index_add_(0, flat, values.flatten())
        return sums.view(-1, length)

    def profiles(self) -> tuple[Tensor, Tensor]:
        """The ink in each row, and in each column."""
        own = self.own()
        return self.along(own.sum(2), 0), self.along(own.sum(1), 1)

    def at(self, values: Tensor, axis: int) -> Tensor:
        """(T, SIDE, ...): each tile's part of values (N, L, ...) for the rows or the columns."""
        return values[self.image[:, None], (self.rows, self.columns)[axis]]


class TiledFeatures(nn.Module, ABC):
    """A feature set that needs only the tiles, which several sets can then share."""

    @abstractmethod
    def of_tiles(self, tiles: Tiles) -> Tensor:
        """(N, len(self.names))"""

    def forward(self, ink: Tensor) -> Tensor:
        return self.of_tiles(Tiles.of(ink))
