"""Train the stroke model through its own matching, on one writer's signatures at a time."""

from collections import Counter
from dataclasses import dataclass

import lightning
import numpy as np
import torch
import torch.nn.functional as F
from lightning.pytorch.utilities.types import OptimizerLRSchedulerConfig
from omegaconf import DictConfig
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from sigtorch.evaluation.collection import Collection
from sigtorch.evaluation.protocol import strangers_of
from sigtorch.features.neighbourhoods import PARTS
from sigtorch.features.strokes import Strokes
from sigtorch.imaging.tracing import POINTS
from sigtorch.models.describer import EXPERTS, Parts
from sigtorch.models.matching import COST_FLOOR, counterparts, pooled, smoothing
from sigtorch.models.stroke import Stroke
from sigtorch.training.fitting import Fit
from sigtorch.training.schedule import one_cycle

# An episode is these signatures, in this order, and then one by somebody else.
REFERENCES, GENUINE, FORGED = 3, 3, 5
OWN = REFERENCES + GENUINE
ALTERED_SHARE = 0.45
MIRRORED_SHARE = 0.2
EVEN_LOG_COST = -1.15  # the log cost that says nothing either way
VALIDATION_EPISODES = 24


@dataclass
class Episodes(Dataset[tuple[Tensor, Tensor, Tensor, bool]]):
    data: Collection
    count: int
    seed: int
    altered_share: float
    first: int = 0  # where a resumed run goes on

    def __post_init__(self) -> None:
        # Small collections, and writers with forgeries, come up more often than their share.
        groups = [(writer.collection, bool(writer.forged)) for writer in self.data.writers]
        sizes = Counter(groups)
        weights = np.array([sizes[group] ** -0.6 * (1 if group[1] else 0.15) for group in groups])
        self.chances = weights / weights.sum()

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> tuple[Tensor, Tensor, Tensor, bool]:
        """The traces, a linear map for each, and whether they show real imitation."""
        rng, writers = np.random.default_rng([self.seed, self.first + index]), self.data.writers
        writer = writers[rng.choice(len(writers), p=self.chances)]
        strangers = strangers_of(writer, writers, rng, FORGED + 1)
        groups = ((writer.genuine, OWN), (writer.forged or strangers, FORGED), (strangers, 1))
        rows = np.concatenate([np.resize(rng.permutation(group), size) for group, size in groups])
        versions = (rng.random(len(rows)) < self.altered_share).astype(int)
        # A slant that all share makes a new writer; a small one for each is natural variation.
        turn = np.exp(1j * (rng.normal(0, 0.12) + rng.normal(0, 0.05, (len(rows), 1))))
        shear = (rng.normal(0, 0.09, 2) + rng.normal(0, 0.01, (len(rows), 1, 2))) @ (1, 1j)
        mirrored = rng.random() < MIRRORED_SHARE
        if mirrored:  # strokes in directions that the training scripts lack
            mirror = 1j ** rng.integers(4)
            turn, shear = mirror * shear.conj(), mirror * turn.conj()
        turns, shears = (torch.tensor(factor, dtype=torch.complex64) for factor in (turn, shear))
        return (
            self.data.versions[rows, versions],
            turns,
            shears,
            bool(writer.forged) and not mirrored,
        )


def _balanced(genuine: Tensor, forged: Tensor) -> Tensor:
    return F.softplus(-genuine).mean() + F.softplus(forged).mean()


def _costs(parts: Parts, asked: Tensor, known: Tensor) -> list[Tensor]:
    """Each expert's own costs (pairs, experts, PARTS), both ways, at their shared matches."""
    descriptors = parts.descriptor
    with torch.no_grad():
        likeness = descriptors.flatten(2)[asked] @ descriptors.flatten(2)[known].mT / EXPERTS
        matches = counterparts(
            likeness, parts.position[asked], parts.position[known], smoothing(parts.position)[asked]
        )
    costs = []
    for match, own, other in zip(matches, (asked, known), (known, asked), strict=True):
        partners = descriptors.flatten(0, 1).index_select(
            0, (other[:, None] * PARTS + match.partner).flatten()
        )
        alike = (descriptors.index_select(0, own) * partners.unflatten(0, match.partner.shape)).sum(
            -1
        )
        costs.append((1 - alike.mT + match.strain[:, None] / 2).clamp(1e-4))
    return costs


