"""Lay one outline on another, by an affine motion or by a smooth warp.

An outline is a complex array (2, n): points as x + iy in traced pixels, and the directions of their
strokes. A warp is fitted by Gaussian process regression, in which a covariance says how alike the
shifts of two points are expected to be.
"""

from typing import NamedTuple

import numpy as np

TURN_COST = 4  # a stroke at right angles counts as twice this many pixels further away


class Ripple(NamedTuple):
    """Smooth random shifts: their usual size, and the distance over which they stay alike."""

    size: float
    length: float

    def covariance(self, squared_distances: np.ndarray) -> np.ndarray:
        # The floor keeps out subnormal numbers, which are very slow.
        return self.size**2 * np.exp(np.maximum(squared_distances / (-2 * self.length**2), -30))


SHEET = Ripple(12, 130)  # perspective, and the bend of a whole sheet
CURL = Ripple(8, 90)


def xy(points: np.ndarray) -> np.ndarray:
    """Complex numbers as pairs of real ones, on a new last axis."""
    return np.ascontiguousarray(points, np.complex64).view(np.float32).reshape(*points.shape, 2)


def squared_distances(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    return (points.real[:, None] - others.real) ** 2 + (points.imag[:, None] - others.imag) ** 2


def warp_covariance(points: np.ndarray, others: np.ndarray, *ripples: Ripple) -> np.ndarray:
    """The covariance of shifts under an affine motion, a bend of the sheet, and these ripples."""
    centre, squares = others.mean(), squared_distances(points, others)
    affine = 100 + 0.03 * xy(points - centre) @ xy(others - centre).T
    return affine + sum(ripple.covariance(squares) for ripple in (SHEET, *ripples))


def gaps(outline: np.ndarray, reference: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each point, the way to the nearest like-running stroke of a reference.

    Returns that stroke's unit normal, and a complex gap. The gap's real part is measured along the
    normal, and its imaginary part is how far the point lies beyond the stroke's end.
    """
    own, other = (
        xy(np.stack([points, TURN_COST * directions**2], 1)).reshape(-1, 4)
        for points, directions in (outline, reference)
    )
    closeness = own @ other.T
    closeness -= (other**2).sum(1) / 2
    targets, directions = reference[:, closeness.argmax(1)]
    normals = 1j * directions
    gap = (targets - outline[0]) / normals
    steps = np.sort(np.abs(np.diff(reference[0])))
    return normals, gap.real + 1j * (np.abs(gap.imag) - steps[len(steps) // 2]).clip(0)


def distances(outline: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """How far each point is from the nearest like-running stroke of a reference."""
    return np.abs(gaps(outline, reference)[1])


def bend_to_landmarks(
    outline: np.ndarray, points: np.ndarray, partners: np.ndarray, trusted: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Warp an outline so that points reach their partners, and say how far each still misses.

    The fit starts from the trusted pairs. After that, a pair counts as much as it fits.
    """
    covariance, shifts = warp_covariance(points, points, CURL), xy(partners - points)
    noise = np.where(trusted, 9, 1e5)
    for reach in (10, 7, 5, 4):
        pulls = np.linalg.solve(covariance + np.diag(noise), shifts)
        misses = np.hypot(*pulls.T) * noise
        noise = 9 * (1 + (misses / reach) ** 4) ** 2
    ends = np.append(outline[0], outline.sum(0))  # each point, then the tip of its direction
    moved, tips = (ends + warp_covariance(ends, points, CURL) @ pulls @ (1, 1j)).reshape(2, -1)
    return np.array([moved, np.sign(tips - moved)], np.complex64), misses


def bend_to_line(
    outline: np.ndarray,
    reference: np.ndarray,
    ripple: Ripple,
    reaches: tuple[float, ...],
    step: int,
) -> np.ndarray:
    """Warp an outline onto a reference's strokes, by iterating closest points.

    There is one round for each reach, and points much further away than that hardly count. Every
    `step`th point is fitted, and the others follow. Directions are left as they are.
    """
    points = outline[0]
    covariance = warp_covariance(points, points[::step], ripple)
    bent = outline.copy()
    for reach in reaches:
        normals, gap = gaps(bent[:, ::step], reference)
        shifts = ((bent[0] - points)[::step] / normals).real + gap.real
        noise = reach**2 * (1 + (np.abs(gap) / (2 * reach)) ** 2) ** 2
        across = covariance[::step] * (xy(normals) @ xy(normals).T)
        pulls = np.linalg.solve(across + np.diag(noise.astype(float)), shifts)
        bent[0] = points + covariance @ xy(pulls * normals) @ (1, 1j)
    return bent


def settle(
    points: np.ndarray, reference: np.ndarray, reaches: tuple[float, ...], stretch: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Move, turn, scale and maybe stretch points onto a reference's strokes, without bending.

    Returns the points, and how far each is from the nearest stroke.
    """

    def nearest(points: np.ndarray) -> np.ndarray:
        return reference[:, squared_distances(points, reference[0]).argmin(1)]

    for reach in reaches:
        target, direction = nearest(points)
        gap, arm = (points - target) / direction, points - points.mean()
        weight = 1 / (1 + (np.abs(gap) / (reach + 3)) ** 4 + (gap.imag / reach) ** 2)
        motions = np.stack([np.ones_like(arm), arm, arm.conj()][: 2 + stretch], 1)
        motions = np.hstack([motions, 1j * motions])
        across = (motions / direction[:, None]).imag
        points = points + motions @ np.linalg.lstsq(across * weight[:, None], -gap.imag * weight)[0]
    return points, distances(np.stack([points, nearest(points)[1]]), reference)
