"""Aksoy and Mathkour's features: how often each 3x3 mask occurs on the Laplacian edge."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from sigtorch.features.patterns import MASKS, mask_codes, mask_columns
from sigtorch.features.tiles import TiledFeatures, Tiles

LANES = 32


class MaskCounts(TiledFeatures):
    laplacian: Tensor
    place_values: Tensor
    codes: Tensor

    def __init__(self, masks: Sequence[str] = MASKS) -> None:
        super().__init__()
        self.names = mask_columns(masks)
        kernels = {
            "laplacian": torch.tensor([0, -1, 0, -1, 4, -1, 0, -1, 0]).view(1, 1, 3, 3) / 4,
            "place_values": 2.0 ** torch.arange(9).view(1, 1, 3, 3),
            "codes": torch.tensor(mask_codes(masks)),
        }
        for name, kernel in kernels.items():
            self.register_buffer(name, kernel, persistent=False)

    def edges(self, ink: Tensor) -> Tensor:
        """The outer contour (N, C, H - 2, W - 2) of each channel of ink (N, C, H, W)."""
        # Negative values are multiples of 1/4, so no rounding error can cross this threshold.
        return _filtered(ink.clone().ge_(0.5), self.laplacian).lt_(-1 / 8)

    def of_tiles(self, tiles: Tiles) -> Tensor:
        """One conv2d gives each window a 9-bit code."""
        # Tiles stand side by side as channels, which is the layout that convolutions are fast in.
        pixels = F.pad(tiles.pixels, (0, 0, 0, 0, 0, LANES - len(tiles.pixels) % LANES))
        stacked = pixels.unflatten(0, (-1, LANES)).contiguous(memory_format=torch.channels_last)
        with torch.autocast(pixels.device.type, enabled=False):
            windows = _filtered(self.edges(stacked), self.place_values)
        first = F.pad(512 * tiles.image, (0, len(pixels) - len(tiles.image)))
        codes = windows.round_().add_(first.view(-1, LANES, 1, 1)).int()
        counts = codes.permute(0, 2, 3, 1).flatten().bincount(minlength=512 * tiles.shape[0])
        return counts.view(-1, 512)[:, self.codes].float()


def _filtered(images: Tensor, kernel: Tensor) -> Tensor:
    channels = images.shape[1]
    return F.conv2d(images, kernel.expand(channels, -1, -1, -1), groups=channels)
