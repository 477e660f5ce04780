"""Quantisation, and rules that fire on feature tensors."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from sigtorch.models.rules3ext.induction import ANY, induce

UNMET = 1e-3  # a value on an open bound is at no distance, yet does not meet the condition


@dataclass(frozen=True)
class Bins:
    """Half-open bins of equal width for each attribute. The last is closed."""

    low: Tensor
    width: Tensor
    levels: int

    @classmethod
    def fit(cls, values: Tensor, levels: int, counts: Tensor) -> Bins:
        """Attributes that are `counts` get whole widths, as in the paper."""
        low = values.amin(0)
        span = values.amax(0) - low
        # In whole numbers, as a GPU's division can land just above one.
        width = ((span.long() + levels - 1) // levels).where(counts, span / levels)
        return cls(low, width.where(width > 0, 1), levels)

    def position(self, values: Tensor) -> Tensor:
        return (values - self.low) / self.width

    def level(self, values: Tensor) -> Tensor:
        return self.position(values).floor().clamp(0, self.levels - 1).long()


@dataclass(frozen=True)
class Rules:
    conditions: Tensor  # (rules, attributes): a level, or ANY
    classes: Tensor
    bins: Bins

    @classmethod
    def induce(
        cls,
        values: Tensor,
        classes: Tensor,
        bins: Bins,
        min_conditions: int,
        first: int | None = None,
    ) -> Rules:
        found = induce(bins.level(values).numpy(force=True), classes.numpy(), min_conditions, first)
        conditions, decisions = (torch.from_numpy(part).to(values.device) for part in found)
        return cls(conditions, decisions, bins)

    def distance(self, values: Tensor) -> Tensor:
        """(N, rules): the summed distance outside a rule's intervals, in bins. 0 is full firing."""
        offset = self._offset(values)
        unmet = self.bins.level(values)[:, None] != self.conditions
        outside = (offset.abs() - 0.5).relu() + UNMET * unmet
        return (outside * (self.conditions != ANY)).sum(-1)

    def off_centre(self, values: Tensor) -> Tensor:
        """(N, rules): the mean distance from the middles of a rule's intervals, in bins."""
        used = self.conditions != ANY
        return (self._offset(values).abs() * used).sum(-1) / used.sum(-1)

    def fire(self, values: Tensor) -> Tensor:
        """For each row, the first rule that it meets in full, or else the nearest."""
        return torch.cat([self.distance(part).argmin(1) for part in values.split(64)])

    def text(self, rule: int, attributes: Sequence[str], decision: str) -> str:
        """One rule in the form of the paper's Table 3."""
        parts = []
        bins = zip(attributes, self.bins.low.tolist(), self.bins.width.tolist(), strict=True)
        for level, (name, low, width) in zip(self.conditions[rule].tolist(), bins, strict=True):
            if level != ANY:
                below = "<=" if level == self.bins.levels - 1 else "<"
                parts.append(
                    f"{low + level * width:g} <= {name} {below} {low + (level + 1) * width:g}"
                )
        return f"IF {' AND '.join(parts)}, then decision is {decision}"

    def _offset(self, values: Tensor) -> Tensor:
        return self.bins.position(values)[:, None] - (self.conditions + 0.5)
