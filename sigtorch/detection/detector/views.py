"""The reduced pictures of a page that the detector looks at.

A bare signature is seen small, which is quick. A full page is seen as large as is allowed.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from sigtorch.imaging.boxes import Box, frame_of, grow, size_of, window
from sigtorch.imaging.ink import darkness, find_ink, resize

MULTIPLE = 32  # of the sides of the network's input


@dataclass(frozen=True)
class Settings:
    """Sizes are in the view's pixels, as the side of a square of the same area."""

    smallest_view: float = 128
    largest_view: float = 510
    smallest_page: float = 230  # with less detail than this view calls for, it is a close-up
    usual_detail: float = 22  # of one signature. Views of more grow by a power of their detail
    growth: float = 1.4
    mark_size: float = 10  # a view is large enough to show its usual letter or word at this size
    fewest_marks: int = 35  # with fewer, they may all be parts of signatures
    margin: float = 0.2  # around all the ink, as a share of its size
    most_zoom: float = 2
    most_gain: float = 6  # in contrast, for pale pages
    smallest_seen: float = 30  # a signature below this size calls for a larger view
    clearly_seen: float = 64  # and so does one below this size, if it has neighbours
    crowded: float = 0.3  # boxes that cover this share of a close-up are not to be believed
    candidate: float = 0.1  # the least confidence that is reported at all
    threshold: float = 0.5  # the least confidence of a signature; training sets it
    bare: float = 1  # the glance's belief from which no search is made; training sets it
    turned: float = 0.5  # the belief in a page's turn from which it is also seen upright
    cut_off: float = 0.6  # the belief from which a signature at the edge is called cut off
    abruptly_cut_off: float = 0.15  # the same, at the left edge, if its ink is dense there
    same_box: float = 0.4  # boxes with this IoU are votes for one signature
    same_name: float = 0.2  # boxes on one line that share this much of their length are joined
    inside_box: float = 0.7  # a box with this share inside a likelier one is part of it


@dataclass(frozen=True)
class View:
    dark: np.ndarray  # uint8, from 1 for paper to 255; padding past the edge is 0
    region: Box  # of the page
    zoom: float

    def from_page(self, points: np.ndarray) -> np.ndarray:
        return (points - self.region[:2]) * self.zoom

    def to_page(self, points: np.ndarray) -> np.ndarray:
        return points / self.zoom + self.region[:2]


def _fineness(ink: np.ndarray, settings: Settings) -> float:
    """How many times its usual mark goes into its size, or 0 if it has only a few marks."""
    size = np.sqrt(ink.size)
    reach = 1 + round(size / 350)  # joins the pieces of a broken stroke
    joined = cv2.dilate(ink, np.ones((reach, reach), np.uint8))
    _, _, width, height, _ = cv2.connectedComponentsWithStats(joined)[2][1:].T
    marks = np.sqrt(width * height)[np.maximum(width, height) > 2 * reach + 1]
    return float(size / np.median(marks)) if len(marks) >= settings.fewest_marks else 0


@dataclass(frozen=True)
class Inked:
    """The part of a page that has any marks on it."""

    grey: np.ndarray  # the whole page
    region: Box
    detail: float  # the length of all outlines over the region's size
    fineness: float

    @classmethod
    def of(cls, grey: np.ndarray, settings: Settings) -> Inked | None:
        zoom = min(1, settings.largest_view / np.sqrt(grey.size))
        ink = find_ink(darkness(resize(grey, zoom)))
        if not cv2.hasNonZero(ink):
            return None
        box = cv2.boundingRect(ink)
        outlines = np.count_nonzero(ink[1:] ^ ink[:-1]) + np.count_nonzero(ink[:, 1:] ^ ink[:, :-1])
        x, y, width, height = (round(side / zoom) for side in box)
        region = grow(
            (x, y, width, height), (2 + settings.margin * size_of(box)) / zoom, frame_of(grey)
        )
        return cls(grey, region, outlines / size_of(box), _fineness(ink[window(box)], settings))

    def least_size(self, settings: Settings) -> float:
        """Enough for its amount of ink, if all of that were signatures."""
        wanted = settings.smallest_view * (self.detail / settings.usual_detail) ** settings.growth
        return float(np.clip(wanted, settings.smallest_view, settings.largest_view))

    def usual_size(self, settings: Settings) -> float:
        """Also enough to read its print."""
        readable = min(settings.mark_size * self.fineness, settings.largest_view)
        return max(self.least_size(settings), readable)

    def view(self, size: float, settings: Settings) -> View:
        longest = 4 * size / max(self.region[2:])  # so that a thin strip stays cheap
        zoom = min(size / size_of(self.region), longest, settings.most_zoom)
        dark = darkness(resize(self.grey[window(self.region)], zoom))
        gain = np.clip(220 / max(int(dark.max()), 1), 1, settings.most_gain)
        return View(cv2.convertScaleAbs(dark, alpha=gain, beta=1), self.region, zoom)


def padded(dark: np.ndarray, multiple: int = MULTIPLE) -> np.ndarray:
    height, width = dark.shape
    return cv2.copyMakeBorder(
        dark, 0, -height % multiple, 0, -width % multiple, cv2.BORDER_CONSTANT
    )
