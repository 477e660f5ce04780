"""The default model: it matches parts of strokes, and weighs the costs against the writer's own."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from sigtorch.imaging.signature import Signature
from sigtorch.imaging.tracing import POINTS
from sigtorch.models.base import Explanation, Model, Profile
from sigtorch.models.stroke.describer import DIMENSIONS, EXPERTS, Describer, Parts
from sigtorch.models.stroke.matching import COST_FLOOR, counterparts, pooled, smoothing
from sigtorch.models.stroke.neighbourhoods import PARTS
from sigtorch.models.stroke.strokes import Strokes, pack

PAIRS_AT_ONCE = {"cpu": 12, "cuda": 2048}  # what fits a CPU's cache, and a small GPU
# Weights of the evidence: the parts' best costs, the references' costs, lack of fluency,
# commonness of the shapes, and differences in aspect, pen width and size.
EVIDENCE = (0.85, 0.5, 0.2, 0.75, 0.035, 0.0, 0.0)
PEN_EVIDENCE = (*EVIDENCE[:5], 0.05, 0.03)
COMMON_PARTS = 768
TOLERANCES = (0.17, 0.1, 0.1)  # differences in proportions below these hardly count
USUAL_DOUBT, USUAL_GAIN = -1.25, 0.205  # of a genuine signature, and its fall with log(references)
OWN_SHARE = 0.92  # how much of a writer's own unsteadiness is forgiven, given many references
FLUENCY_SHARE = 0.7  # and how much of their own lack of fluency
MOST_FORGIVEN = 0.5  # so that no writer is loose enough to let strangers in
STRAY = 0.25  # the most that one reference counts above the median of the writer's
FAR_DOUBT = 0.7  # beyond what any writer's own variation explains, doubt counts double
ZONES = torch.cartesian_prod(torch.linspace(-1.8, 1.8, 8), torch.tensor([-0.4, 0.4]))


class Pairs(NamedTuple):
    """Each questioned signature against each reference: (questioned, references, ...)."""

    costs: Tensor  # of each questioned part
    facts: Tensor  # the rest of the evidence, before it is averaged over references

    def against(self, references: list[int]) -> "Pairs":
        return Pairs(self.costs[:, references], self.facts[:, references])


class Stroke(Model):
    kind = "stroke"
    common: Tensor  # descriptors of parts of the training writers' signatures
    evidence: Tensor
    tolerances: Tensor

    def __init__(self, pen: bool = False) -> None:
        super().__init__(pen=pen)
        self.describer = Describer(pen)
        self.register_buffer("common", torch.zeros(COMMON_PARTS, EXPERTS * DIMENSIONS))
        constants = {"evidence": PEN_EVIDENCE if pen else EVIDENCE, "tolerances": TOLERANCES}
        for name, values in constants.items():
            self.register_buffer(name, torch.tensor(values))

    def measure(self, signatures: Sequence[Signature]) -> Tensor:
        return pack([signature.trace for signature in signatures])

    def describe(self, measurements: Tensor) -> Tensor:
        batches = measurements.to(self.device).split(PAIRS_AT_ONCE[self.device.type] // 4)
        parts = (self.describer(Strokes.unpack(batch).levelled()) for batch in batches)
        return torch.cat([self._with_rarity(part).pack() for part in parts])

    def _with_rarity(self, parts: Parts) -> Parts:
        """Anybody can match plain shapes well, so a close match of rare ones says more."""
        nearest = (parts.descriptor.flatten(2) @ self.common.T).amax(-1, keepdim=True) / EXPERTS
        return parts._replace(rarity=(1 - nearest + COST_FLOOR).log())

    def learn_common_parts(self, measurements: Tensor) -> None:
        parts = Parts.unpack(self.describe(measurements)).descriptor.flatten(2).flatten(0, 1)
        self.common = parts[torch.linspace(0, len(parts) - 1, COMMON_PARTS).long()]

    def compare(self, questioned: Tensor, references: Tensor) -> Pairs:
        step = max(1, PAIRS_AT_ONCE[self.device.type] // len(references))
        known = Parts.unpack(references)
        batches = [self._compare(Parts.unpack(batch), known) for batch in questioned.split(step)]
        return Pairs(*map(torch.cat, zip(*batches, strict=True)))

    def _compare(self, asked: Parts, known: Parts) -> Pairs:
        shape = (len(asked.position), len(known.position))

        def each_asked(values: Tensor) -> Tensor:
            return values[:, None].expand(*shape, *values.shape[1:]).flatten(0, 1)

        def each_known(values: Tensor) -> Tensor:
            return values.expand(*shape, *values.shape[1:]).flatten(0, 1)

        likeness = (
            each_asked(asked.descriptor.flatten(2) / EXPERTS)
            @ each_known(known.descriptor.flatten(2)).mT
        )
        positions = each_asked(asked.position), each_known(known.position)
        forth, back = counterparts(likeness, *positions, each_asked(smoothing(asked.position)))
        facts = [
            pooled((back.cost + COST_FLOOR).log(), each_known(known.weight.mean(-1))),
            each_known(known.fluency.mean((1, 2))),
            each_known(known.mean_rarity()),
        ]
        gaps = each_asked(asked.proportions[:, 0]) - each_known(known.proportions[:, 0])
        return Pairs(
            forth.cost.unflatten(0, shape), torch.column_stack([*facts, gaps]).unflatten(0, shape)
        )

    def _evidence(self, pairs: Pairs, asked: Parts) -> Tensor:
        best = pooled((pairs.costs.amin(1) + COST_FLOOR).log(), asked.weight.mean(-1))
        facts = pairs.facts.mean(1)
        return torch.column_stack(
            [
                best,
                facts[:, 0],
                FLUENCY_SHARE * facts[:, 1] - asked.fluency.mean((1, 2)),
                -(facts[:, 2] + asked.mean_rarity()) / 2,
                (facts[:, 3:] / self.tolerances).square().log1p(),
            ]
        )

    def _doubt(self, pairs: Pairs, asked: Parts) -> Tensor:
        """The weighted evidence against each signature, less what a genuine one usually has."""
        usual = USUAL_DOUBT - USUAL_GAIN * math.log(pairs.costs.shape[1])
        doubt = self._evidence(pairs, asked) @ self.evidence - usual
        return doubt + (doubt - FAR_DOUBT).relu()

    def _allowance(self, among: Pairs, known: Parts) -> Tensor:
        """How much more this writer's references differ from each other than is usual."""
        count = len(known.position)
        if count == 1:
            return among.costs.new_zeros(())
        rows = torch.arange(count, device=self.device)[:, None]
        others = (rows + rows[1:].T) % count
        doubts = self._doubt(Pairs(among.costs[rows, others], among.facts[rows, others]), known)
        # Clipped, so that one stray reference cannot open the door to forgers.
        doubts = doubts.clamp(max=doubts.quantile(0.5) + STRAY)
        share = OWN_SHARE * (count - 1) / (count - 0.3)
        return (share * doubts.mean()).clamp(max=MOST_FORGIVEN)

    def enrol(self, references: Tensor) -> Profile:
        allowance = self._allowance(self.compare(references, references), Parts.unpack(references))
        return {"references": references, "allowance": allowance}

    def score(self, questioned: Tensor, profile: Profile) -> Tensor:
        pairs = self.compare(questioned, profile["references"])
        return profile["allowance"] - self._doubt(pairs, Parts.unpack(questioned))

    def score_draws(self, questioned: Tensor, pool: Tensor, draws: Sequence[list[int]]) -> Tensor:
        pairs, among, asked = (
            self.compare(questioned, pool),
            self.compare(pool, pool),
            Parts.unpack(questioned),
        )
        scores = []
        for draw in draws:
            own = Pairs(among.costs[draw], among.facts[draw]).against(draw)
            scores.append(
                self._allowance(own, Parts.unpack(pool[draw]))
                - self._doubt(pairs.against(draw), asked)
            )
        return torch.stack(scores)

    def summarise(self, descriptions: Tensor) -> Tensor:
        """The mean descriptor in each of sixteen zones."""
        parts = Parts.unpack(descriptions)
        nearness = (
            -torch.cdist(ZONES.to(self.device)[None], parts.position).square() / 0.2
        ).softmax(1)
        zones = nearness @ parts.descriptor.flatten(2)
        return F.normalize(zones.flatten(1), dim=1)

    def explain(self, questioned: Tensor, profile: Profile) -> Explanation:
        costs = self.compare(questioned[None], profile["references"]).costs[0]
        differences = costs.amin(0).repeat_interleave(POINTS // PARTS)
        return Explanation(int(costs.mean(1).argmin()), differences=differences)
