"""A small U-Net that tells handwriting from everything else on a page."""

from itertools import pairwise

import torch.nn.functional as F
from torch import Tensor, nn

WIDTHS = (16, 32, 48, 64)
STRIDE = 2 ** len(WIDTHS)


class Block(nn.Sequential):
    def __init__(self, inputs: int, outputs: int, stride: int = 1) -> None:
        conv = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False)
        super().__init__(conv, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))

    def fuse(self) -> None:
        """Fold the normalisation into the convolution, for faster inference."""
        self[0], self[1] = nn.utils.fuse_conv_bn_eval(self[0], self[1]), nn.Identity()  # type: ignore[type-var, arg-type]


class Separator(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        steps = list(pairwise(WIDTHS))
        self.stem = nn.Sequential(nn.PixelUnshuffle(2), Block(12, WIDTHS[0]))
        self.down = nn.ModuleList(nn.Sequential(Block(a, b, 2), Block(b, b)) for a, b in steps)
        self.bottom = Block(WIDTHS[-1], WIDTHS[-1])
        self.narrow = nn.ModuleList(nn.Conv2d(b, a, 1) for a, b in reversed(steps))
        self.up = nn.ModuleList(Block(a, a) for a, _ in reversed(steps))
        self.head = nn.Sequential(nn.Conv2d(WIDTHS[0], 4, 1), nn.PixelShuffle(2))

    def forward(self, dark: Tensor) -> Tensor:
        """Logits (N, H, W) from uint8 darkness per colour (N, H, W, 3), in multiples of STRIDE."""
        levels = [self.stem((dark / 255).sqrt().permute(0, 3, 1, 2))]
        for down in self.down:
            levels.append(down(levels[-1]))
        features = levels.pop()
        features = features + self.bottom(features)
        for narrow, up in zip(self.narrow, self.up, strict=True):
            features = up(levels.pop() + F.interpolate(narrow(features), scale_factor=2))
        return self.head(features)[:, 0]
