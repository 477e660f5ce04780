"""Odeh and Khalil's network. It sees differences from the references, so it serves any writer."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from sigtorch.models.base import Explanation, Profile
from sigtorch.models.paper import PaperModel

PRIOR_WEIGHT = 3  # the usual spread of writers counts as this many references
USUAL_INPUT = 0.6  # sigmoids learn faster from centred inputs


class Mlp(PaperModel):
    kind = "mlp"
    usual_spread: Tensor

    def __init__(self, features: dict[str, Any], preprocess: dict[str, Any]) -> None:
        super().__init__(features, preprocess)
        width = len(self.columns)
        self.register_buffer("usual_spread", torch.ones(width))
        # The output's sigmoid is left to the loss, so that scores are never squashed together.
        self.network = nn.Sequential(
            nn.Linear(width, 2 * width), nn.Sigmoid(), nn.Linear(2 * width, 1), nn.Flatten(-2)
        )

    def fit_spread(self, writers: Sequence[Tensor]) -> None:
        """Learn how much each feature usually varies, from each writer's genuine descriptions."""
        spreads = torch.stack([genuine.var(0) for genuine in writers if len(genuine) > 1])
        self.usual_spread = spreads.sqrt().mean(0).clamp(1e-4)

    def describe(self, measurements: Tensor) -> Tensor:
        """Mask counts become roots of their share of the edge, which a larger scan leaves alone."""
        values, is_mask = super().describe(measurements), self.is_mask[self.columns]
        counts = values * is_mask
        return (counts / counts.sum(1, keepdim=True).clamp(1)).sqrt().where(is_mask, values)

    def statistics(self, references: Tensor) -> dict[str, Tensor]:
        centre = references.mean(0)
        scatter = (references - centre).square().sum(0) + PRIOR_WEIGHT * self.usual_spread**2
        spread = (scatter / (len(references) - 1 + PRIOR_WEIGHT)).sqrt()
        return {"centre": centre, "spread": spread}

    def differences(self, questioned: Tensor, profile: Profile) -> Tensor:
        return (questioned - profile["centre"]).abs() / profile["spread"]

    def inputs(self, questioned: Tensor, profile: Profile) -> Tensor:
        return self.differences(questioned, profile).log1p() - USUAL_INPUT

    def score(self, questioned: Tensor, profile: Profile) -> Tensor:
        return self.network(self.inputs(questioned, profile))

    def resemblance(self, questioned: Tensor, profile: Profile) -> Tensor:
        """The paper recognises the writer with the least total difference."""
        return -self.summarise(questioned - profile["centre"]).abs().sum(1)

    def summarise(self, descriptions: Tensor) -> Tensor:
        return descriptions / self.usual_spread

    def explain(self, questioned: Tensor, profile: Profile) -> Explanation:
        differences, centre = self.differences(questioned, profile), profile["centre"]
        notes = [
            f"{self.attributes[index]} is {questioned[index]:.3g}, against {centre[index]:.3g} "
            f"in the references: {differences[index]:.1f} times their spread away."
            for index in differences.argsort(descending=True)[:5].tolist()
        ]
        return Explanation(notes)
