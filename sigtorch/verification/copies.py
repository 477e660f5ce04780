"""Spot a copy of a reference, even one that was photographed at an angle or on bent paper.

A flexible warp can lay a copy on its original, but it can lay a steady writer's next signature
there too. What tells them apart is the warp itself. Paper carries neighbouring strokes along
together, whereas a hand places each stroke with an error of its own.
"""

import functools
from collections.abc import Sequence

import numpy as np

from sigtorch.verification.alignment import (
    Ripple,
    bend_to_landmarks,
    bend_to_line,
    distances,
    gaps,
    settle,
    squared_distances,
    warp_covariance,
    xy,
)
from sigtorch.verification.landmarks import Landmarks, Patches, pair_up
from sigtorch.verification.outline import Outline

THRESHOLD = 0.24  # just above the real repeats of scripts/measure_copies.py --tuning
UNBENT_SHARE = 0.75  # of the ink; plain flourishes can pass 0.7

# All lengths are in traced pixels.
COARSE, FINE = Ripple(3, 50), Ripple(2.5, 25)  # the two warps that are fitted in turn
PAPERS = ((), (Ripple(1.7, 40), Ripple(0.7, 20)), (Ripple(2, 20),), (Ripple(1.2, 10),))
HAND_DRIFT = Ripple(2, 40)  # moves neighbouring strokes together
HAND_SLIP = Ripple(1, 15)  # moves one stroke alone: its length is measured along the stroke
STRAY = 2.5  # ink further than this from the other signature has no counterpart there


class CopyCheck:
    """It remembers the pairs that it has met, for an evaluation's many draws of references."""

    def __init__(self) -> None:
        patches = functools.cache(lambda outline: Patches(outline.line))
        paired = self._paired = functools.cache(
            lambda one, other: pair_up(patches(one), patches(other))
        )
        self._score = functools.cache(
            lambda one, other: _score(one.line, other.line, paired(one, other))
        )

    def score(self, questioned: Outline, references: Sequence[Outline]) -> float:
        """The evidence that it copies the reference most like it: 0 or 1 in a plain case."""
        likest = max(
            references, key=lambda one: self._paired(questioned, one).likeness, default=None
        )
        return self._score(questioned, likest) if likest else 0

    def is_copy(self, questioned: Outline, references: Sequence[Outline]) -> bool:
        return self.score(questioned, references) >= THRESHOLD


def _score(questioned: np.ndarray, reference: np.ndarray, landmarks: Landmarks) -> float:
    """Each step fits more closely and costs more, so most real repeats leave early."""
    points, partners, consistent = landmarks.pairs()
    if consistent.mean() < 0.42:
        return 0.0
    turn, shift = np.polyfit(points[consistent], partners[consistent], 1)
    if not 0.45 < abs(turn) < 1.6:  # shrunk far enough, anything would lie on a line
        return 0.0
    placed = questioned[:, ::2] * np.array([[turn], [np.sign(turn)]], np.complex64)
    placed[0] += shift
    points = (points * turn + shift).astype(np.complex64)

    bent, misses = bend_to_landmarks(placed, points, partners, consistent)
    if np.mean(misses < 4) < 0.25 or np.mean(distances(bent, reference) < 2) < 0.6:
        return 0.0

    bent = bend_to_line(bent, reference, COARSE, reaches=(3, 2, 1.2), step=2)
    misses = distances(bent, reference)
    # By now a rippled copy is near its original all over, and a retouched one is on it in part.
    if np.mean(misses < 2) < 0.85 and np.mean(misses < 0.6) < 0.6:
        return 0.0
    if _fits_unbent(placed[0, ::2], reference):
        return 1.0

    bent = bend_to_line(bent, reference, FINE, reaches=(1, 0.7, 0.5), step=1)
    return _paper_against_hand(placed[0], bent, reference) + _completeness(bent, reference)


def _fits_unbent(points: np.ndarray, reference: np.ndarray) -> bool:
    """Whether the points lie on the reference without any bending, as no real repeat does."""
    settled, misses = settle(points, reference, reaches=(6, 4, 2, 1), stretch=True)
    # Squashed flat, anything would lie on a line.
    squashed = np.linalg.det(np.cov(xy(settled).T)) < np.linalg.det(np.cov(xy(points).T)) / 2
    return bool(np.mean(misses < 1) >= UNBENT_SHARE and not squashed)


def _paper_against_hand(points: np.ndarray, bent: np.ndarray, reference: np.ndarray) -> float:
    """The log likelihood ratio, per point, that paper and not a hand shifted the points.

    Only shifts across a stroke can be seen. The paper is the likeliest of `PAPERS`, which run from
    smooth to finely rippled.
    """
    normals, gap = gaps(bent, reference)
    shifts = ((bent[0] - points) / normals).real + gap.real
    across = xy(normals) @ xy(normals).T
    noise = np.diag(0.1 + np.abs(gap).astype(float) ** 2 / 2)  # ink that fits badly says little

    travelled = np.append(0, np.abs(np.diff(points)).cumsum()).astype(np.float32)
    slips = HAND_SLIP.covariance(squared_distances(travelled, travelled))
    hand = warp_covariance(points, points, HAND_DRIFT) + slips
    papers = (warp_covariance(points, points, *ripples) for ripples in PAPERS)
    by_paper = max(_log_likelihood(shifts, paper * across + noise) for paper in papers)
    return (by_paper - _log_likelihood(shifts, hand * across + noise)) / len(points)


def _log_likelihood(values: np.ndarray, covariance: np.ndarray) -> float:
    """The log density of a zero-mean Gaussian, without its constant."""
    # With the values as a border, the last row of the Cholesky factor holds them whitened.
    bordered = np.block([[covariance, values[:, None]], [values, 1e12]])
    factor = np.linalg.cholesky(bordered)
    return float(-(factor[-1, :-1] ** 2).sum() / 2 - np.log(factor.diagonal()[:-1]).sum())


def _completeness(bent: np.ndarray, reference: np.ndarray) -> float:
    """A bonus that grows as less of either signature's ink is left without a counterpart.

    The shares are capped, so that a copy that was trimmed or written over only forgoes the bonus.
    """
    added = np.mean(distances(bent, reference) > STRAY).clip(max=0.05)
    missing = np.mean(distances(reference[:, ::2], bent) > STRAY).clip(max=0.05)
    return float(-np.log(0.01 + added + missing) / 20)
