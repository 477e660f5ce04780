"""The network that says what each part of a signature looks like."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sigtorch.models.stroke.neighbourhoods import Neighbourhoods, every_part
from sigtorch.models.stroke.settings import Settings
from sigtorch.models.stroke.strokes import Strokes

DROPOUT = 0.1
REACH_JITTER = 0.15  # in training, of the log of the histograms' width and height


class Parts(NamedTuple):
    """Each field is (N, PARTS, ...), and all but the first are per expert."""

    position: Tensor
    weight: Tensor  # how much the part tells
    fluency: Tensor  # the logit that it was written, and not imitated
    descriptor: Tensor


class Describer(nn.Module):
    """Small networks side by side. Each learns alone, so their errors partly cancel."""

    usual: Tensor

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.settings, self.neighbourhoods = settings, Neighbourhoods(settings)
        experts, hidden = range(settings.experts), settings.hidden
        self.register_buffer("usual", torch.zeros(self.neighbourhoods.size))
        self.hidden = nn.Linear(self.neighbourhoods.size, len(experts) * hidden)
        self.deeper = nn.ModuleList(nn.Linear(hidden, hidden) for _ in experts)
        self.experts = nn.ModuleList(nn.Linear(hidden, 2 + settings.dimensions) for _ in experts)

    def centre_on(self, level: Strokes) -> None:
        positions = level.layout(self.settings)[0]
        self.usual = self.neighbourhoods(level, positions, every_part()).mean((0, 1))

    def forward(self, level: Strokes, first: int = 0) -> Parts:
        """Describe levelled strokes, at every fourth point from the first."""
        parts, positions = every_part(first), level.layout(self.settings)[0]
        # Noise is the same for all, so that the signatures being compared change alike.
        reach = (REACH_JITTER * torch.randn_like(positions[0, 0])).exp() if self.training else 1
        with torch.autocast(positions.device.type, enabled=False):
            histograms = self.neighbourhoods(level, positions * reach, parts)
        hidden = F.gelu(self.hidden((histograms - self.usual) * self.settings.gains[3]))
        if self.training:
            hidden = hidden * F.dropout(torch.ones_like(hidden[0, 0]), DROPOUT)
        shares = zip(self.deeper, self.experts, hidden.chunk(len(self.experts), -1), strict=True)
        outputs = torch.stack(
            [head(x + F.gelu(deeper(x))) for deeper, head, x in shares], 2
        ).float()
        descriptors = F.normalize(outputs[..., 2:], dim=-1)
        return Parts(positions[:, parts], outputs[..., 0].sigmoid(), outputs[..., 1], descriptors)
