"""A very small network that spots a bare signature, which needs no search."""

from itertools import pairwise

import cv2
import numpy as np
from torch import Tensor, nn

from sigtorch.detection.networks import ConvNorm
from sigtorch.imaging.ink import darkness, halved

SIZE = (192, 64)  # every image is stretched to this, lying on its long side
WIDTHS = (32, 48, 64, 64)


def glimpse(grey: np.ndarray, most_gain: float) -> np.ndarray:
    """The darkness of a whole image, at SIZE."""
    is_tall = grey.shape[0] > grey.shape[1]
    size = SIZE[::-1] if is_tall else SIZE
    small = cv2.resize(halved(grey, max(np.divide(size, grey.shape[::-1]))), size)
    dark = darkness(cv2.rotate(small, cv2.ROTATE_90_CLOCKWISE) if is_tall else small)
    return cv2.convertScaleAbs(dark, alpha=min(220 / max(int(dark.max()), 1), most_gain), beta=8)


class Glance(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        blocks = [ConvNorm(1, WIDTHS[0], 4, 7), ConvNorm(WIDTHS[0], WIDTHS[0])]
        blocks += [ConvNorm(a, b, 2) for a, b in pairwise(WIDTHS)]
        self.layers = nn.Sequential(*(m for b in blocks for m in (b, nn.ReLU(inplace=True))))
        cells = SIZE[0] * SIZE[1] // 32**2
        self.head = nn.Sequential(
            nn.Flatten(), nn.Linear(cells * WIDTHS[-1], 64), nn.ReLU(), nn.Linear(64, 2)
        )

    def forward(self, glimpses: Tensor) -> Tensor:
        """(N, 2): the logits that it holds one signature alone, and that this is cut off."""
        dark = (glimpses / 255).sqrt().to(self.get_parameter("head.1.weight").dtype)
        return self.head(self.layers(dark[..., None].permute(0, 3, 1, 2))).float()
