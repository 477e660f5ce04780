"""The network that says what each part of a signature looks like."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sigtorch.models.stroke.neighbourhoods import histogram_size
from sigtorch.models.stroke.settings import Settings

DROPOUT = 0.1


class Parts(NamedTuple):
    """Each field is (N, PARTS, experts, ...)."""

    weight: Tensor  # how much the part tells
    fluency: Tensor  # the logit that it was written, and not imitated
    descriptor: Tensor


class Describer(nn.Module):
    """Small networks side by side. Each learns alone, so their errors partly cancel."""

    usual: Tensor  # the mean histogram

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.settings, experts, hidden = settings, range(settings.experts), settings.hidden
        self.register_buffer("usual", torch.zeros(histogram_size(settings)))
        self.hidden = nn.Linear(len(self.usual), len(experts) * hidden)
        self.deeper = nn.ModuleList(nn.Linear(hidden, hidden) for _ in experts)
        self.experts = nn.ModuleList(nn.Linear(hidden, 2 + settings.dimensions) for _ in experts)

    def forward(self, histograms: Tensor) -> Parts:
        centred = (histograms - self.usual).mul_(self.settings.gains[3])
        hidden = F.gelu(self.hidden(centred.to(self.hidden.weight.dtype)))
        if self.training:  # the same for all, so that the signatures being compared change alike
            hidden = hidden * F.dropout(torch.ones_like(hidden[0, 0]), DROPOUT)
        shares = (share.contiguous() for share in hidden.chunk(len(self.experts), -1))
        layers = zip(self.deeper, self.experts, shares, strict=True)
        outputs = torch.stack(
            [head(x + F.gelu(deeper(x))) for deeper, head, x in layers], 2
        ).float()
        descriptors = F.normalize(outputs[..., 2:], dim=-1)
        return Parts(outputs[..., 0].sigmoid(), outputs[..., 1], descriptors)
