"""What training, evaluation and verification need from a model.

    Signature -> measure -> describe -> score, against the profile of a writer's references

A new model defines `measure` and `score`. Every other method has a default.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import torch
from torch import Tensor, nn

from sigtorch.imaging.signature import Signature
from sigtorch.models.thresholds import UNCALIBRATED, Calibration

Profile = dict[str, Tensor]  # a writer's descriptions under "references", and their statistics
Assessor = Callable[[Sequence[Tensor], Sequence[Tensor]], Tensor]


@dataclass(frozen=True)
class Explanation:
    notes: list[str] = field(default_factory=list)
    differences: Tensor | None = None  # for each point of the questioned signature's trace


class Model(nn.Module, ABC):
    kind: ClassVar[str]
    calibration: Calibration = UNCALIBRATED
    digest = ""  # the SHA-256 of the file that it was loaded from

    def __init__(self, **settings: Any) -> None:
        super().__init__()
        self.settings = settings  # plain values, from which the constructor rebuilds the model
        self.register_buffer("device_marker", torch.empty(0), persistent=False)

    @property
    def device(self) -> torch.device:
        return self.get_buffer("device_marker").device

    def for_inference(self) -> Self:
        """Done with learning, and ready to judge on its device."""
        return self.requires_grad_(False).eval()

    @classmethod
    def from_format_1(
        cls, settings: dict[str, Any], tensors: dict[str, Tensor]
    ) -> tuple[dict[str, Any], dict[str, Tensor]]:
        """The settings and tensors that score as those of a format 1 file did."""
        return settings, tensors

    @abstractmethod
    def measure(self, signatures: Sequence[Signature]) -> Tensor:
        """One row for each signature, from the steps that training does not change."""

    def describe(self, measurements: Tensor) -> Tensor:
        """One row for each signature, on the model's device, in the form that is compared."""
        return measurements.to(self.device)

    def statistics(self, references: Tensor) -> dict[str, Tensor]:
        """Whatever is worth working out once for a writer, from their described references."""
        return {}

    def enroll(self, references: Tensor) -> Profile:
        return {"references": references, **self.statistics(references)}

    @abstractmethod
    def score(self, questioned: Tensor, profile: Profile) -> Tensor:
        """One score for each description. Higher means more likely genuine."""

    def assess(self, questioned: Tensor, profile: Profile) -> Tensor:
        """(N, 2): each description's score, and its attempt score.

        The attempt score is high for any try at this writer's signature, genuine or imitated, and
        low for somebody else's own signature.
        """
        return self.score(questioned, profile)[:, None].expand(-1, 2)

    def assessor(self) -> Assessor:
        """`assess`, from lists of descriptions. It may remember its work for later calls."""
        return lambda questioned, references: self.assess(
            torch.stack([*questioned]), self.enroll(torch.stack([*references]))
        )

    def resemblance(self, questioned: Tensor, profile: Profile) -> Tensor:
        """What identification ranks writers by."""
        return self.score(questioned, profile)

    def summarise(self, descriptions: Tensor) -> Tensor:
        """A short vector for each description, near those of the same writer."""
        return descriptions.flatten(1)

    def explain(self, questioned: Tensor, profile: Profile) -> Explanation:
        """Why one description got its score."""
        return Explanation()
