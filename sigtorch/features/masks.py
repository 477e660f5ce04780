"""Aksoy and Mathkour's features: how often each 3x3 mask occurs on the Laplacian edge."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sigtorch.features.patterns import MASKS, mask_codes, mask_columns


class MaskCounts(nn.Module):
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
        """The outer contour (N, 1, H + 2, W + 2). Paper goes on beyond the border."""
        # Negative values are multiples of 1/4, so no rounding error can cross this threshold.
        return (F.conv2d((ink >= 0.5).float(), self.laplacian, padding=2) < -1 / 8).float()

    def forward(self, ink: Tensor) -> Tensor:
        """Counts (N, masks) from ink (N, 1, H, W). One conv2d gives each window a 9-bit code."""
        with torch.autocast(ink.device.type, enabled=False):
            windows = F.conv2d(self.edges(ink), self.place_values, padding=1)
        codes = windows.round_().long().flatten(1)
        counts = codes.new_zeros(len(ink), 512)
        return counts.scatter_add_(1, codes, codes.new_ones(1).expand_as(codes))[
            :, self.codes
        ].float()
