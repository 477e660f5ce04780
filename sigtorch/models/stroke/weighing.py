"""Fit the last layer to the evidence of writers that the describer never saw."""

import copy
import math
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
# The score must be right at even odds, and also far out, where the accept threshold lies.
DOUBTS = (0, 4)
# By cross-validation, for 200 writers. With less, the layer learns its writers by heart.
DECAYS = {"sum.weight": 0.01, "linear.weight": 0.01, "0.weight": 0.004, "2.weight": 0.001}
# Their level differs from one describer to the next, so the stand-ins cannot teach their use.
IGNORED = ("known_fluency", "known_weight")
ITERATIONS = 80
MOST_ALIKE = 800  # draws share their pairs, so more trials add little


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

    def thinned(self) -> Table:
        """With at most MOST_ALIKE trials of each collection, count of references and kind."""
        order, seen = np.random.default_rng(0).permutation(len(self.evidence)), Counter[tuple]()
        groups, kept = _groups(self.trials), np.zeros(len(order), bool)
        for at in order:
            seen[groups[at]] += 1
            kept[at] = seen[groups[at]] <= MOST_ALIKE
        thin = copy.copy(self)
        thin.evidence, thin.draw, thin.trials = (
            self.evidence[kept],
            self.draw[kept],
            self.trials.where(kept),
        )
        return thin

    def scores(self, scorer: Scorer) -> Tensor:
        variation = torch.cat([scorer.variation(among) for among in self.among])
        return scorer(self.evidence, variation.index_select(0, self.draw))

    def scored(self, scorer: Scorer) -> Trials:
        score, attempt = self.scores(scorer).double().numpy(force=True).T
        return replace(self.trials, score=score, attempt=attempt)


def _imitated(trials: Trials) -> np.ndarray:
    """Whether each trial's writer has the best impostors that the data has."""
    writers = set(trials.writer[trials.kind == trials.hardest])
    return np.array([writer in writers for writer in trials.writer])


def _groups(trials: Trials) -> list[tuple]:
    columns = (trials.collection, trials.references, trials.kind, _imitated(trials))
    return list(zip(*(column.tolist() for column in columns), strict=True))


def _targets(trials: Trials) -> tuple[Tensor, Tensor]:
    """What each trial should score, and its weight. Collections and counts weigh alike."""
    sizes = Counter(groups := _groups(trials))
    wanted, shares = torch.tensor([WANTED[kind] for kind in trials.kind]).split(2, 1)
    weights = shares / torch.tensor([sizes[group] for group in groups])[:, None]
    # Writers without forgeries would teach the score that writers like them are never forged.
    weights[~_imitated(trials), 0] = 0
    return wanted, weights / weights.sum(0)


def _surprise(doubt: float, scores: Tensor, wanted: Tensor, weights: Tensor) -> Tensor:
    """The logistic loss at prior log odds of minus `doubt`, scaled to be alike at any prior."""
    prior = 1 / (1 + math.exp(doubt))
    bits = -prior * math.log2(prior) - (1 - prior) * math.log2(1 - prior)
    weights = weights * torch.where(wanted > 0, prior, 1 - prior) * 2 / bits
    return F.binary_cross_entropy_with_logits(scores - doubt, wanted, weights, reduction="sum")


def fit_layers(scorer: Scorer, learning: nn.Module, table: Table) -> None:
    """Logistic regression of the scorer's outputs, which changes only the `learning` part."""
    table = table.thinned()
    wanted, weights = _targets(table.trials)
    scarcity = 200 / len(set(table.trials.writer[_imitated(table.trials)]))
    decaying = [
        (values, values.detach().clone(), scarcity * decay)
        for name, values in learning.requires_grad_().named_parameters()
        for ending, decay in DECAYS.items()
        if name.endswith(ending)
    ]
    optimiser = torch.optim.LBFGS(
        learning.parameters(), max_iter=ITERATIONS, line_search_fn="strong_wolfe"
    )

    def loss() -> Tensor:
        optimiser.zero_grad()
        score, attempt = zip(*(t.T for t in (table.scores(scorer), wanted, weights)), strict=True)
        total = _surprise(0, *attempt) + sum(_surprise(d, *score) for d in DOUBTS) / len(DOUBTS)
        total += sum(decay * (now - then).square().sum() for now, then, decay in decaying)
        total.backward()
        return total

    optimiser.step(loss)
    learning.requires_grad_(False)


def new_scorer(model: Stroke, table: Table) -> Scorer:
    """It starts from the plain rule: the cost of the best matches, less the writer's usual."""
    torch.manual_seed(0)
    scorer = Scorer(model.config).requires_grad_(False)
    scorer.mean, scorer.spread = table.evidence.mean(0), table.evidence.std(0).clamp(0.02)
    scorer.spread[[EVIDENCE.index(name) for name in IGNORED]] = math.inf
    scorer.sum.weight.zero_()[0, [EVIDENCE.index(name) for name in ("best", "back")]] = 2
    for head in (scorer.genuine, scorer.attempt):
        head.get_parameter("linear.weight").zero_()[0, :2] = torch.tensor([-1, 1])
        for name in ("layers.0.weight", "layers.2.weight"):
            head.get_parameter(name).mul_(0.2)
    fit_layers(scorer, scorer, table)
    return scorer
