"""Train the detector on real and generated pages, and choose its threshold."""

import copy
import functools
import re
from collections.abc import Callable, Iterable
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
from torchvision.ops import generalized_box_iou_loss

from sigtorch.console import track
from sigtorch.data.boxed import read_boxed
from sigtorch.detection.detector.examples import steps
from sigtorch.detection.detector.glance_training import BATCH, GlanceTask, glimpses
from sigtorch.detection.detector.network import STRIDE, Cells, Detector
from sigtorch.detection.detector.pages import Labelled, altered, generated
from sigtorch.evaluation.detection import Matches, match_boxes
from sigtorch.training.fitting import Fit, ScheduledTask
from sigtorch.training.pages import endless, finish, load_supplies, starting_network

# Where the ResNet's layers go in the detector.
LAYERS = {"layer1.0": "stem.3", "layer2.0": "body.0", "layer3.0": "body.1", "layer3.1": "body.2"}
PARTS = {
    "conv1": "first.0",
    "bn1": "first.1",
    "conv2": "second.0",
    "bn2": "second.1",
    "downsample": "shortcut",
}
# Generated pages, and the share of those not bare that may pass for bare.
GLANCED_AT, WRONGLY_BARE = 3000, 0.006
USUAL_VIEW = 90_000  # pixels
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


def _losses(cells: Cells, boxes: Tensor) -> Tensor:
    """Summed over a batch of views: the losses of finding, boxing and marking their signatures."""
    low, high = boxes[:, None, :, :2], boxes[:, None, :, 2:4]
    reach = (CORE * (high - low)).clamp(STRIDE * 0.55)
    distance, owner = ((cells.centres[:, :, None] - (low + high) / 2).abs() / reach).amax(-1).min(2)
    is_core, own = distance <= 1, boxes.take_along_dim(owner[..., None], 1)
    # Large boxes have many cells, and sheets many boxes: neither should outweigh the rest.
    sizes = (F.one_hot(owner, boxes.shape[1]) * is_core[..., None]).sum(1)
    share = is_core / (sizes.gather(1, owner) * (sizes > 0).sum(1, keepdim=True).sqrt()).clamp(1)
    misfit = generalized_box_iou_loss(cells.corners, own[..., :4])
    marking = F.binary_cross_entropy_with_logits(cells.marks, own[..., 4:], reduction="none")
    # A cell should be only as sure as its box is good, so that the best box wins the vote.
    wanted = is_core * (1.3 - misfit.detach()).clamp(0.3, 1)
    weights = torch.where(is_core, 3 * share, torch.where(distance < 1.5, 0.15, 1))
    surprise = F.binary_cross_entropy_with_logits(cells.signature, wanted, reduction="none")
    finding = weights * surprise * (cells.signature.sigmoid() - wanted).abs()
    return torch.stack([finding, 2 * share * misfit, share * marking.sum(-1)]).sum((1, 2))


class DetectorTask(ScheduledTask):
    def __init__(self, detector: Detector, settings: DictConfig) -> None:
        super().__init__(settings)
        self.detector = detector.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        detector.stem.requires_grad_(not settings.init)  # frozen, it fine-tunes faster
        detector.eval()  # each batch holds one kind of page, so its statistics would mislead

    def training_step(self, batches: list[Any]) -> Tensor:
        """Learn from batches of `Example`, whose arrays the loader has made into tensors."""
        cells, losses, turning = [self.detector(batch.view) for batch in batches], [], []
        with torch.autocast(self.device.type, enabled=False):
            for own, (views, boxes, turns) in zip(cells, batches, strict=True):
                losses.append(_losses(own, boxes))
                # Only a page has a clear way up, and the larger the view the clearer.
                turning.append(F.cross_entropy(own.turns, turns) * views.numel() / 2)
        names, pixels = ("finding", "boxing", "marking"), self.settings.pixels
        parts = dict(zip(names, torch.stack(losses).sum(0) * USUAL_VIEW / pixels, strict=True))
        parts["turning"] = torch.stack(turning).sum() / pixels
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
    # Neighbours in a list are often alike, so its end is held out.
    kept = len(real) - round(cfg.data.validation * len(real))
    supplies = load_supplies(cfg, rng)
    source: Callable = functools.partial(
        steps, supplies, real[:kept], detector.settings, cfg.model.pixels
    )
    fit.run_steps(DetectorTask(detector, cfg.model), endless(source, fit), gradient_clip_val=2)
    if glance_steps := cfg.model.glance_steps or (0 if cfg.model.init else cfg.model.steps):
        source = functools.partial(glimpses, supplies, real[:kept], detector.settings)
        own = replace(fit, name="glance")
        own.run_steps(GlanceTask(detector.glance, glance_steps), endless(source, own, BATCH))

    held_out = [*real[kept:], *(altered(page, rng) for page in real[kept:])]
    held_out += [
        generated(supplies, rng) for _ in range(max(len(held_out) // 4, 100 - len(held_out)))
    ]
    trained = copy.deepcopy(detector).for_inference(cfg.device)
    matches, count = _validate(trained, held_out), min(GLANCED_AT, 10 * cfg.model.steps)
    bare = _least_bare(trained, chain(held_out, (generated(supplies, rng) for _ in range(count))))
    detector.settings = replace(detector.settings, threshold=matches.best_threshold(), bare=bare)
    return finish(detector, fit, matches.figures(detector.settings.threshold))
