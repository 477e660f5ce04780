"""What training, evaluation and the gallery need from a model.

Signature -> measure -> describe -> score, against the profile that enrol makes of references.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from sigtorch.imaging.signature import Signature
from sigtorch.models.thresholds import Calibration

Profile = dict[str, Tensor]


@dataclass(frozen=True)
class Explanation:
    closest: int  # the reference that is most like the questioned signature
    notes: list[str] = field(default_factory=list)
    differences: Tensor | None = None  # for each point of the questioned signature's trace


class Model(nn.Module, ABC):
    kind: ClassVar[str]
    calibration: Calibration
    digest = ""  # the SHA-256 of the file that it was loaded from

    def __init__(self, **settings: Any) -> None:
        super().__init__()
        self.settings = settings  # plain values, from which the constructor rebuilds the model

    @property
    def device(self) -> torch.device:
        return next(self.buffers()).device

    @abstractmethod
    def measure(self, signatures: Sequence[Signature]) -> Tensor:
        """One row for each signature, from the steps that training does not change."""

    @abstractmethod
    def describe(self, measurements: Tensor) -> Tensor:
        """One row for each signature, on the model's device, in the form that is compared."""

    def enrol(self, references: Tensor) -> Profile:
        """All that scoring needs to know of one writer's described references."""
        return {"references": references}

    @abstractmethod
    def score(self, questioned: Tensor, profile: Profile) -> Tensor:
        """One score for each description. Higher means more likely genuine."""

    def score_draws(self, questioned: Tensor, pool: Tensor, draws: Sequence[list[int]]) -> Tensor:
        """(draws, questioned): the scores against several choices of references from a pool."""
        return torch.stack([self.score(questioned, self.enrol(pool[draw])) for draw in draws])

    def resemblance(self, questioned: Tensor, profile: Profile) -> Tensor:
        """What identification ranks writers by."""
        return self.score(questioned, profile)

    @abstractmethod
    def summarise(self, descriptions: Tensor) -> Tensor:
        """A short vector for each description, near those of the same writer."""

    @abstractmethod
    def explain(self, questioned: Tensor, profile: Profile) -> Explanation:
        """Why one description got its score."""
