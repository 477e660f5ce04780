"""Spot a pasted copy of a reference. Nobody signs twice so alike that one lies on the other.

Small patches, each turned to its own stroke, suggest a motion. What decides is how much of the
questioned ink then lies on the reference's line.
"""

import cv2
import numpy as np

from sigtorch.imaging.tracing import POINTS, Trace

PATCH = np.concatenate(
    [radius * np.exp(2j * np.pi * np.arange(16) / 16) for radius in (10, 20, 32, 46)]
).astype(np.complex64)
ZOOMS = np.array(
    [1, 1.2, 1.45, 1.75], np.float32
)  # a trimmed copy is traced larger than its original
PROBED, KNOWN = slice(4, None, 12), slice(None, None, 2)  # the trace points that get a patch
FEWEST_AGREEING = 12
ON_THE_LINE = 1.0  # traced pixels
COPY_SHARE = 0.7  # real repeats stay under 0.6, and most copies are over 0.8
CELL = 3


def outline(trace: Trace) -> np.ndarray:
    """(2, POINTS): each point in traced pixels, and the direction of its stroke."""
    direction = np.exp(0.5j * np.angle(trace.axis[:, 2]))
    return np.stack([trace.points * trace.zoom, direction]).astype(np.complex64)


def _xy(points: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(points, np.complex64).view(np.float32).reshape(*points.shape, 2)


def _patches(points: np.ndarray, centres: np.ndarray, turns: np.ndarray) -> np.ndarray:
    cells = _xy(points / CELL).round().astype(int).clip(0)
    image = np.zeros(cells.max(0)[::-1] + 4, np.float32)
    image[cells[:, 1], cells[:, 0]] = 1
    places = _xy((centres[:, None] + turns[:, None] * PATCH) / CELL)
    patches = cv2.remap(cv2.GaussianBlur(image, (7, 7), 1.3), places, None, cv2.INTER_LINEAR)
    patches -= patches.mean(1, keepdims=True)
    return patches / (np.linalg.norm(patches, axis=1, keepdims=True) + 1e-6)


def nearest(points: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """For each complex point, the index of the nearest target."""
    return (_xy(points) @ _xy(targets).T - np.abs(targets) ** 2 / 2).argmax(1)


def settle(
    points: np.ndarray, reference: np.ndarray, reaches: tuple[float, ...], stretch: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Move, turn and scale points onto an outline. Also their distances from its line."""
    for reach in reaches:
        target, direction = reference[:, nearest(points, reference[0])]
        gap, arm = (points - target) / direction, points - points.mean()
        weight = 1 / (1 + (np.abs(gap) / (reach + 3)) ** 4 + (gap.imag / reach) ** 2)
        motions = np.stack([np.ones_like(arm), arm, arm.conj()][: 2 + stretch], 1)
        motions = np.hstack([motions, 1j * motions])
        across = (motions / direction[:, None]).imag
        points = points + motions @ np.linalg.lstsq(across * weight[:, None], -gap.imag * weight)[0]
    target, direction = reference[:, nearest(points, reference[0])]
    gap = (points - target) / direction
    spacing = np.median(np.abs(np.diff(reference[0])))
    return points, np.hypot(gap.imag, (np.abs(gap.real) - spacing).clip(0))


def overlap(questioned: np.ndarray, references: np.ndarray) -> float:
    """The share of an outline that lies on the likeliest of several, however moved or trimmed."""
    points, directions = questioned
    turns = np.outer(np.append(ZOOMS, -ZOOMS), directions[PROBED])
    probes = _patches(points, np.tile(points[PROBED], len(turns)), turns.ravel())
    most, best = FEWEST_AGREEING - 1, None
    for reference in references:
        likeness = probes @ _patches(reference[0], *reference[:, KNOWN]).T
        partners = likeness.reshape(*turns.shape, -1).max(0).argmax(1)
        motion, agreeing = cv2.estimateAffinePartial2D(
            _xy(points[PROBED]),
            _xy(reference[0, KNOWN][partners]),
            ransacReprojThreshold=8,
            maxIters=150,
        )
        if motion is not None and agreeing.sum() > most and 0.45 < np.hypot(*motion[:, 0]) < 1.6:
            most, best = agreeing.sum(), (motion, reference)
    if best is None:
        return 0.0
    motion, reference = best
    moved = points[:: POINTS // 128] * complex(*motion[:, 0]) + complex(*motion[:, 2])
    settled, distances = settle(moved, reference, (6, 4, 2, 1), stretch=True)
    # Squashed flat, anything would lie on a line.
    flattened = np.linalg.det(np.cov(_xy(settled).T)) < np.linalg.det(np.cov(_xy(moved).T)) / 2
    return 0.0 if flattened else float(np.mean(distances < ON_THE_LINE))


def is_copy(questioned: np.ndarray, references: np.ndarray) -> bool:
    return overlap(questioned, references) >= COPY_SHARE
