"""The default model: it matches parts of strokes, and weighs the costs against the writer's own."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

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

PAIRS_AT_ONCE = {"cpu": 24, "cuda": 2048}  # what fits a CPU's cache, and a small GPU
ZONES = torch.cartesian_prod(torch.linspace(-1.8, 1.8, 8), torch.tensor([-0.4, 0.4]))


class Stroke(Model):
    kind = "stroke"
    common: Tensor  # descriptors of parts of the training writers' signatures
    from_format_1 = staticmethod(migration.from_format_1)

    def __init__(self, **settings: Any) -> None:
        config = Settings.from_plain(settings)
        super().__init__(**asdict(config))
        self.config, self.describer, self.scorer = config, Describer(config), Scorer(config)
        shape = (config.common_parts, config.experts * config.dimensions)
        self.register_buffer("common", torch.zeros(shape))

    def measure(self, signatures: Sequence[Signature]) -> Tensor:
        tracing = self.config.tracing
        return pack([signature.traced(tracing) for signature in signatures], tracing.radius)

    def describe(self, measurements: Tensor) -> Tensor:
        def described(strokes: Strokes) -> Tensor:
            parts = self.describer(strokes.levelled(self.config))
            return Description.of(strokes, parts, self.common, self.config).pack()

        batches = measurements.to(self.device).split(PAIRS_AT_ONCE[self.device.type] // 4)
        return torch.cat([described(Strokes.unpack(batch)) for batch in batches])

    def learn_common_parts(self, measurements: Tensor) -> None:
        parts = Description.unpack(self.describe(measurements)).descriptor.flatten(0, 1)
        self.common = parts[torch.linspace(0, len(parts) - 1, len(self.common)).long()]

    def compare(self, questioned: Tensor, references: Tensor) -> Tensor:
        step = max(1, PAIRS_AT_ONCE[self.device.type] // len(references))
        known, batches = Description.unpack(references), questioned.split(step)
        return torch.cat([compare(Description.unpack(b), known, self.config) for b in batches])

    def _variation(self, among: Tensor) -> Tensor:
        return self.scorer.variation(evidence_among(among, self.config)[None])

    def statistics(self, references: Tensor) -> dict[str, Tensor]:
        return {"variation": self._variation(self.compare(references, references))}

    def assess(self, questioned: Tensor, profile: Profile) -> Tensor:
        pairs = self.compare(questioned, profile["references"])
        return self.scorer(evidence(pairs, self.config), profile["variation"])

    def score(self, questioned: Tensor, profile: Profile) -> Tensor:
        return self.assess(questioned, profile)[:, 0]

    def assessor(self) -> Assessor:
        pairs = PairMemory(self)
        return lambda questioned, references: self.scorer(
            evidence(pairs(questioned, references), self.config),
            self._variation(pairs(references, references)),
        )

    def summarise(self, descriptions: Tensor) -> Tensor:
        """The mean descriptor in each of sixteen zones."""
        described = Description.unpack(descriptions)
        distances = torch.cdist(ZONES.to(self.device)[None], described.position)
        zones = (-distances.square() / 0.2).softmax(1) @ described.descriptor
        return F.normalize(zones.flatten(1), dim=1)

    def explain(self, questioned: Tensor, profile: Profile) -> Explanation:
        costs = part_costs(self.compare(questioned[None], profile["references"]))[0]
        differences = costs.amin(0).exp().repeat_interleave(POINTS // PARTS)
        return Explanation(differences=differences)


class PairMemory:
    """`Stroke.compare`, which matches each pair once, however many draws of references hold it."""

    def __init__(self, model: Stroke) -> None:
        self.model = model
        self.rows: dict[Tensor, dict[Tensor, Tensor]] = {}  # a tensor is hashed by its identity

    def __call__(self, questioned: Sequence[Tensor], references: Sequence[Tensor]) -> Tensor:
        rows = []
        for reference in references:
            known = self.rows.setdefault(reference, {})
            if new := [asked for asked in questioned if asked not in known]:
                pairs = self.model.compare(torch.stack(new), reference[None])[:, 0]
                known.update(zip(new, pairs, strict=True))
            rows += [known[asked] for asked in questioned]
        return torch.stack(rows).unflatten(0, (len(references), -1)).transpose(0, 1)
