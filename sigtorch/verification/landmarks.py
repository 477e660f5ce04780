"""Pair up the places that look alike in two outlines, wherever and however turned they lie.

Each place is described by a patch: the ink on four rings around it, turned to its own stroke.
"""

import functools
from typing import NamedTuple

import cv2
import numpy as np

from sigtorch.imaging.tracing import USUAL_TRACING
from sigtorch.verification.alignment import xy

RINGS = np.concatenate(
    [
        radius * np.exp(2j * np.pi * (np.arange(12) + ring / 2) / 12)
        for ring, radius in enumerate((10, 20, 32, 46))
    ]
).astype(np.complex64)
CENTRING = np.eye(len(RINGS), dtype=np.float32) - 1 / len(RINGS)  # takes away a patch's mean
CELL = 3  # patches are read from a drawing with one pixel for this many traced pixels
# A trimmed copy is traced larger than its original, and a stroke may run either way.
ZOOMS = np.array([1, 1.3, -1, -1.3], np.float32)
PROBED, SEARCHED = slice(4, None, 8), slice(None, None, 2)  # the points that get a patch


class Patches:
    """An outline's patches: some to look for in other outlines, and more to be looked through."""

    def __init__(self, outline: np.ndarray) -> None:
        self.outline, self.squat = outline, _squat(outline)

    @functools.cached_property
    def probes(self) -> np.ndarray:
        centres, directions = self.squat[:, PROBED]
        return _patches(
            self.squat[0], centres.repeat(len(ZOOMS)), np.outer(directions, ZOOMS).ravel()
        )

    @functools.cached_property
    def targets(self) -> np.ndarray:
        return _patches(self.squat[0], *self.squat[:, SEARCHED])


class Landmarks(NamedTuple):
    """Places in a questioned outline, each with its likeliest partner in one reference."""

    questioned: Patches
    reference: Patches
    matches: np.ndarray
    likeness: float  # of all the matched patches together

    def pairs(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The points, their partners, and whether each pair agrees with most of the others."""
        (centres, directions), searched = (
            self.questioned.squat[:, PROBED],
            self.reference.squat[:, SEARCHED],
        )
        zoom, partner = np.divmod(self.matches, searched.shape[1])
        motions = searched[1, partner] / (directions * ZOOMS[zoom])
        consistent = _consistent(centres, searched[0, partner], motions)
        return (
            self.questioned.outline[0, PROBED],
            self.reference.outline[0, SEARCHED][partner],
            consistent,
        )


def pair_up(questioned: Patches, reference: Patches) -> Landmarks:
    likeness = (questioned.probes @ reference.targets.T).reshape(
        -1, len(ZOOMS) * len(reference.targets)
    )
    matches = likeness.argmax(1)
    return Landmarks(
        questioned, reference, matches, likeness[np.arange(len(matches)), matches].sum()
    )


def _squat(outline: np.ndarray) -> np.ndarray:
    """Squeeze an outline along its length, to the square root of its aspect ratio.

    Perspective slants a long signature steeply, and this takes much of the slant away.
    """
    points = outline[0] - outline[0].mean()
    # Its size runs from 0 for a disc to 1 for a line, and its angle is twice the long axis's.
    elongation = (points**2).mean() / (points.var() + 1e-6)
    size = np.abs(elongation).clip(max=0.97)
    squeeze = ((1 + size) / (1 - size)) ** 0.25
    mirrored = np.sign(elongation) * (1 - squeeze) / (1 + squeeze)
    points, directions = (z + mirrored * z.conj() for z in (points, outline[1]))
    points *= USUAL_TRACING.radius / (points.std() + 1e-6)
    corner = points.real.min() + 1j * points.imag.min()
    return np.stack([points - corner, directions / np.abs(directions)])


def _patches(points: np.ndarray, centres: np.ndarray, turns: np.ndarray) -> np.ndarray:
    """One row for each centre, scaled so that the product of two rows is their correlation."""
    x, y = xy(points / CELL).round().astype(int).T
    drawing = np.zeros((y.max() + 4, x.max() + 4), np.float32)
    drawing[y, x] = 1
    places = xy(centres[:, None] / CELL + turns[:, None] * (RINGS / CELL))
    patches = cv2.remap(cv2.GaussianBlur(drawing, (7, 7), 1.7), places, None, cv2.INTER_LINEAR)
    patches = patches @ CENTRING
    return patches / np.sqrt(np.vecdot(patches, patches) + 1e-12)[:, None]


def _consistent(points: np.ndarray, partners: np.ndarray, motions: np.ndarray) -> np.ndarray:
    """Mark the largest group of pairs whose turns and zooms predict each other's partners.

    The error allowed grows with distance, because the paper may bend in between.
    """
    arms = points - points[:, None]
    errors = np.abs(partners[:, None] + motions[:, None] * arms - partners)
    predicts = errors < 5 + np.abs(arms) / 4
    agree = (predicts & predicts.T).astype(np.float32)
    support = agree @ (agree @ agree.sum(1))
    core = agree[support.argmax()] > 0
    return agree[core].mean(0) >= 0.3
