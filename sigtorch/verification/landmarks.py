"""Pair up the places that look alike in two outlines, wherever and however turned they lie.

Each place is described by a patch: the ink on four rings around it, turned to its own stroke.
"""

import functools
from typing import NamedTuple

import cv2
import numpy as np

from sigtorch.compiling import compiled
from sigtorch.imaging.tracing import USUAL_TRACING
from sigtorch.verification.outline import squeezed

RINGS = np.concatenate(
    [
        radius * np.exp(2j * np.pi * (np.arange(12) + ring / 2) / 12)
        for ring, radius in enumerate((10, 20, 32, 46))
    ]
).astype(np.complex64)
RADIUS, BORDER = USUAL_TRACING.radius, 7  # the border of a drawing stays blank when it is blurred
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


@compiled
def _squat(outline: np.ndarray) -> np.ndarray:
    """Squeeze an outline along its length, to the square root of its aspect ratio.

    Perspective slants a long signature steeply, and this takes much of the slant away.
    """
    squat, (points, mirrored) = np.empty_like(outline), squeezed(outline[0], 0.5)
    left = top = 0.0
    for point in points:
        left, top = min(left, point.real), min(top, point.imag)
    for at, direction in enumerate(outline[1]):
        direction += mirrored * direction.conjugate()
        squat[0, at] = RADIUS * (points[at] - complex(left, top))
        squat[1, at] = direction * (direction.real**2 + direction.imag**2) ** -0.5
    return squat


def _patches(points: np.ndarray, centres: np.ndarray, turns: np.ndarray) -> np.ndarray:
    """One row for each centre, scaled so that the product of two rows is their correlation."""
    return _read_rings(cv2.GaussianBlur(_drawn(points), (7, 7), 1.7), centres.copy(), turns.copy())


@compiled
def _drawn(points: np.ndarray) -> np.ndarray:
    columns = rows = 0
    for point in points:
        columns, rows = max(columns, round(point.real / CELL)), max(rows, round(point.imag / CELL))
    drawing = np.zeros((rows + 2 * BORDER, columns + 2 * BORDER), np.float32)
    for point in points:
        drawing[round(point.imag / CELL) + BORDER, round(point.real / CELL) + BORDER] = 1
    return drawing


@compiled
def _read_rings(drawing: np.ndarray, centres: np.ndarray, turns: np.ndarray) -> np.ndarray:
    patches, flat = np.empty((len(centres), len(RINGS)), np.float32), drawing.ravel()
    (rows, columns), scale, shift = drawing.shape, np.float32(1 / CELL), np.float32(BORDER + 0.5)
    for patch, centre, turn in zip(patches, centres, turns):  # noqa: B905
        for at, ring in enumerate(RINGS):
            place = centre + turn * ring
            x = min(max(np.int32(place.real * scale + shift), 0), columns - 1)
            y = min(max(np.int32(place.imag * scale + shift), 0), rows - 1)
            patch[at] = flat[np.uint64(y * columns + x)]
        total = squares = np.float32(0)
        for at in range(len(RINGS)):
            total, squares = total + patch[at], squares + patch[at] ** 2
        mean = total / np.float32(len(RINGS))
        gain = np.float32(1 / np.sqrt(max(float(squares - total * mean), 0.0) + 1e-9))
        for at in range(len(RINGS)):
            patch[at] = (patch[at] - mean) * gain
    return patches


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
