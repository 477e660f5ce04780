"""The learned half of the stroke model: what each part of a signature looks like."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sigtorch.features.neighbourhoods import Neighbourhoods, every_part
from sigtorch.features.strokes import Strokes
from sigtorch.models.matching import pooled

EXPERTS, HIDDEN, DIMENSIONS = 2, 192, 40
DROPOUT = 0.1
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
        self.experts = nn.ModuleList(nn.Linear(HIDDEN, 2 + DIMENSIONS) for _ in range(EXPERTS))

    def centre_on(self, strokes: Strokes) -> None:
        level = strokes.levelled()
        self.usual = self.neighbourhoods(level, level.layout()[0], every_part()).mean((0, 1))

    def forward(self, strokes: Strokes, first: int = 0) -> Parts:
        level, parts = strokes.levelled(), every_part(first)
        positions, aspect = level.layout()
        hidden = F.gelu(
            self.hidden((self.neighbourhoods(level, positions, parts) - self.usual) * INPUT_GAIN)
        )
        if self.training:  # one mask for all, so the signatures being compared lose the same units
            hidden = hidden * F.dropout(torch.ones_like(hidden[0, 0]), DROPOUT)
        shares = zip(self.experts, hidden.chunk(EXPERTS, -1), strict=True)
        outputs = torch.stack([expert(share) for expert, share in shares], 2)
        zoom = strokes.zoom[:, 0]
        proportions = torch.stack([aspect, (strokes.width.mean(1) / zoom).log(), -zoom.log()], -1)
        return Parts(
            positions[:, parts],
            proportions[:, None].expand(-1, outputs.shape[1], -1),
            torch.zeros_like(outputs[..., 0, :1]),
            outputs[..., 0].sigmoid(),
            outputs[..., 1],
            F.normalize(outputs[..., 2:], dim=-1),
        )
