"""The learned half of the stroke model: what each part of a signature looks like."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sigtorch.models.stroke.matching import pooled
from sigtorch.models.stroke.neighbourhoods import Neighbourhoods, every_part
from sigtorch.models.stroke.strokes import Strokes

EXPERTS, HIDDEN, DIMENSIONS = 2, 192, 64
DROPOUT = 0.1
REACH_JITTER = 0.15  # in training, of the log of the histograms' width and height
INPUT_GAIN = 12  # brings the histograms to about unit variance


class Parts(NamedTuple):
    """Described signatures. Each field is (N, PARTS, ...), and the last three are per expert."""

    position: Tensor
    proportions: Tensor  # the logs of aspect, pen width and size, the same for every part
    rarity: Tensor  # the log cost of its best match among other people's parts
    weight: Tensor  # how much the part tells
    fluency: Tensor  # the logit that it was written, and not imitated
    descriptor: Tensor

    def mean_rarity(self) -> Tensor:
        return pooled(self.rarity[..., 0], self.weight.mean(-1))

    def pack(self) -> Tensor:
        return torch.cat([field.flatten(2) for field in self], -1).half()

    @classmethod
    def unpack(cls, descriptions: Tensor) -> "Parts":
        *fields, descriptor = descriptions.float().split(
            [2, 3, 1, EXPERTS, EXPERTS, EXPERTS * DIMENSIONS], -1
        )
        return cls._make([*fields, descriptor.unflatten(-1, (EXPERTS, DIMENSIONS))])


class Describer(nn.Module):
    """Small networks side by side. Each learns alone, so their errors partly cancel."""

    usual: Tensor

    def __init__(self, pen: bool) -> None:
        super().__init__()
        self.neighbourhoods = Neighbourhoods(pen)
        self.register_buffer("usual", torch.zeros(self.neighbourhoods.size))
        self.hidden = nn.Linear(self.neighbourhoods.size, EXPERTS * HIDDEN)
        self.deeper = nn.ModuleList(nn.Linear(HIDDEN, HIDDEN) for _ in range(EXPERTS))
        self.experts = nn.ModuleList(nn.Linear(HIDDEN, 2 + DIMENSIONS) for _ in range(EXPERTS))

    def centre_on(self, level: Strokes) -> None:
        self.usual = self.neighbourhoods(level, level.layout()[0], every_part()).mean((0, 1))

    def forward(self, level: Strokes, first: int = 0) -> Parts:
        """Describe levelled strokes, at every fourth point from the first."""
        parts = every_part(first)
        positions, aspect = level.layout()
        # Noise is the same for all, so that the signatures being compared change alike.
        reach = (REACH_JITTER * torch.randn_like(positions[0, 0])).exp() if self.training else 1
        histograms = self.neighbourhoods(level, positions * reach, parts)
        hidden = F.gelu(self.hidden((histograms - self.usual) * INPUT_GAIN))
        if self.training:
            hidden = hidden * F.dropout(torch.ones_like(hidden[0, 0]), DROPOUT)
        shares = zip(self.deeper, self.experts, hidden.chunk(EXPERTS, -1), strict=True)
        outputs = torch.stack([head(x + F.gelu(deeper(x))) for deeper, head, x in shares], 2)
        zoom = level.zoom[:, 0]
        proportions = torch.stack([aspect, (level.width.mean(1) / zoom).log(), -zoom.log()], -1)
        return Parts(
            positions[:, parts],
            proportions[:, None].expand(-1, outputs.shape[1], -1),
            torch.zeros_like(outputs[..., 0, :1]),
            outputs[..., 0].sigmoid(),
            outputs[..., 1],
            F.normalize(outputs[..., 2:], dim=-1),
        )
