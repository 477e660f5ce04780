"""Train the page separator: python -m sigtorch.training.separator DATA OUT STEPS [START].

START is a weights file to go on from.
"""

import sys
from collections.abc import Iterator

import cv2
import lightning
import numpy as np
import torch
import torch.nn.functional as F
from lightning.pytorch.utilities.types import OptimizerLRSchedulerConfig
from safetensors.torch import load_file, save_file
from torch import Tensor
from torch.utils.data import DataLoader, IterableDataset

from sigtorch.data.handwriting import Hand
from sigtorch.data.layouts import read_samples
from sigtorch.data.pages import signed_page
from sigtorch.imaging.ink import darkness, find_ink, isolate, remove_strays
from sigtorch.imaging.reading import read_pages, to_grey
from sigtorch.imaging.separator import Separator
from sigtorch.training.schedule import one_cycle

DRAWN, SEEN = (240, 336), (160, 224)  # pages are drawn larger, as real scans get reduced
EVERY_NTH_WRITER = 5  # the other writers stay unseen, for testing


def _ink(grey: np.ndarray) -> np.ndarray:
    dark = darkness(grey)
    ink = remove_strays(find_ink(dark))
    x, y, width, height = cv2.boundingRect(ink)
    return isolate(dark, ink)[y : y + height, x : x + width].copy()


def _inks(data: str, rng: np.random.Generator) -> list[list[np.ndarray]]:
    """Handwriting to write on the pages: a list for each collection, and a synthetic one."""
    samples = read_samples(data)
    writers = sorted({str(sample.writer) for sample in samples})[::EVERY_NTH_WRITER]
    inks = {"synthetic": [_ink(Hand.invent(rng).sign(rng)) for _ in range(400)]}
    for sample in samples:
        if sample.writer in writers:
            _, pixels = next(read_pages(sample.source))
            inks.setdefault(sample.collection, []).append(_ink(to_grey(pixels)))
    return list(inks.values())


class Pages(IterableDataset[tuple[np.ndarray, np.ndarray]]):
    def __init__(self, data: str, seed: int) -> None:
        self.rng = np.random.default_rng(seed)
        self.inks = _inks(data, self.rng)

    def __iter__(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        while True:
            inks = self.inks[self.rng.integers(len(self.inks))]
            page, layer = signed_page(inks[self.rng.integers(len(inks))], DRAWN, self.rng)
            dark, layer = (
                cv2.resize(image, SEEN[::-1], interpolation=cv2.INTER_AREA)
                for image in (darkness(page), layer)
            )
            yield dark, layer


class SeparatorTask(lightning.LightningModule):
    def __init__(self) -> None:
        super().__init__()
        self.network = Separator().to(memory_format=torch.channels_last)

    def training_step(self, batch: tuple[Tensor, Tensor]) -> Tensor:
        dark, layer = batch
        weight = 0.02 + (dark.amax(-1) / 100).clamp(max=1)  # bare paper hardly matters
        losses = F.binary_cross_entropy_with_logits(
            self.network(dark), (layer > 24).float(), weight
        )
        loss = losses / weight.mean()
        self.log("loss", loss, prog_bar=True)
        return loss

    def configure_optimizers(self) -> OptimizerLRSchedulerConfig:
        return one_cycle(torch.optim.AdamW(self.parameters(), 5e-3), self.trainer.max_steps)


def train_separator(data: str, out: str, steps: int, start: str | None = None) -> None:
    lightning.seed_everything(0)
    task = SeparatorTask()
    if start:
        task.network.load_state_dict(load_file(start))
    trainer = lightning.Trainer(
        max_steps=steps,
        devices=1,
        gradient_clip_val=1,
        default_root_dir="outputs/separator",
        callbacks=[lightning.pytorch.callbacks.ModelCheckpoint(every_n_train_steps=250)],
    )
    trainer.fit(task, DataLoader(Pages(data, seed=steps), batch_size=6))
    save_file({name: value.contiguous() for name, value in task.network.state_dict().items()}, out)


if __name__ == "__main__":
    train_separator(sys.argv[1], sys.argv[2], int(sys.argv[3]), *sys.argv[4:])
