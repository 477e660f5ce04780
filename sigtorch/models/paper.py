"""What the two papers' models share: their preprocessing, and a table of features."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from sigtorch.features.sets import Features
from sigtorch.imaging.preprocessing import Preprocessing
from sigtorch.imaging.signature import Signature
from sigtorch.models.base import Model


class PaperModel(Model):
    columns: Tensor
    is_mask: Tensor

    def __init__(self, features: dict[str, Any], preprocess: dict[str, Any], **head: Any) -> None:
        super().__init__(features=features, preprocess=preprocess, **head)
        self.preprocess = Preprocessing(**preprocess)
        self.features = Features(features["sets"], features["masks"])
        is_mask = torch.tensor([name.startswith("mask_") for name in self.features.names])
        self.register_buffer("is_mask", is_mask, persistent=False)
        self.register_buffer("columns", self._most_frequent(torch.zeros(len(is_mask))))

    @property
    def attributes(self) -> list[str]:
        return [self.features.names[column] for column in self.columns.tolist()]

    def choose_masks(self, measurements: Tensor) -> None:
        """Keep the masks that are most frequent in the training data, the commonest first."""
        self.columns = self._most_frequent(measurements.sum(0).to(self.device))

    def _most_frequent(self, totals: Tensor) -> Tensor:
        masks, others = self.is_mask.nonzero()[:, 0], (~self.is_mask).nonzero()[:, 0]
        ranked = masks[totals[masks].argsort(descending=True, stable=True)]
        return torch.cat([ranked[: self.settings["features"]["keep_masks"]], others])

    def measure(self, signatures: Sequence[Signature]) -> Tensor:
        return self.features.of([self.preprocess(signature) for signature in signatures])

    def describe(self, measurements: Tensor) -> Tensor:
        return measurements.to(self.device)[:, self.columns]
