"""Train the stroke model through its own matching, on one writer's signatures at a time."""

import lightning
import numpy as np
import torch
import torch.nn.functional as F
from lightning.pytorch.utilities.types import OptimizerLRSchedulerConfig
from omegaconf import DictConfig
from torch import Tensor
from torch.optim.lr_scheduler import OneCycleLR
from torch.utils.data import DataLoader

from sigtorch.evaluation.collection import Collection
from sigtorch.imaging.tracing import POINTS
from sigtorch.models.stroke.describer import EXPERTS, Parts
from sigtorch.models.stroke.episodes import FORGED, GENUINE, OWN, REFERENCES, Episode, Episodes
from sigtorch.models.stroke.matching import COST_FLOOR, counterparts, pooled, smoothing
from sigtorch.models.stroke.model import Stroke
from sigtorch.models.stroke.neighbourhoods import PARTS
from sigtorch.models.stroke.strokes import Strokes
from sigtorch.training.fitting import Fit

ALTERED_SHARE = 0.45
EVEN_LOG_COST = -1.15  # the log cost that says nothing either way
VALIDATION_EPISODES = 24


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

    def _step(self, episode: Episode, index: int, stage: str) -> Tensor:
        fields, skilled = episode
        parts = self.model.describer(Strokes(**fields), index % (POINTS // PARTS))
        rows = torch.arange(len(parts.position), device=self.device)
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
        error = (margins.mean(-1) < 0).float().mean()
        self.log_dict({f"{stage}/loss": loss, f"{stage}/error": error}, prog_bar=True, batch_size=1)
        return loss

    def training_step(self, episode: Episode, index: int) -> Tensor:
        return self._step(episode, index, "train")

    def validation_step(self, episode: Episode, index: int) -> Tensor:
        return self._step(episode, index, "validation")

    def configure_optimizers(self) -> OptimizerLRSchedulerConfig:
        rate, decay = self.settings.learning_rate, self.settings.weight_decay
        optimizer = torch.optim.AdamW(self.parameters(), rate, weight_decay=decay, fused=True)
        schedule = OneCycleLR(optimizer, rate, max(self.settings.steps, 20), pct_start=0.1)
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}


def fit_stroke(model: Stroke, train: Collection, validation: Collection, fit: Fit) -> None:
    settings = fit.cfg.model
    rows = [writer.genuine[index] for index in (0, 1) for writer in train.writers]
    some = train.measurements[np.random.default_rng(fit.seed).permutation(rows)[:256]]
    if not settings.init:
        model.describer.centre_on(Strokes.unpack(some.to(model.device)).levelled())
    altered = 0 if settings.pen else ALTERED_SHARE
    fit.run(
        StrokeTask(model, settings),
        DataLoader(Episodes(train, settings.steps, fit.seed, altered, fit.steps_done()), None),
        DataLoader(Episodes(validation, VALIDATION_EPISODES, fit.seed, altered), None),
        max_steps=settings.steps,
        val_check_interval=min(settings.steps, 500),
        gradient_clip_val=1,
        log_every_n_steps=20,
    )
    model.learn_common_parts(some)
