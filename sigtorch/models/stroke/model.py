"""The default model: it matches parts of strokes, and weighs the costs against the writer's own."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, Self

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from sigtorch.batching import together
from sigtorch.imaging.signature import Signature
from sigtorch.imaging.tracing import POINTS
from sigtorch.models.base import Assessor, Explanation, Model, Profile
from sigtorch.models.stroke import migration
from sigtorch.models.stroke.describer import Describer
from sigtorch.models.stroke.description import Description
from sigtorch.models.stroke.evidence import compare, evidence, evidence_among, part_costs
from sigtorch.models.stroke.scorer import Scorer
from sigtorch.models.stroke.settings import PARTS, Settings
from sigtorch.models.stroke.strokes import Strokes, pack
from sigtorch.models.stroke.summary import by_zone, discriminant_axes
from sigtorch.weights import quickest_type

# What fits a CPU's cache, and a small GPU. On a CPU, no description depends on its neighbours.
DESCRIBED_AT_ONCE, PAIRS_AT_ONCE = {"cpu": 1, "cuda": 256}, {"cpu": 24, "cuda": 1024}


class Stroke(Model):
    kind = "stroke"
    common: Tensor  # descriptors of parts of the training writers' signatures
    axes: Tensor  # onto which descriptors are projected for a summary
    from_format_1 = staticmethod(migration.from_format_1)

    def __init__(self, **settings: Any) -> None:
        config = Settings.from_plain(settings)
        super().__init__(**asdict(config))
        self.config, self.describer, self.scorer = config, Describer(config), Scorer(config)
        shape = (config.common_parts, config.experts * config.dimensions)
        self.register_buffer("common", torch.zeros(shape))
        self.register_buffer("axes", torch.eye(shape[1], config.summary_axes))

    def measure(self, signatures: Sequence[Signature]) -> Tensor:
        tracing = self.config.tracing
        return pack([signature.traced(tracing) for signature in signatures], tracing.radius)

    def for_inference(self) -> Self:
        dtype = quickest_type(self.device) if self.config.bfloat16 else torch.float32
        for layer in self.describer.children():
            layer.to(dtype)
        self.common = self.common.to(dtype)
        return super().for_inference()

    @torch.no_grad()
    def describe(self, measurements: Tensor) -> Tensor:
        batches = map(Strokes.unpack, measurements.split(DESCRIBED_AT_ONCE[self.device.type]))
        describer = together(self.describer, self.device)
        return torch.cat(
            [Description.of(batch, describer, self.common, self.config).pack() for batch in batches]
        )

    def learn_common_parts(self, measurements: Tensor) -> None:
        parts = Description.unpack(self.describe(measurements)).descriptor.flatten(0, 1)
        self.common = parts[torch.linspace(0, len(parts) - 1, len(self.common)).long()]

    def learn_axes(self, writers: Sequence[Tensor]) -> None:
        """From the measurements of as many genuine signatures of each writer."""
        zones = torch.stack([by_zone(self.describe(own)) for own in writers])
        self.axes = discriminant_axes(zones, self.config.summary_axes)

    def compare(self, questioned: Tensor, references: Tensor) -> np.ndarray:
        batches = questioned.split(max(1, PAIRS_AT_ONCE[self.device.type] // len(references)))
        known, *asked = (Description.unpack(b, self.common.dtype) for b in (references, *batches))
        return np.concatenate([compare(batch, known, self.config) for batch in asked])

    def _variation(self, among: np.ndarray) -> Tensor:
        weighed = torch.from_numpy(evidence_among(among, self.config))
        return self.scorer.variation(weighed[None].to(self.device))

    def _scores(self, pairs: np.ndarray, variation: Tensor) -> Tensor:
        return self.scorer(
            torch.from_numpy(evidence(pairs, self.config)).to(self.device), variation
        )

    def statistics(self, references: Tensor) -> dict[str, Tensor]:
        return {"variation": self._variation(self.compare(references, references))}

    def assess(self, questioned: Tensor, profile: Profile) -> Tensor:
        return self._scores(self.compare(questioned, profile["references"]), profile["variation"])

    def score(self, questioned: Tensor, profile: Profile) -> Tensor:
        return self.assess(questioned, profile)[:, 0]

    def assessor(self) -> Assessor:
        pairs = PairMemory(self)
        return lambda questioned, references: self._scores(
            pairs(questioned, references),
            self._variation(pairs(references, references)),
        )

    def summarise(self, descriptions: Tensor) -> Tensor:
        return F.normalize((by_zone(descriptions) @ self.axes).flatten(1), dim=1)

    def explain(self, questioned: Tensor, profile: Profile) -> Explanation:
        costs = part_costs(self.compare(questioned[None], profile["references"]))[0]
        differences = torch.from_numpy(np.exp(costs.min(0)).repeat(POINTS // PARTS))
        return Explanation(differences=differences)


class PairMemory:
    """`Stroke.compare`, which matches each pair once, however many draws of references hold it."""

    def __init__(self, model: Stroke) -> None:
        self.model = model
        self.rows: dict[Tensor, dict[Tensor, np.ndarray]] = {}  # a tensor is hashed by its identity

    def __call__(self, questioned: Sequence[Tensor], references: Sequence[Tensor]) -> np.ndarray:
        rows = []
        for reference in references:
            known = self.rows.setdefault(reference, {})
            if new := [asked for asked in questioned if asked not in known]:
                pairs = self.model.compare(torch.stack(new), reference[None])[:, 0]
                known.update(zip(new, pairs, strict=True))
            rows += [known[asked] for asked in questioned]
        return np.reshape(rows, (len(references), len(questioned), -1)).swapaxes(0, 1)
