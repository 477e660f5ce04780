"""Fit the last layer to the evidence of writers that the describer never saw."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sigtorch.console import track
from sigtorch.evaluation.collection import Collection
from sigtorch.evaluation.protocol import GENUINE, RANDOM, SKILLED, Draw, Plan, Protocol
from sigtorch.evaluation.trials import Trials
from sigtorch.models.stroke.episodes import Versions
from sigtorch.models.stroke.evidence import EVIDENCE, evidence, evidence_among
from sigtorch.models.stroke.model import Stroke
from sigtorch.models.stroke.scorer import Scorer
from sigtorch.parallel import ordered_map

ALTERED_SHARE = 0.2  # of the signatures, as by another pen or scanner
# For the score and for the attempt score: whether each kind should be high, and its weight.
WANTED = {GENUINE: (1, 1, 0.5, 0.25), SKILLED: (0, 1, 0.4, 0.25), RANDOM: (0, 0, 0.1, 0.5)}
DECAY = 3e-4
ITERATIONS = 150


@dataclass(frozen=True)
class Weighed:
    """The evidence of one draw of a writer's references."""

    plan: Plan
    draw: Draw
    evidence: Tensor  # of each questioned row
    among: Tensor


def gather(
    model: Stroke, versions: Versions, data: Collection, protocol: Protocol
) -> list[Weighed]:
    rng, share = np.random.default_rng(protocol.seed), 0 if model.config.pen else ALTERED_SHARE
    described: dict[int, Tensor] = {}
    for writer in track(data.writers, "Describing"):
        rows = writer.genuine + writer.forged
        described |= dict(zip(rows, model.describe(versions.drawn(rows, share, rng)), strict=True))

    def weigh(plan: Plan) -> list[Weighed]:
        pool = sorted({row for draw in plan.draws for row in draw.rows})
        pairs = model.compare(
            *(torch.stack([described[r] for r in rows]) for rows in (plan.questioned, pool))
        )
        found = []
        for draw in plan.draws:
            own = pairs[:, [pool.index(row) for row in draw.rows]]
            among = evidence_among(
                own[[plan.questioned.index(row) for row in draw.rows]], model.config
            )
            tensors = map(torch.from_numpy, (evidence(own, model.config), among))
            found.append(Weighed(plan, draw, *tensors))
        return found

    plans = protocol.plans(data)
    return [one for own in track(ordered_map(weigh, plans), "Matching", len(plans)) for one in own]


class Table:
    """Draws, stacked so that all their trials are scored at once."""

    def __init__(self, draws: Sequence[Weighed]) -> None:
        by_count = defaultdict(list)
        for one in draws:
            by_count[len(one.among)].append(one)
        self.draws = [one for own in by_count.values() for one in own]
        self.among = [torch.stack([one.among for one in own]) for own in by_count.values()]
        asked = [~np.isin(one.plan.questioned, one.draw.rows) for one in self.draws]
        self.evidence = torch.cat(
            [one.evidence[torch.tensor(a)] for one, a in zip(self.draws, asked, strict=True)]
        )
        self.draw = torch.arange(len(asked)).repeat_interleave(
            torch.tensor([a.sum() for a in asked])
        )
        blank = [np.zeros((len(one.evidence), 3)) for one in self.draws]
        self.trials = Trials.join(
            [Trials.of(d.plan, d.draw, b, b) for d, b in zip(self.draws, blank, strict=True)]
        )

    def scores(self, scorer: Scorer) -> Tensor:
        variation = torch.cat([scorer.variation(among) for among in self.among])
        return scorer(self.evidence, variation.index_select(0, self.draw))

    def scored(self, scorer: Scorer) -> Trials:
        score, attempt = self.scores(scorer).double().numpy(force=True).T
        return replace(self.trials, score=score, attempt=attempt)


def _targets(trials: Trials) -> tuple[Tensor, Tensor]:
    """What each trial should score, and its weight. Collections and counts weigh alike."""
    groups = list(zip(trials.collection, trials.references, trials.kind, strict=True))
    sizes = Counter(groups)
    wanted, shares = torch.tensor([WANTED[kind] for kind in trials.kind]).split(2, 1)
    weights = shares / torch.tensor([sizes[group] for group in groups])[:, None]
    return wanted, weights / weights.sum(0)


def fit_layers(scorer: Scorer, learning: nn.Module, table: Table) -> None:
    """Logistic regression of the scorer's outputs, which changes only the `learning` part."""
    wanted, weights = _targets(table.trials)
    matrices = [values for values in learning.requires_grad_().parameters() if values.ndim == 2]
    start = [matrix.detach().clone() for matrix in matrices]
    decay = DECAY * 300 / len(set(table.trials.writer))  # fewer writers can teach less
    optimiser = torch.optim.LBFGS(
        learning.parameters(), max_iter=ITERATIONS, line_search_fn="strong_wolfe"
    )

    def loss() -> Tensor:
        optimiser.zero_grad()
        total = F.binary_cross_entropy_with_logits(
            table.scores(scorer), wanted, weights, reduction="sum"
        )
        total += decay * sum(
            (now - then).square().sum() for now, then in zip(matrices, start, strict=True)
        )
        total.backward()
        return total

    optimiser.step(loss)
    learning.requires_grad_(False)


def new_scorer(model: Stroke, table: Table) -> Scorer:
    """It starts from the plain rule: the cost of the best matches, less the writer's usual."""
    torch.manual_seed(0)
    scorer = Scorer(model.config).requires_grad_(False)
    scorer.mean, scorer.spread = table.evidence.mean(0), table.evidence.std(0).clamp(0.02)
    scorer.sum.weight.zero_()[0, [EVIDENCE.index(name) for name in ("best", "back")]] = 2
    for head in (scorer.genuine, scorer.attempt):
        head.get_parameter("linear.weight").zero_()[0, :2] = torch.tensor([-1, 1])
    fit_layers(scorer, scorer, table)
    return scorer
