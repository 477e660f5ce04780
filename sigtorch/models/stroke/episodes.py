"""What the stroke model learns from: one writer's signatures, bent into those of a new writer."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import IterableDataset

from sigtorch.data.synthetic.alterations import rescanned
from sigtorch.evaluation.collection import Collection, Writer
from sigtorch.evaluation.protocol import strangers_of
from sigtorch.imaging.tracing import POINTS
from sigtorch.models.stroke.neighbourhoods import every_part, histograms
from sigtorch.models.stroke.settings import PARTS, Settings
from sigtorch.models.stroke.strokes import Strokes

# An episode is these signatures, in this order, and then one by somebody else.
REFERENCES, GENUINE, FORGED = 3, 3, 5
OWN = REFERENCES + GENUINE
MIRRORED_SHARE, ALTERED_SHARE = 0.5, 0.45
ALTERED_COPIES = 2
RIPPLES, RIPPLE_HEIGHT, RIPPLE_FREQUENCY = 4, 0.06, 1.3  # for a signature of unit radius
REACH_JITTER = 0.15  # of the log of the histograms' width and height


class Episode(NamedTuple):
    histograms: Tensor
    positions: Tensor  # of the parts
    is_skilled: bool  # whether it shows real imitation


def _complex(rng: np.random.Generator, spread: float, *shape: int) -> np.ndarray:
    return np.asarray(rng.normal(0, spread, (*shape, 2)) @ (1, 1j), np.complex64)


def _slanted(strokes: Strokes, mirrored: bool, rng: np.random.Generator) -> Strokes:
    """A slant that all share makes a new writer; a small one for each is natural variation."""
    points, count = strokes.points, len(strokes.points)
    turn = np.exp(1j * (rng.normal(0, 0.12) + _complex(rng, 0.06, count, 1).real))
    shear = _complex(rng, 0.09) + _complex(rng, 0.01, count, 1)
    if mirrored:  # strokes in directions that the training scripts lack
        mirror = 1j ** int(rng.integers(4))
        turn, shear = mirror * shear.conj(), mirror * turn.conj()
    return strokes.moved(turn * points + shear * points.conj(), turn, shear)


def _rippled(strokes: Strokes, rng: np.random.Generator) -> Strokes:
    """Bent by a few long waves that all share."""
    waves, heights = _complex(rng, RIPPLE_FREQUENCY, RIPPLES), _complex(rng, RIPPLE_HEIGHT, RIPPLES)
    phases = (strokes.points[..., None] * waves.conj()).real + np.angle(_complex(rng, 1, RIPPLES))
    slopes = np.cos(phases) * (heights / 2)
    points = strokes.points + np.sin(phases) @ heights
    return strokes.moved(points, 1 + slopes @ waves.conj(), slopes @ waves)


class Versions:
    """Each signature's measurement, and those of some altered copies, which are made on demand."""

    def __init__(self, data: Collection) -> None:
        self.data, self.altered = data, dict[tuple[int, int], Tensor]()

    def _one(self, row: int, version: int) -> Tensor:
        one = self.data.signatures[row]
        if version and (row, version) not in self.altered:
            self.altered[row, version] = one.model.measure([rescanned(one.signature, version)])[0]
        return self.altered.get((row, version), one.measurement)

    def drawn(
        self, rows: Sequence[int] | np.ndarray, altered_share: float, rng: np.random.Generator
    ) -> Tensor:
        versions = rng.integers(1, ALTERED_COPIES + 1, len(rows)) * (
            rng.random(len(rows)) < altered_share
        )
        return torch.stack([self._one(*pair) for pair in zip(rows, versions.tolist(), strict=True)])


@dataclass
class Episodes(IterableDataset[Episode]):
    versions: Versions
    writers: list[Writer]
    settings: Settings
    rng: np.random.Generator
    unskilled: Sequence[str] = ()  # collections whose forgeries are not imitations

    def __post_init__(self) -> None:
        # Small collections, and writers with forgeries, come up more often than their share.
        groups = [(writer.collection, bool(writer.forged)) for writer in self.writers]
        sizes = Counter(groups)
        weights = np.array(
            [min(sizes[g], 80) ** 0.4 / sizes[g] * (1 if g[1] else 0.15) for g in groups]
        )
        self.chances = weights / weights.sum()

    def episode(self) -> Episode:
        rng = self.rng
        writer = self.writers[rng.choice(len(self.writers), p=self.chances)]
        strangers = strangers_of(writer, self.writers, rng, FORGED + 1)
        known, asked = np.array_split(rng.permutation(writer.genuine), 2)
        groups = map(np.array, (known, asked, writer.forged or strangers, strangers))
        sizes = zip(groups, (REFERENCES, GENUINE, FORGED, 1), strict=True)
        rows = np.concatenate([np.resize(rng.permutation(group), size) for group, size in sizes])
        strokes = Strokes.unpack(
            self.versions.drawn(rows, 0 if self.settings.pen else ALTERED_SHARE, rng)
        )
        mirrored = rng.random() < MIRRORED_SHARE
        strokes = _rippled(_slanted(strokes, mirrored, rng).levelled(self.settings), rng)
        is_skilled = bool(writer.forged) and writer.collection not in self.unskilled
        positions = strokes.layout(self.settings)[0]
        reach = rng.lognormal(0, REACH_JITTER, 2).astype(np.float32)
        parts = every_part(int(rng.integers(POINTS // PARTS)))
        around = histograms(strokes, positions * reach, parts, self.settings)
        return Episode(
            torch.from_numpy(around), torch.tensor(positions[:, parts]), is_skilled and not mirrored
        )

    def __iter__(self) -> Iterator[Episode]:
        while True:
            yield self.episode()
