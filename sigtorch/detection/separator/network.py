"""The separator: a small U-Net that tells one signature's ink from all else around its box."""

from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np
import torch.nn.functional as F
from torch import Tensor, nn

from sigtorch.detection.networks import ConvNorm, PageNetwork
from sigtorch.imaging.boxes import size_of
from sigtorch.imaging.ink import darkness, resize

MULTIPLE = 16  # of the sides of the network's input
WIDTHS = (32, 48, 80, 112)

Sides = tuple[float, float, float, float]  # a box, in fractions of pixels


@dataclass(frozen=True)
class Settings:
    box_size: float = 150  # pages are scaled until the box has the area of a square of this side
    margin: float = 0.4  # strokes are followed this share of the box's size past it
    pale: float = 110  # a crop with nothing darker than this has its contrast raised
    most_gain: float = 12
    cluttered: float = 0.3  # the detector's belief in clutter from which the separator is run
    mostly_own: float = 0.88  # a mark with this share of own pixels keeps its doubtful ones
    surely_other: float = -3  # but never those with a logit below this
    widest: float = 2.5  # a loose mark this many times as wide as the pen is not its own
    darkest: float = 1.6  # nor is one outside the box that is this many times as dark


def network_input(small: np.ndarray, box: Sides, settings: Settings) -> np.ndarray:
    """(H, W, 4) uint8: the darkness of three colours, and how deep in the box each pixel lies."""
    dark = darkness(small)
    gain = np.clip(settings.pale / max(int(dark.max()), 1), 1, settings.most_gain)
    dark = cv2.convertScaleAbs(dark, alpha=gain)

    def depth(length: int, start: float, side: float) -> np.ndarray:
        inside = side / 2 - np.abs(np.arange(length) - start - side / 2)
        return (128 + 400 * inside / settings.box_size).clip(0, 255).astype(np.uint8)

    boxed = np.minimum.outer(depth(len(dark), box[1], box[3]), depth(dark.shape[1], box[0], box[2]))
    return cv2.merge([*(cv2.split(dark) if dark.ndim == 3 else [dark] * 3), boxed])


def _block(inputs: int, outputs: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(ConvNorm(inputs, outputs, stride), nn.ReLU(inplace=True))


class Separator(PageNetwork):
    kind = "separator"
    settings: Settings

    def __init__(self, **settings: float) -> None:
        super().__init__()
        self.settings, steps = Settings(**settings), list(pairwise(WIDTHS))
        self.stem = nn.Sequential(nn.PixelUnshuffle(2), _block(16, WIDTHS[0]))
        self.down = nn.ModuleList(nn.Sequential(_block(a, b, 2), _block(b, b)) for a, b in steps)
        self.bottom = nn.ModuleList(_block(WIDTHS[-1], WIDTHS[-1]) for _ in range(3))
        self.narrow = nn.ModuleList(nn.Conv2d(b, a, 1) for a, b in reversed(steps))
        self.up = nn.ModuleList(_block(a, a) for a, _ in reversed(steps))
        self.head = nn.Sequential(nn.Conv2d(WIDTHS[0], 4, 1), nn.PixelShuffle(2))

    def forward(self, inputs: Tensor) -> Tensor:
        """Logits (N, H, W), above 0 on the boxed signature's own ink, from inputs (N, H, W, 4)."""
        levels = [self.stem((inputs / 255).sqrt().to(self.dtype).permute(0, 3, 1, 2))]
        for down in self.down:
            levels.append(down(levels[-1]))
        features = levels.pop()
        for block in self.bottom:
            features = features + block(features)
        for narrow, up in zip(self.narrow, self.up, strict=True):
            features = up(levels.pop() + F.interpolate(narrow(features), scale_factor=2))
        return self.head(features)[:, 0].float()

    def own_ink(self, pixels: np.ndarray, box: tuple[int, int, int, int]) -> np.ndarray:
        """The logit of each pixel of a crop, grey or RGB, that holds a boxed signature."""
        zoom = self.settings.box_size / size_of(box)
        x, y, width, height = np.multiply(box, zoom)
        inputs = network_input(resize(pixels, zoom), (x, y, width, height), self.settings)
        rows, columns, _ = inputs.shape
        inputs = np.pad(inputs, ((0, -rows % MULTIPLE), (0, -columns % MULTIPLE), (0, 0)))
        logits = self.run(self, inputs)[0, :rows, :columns]
        return cv2.resize(logits.numpy(force=True), pixels.shape[1::-1])
