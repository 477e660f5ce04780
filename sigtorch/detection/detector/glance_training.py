"""Train the glance, mostly on close-ups, since a whole page is plainly not a bare signature."""

from collections import deque
from collections.abc import Iterator

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from numpy.random import Generator
from omegaconf import DictConfig
from torch import Tensor

from sigtorch.data.synthetic import crops, documents
from sigtorch.data.synthetic.lettering import pick
from sigtorch.data.synthetic.supplies import Supplies
from sigtorch.detection.detector.glance import SIZE, Glance, glimpse
from sigtorch.detection.detector.pages import Labelled, altered, generated
from sigtorch.detection.detector.views import Settings
from sigtorch.training.fitting import ScheduledTask

KINDS = {
    crops.bare: 34,
    crops.cut_off: 8,
    crops.cluttered: 20,
    crops.typed: 16,
    crops.pair: 9,
    documents.sheet: 5,
    documents.cheque: 1,
    documents.form: 1,
}
REAL_SHARE = 0.04
BATCH, KEPT = 64, 40_000
FRESH_SHARE = 0.2  # glimpses cost more to make than to use, so each is used a few times
RATE, DECAY = 0.003, 0.1


def _varied(dark: np.ndarray, rng: Generator) -> np.ndarray:
    """Mirrored, bent and shaded, or it would be learned by heart. What meets an edge still does."""
    axes = []
    for side in SIZE:
        along = np.linspace(0, 1, side)
        waves = rng.normal(0, (0.05, 0.02)) @ np.sin(np.pi * np.outer((1, 2), along))
        axes.append(((along + waves) * (side - 1)).astype(np.float32)[:: pick([1, -1], rng)])
    bent = cv2.remap(dark, *np.meshgrid(*axes), cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    shades = 8 + 247 * np.linspace(-8 / 247, 1, 256).clip(0) ** rng.lognormal(0, 0.25)
    return cv2.LUT(bent, shades.astype(np.uint8))


def glimpses(
    supplies: Supplies, real: list[Labelled], settings: Settings, rng: Generator
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Glimpses without end, each with whether it is bare, and whether it is also cut off."""
    kept: deque[tuple[np.ndarray, np.ndarray]] = deque(maxlen=KEPT)
    while True:
        if not kept or rng.random() < FRESH_SHARE:
            is_real = real and rng.random() < REAL_SHARE
            page = altered(pick(real, rng), rng) if is_real else generated(supplies, rng, KINDS)
            answers = np.array([page.is_bare, page.is_bare and page.marks[0][1]], np.float32)
            kept.append((glimpse(page.grey, settings.most_gain), answers))
        dark, answers = kept[rng.integers(len(kept))]
        yield _varied(dark, rng), answers


class GlanceTask(ScheduledTask):
    def __init__(self, glance: Glance, steps: int) -> None:
        super().__init__(DictConfig({"steps": steps}))
        self.glance = glance.requires_grad_().train()

    def training_step(self, batch: tuple[Tensor, Tensor]) -> Tensor:
        darks, answers = batch
        surprise = F.binary_cross_entropy_with_logits(self.glance(darks), answers, reduction="none")
        loss = (surprise[:, 0] + surprise[:, 1] * answers[:, 0]).mean()
        self.log("train/glancing", loss, prog_bar=True)
        return loss

    def optimiser(self) -> torch.optim.Optimizer:
        return torch.optim.AdamW(self.parameters(), RATE, weight_decay=DECAY, foreach=True)
