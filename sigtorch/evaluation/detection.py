"""How well signatures are found, against boxes that people drew."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sigtorch.console import track
from sigtorch.data.boxed import BoxedPage
from sigtorch.detection.finder import Finder
from sigtorch.imaging.boxes import Box, iou
from sigtorch.parallel import ordered_map

FALSE_BOX_COST = 0.5  # of a missed one: a comparison can still set a false box aside
LEAST_IOU = 0.5


@dataclass(frozen=True)
class Matches:
    confidence: np.ndarray  # of each box that was found
    right: np.ndarray  # whether it matched a true box
    true_boxes: np.ndarray  # on each page
    surest: np.ndarray  # the highest confidence on each page, or -1

    @classmethod
    def join(cls, parts: Sequence[Matches]) -> Matches:
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(*map(np.concatenate, columns))

    def figures(self, threshold: float = 0) -> dict[str, float]:
        right = self.right[self.confidence >= threshold]
        return {
            "recall": float(right.sum() / max(self.true_boxes.sum(), 1)),
            "precision": float(right.sum() / max(len(right), 1)),
            "signed_or_not": float(np.mean((self.surest >= threshold) == (self.true_boxes > 0))),
        }

    def best_threshold(self) -> float:
        """The middle of the thresholds that leave nearly the fewest missed and false boxes."""
        thresholds = np.linspace(0.2, 0.8, 61)
        gains = (self.confidence >= thresholds[:, None]) @ np.where(self.right, 1, -FALSE_BOX_COST)
        nearly_best = gains >= gains.max() - 0.01 * self.true_boxes.sum()
        return round(float(np.median(thresholds[nearly_best])), 2)


def match_boxes(found: Sequence[tuple[Box, float]], true: Sequence[Box]) -> Matches:
    """One page's matches. Each true box goes to the likeliest found one that overlaps it enough."""
    free, right, found = list(true), [], sorted(found, key=lambda pair: -pair[1])
    for box, _ in found:
        overlaps = [iou(box, other) for other in free]
        right.append(max(overlaps, default=0) >= LEAST_IOU)
        if right[-1]:
            del free[int(np.argmax(overlaps))]
    confidence = np.array([sureness for _, sureness in found])
    surest = confidence.max(initial=-1, keepdims=True)
    return Matches(confidence, np.array(right, bool), np.array([len(true)]), surest)


def match_pages(finder: Finder, pages: Sequence[BoxedPage]) -> Matches:
    """The matches of the boxes that `locate` gives."""

    def match(page: BoxedPage) -> Matches:
        pixels, true = page.read()
        return match_boxes(
            [(d.box, d.confidence) for d in finder.on_page(pixels) if d.is_sure], true
        )

    return Matches.join(list(track(ordered_map(match, pages), "Finding", len(pages))))
