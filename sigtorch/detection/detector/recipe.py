"""Train the detector on real and generated pages, and choose its threshold."""

import copy
import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from omegaconf import DictConfig
from safetensors.torch import load_file
from torch import Tensor
from torch.utils.data import DataLoader
from torchvision.ops import generalized_box_iou_loss

from sigtorch.console import track
from sigtorch.data.boxed import read_boxed
from sigtorch.detection.detector.examples import STEP_PIXELS, Labelled, Steps, altered, generated
from sigtorch.detection.detector.network import STRIDE, Cells, Detector
from sigtorch.evaluation.detection import Matches, match_boxes
from sigtorch.training.fitting import Fit, ScheduledTask
from sigtorch.training.pages import finish, load_supplies, starting_network

# Where the ResNet's layers go in the detector.
LAYERS = {"layer1.0": "stem.3", "layer2.0": "body.0", "layer3.0": "body.1", "layer3.1": "body.2"}
PARTS = {
    "conv1": "first.0",
    "bn1": "first.1",
    "conv2": "second.0",
    "bn2": "second.1",
    "downsample": "shortcut",
}
GLANCED_AT, WRONGLY_BARE = (
    3000,
    0.004,
)  # generated pages, and the share of those not bare that may pass
CORE = 0.3  # cells this share of a box's sides from its middle should find it


def _start_from_imagenet(detector: Detector, name: str) -> None:
    from huggingface_hub import hf_hub_download

    resnet, state = load_file(hf_hub_download(name, "model.safetensors")), {}
    for key, tensor in resnet.items():
        if (match := re.fullmatch(r"(layer\d\.\d)\.(\w+)(.*)", key)) and match[1] in LAYERS:
            state[f"{LAYERS[match[1]]}.{PARTS[match[2]]}{match[3]}"] = tensor
        elif key.startswith("bn1"):
            state[key.replace("bn1", "stem.0.1")] = tensor
    state["stem.0.0.weight"] = resnet["conv1.weight"].sum(1, keepdim=True)  # grey, not colour
    detector.load_state_dict(detector.state_dict() | state)


def _losses(cells: Cells, index: int, rows: Tensor) -> Tensor:
    """For one view: the losses of finding, of boxing and of marking its signatures."""
    logits = cells.signature[index]
    wanted, weights = torch.zeros_like(logits), torch.ones_like(logits)
    boxing = marking = logits.new_zeros(())
    if len(rows):
        middles, sides = (rows[:, :2] + rows[:, 2:4]) / 2, rows[:, 2:4] - rows[:, :2]
        reach = (CORE * sides).clamp(STRIDE * 0.55)
        distance, owner = ((cells.centres[index, :, None] - middles).abs() / reach).amax(-1).min(1)
        core = (distance <= 1).nonzero()[:, 0]
        # Large boxes have many cells, and sheets many boxes: neither should outweigh the rest.
        share = 1 / owner[core].bincount()[owner[core]] / len(rows) ** 0.5
        own = rows[owner[core]]
        misfit = generalized_box_iou_loss(cells.corners[index, core], own[:, :4])
        boxing = misfit @ share
        marking = (
            F.binary_cross_entropy_with_logits(
                cells.marks[index, core], own[:, 4:], reduction="none"
            ).sum(1)
            @ share
        )
        # A cell should be only as sure as its box is good, so that the best box wins the vote.
        wanted[core] = (1.3 - misfit.detach()).clamp(0.3, 1)
        weights[distance < 1.5] = 0.15
        weights[core] = 3 * share
    surprise = F.binary_cross_entropy_with_logits(logits, wanted, reduction="none")
    finding = (weights * surprise * (logits.sigmoid() - wanted).abs()).sum()
    return torch.stack([finding, boxing, marking])


class DetectorTask(ScheduledTask):
    def __init__(self, detector: Detector, settings: DictConfig) -> None:
        super().__init__(settings)
        self.detector = detector.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        detector.stem.requires_grad_(False)
        detector.eval()  # each batch holds one kind of page, so its statistics would mislead

    def training_step(self, step: tuple[list, Tensor, Tensor]) -> Tensor:
        (batches, glimpses, answers), losses, turns = step, [], []
        for views, labels, wanted in batches:
            cells = self.detector(views)
            with torch.autocast(self.device.type, enabled=False):
                losses += [_losses(cells, index, rows) for index, rows in enumerate(labels)]
            # Only a page has a clear way up, and the larger the view the clearer.
            turns.append(F.cross_entropy(cells.turns, wanted) * views.numel() / STEP_PIXELS)
        finding, boxing, marking = torch.stack(losses).sum(0) / 10
        surprise = F.binary_cross_entropy_with_logits(
            self.detector.glance(glimpses), answers.float(), reduction="none"
        )
        parts = {"finding": finding, "boxing": 2 * boxing, "marking": marking}
        parts["turning"] = torch.stack(turns).sum() / 2
        parts["glancing"] = (surprise[:, 0] + surprise[:, 1] * answers[:, 0]).mean()
        self.log_dict({f"train/{name}": loss for name, loss in parts.items()}, prog_bar=True)
        return torch.stack([*parts.values()]).sum()

    def optimiser(self) -> torch.optim.Optimizer:
        rate, decay = self.settings.learning_rate, self.settings.weight_decay
        learning = [weights for weights in self.parameters() if weights.requires_grad]
        return torch.optim.AdamW(learning, rate, (0.9, 0.98), weight_decay=decay, foreach=True)


def _validate(detector: Detector, pages: list[Labelled]) -> Matches:
    found = (detector.search(page.grey) for page in track(pages, "Validating"))
    return Matches.join(
        [
            match_boxes([(p.box, p.confidence) for p in proposals], page.boxes())
            for proposals, page in zip(found, pages, strict=True)
        ]
    )


def _least_bare(detector: Detector, pages: Iterable[Labelled]) -> float:
    beliefs = [detector.glance_at(page.grey)[0] for page in pages if not page.is_bare]
    return max(0.5, float(np.quantile(beliefs, 1 - WRONGLY_BARE)))


def train(cfg: DictConfig, folder: Path) -> dict[str, Any]:
    fit, rng = Fit(cfg, folder, "detector", cfg.seed), np.random.default_rng(cfg.seed)
    detector = starting_network(Detector, fit)
    if cfg.model.backbone and not cfg.model.init:
        _start_from_imagenet(detector, cfg.model.backbone)
    boxed = read_boxed(str(cfg.data.boxes)) if cfg.data.boxes else []
    real = [Labelled.real(page) for page in track(boxed, "Reading pages")]
    kept = len(real) - round(
        cfg.data.validation * len(real)
    )  # neighbours in a list are often alike
    supplies = load_supplies(cfg, rng)
    steps = Steps(supplies, real[:kept], detector.settings, fit.fresh_rng())
    fit.run_steps(DetectorTask(detector, cfg.model), DataLoader(steps, None), gradient_clip_val=2)

    held_out = [*real[kept:], *(altered(page, rng) for page in real[kept:])]
    held_out += [
        generated(supplies, rng) for _ in range(max(len(held_out) // 4, 100 - len(held_out)))
    ]
    trained = copy.deepcopy(detector).for_inference(cfg.device)
    matches, count = _validate(trained, held_out), min(GLANCED_AT, 10 * cfg.model.steps)
    bare = _least_bare(trained, chain(held_out, (generated(supplies, rng) for _ in range(count))))
    detector.settings = replace(detector.settings, threshold=matches.best_threshold(), bare=bare)
    return finish(detector, fit, matches.figures(detector.settings.threshold))
