"""Train the page separators: python -m sigtorch.training.separator DATA OUT STEPS [START].

START is a weights file to go on from, at a lower learning rate.
"""

import sys
from collections.abc import Iterator
from datetime import timedelta

import cv2
import lightning
import numpy as np
import torch
import torch.nn.functional as F
from lightning.pytorch.callbacks import ModelCheckpoint
from safetensors.torch import load_file, save_file
from torch import Tensor
from torch.utils.data import DataLoader, IterableDataset

from sigtorch.data.layouts import read_samples
from sigtorch.data.synthetic.handwriting import Hand
from sigtorch.data.synthetic.pages import signed_page
from sigtorch.imaging.ink import darkness, find_ink, isolate, remove_strays
from sigtorch.imaging.reading import read_pages, to_grey
from sigtorch.imaging.separator import Block, separators

DRAWN, SEEN = (240, 336), (160, 224)  # pages are drawn larger, as real scans get reduced
EVERY_NTH_WRITER = 3  # the other writers stay unseen, for testing


def _ink(grey: np.ndarray) -> np.ndarray:
    dark = darkness(grey)
    ink = remove_strays(find_ink(dark))
    x, y, width, height = cv2.boundingRect(ink)
    return isolate(dark, ink)[y : y + height, x : x + width].copy()


def _inks(data: str, rng: np.random.Generator) -> list[list[np.ndarray]]:
    """Handwriting to write on the pages: a list for each collection, and a synthetic one."""
    samples = read_samples(data)
    writers = sorted({str(sample.writer) for sample in samples})[::EVERY_NTH_WRITER]
    hands = [invent(rng) for invent in (Hand.invent, Hand.invent_characters) for _ in range(500)]
    inks = {"synthetic": [_ink(hand.sign(rng)) for hand in hands]}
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


def _matrix(kernel: Tensor) -> Tensor:
    return kernel.detach().permute(0, 2, 3, 1).view(len(kernel), -1)


class SeparatorTask(lightning.LightningModule):
    """Both networks learn from the same pages, which cost as much to draw as to learn from."""

    def __init__(self, start: str | None) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.networks = separators().to(memory_format=torch.channels_last)
        if start:
            self.networks.load_state_dict(load_file(start))
        self.pace = 0.25 if start else 1
        # Muon learns about twice as fast as AdamW here, but takes only matrices.
        kernels: list = [block[0].weight for block in self.modules() if isinstance(block, Block)]
        self.matrices = {kernel: _matrix(kernel) for kernel in kernels}

    def training_step(self, batch: tuple[Tensor, Tensor]) -> None:
        dark, layer = batch
        weight = 0.02 + (dark.amax(-1) / 100).clamp(max=1)  # bare paper hardly matters
        self.zero_grad()
        for name, network in self.networks.items():
            loss = F.binary_cross_entropy_with_logits(
                network(dark).float(), (layer > 24).float(), weight / weight.mean()
            )
            self.manual_backward(loss)
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
            self.log(name, loss, prog_bar=True)
        for kernel, matrix in self.matrices.items():
            matrix.grad = _matrix(kernel.grad)
        for optimizer in self.trainer.optimizers:
            optimizer.step()
        for schedule in self.trainer.lr_scheduler_configs:
            schedule.scheduler.step()  # type: ignore[call-arg]

    def configure_optimizers(self) -> tuple[list, list]:
        others = [weights for weights in self.parameters() if weights not in self.matrices]
        optimizers = [
            torch.optim.Muon(self.matrices.values(), 0.008 * self.pace, weight_decay=0.04),
            torch.optim.AdamW(others, 0.004 * self.pace),
        ]
        steps = int(self.trainer.limit_train_batches)
        return optimizers, [torch.optim.lr_scheduler.LinearLR(o, 1, 0, steps) for o in optimizers]


def train_separators(data: str, out: str, steps: int, start: str | None = None) -> None:
    lightning.seed_everything(0)
    task = SeparatorTask(start)
    trainer = lightning.Trainer(
        accelerator="cpu",
        precision="bf16-mixed",
        max_epochs=1,
        limit_train_batches=steps,
        default_root_dir="outputs/separator",
        callbacks=[ModelCheckpoint(train_time_interval=timedelta(minutes=2))],
    )
    trainer.fit(task, DataLoader(Pages(data, seed=steps if start else 0), batch_size=8))
    save_file({k: v.half().contiguous() for k, v in task.networks.state_dict().items()}, out)


if __name__ == "__main__":
    train_separators(sys.argv[1], sys.argv[2], int(sys.argv[3]), *sys.argv[4:])
