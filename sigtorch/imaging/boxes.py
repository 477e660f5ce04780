"""Boxes on a page, and the zones in which users ask to look."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from sigtorch.errors import NotJudged, SigtorchError

Box = tuple[int, int, int, int]  # x, y, width, height
Frame = tuple[int, int]  # a page's width and height
type ZoneLike = Zone | str | Iterable[float | str] | None


def frame_of(pixels: np.ndarray) -> Frame:
    return pixels.shape[1], pixels.shape[0]


def window(box: Box) -> tuple[slice, slice]:
    x, y, width, height = box
    return slice(y, y + height), slice(x, x + width)


def grow(box: Box, margin: float, frame: Frame) -> Box:
    """The box with a margin, clamped to the frame. It is empty if it lies outside."""
    x, y, width, height = box
    left, top = max(0, round(x - margin)), max(0, round(y - margin))
    right = min(frame[0], round(x + width + margin))
    bottom = min(frame[1], round(y + height + margin))
    return left, top, max(0, right - left), max(0, bottom - top)


def around(points: np.ndarray) -> Box:
    """The smallest box that holds the pixels at these (x, y) rows."""
    left, top, right, bottom = (round(end(axis)) for end in (np.min, np.max) for axis in points.T)
    return left, top, right - left + 1, bottom - top + 1


def rim_of(box: Box) -> np.ndarray:
    """Points on a box's sides, short of its corners, so that `around` grows little on a turn."""
    shares = [(0, 0.3), (0, 0.7), (1, 0.3), (1, 0.7), (0.3, 0), (0.7, 0), (0.3, 1), (0.7, 1)]
    return np.array(shares) * box[2:] + box[:2]


def size_of(box: Box) -> float:
    """The side of a square of the same area."""
    return float(np.sqrt(box[2] * box[3]))


def share_within(box: Box, outer: Box) -> float:
    width, height = grow((box[0] - outer[0], box[1] - outer[1], *box[2:]), 0, outer[2:])[2:]
    return width * height / max(box[2] * box[3], 1)


def iou(first: Box, second: Box) -> float:
    """Intersection over union."""
    common = share_within(first, second) * first[2] * first[3]
    return common / max(first[2] * first[3] + second[2] * second[3] - common, 1)


@dataclass(frozen=True)
class Zone:
    """Where a user asks to look: x, y, width and height, in pixels or in percent of the page."""

    sides: tuple[float, float, float, float]
    in_percent: bool = False

    def __str__(self) -> str:
        return ",".join(f"{side:g}{'%' * self.in_percent}" for side in self.sides)

    def on(self, frame: Frame) -> Box:
        """The pixels of the zone that lie on a page."""
        units = np.tile(frame, 2) / 100 if self.in_percent else 1
        x, y, width, height = (round(side) for side in np.multiply(self.sides, units).tolist())
        box = grow((x, y, width, height), 0, frame)
        if 0 in box[2:]:
            page = f"{frame[0]} x {frame[1]} page"
            raise NotJudged("unreadable", f"The zone is empty, or off the {page}.")
        return box


def parse_zone(zone: ZoneLike) -> Zone | None:
    """A user's zone, as text or as numbers."""
    if zone is None or isinstance(zone, Zone):
        return zone
    try:
        sides = zone.strip("[]() ").replace(",", " ").split() if isinstance(zone, str) else [*zone]
        [in_percent] = {str(side).endswith("%") for side in sides}
        x, y, width, height = (float(side[:-1] if in_percent else side) for side in sides)  # type: ignore[index]
        round(x + y + width + height)  # refuses nan and inf
    except TypeError, ValueError, OverflowError:
        raise SigtorchError(
            f"A zone is x,y,width,height: four numbers, all in pixels or all in %, unlike '{zone}'."
        ) from None
    return Zone((x, y, width, height), in_percent)
