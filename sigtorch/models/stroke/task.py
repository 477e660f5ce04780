"""Train the describer through the matcher, on one writer's signatures at a time."""

import numpy as np
import torch
import torch.nn.functional as F
from omegaconf import DictConfig
from torch import Tensor

from sigtorch.models.stroke.describer import Describer, Parts
from sigtorch.models.stroke.episodes import FORGED, GENUINE, OWN, REFERENCES, Episode
from sigtorch.models.stroke.matching import counterparts, pooled
from sigtorch.models.stroke.settings import PARTS, Settings
from sigtorch.training.fitting import ScheduledTask

NEUTRAL_LOG_COST = -1.15  # the log cost that says nothing either way


def _balanced(genuine: Tensor, forged: Tensor) -> Tensor:
    return F.softplus(-genuine).mean() + F.softplus(forged).mean()


def _costs(descriptors: Tensor, positions: np.ndarray, settings: Settings) -> list[Tensor]:
    """Each expert's costs (asked, known, experts, PARTS), both ways, at their shared matches."""
    known, asked = descriptors.tensor_split([REFERENCES])
    sides = (asked.flatten(2), known.flatten(2), positions[REFERENCES:], positions[:REFERENCES])
    matches, costs = counterparts(*sides, settings), []
    firsts = (np.arange(len(known))[:, None], np.arange(len(asked))[:, None, None])
    pairs = ((asked[:, None], known), (known, asked))
    for match, first, (own, other) in zip(matches, firsts, pairs, strict=True):
        rows = torch.from_numpy(first * PARTS + match.partner).to(own.device)
        partners = other.flatten(0, 1).index_select(0, rows.flatten()).unflatten(0, rows.shape)
        strain = own.new_tensor(match.strain)[:, :, None]
        costs.append((1 - (own * partners).sum(-1).mT + strain).clamp(1e-4))
    return costs


def _loss(parts: Parts, episode: Episode, config: Settings) -> tuple[Tensor, Tensor]:
    """Of one episode, with the share of its forgeries that outscore a genuine signature."""
    forth, back = _costs(parts.descriptor, episode.positions.numpy(force=True), config)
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
    if episode.is_skilled:
        fluency = parts.fluency[: OWN + FORGED]
        loss += _balanced(*(fluency - 0.7 * fluency.mean((0, 1))).tensor_split([OWN]))
    return loss, (margins.mean(-1) < 0).float().mean()


class DescriberTask(ScheduledTask):
    def __init__(self, describer: Describer, settings: DictConfig) -> None:
        super().__init__(settings)
        self.describer = describer.float().requires_grad_().train()

    def _step(self, episode: Episode, stage: str) -> Tensor:
        parts = self.describer(episode.histograms)
        with torch.autocast(self.device.type, enabled=False):
            loss, error = _loss(parts, episode, self.describer.settings)
        self.log_dict({f"{stage}/loss": loss, f"{stage}/error": error}, prog_bar=True, batch_size=1)
        return loss

    def training_step(self, episode: Episode) -> Tensor:
        return self._step(episode, "train")

    def validation_step(self, episode: Episode) -> Tensor:
        return self._step(episode, "validation")

    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        # Lightning's own clipping refuses a fused optimiser in mixed precision.
        torch.nn.utils.clip_grad_norm_(self.parameters(), 1)

    def optimiser(self) -> torch.optim.Optimizer:
        rate, decay = self.settings.learning_rate, self.settings.weight_decay
        return torch.optim.AdamW(self.parameters(), rate, weight_decay=decay, fused=True)
