"""Gather the marks of handwriting on a page into signatures."""

from dataclasses import dataclass

import cv2
import numpy as np

from sigtorch.imaging.boxes import Box
from sigtorch.imaging.cleaning import Separation

SMALLEST_MARK = 12  # areas and sides are in the separator's pixels
SMALLEST_SIGNATURE = 150
MOST_MARKS = 600
MOST_SIGNATURES = 60
FEW = 3  # so few pieces, with little else around, are the words of one name
LIKELY, SURE = 1.4, 3  # the least mean logit of a mark, and the logit of a sure pixel
SURE_SHARE = 0.28  # of a signature's pixels; print that looks handwritten has fewer
DENSEST = 0.6  # share of its box that a signature can fill


@dataclass
class _Group:
    left: int
    top: int
    right: int
    bottom: int
    area: int
    sure: float  # pixels

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def is_signature(self) -> bool:
        sized = SMALLEST_SIGNATURE <= self.area <= DENSEST * self.width * self.height
        return sized and self.sure >= SURE_SHARE * self.area

    def absorb(self, other: "_Group") -> None:
        self.left, self.top = min(self.left, other.left), min(self.top, other.top)
        self.right, self.bottom = max(self.right, other.right), max(self.bottom, other.bottom)
        self.area += other.area
        self.sure += other.sure


def _belong_together(a: _Group, b: _Group, printed: np.ndarray, slack: float) -> bool:
    left, right = min(a.right, b.right), max(a.left, b.left)
    top, bottom = min(a.bottom, b.bottom), max(a.top, b.top)
    height, width = max(a.height, b.height), max(a.width, b.width)
    across, down = (right - left) / slack, (bottom - top) / slack**2
    lopsided = min(a.area, b.area) < 0.35 * max(a.area, b.area)
    if down > (0.35 if lopsided else 0.1) * height:
        return False
    if across > np.clip(0.7 * width, height, 2.5 * height):
        return False
    # A printed upright between them is the wall of a table's cell.
    between = printed[min(a.top, b.top) : max(a.bottom, b.bottom), left:right]
    return not (across > height / 3 and between.any(1).mean() > 0.95)


def _merge(groups: list[_Group], printed: np.ndarray, slack: float = 1) -> list[_Group]:
    merged: list[_Group] = []
    for group in groups:
        while partner := next(
            (g for g in merged if _belong_together(g, group, printed, slack)), None
        ):
            merged.remove(partner)
            group.absorb(partner)
        merged.append(group)
    return sorted(merged, key=lambda group: -group.area)


def _marks(page: Separation) -> list[_Group]:
    """The connected marks that are likely to be handwriting, largest first."""
    handwriting = page.handwriting
    count, labels, stats, _ = cv2.connectedComponentsWithStats(handwriting)
    inked = np.flatnonzero(handwriting.view(bool))
    marks, logits = labels.ravel()[inked], page.logits.ravel()[inked]
    evidence, sure = (np.bincount(marks, values, count) for values in (logits, logits > SURE))
    areas = stats[:, cv2.CC_STAT_AREA]
    likely = np.flatnonzero((areas >= SMALLEST_MARK) & (evidence >= LIKELY * areas))
    likely = likely[np.argsort(-areas[likely])][:MOST_MARKS]
    rows = zip(stats[likely].tolist(), sure[likely].tolist(), strict=True)
    return [_Group(x, y, x + w, y + h, area, total) for (x, y, w, h, area), total in rows]


def group_handwriting(page: Separation) -> list[Box]:
    """Boxes in the full-size page, with the most writing first."""
    printed = page.marks & (page.logits < 0)
    groups = _merge(_marks(page), printed)
    if len(groups) <= FEW and (
        page.is_plain or sum(g.area for g in groups) > 0.15 * page.marks.sum()
    ):
        groups = _merge(groups, printed, slack=2.5)
    groups = [group for group in groups if group.is_signature]
    sides = [
        np.array([group.left, group.top, group.width, group.height]) / page.zoom
        for group in groups[:MOST_SIGNATURES]
        if group.area >= groups[0].area / 8
    ]
    return [tuple(np.ceil(box).astype(int).tolist()) for box in sides]
