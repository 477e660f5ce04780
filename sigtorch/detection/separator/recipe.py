"""Train the separator on signatures that were laid among print, so that their ink is known."""

import functools
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from numpy.random import Generator
from omegaconf import DictConfig
from torch import Tensor
from torch.utils.data import default_collate

from sigtorch.console import track
from sigtorch.data.boxed import BoxedPage, read_boxed
from sigtorch.data.synthetic import capture, crops
from sigtorch.data.synthetic.canvas import Canvas
from sigtorch.data.synthetic.supplies import Supplies
from sigtorch.detection.separator.network import Separator, Settings, network_input
from sigtorch.imaging.boxes import frame_of, grow, window
from sigtorch.imaging.ink import darkness, resize
from sigtorch.imaging.reading import to_grey
from sigtorch.training.fitting import Fit, ScheduledTask
from sigtorch.training.muon import Muon
from sigtorch.training.pages import endless, finish, load_supplies, starting_network

SEEN = (224, 160)  # the width and height of an example
OVERSIZE = 1.5  # they are drawn this much larger, because real scans get reduced
INKED = 24  # the cover from which a pixel is the signature's
PRINT_SIZE = 1300  # real pages are kept with the area of a square of this side
VALIDATION_SCENES = 160

Scene = tuple[np.ndarray, np.ndarray]  # the network's input, and the boxed signature's cover


def _print_on(page: BoxedPage) -> np.ndarray:
    """The darkness of a real page's middle, without its signatures."""
    pixels, boxes = page.read()
    dark = darkness(to_grey(pixels))
    for box in boxes:
        dark[window(grow(box, 10, frame_of(dark)))] = 0
    height, width = dark.shape  # notes by hand are mostly in the margins
    middle = dark[height // 5 : -height // 8, width // 8 : -width // 8]
    return resize(middle, PRINT_SIZE / np.sqrt(dark.size))


def _scene(supplies: Supplies, settings: Settings, rng: Generator) -> Scene:
    turns = rng.choice(4, p=[0.85, 0.05, 0.05, 0.05])
    seen = SEEN[::-1] if turns % 2 else SEEN
    frame = np.multiply(seen, OVERSIZE)
    page = Canvas(frame[0], frame[1], supplies, rng)
    size = OVERSIZE * settings.box_size * rng.lognormal(-0.08, 0.15)
    cover = page.shaped(supplies.signature(rng), size)
    box = page.sign(cover, *(frame / 2 + rng.uniform(-0.3, 0.3, 2) * frame_of(cover)))
    if page.chance(0.93):
        crops.surround(page, box, neighbours=True)
    pixels, layer = capture.scanned(page.pixels, 0.4, rng), page.layer(page.signatures[0])
    # The detector's boxes are a little off, and long strokes often leave them.
    sides = np.tile(box[2:], 2) * (1, 1, -1, -1) * rng.normal(0, rng.choice([0.04, 0.1]), 4)
    left, top, right, bottom = (np.array([*box[:2], *np.add(box[:2], box[2:])]) + sides) / OVERSIZE
    small, layer = (
        cv2.resize(image, seen, interpolation=cv2.INTER_AREA) for image in (pixels, layer)
    )
    inputs = network_input(small, (left, top, right - left, bottom - top), settings)
    return np.rot90(inputs, turns).copy(), np.rot90(layer, turns).copy()


def _scenes(supplies: Supplies, settings: Settings, rng: Generator) -> Iterator[Scene]:
    while True:
        yield _scene(supplies, settings, rng)


class SeparatorTask(ScheduledTask):
    def __init__(self, separator: Separator, settings: DictConfig) -> None:
        super().__init__(settings)
        self.separator = separator.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def training_step(self, batch: tuple[Tensor, Tensor]) -> Tensor:
        inputs, layer = batch
        weight = 0.02 + (inputs[..., :3].amax(-1) / 100).clamp(max=1)  # bare paper hardly matters
        logits = self.separator(inputs).float()
        loss = F.binary_cross_entropy_with_logits(
            logits, (layer > INKED).float(), weight / weight.mean()
        )
        self.log("train/loss", loss, prog_bar=True)
        return loss

    def optimiser(self) -> torch.optim.Optimizer:
        return Muon(self.parameters(), self.settings.learning_rate, self.settings.weight_decay)


def _validate(separator: Separator, scenes: Iterator[Scene]) -> dict[str, float]:
    inputs, layers = default_collate(list(islice(scenes, VALIDATION_SCENES)))
    inked = inputs[..., :3].amax(-1) > 60
    kept = torch.cat([separator(some.to(separator.device)).cpu() > 0 for some in inputs.split(8)])
    is_kept, is_own = kept[inked].float(), (layers > INKED)[inked]
    return {
        "own_ink_kept": float(is_kept[is_own].mean()),
        "other_ink_kept": float(is_kept[~is_own].mean()),
    }


def train(cfg: DictConfig, folder: Path) -> dict[str, Any]:
    fit, rng = Fit(cfg, folder, "separator", cfg.seed), np.random.default_rng(cfg.seed)
    separator, supplies = starting_network(Separator, fit), load_supplies(cfg, rng)
    boxed = read_boxed(str(cfg.data.boxes)) if cfg.data.boxes else []
    supplies.printed = [_print_on(page) for page in track(boxed, "Reading pages")]
    scenes = functools.partial(_scenes, supplies, separator.settings)
    training = endless(scenes, fit, cfg.model.batch_size)
    fit.run_steps(SeparatorTask(separator, cfg.model), training, gradient_clip_val=1)
    return finish(separator, fit, _validate(separator, scenes(rng)))
