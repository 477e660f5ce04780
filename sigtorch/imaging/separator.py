"""Small U-Nets that tell handwriting from everything else on a page."""

from itertools import pairwise

import torch.nn.functional as F
from torch import Tensor, nn

STRIDE = 16


class Block(nn.Sequential):
    def __init__(self, inputs: int, outputs: int, stride: int = 1) -> None:
        conv = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False)
        super().__init__(conv, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))

    def fuse(self) -> None:
        """Fold the normalisation into the convolution, for faster inference."""
        self[0], self[1] = nn.utils.fuse_conv_bn_eval(self[0], self[1]), nn.Identity()  # type: ignore[type-var, arg-type]


class Separator(nn.Module):
    def __init__(self, widths: tuple[int, int, int, int], depth: int) -> None:
        super().__init__()
        steps = list(pairwise(widths))
        self.stem = nn.Sequential(nn.PixelUnshuffle(2), Block(12, widths[0]))
        self.down = nn.ModuleList(nn.Sequential(Block(a, b, 2), Block(b, b)) for a, b in steps)
        self.bottom = nn.ModuleList(Block(widths[-1], widths[-1]) for _ in range(depth))
        self.narrow = nn.ModuleList(nn.Conv2d(b, a, 1) for a, b in reversed(steps))
        self.up = nn.ModuleList(Block(a, a) for a, _ in reversed(steps))
        self.head = nn.Sequential(nn.Conv2d(widths[0], 4, 1), nn.PixelShuffle(2))

    def forward(self, dark: Tensor) -> Tensor:
        """Logits (N, H, W) from uint8 darkness per colour (N, H, W, 3), in multiples of STRIDE."""
        levels = [self.stem((dark / 255).sqrt().permute(0, 3, 1, 2))]
        for down in self.down:
            levels.append(down(levels[-1]))
        features = levels.pop()
        for block in self.bottom:
            features = features + block(features)
        for narrow, up in zip(self.narrow, self.up, strict=True):
            features = up(levels.pop() + F.interpolate(narrow(features), scale_factor=2))
        return self.head(features)[:, 0]


def separators() -> nn.ModuleDict:
    """A quick network, which is enough for a clean crop, and a thorough one for print."""
    return nn.ModuleDict(
        {"quick": Separator((16, 16, 32, 48), 1), "thorough": Separator((32, 48, 80, 112), 3)}
    )
