"""Named sets of features, computed side by side on batches of images."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from sigtorch.errors import SigtorchError
from sigtorch.features.masks import MaskCounts
from sigtorch.features.moments import BlockMoments, BlockOrientation, Moments
from sigtorch.features.patterns import MASKS
from sigtorch.features.tiles import TiledFeatures, Tiles

# Each module has `names`, and maps ink (N, 1, H, W) to (N, len(names)).
FEATURE_SETS: dict[str, Callable[[], Any]] = {
    "moments": Moments,
    "masks": MaskCounts,
    "block_orientation": BlockOrientation,
    "block_moments": BlockMoments,
}
BATCH_PIXELS = {"cpu": 400_000, "cuda": 20_000_000}  # what fits a CPU's cache, and a small GPU


class Features(nn.Module):
    origin: Tensor

    def __init__(self, sets: Sequence[str], masks: Sequence[str] | None = None) -> None:
        super().__init__()
        if not sets or not set(sets) <= set(FEATURE_SETS):
            raise SigtorchError(f"Choose feature sets from {', '.join(FEATURE_SETS)}, not {sets}.")
        parts = [
            MaskCounts(masks or MASKS) if name == "masks" else FEATURE_SETS[name]() for name in sets
        ]
        self.sets = nn.ModuleList(parts)
        self.names: list[str] = [name for part in parts for name in part.names]
        self.register_buffer("origin", torch.zeros(0), persistent=False)  # follows .to(device)

    def forward(self, darks: Tensor) -> Tensor:
        """From darkness maps (N, 1, H, W), as uint8."""
        tiles = Tiles.of(darks)
        return torch.cat(
            [
                p.of_tiles(tiles) if isinstance(p, TiledFeatures) else p(darks / 255)
                for p in self.sets
            ],
            1,
        )

    def of(self, images: Sequence[np.ndarray]) -> Tensor:
        """The features of darkness maps of any sizes, in their order, on the module's device."""
        device = self.origin.device
        order, rows = [], []
        for indices in _similar_sizes(images, BATCH_PIXELS[device.type]):
            batch = _pad([images[index] for index in indices], pinned=device.type == "cuda")
            rows.append(self(batch.to(device, non_blocking=True)))
            order += indices
        return torch.cat(rows)[np.argsort(order)]


def _similar_sizes(images: Sequence[np.ndarray], pixels: int) -> Iterator[list[int]]:
    batch: list[int] = []
    widest = 0
    for index in sorted(range(len(images)), key=lambda index: images[index].shape):
        height, width = images[index].shape
        if batch and (len(batch) + 1) * height * max(widest, width) > pixels:
            yield batch
            batch, widest = [], 0
        batch.append(index)
        widest = max(widest, width)
    yield batch


def _pad(images: Sequence[np.ndarray], pinned: bool) -> Tensor:
    height, width = np.max([image.shape for image in images], axis=0)
    batch = torch.zeros(len(images), 1, height, width, dtype=torch.uint8, pin_memory=pinned)
    for slot, image in zip(batch.numpy(), images, strict=True):
        slot[0, : image.shape[0], : image.shape[1]] = image
    return batch
