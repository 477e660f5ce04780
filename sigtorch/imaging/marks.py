"""The connected marks of a 0/1 mask. Ink is sparse, so they are kept as runs along the rows."""

from dataclasses import dataclass

import numpy as np

from sigtorch.compiling import compiled
from sigtorch.imaging.boxes import Box
from sigtorch.imaging.ink import SPECK_AREA
from sigtorch.imaging.specks import flat_copy, inked_pixels

RULED_ASPECT = 28  # no hand draws a line this level


@compiled
def _runs(ink: np.ndarray) -> np.ndarray:
    """Rows of (y, first x, last x, mark), where a mark is numbered by its first run."""
    flat, stride = flat_copy(ink, 1), ink.shape[1] + 2
    changes, after = np.zeros_like(flat), flat[1:]
    for i in range(len(after)):
        changes[i] = flat[i] ^ after[i]
    ends = inked_pixels(changes).reshape(-1, 2)
    runs, above = np.empty((len(ends), 4), np.int64), 0
    marks = runs[:, 3]
    for run, (before, last) in enumerate(ends):
        runs[run, 0], runs[run, 1] = before // stride - 1, before % stride
        runs[run, 2], marks[run] = last % stride - 1, run
        while ends[above, 1] + stride < before:
            above += 1
        for other in range(above, run):
            if ends[other, 0] + stride > last:
                break
            one, two = other, run
            while marks[one] != one or marks[two] != two:
                marks[one], marks[two] = marks[marks[one]], marks[marks[two]]
                one, two = marks[one], marks[two]
            marks[max(one, two)] = min(one, two)
    for run in range(len(runs)):
        marks[run] = marks[marks[run]]
    return runs


@compiled
def _extents(runs: np.ndarray, count: int) -> np.ndarray:
    """For each mark, its left, top, right, bottom and area."""
    extents = np.zeros((count, 5), np.int64)
    for y, first, last, mark in runs:
        own = extents[mark]
        if not own[4]:
            own[0], own[1] = first, y
        own[0], own[2], own[3] = min(own[0], first), max(own[2], last), y
        own[4] += last - first + 1
    return extents


@compiled
def _paint(runs: np.ndarray, ink: np.ndarray) -> np.ndarray:
    for y, first, last, _ in runs:
        ink[y, first : last + 1] = 1
    return ink


@dataclass(frozen=True)
class Marks:
    runs: np.ndarray
    shape: tuple[int, ...]  # of the mask

    @classmethod
    def of(cls, ink: np.ndarray) -> Marks:
        return cls(_runs(ink), ink.shape)

    def mask(self) -> np.ndarray:
        return _paint(self.runs, np.zeros(self.shape, np.uint8))

    def rim(self) -> np.ndarray:
        """The (x, y) of both ends of each run."""
        return self.runs[:, [1, 0, 2, 0]].reshape(-1, 2)

    def spread(self) -> np.ndarray:
        """The covariance of the ink's x and y."""
        y, first, last, _ = self.runs.T
        lengths = last - first + 1
        points, shares = np.array([(first + last) / 2, y]), lengths / lengths.sum()
        points -= points @ shares[:, None]
        return (points * shares) @ points.T + np.diag([(lengths**2 - 1) @ shares / 12, 0])

    def touching(self, box: Box) -> Marks:
        (y, first, last, marks), (left, top, width, height) = self.runs.T, box
        touches = np.zeros(marks.max(initial=0) + 1, bool)
        touches[
            marks[(y >= top) & (y < top + height) & (last >= left) & (first < left + width)]
        ] = 1
        return Marks(self.runs[touches[marks]], self.shape)

    def without_strays(self) -> Marks:
        """Drop specks, loose ruled lines such as scanner edges, and dust far from the writing."""
        marks = self.runs[:, 3]
        extents = _extents(self.runs, marks.max(initial=0) + 1)
        present = np.flatnonzero(extents[:, 4])
        low, high, areas = extents[present, :2], extents[present, 2:4], extents[present, 4]
        sides, kept = high - low + 1, np.zeros(len(extents), bool)
        is_ruled = sides.max(1) > RULED_ASPECT * sides.min(1)
        areas[is_ruled | (areas <= max(SPECK_AREA, areas.sum() / 2000))] = 0
        if areas.any():
            body = areas >= min(areas.max(), areas.sum() / 40)
            start, end = low[body].min(0), high[body].max(0)
            margin = 0.25 * np.sqrt(np.prod(end - start + 1))
            kept[present] = ((high >= start - margin) & (low <= end + margin)).all(1) & (areas > 0)
        return Marks(self.runs[kept[marks]], self.shape)


def remove_strays(ink: np.ndarray) -> np.ndarray:
    return Marks.of(ink).without_strays().mask()
