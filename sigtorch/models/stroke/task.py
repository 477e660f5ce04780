"""Train the describer through the matcher, on one writer's signatures at a time."""

import torch
import torch.nn.functional as F
from omegaconf import DictConfig
from torch import Tensor

from sigtorch.imaging.tracing import POINTS
from sigtorch.models.stroke.describer import Describer, Parts
from sigtorch.models.stroke.episodes import FORGED, GENUINE, OWN, REFERENCES, Episode
from sigtorch.models.stroke.matching import counterparts, pooled, smoothing
from sigtorch.models.stroke.settings import PARTS, Settings
from sigtorch.models.stroke.strokes import Strokes
from sigtorch.training.fitting import ScheduledTask

NEUTRAL_LOG_COST = -1.15  # the log cost that says nothing either way


def _balanced(genuine: Tensor, forged: Tensor) -> Tensor:
    return F.softplus(-genuine).mean() + F.softplus(forged).mean()


def _costs(parts: Parts, asked: Tensor, known: Tensor, settings: Settings) -> list[Tensor]:
    """Each expert's own costs (pairs, experts, PARTS), both ways, at their shared matches."""
    descriptors = parts.descriptor
    with torch.no_grad():
        likeness = (
            descriptors.flatten(2)[asked] @ descriptors.flatten(2)[known].mT / settings.experts
        )
        matches = counterparts(
            likeness,
            parts.position[asked],
            parts.position[known],
            smoothing(parts.position, settings)[asked],
            settings,
        )
    costs = []
    for match, own, other in zip(matches, (asked, known), (known, asked), strict=True):
        partners = descriptors.flatten(0, 1).index_select(
            0, (other[:, None] * PARTS + match.partner).flatten()
        )
        alike = (descriptors.index_select(0, own) * partners.unflatten(0, match.partner.shape)).sum(
            -1
        )
        costs.append((1 - alike.mT + match.strain[:, None]).clamp(1e-4))
    return costs


def _loss(parts: Parts, skilled: bool, config: Settings) -> tuple[Tensor, Tensor]:
    """Of one episode, with the share of its forgeries that outscore a genuine signature."""
    rows = torch.arange(len(parts.position), device=parts.position.device)
    asked, known = torch.cartesian_prod(rows[REFERENCES:], rows[:REFERENCES]).T
    forth, back = (
        costs.unflatten(0, (-1, REFERENCES)) for costs in _costs(parts, asked, known, config)
    )
    weights = parts.weight.mT
    whole = (
        (pooled(forth, weights[REFERENCES:, None]) + pooled(back, weights[:REFERENCES])) / 2
    ).log()
    together = (pooled(forth.amin(1), weights[REFERENCES:]).log() + whole.mean(1)) / 2
    margins = together[None, GENUINE:] - together[:GENUINE, None]
    # Judging every part alone gives far more to learn from than one verdict an image.
    loss = _balanced(
        *(3 * (NEUTRAL_LOG_COST - (back + config.cost_floor).log())).tensor_split([GENUINE])
    )
    loss += 0.15 * _balanced(*(8 * (NEUTRAL_LOG_COST - whole)).tensor_split([GENUINE]))
    loss += 0.3 * F.softplus(-10 * margins).mean()
    if skilled:
        fluency = parts.fluency[: OWN + FORGED]
        loss += _balanced(*(fluency - 0.7 * fluency.mean((0, 1))).tensor_split([OWN]))
    return loss, (margins.mean(-1) < 0).float().mean()


class DescriberTask(ScheduledTask):
    def __init__(self, describer: Describer, settings: DictConfig) -> None:
        super().__init__(settings)
        self.describer = describer.requires_grad_().train()

    def _step(self, episode: Episode, index: int, stage: str) -> Tensor:
        fields, skilled = episode
        parts = self.describer(Strokes(**fields), index % (POINTS // PARTS))
        with torch.autocast(self.device.type, enabled=False):
            loss, error = _loss(parts, skilled, self.describer.settings)
        self.log_dict({f"{stage}/loss": loss, f"{stage}/error": error}, prog_bar=True, batch_size=1)
        return loss

    def training_step(self, episode: Episode, index: int) -> Tensor:
        return self._step(episode, index, "train")

    def validation_step(self, episode: Episode, index: int) -> Tensor:
        return self._step(episode, index, "validation")

    def optimiser(self) -> torch.optim.Optimizer:
        rate, decay = self.settings.learning_rate, self.settings.weight_decay
        return torch.optim.AdamW(self.parameters(), rate, weight_decay=decay, foreach=True)