class StrokeTask(lightning.LightningModule):
    def __init__(self, model: Stroke, settings: DictConfig) -> None:
        super().__init__()
        self.model, self.settings = model.requires_grad_().train(), settings

    def _episode(self, episode: tuple[Tensor, ...], first: int) -> tuple[Tensor, Tensor]:
        traces, turn, shear, skilled = episode
        parts = self.model.describer(Strokes.unpack(traces).sheared(turn, shear), first)
        rows = torch.arange(len(traces), device=self.device)
        asked, known = torch.cartesian_prod(rows[REFERENCES:], rows[:REFERENCES]).T
        forth, back = (
            costs.unflatten(0, (-1, REFERENCES)) for costs in _costs(parts, asked, known)
        )
        weights = parts.weight.mT
        whole = (
            (pooled(forth, weights[REFERENCES:, None]) + pooled(back, weights[:REFERENCES])) / 2
        ).log()
        together = (pooled(forth.amin(1), weights[REFERENCES:]).log() + whole.mean(1)) / 2
        margins = together[None, GENUINE:] - together[:GENUINE, None]
        # Judging every part alone gives far more to learn from than one verdict an image.
        loss = _balanced(*(3 * (EVEN_LOG_COST - (back + COST_FLOOR).log())).tensor_split([GENUINE]))
        loss += 0.15 * _balanced(*(8 * (EVEN_LOG_COST - whole)).tensor_split([GENUINE]))
        loss += 0.3 * F.softplus(-10 * margins).mean()
        if skilled:
            fluency = parts.fluency[: OWN + FORGED]
            loss += _balanced(*(fluency - 0.7 * fluency.mean((0, 1))).tensor_split([OWN]))
        return loss, (margins.mean(-1) < 0).float().mean()

    def _step(self, batch: list[Tensor], index: int, stage: str) -> Tensor:
        results = [
            self._episode(episode, index % (POINTS // PARTS))
            for episode in zip(*batch, strict=True)
        ]
        loss, error = (torch.stack(values).mean() for values in zip(*results, strict=True))
        self.log_dict(
            {f"{stage}/loss": loss, f"{stage}/error": error}, prog_bar=True, batch_size=len(results)
        )
        return loss

    def training_step(self, batch: list[Tensor], index: int) -> Tensor:
        return self._step(batch, index, "train")

    def validation_step(self, batch: list[Tensor], index: int) -> Tensor:
        return self._step(batch, index, "validation")

    def configure_optimizers(self) -> OptimizerLRSchedulerConfig:
        rate, decay = self.settings.learning_rate, self.settings.weight_decay
        return one_cycle(
            torch.optim.AdamW(self.parameters(), rate, weight_decay=decay), self.settings.steps
        )


def fit_stroke(model: Stroke, train: Collection, validation: Collection, fit: Fit) -> None:
    settings = fit.cfg.model
    rows = [writer.genuine[index] for index in (0, 1) for writer in train.writers]
    some = train.measurements[np.random.default_rng(fit.seed).permutation(rows)[:256]]
    if not settings.init:
        model.describer.centre_on(Strokes.unpack(some.to(model.device)))
    altered = 0 if settings.pen else ALTERED_SHARE
    size, done = settings.batch_size, fit.steps_done()
    fit.run(
        StrokeTask(model, settings),
        DataLoader(Episodes(train, settings.steps * size, fit.seed, altered, done * size), size),
        DataLoader(Episodes(validation, VALIDATION_EPISODES, fit.seed, altered), size),
        max_steps=settings.steps,
        val_check_interval=min(settings.steps, 200),
        gradient_clip_val=1,
        log_every_n_steps=10,
    )
    model.learn_common_parts(some)
