"""The last layer: from the evidence to a log-likelihood ratio."""

import torch
from torch import Tensor, nn

from sigtorch.models.stroke.evidence import EVIDENCE
from sigtorch.models.stroke.settings import Settings

INPUTS = 2 * len(EVIDENCE) + 3


def _head(units: int) -> nn.ModuleDict:
    layers = nn.Sequential(nn.Linear(INPUTS, units), nn.Tanh(), nn.Linear(units, 1, bias=False))
    return nn.ModuleDict({"linear": nn.Linear(INPUTS, 1), "layers": layers})


class Scorer(nn.Module):
    """It sums the evidence into a distance, and weighs that against the writer's own variation.

    Two heads then see both, with the evidence itself. One gives the score, and the other the
    attempt score.
    """

    mean: Tensor
    spread: Tensor

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.settings = settings
        self.register_buffer("mean", torch.zeros(len(EVIDENCE)))
        self.register_buffer("spread", torch.ones(len(EVIDENCE)))
        self.sum = nn.Linear(len(EVIDENCE), 1)
        self.far = nn.Parameter(torch.tensor(3.0))  # beyond this, a distance counts double
        self.stray = nn.Parameter(torch.tensor(1.0))  # the most that a reference tops the median
        self.share = nn.Parameter(torch.tensor(0.7))  # of a writer's variation that is forgiven
        self.most = nn.Parameter(torch.tensor(2.0))  # so that no writer lets strangers in
        self.genuine, self.attempt = _head(settings.units), _head(settings.units)

    def _standardised(self, evidence: Tensor) -> tuple[Tensor, Tensor]:
        standard = (evidence - self.mean) / self.spread
        distance = self.sum(standard)
        return standard, distance + (distance - self.far).relu()

    def variation(self, among: Tensor) -> Tensor:
        """What the heads know of writers, from their evidence (writers, references, EVIDENCE)."""
        writers, count, _ = among.shape
        if count == 0:
            return among.new_zeros(writers, len(EVIDENCE) + 2)
        standard, distances = self._standardised(among)
        # Clipped, so that one stray reference cannot open the door to forgers.
        distances = distances.minimum(distances.quantile(0.5, 1, keepdim=True) + self.stray)
        shown = (count - 1) / (count - self.settings.steady_prior)
        allowance = (self.share * shown * distances.mean(1)).minimum(self.most)
        typical = shown * standard.median(1).values
        return torch.cat([allowance, torch.full_like(allowance, shown), typical], 1)

    def forward(self, evidence: Tensor, variation: Tensor) -> Tensor:
        """(N, 2): the score and the attempt score, from a row of each input for each trial."""
        standard, distance = self._standardised(evidence)
        inputs = torch.cat([distance, variation.expand(len(evidence), -1), standard], 1)
        heads = (self.genuine, self.attempt)
        return torch.cat([head["linear"](inputs) + head["layers"](inputs) for head in heads], 1)
