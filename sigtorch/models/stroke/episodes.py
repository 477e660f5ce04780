"""What the stroke model learns from: one writer's signatures, bent into those of a new writer."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from sigtorch.evaluation.collection import Collection
from sigtorch.evaluation.protocol import strangers_of
from sigtorch.models.stroke.strokes import Strokes

# An episode is these signatures, in this order, and then one by somebody else.
REFERENCES, GENUINE, FORGED = 3, 3, 5
OWN = REFERENCES + GENUINE
MIRRORED_SHARE = 0.5
RIPPLES, RIPPLE_HEIGHT, RIPPLE_FREQUENCY = 4, 0.06, 1.3  # for a signature of unit radius

Episode = tuple[dict[str, Tensor], bool]  # the strokes' fields, and whether it shows real imitation


def _complex(rng: np.random.Generator, spread: float, *shape: int) -> Tensor:
    return torch.tensor(rng.normal(0, spread, (*shape, 2)) @ (1, 1j), dtype=torch.complex64)


def _slanted(strokes: Strokes, mirrored: bool, rng: np.random.Generator) -> Strokes:
    """A slant that all share makes a new writer; a small one for each is natural variation."""
    points, count = strokes.points, len(strokes.points)
    turn = torch.exp(1j * (rng.normal(0, 0.12) + _complex(rng, 0.05, count, 1).real))
    shear = _complex(rng, 0.09) + _complex(rng, 0.01, count, 1)
    if mirrored:  # strokes in directions that the training scripts lack
        mirror = 1j ** int(rng.integers(4))
        turn, shear = mirror * shear.conj(), mirror * turn.conj()
    return strokes.moved(turn * points + shear * points.conj(), turn, shear)


def _rippled(strokes: Strokes, rng: np.random.Generator) -> Strokes:
    """Bent by a few long waves that all share."""
    waves, heights = _complex(rng, RIPPLE_FREQUENCY, RIPPLES), _complex(rng, RIPPLE_HEIGHT, RIPPLES)
    phases = (strokes.points[..., None] * waves.conj()).real + _complex(rng, 1, RIPPLES).angle()
    slopes = phases.cos() * heights / 2
    points = strokes.points + (phases.sin() * heights).sum(-1)
    return strokes.moved(points, 1 + slopes @ waves.conj(), slopes @ waves)


@dataclass
class Episodes(Dataset[Episode]):
    data: Collection
    count: int
    seed: int
    altered_share: float
    first: int = 0  # where a resumed run goes on

    def __post_init__(self) -> None:
        # Small collections, and writers with forgeries, come up more often than their share.
        groups = [(writer.collection, bool(writer.forged)) for writer in self.data.writers]
        sizes = Counter(groups)
        weights = np.array([sizes[group] ** -0.6 * (1 if group[1] else 0.15) for group in groups])
        self.chances = weights / weights.sum()

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> Episode:
        rng, writers = np.random.default_rng([self.seed, self.first + index]), self.data.writers
        writer = writers[rng.choice(len(writers), p=self.chances)]
        strangers = strangers_of(writer, writers, rng, FORGED + 1)
        groups = ((writer.genuine, OWN), (writer.forged or strangers, FORGED), (strangers, 1))
        rows = np.concatenate([np.resize(rng.permutation(group), size) for group, size in groups])
        versions = (rng.random(len(rows)) < self.altered_share).astype(int)
        mirrored = rng.random() < MIRRORED_SHARE
        strokes = _slanted(Strokes.unpack(self.data.versions[rows, versions]), mirrored, rng)
        return vars(_rippled(strokes.levelled(), rng)), bool(writer.forged) and not mirrored
