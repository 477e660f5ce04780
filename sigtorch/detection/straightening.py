"""Undo a photo's perspective or a scan's skew, going by the page's edges and print.

The signatures play no part, since the angle at which a person signs is evidence.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from sigtorch.imaging.boxes import Box, frame_of, grow, size_of, window
from sigtorch.imaging.ink import darkness, find_ink, resize

SIZE = 420  # the page is judged with the area of a square of this side
ANGLES = np.radians(np.arange(-15, 15.1, 0.5))
LEAST_SKEW = np.radians(1)  # less is not worth the blur of resampling
FEWEST_POINTS, MOST_POINTS = 500, 4000
SHARPER = 1.35  # lines of print pile up this much more at their own angle than at most others


def _corners_of_page(small: np.ndarray) -> np.ndarray | None:
    """Clockwise from the top left, if a four-sided page lies on something darker."""
    ground = cv2.medianBlur(small, 9)
    bright = cv2.threshold(ground, 0, 1, cv2.THRESH_OTSU)[1]
    if (
        not 0.1 < bright.mean() < 0.95
        or np.subtract(*(cv2.mean(ground, m)[0] for m in (bright, 1 - bright))) < 25
    ):
        return None
    outline = max(
        cv2.findContours(bright, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], key=cv2.contourArea
    )
    corners = cv2.approxPolyDP(
        cv2.convexHull(outline), 0.02 * cv2.arcLength(outline, True), True
    ).reshape(-1, 2)
    # A corner on the image's edge may belong to a shadow, or to a page that is partly out of view.
    inside = ((corners > 0) & (corners < np.subtract(frame_of(small), 1))).all()
    if (
        len(corners) != 4
        or not inside
        or abs(cv2.contourArea(outline) / cv2.contourArea(corners) - 1) > 0.05
    ):
        return None
    around = corners - corners.mean(0)
    corners = corners[np.argsort(np.arctan2(around[:, 1], around[:, 0]))]
    top = np.argmax(
        np.roll(corners[:, 0], -1) - corners[:, 0]
        > np.abs(np.roll(corners[:, 1], -1) - corners[:, 1])
    )
    return np.roll(corners, -top, 0)


def _squared(corners: np.ndarray) -> np.ndarray:
    sides = np.hypot(*(np.roll(corners, -1, 0) - corners).T)
    square = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * (sides[:2] + sides[2:]) / 2
    return cv2.getPerspectiveTransform(corners.astype(np.float32), square.astype(np.float32))


def _skew(ink: np.ndarray) -> float:
    """The angle at which the marks line up best in rows and columns, or 0 if there is none."""
    y, x = np.nonzero(ink)
    if len(x) < FEWEST_POINTS:
        return 0
    some = np.random.default_rng(0).integers(len(x), size=MOST_POINTS)
    points = (x[some] + 1j * y[some]) * np.exp(-1j * ANGLES)[:, None]
    reach = 2 * sum(ink.shape)
    bins = np.arange(len(ANGLES))[:, None] * reach + reach // 2
    piles = [
        np.square(
            np.bincount((bins + np.rint(along).astype(int)).ravel(), minlength=reach * len(ANGLES))
        )
        .reshape(len(ANGLES), -1)
        .sum(1)
        for along in (points.imag, points.real)
    ]
    sharpness = max((pile / np.median(pile) for pile in piles), key=np.max)
    return float(ANGLES[sharpness.argmax()]) if sharpness.max() > SHARPER else 0


def straightening(grey: np.ndarray, signatures: Sequence[Box]) -> np.ndarray | None:
    """The homography from the file's pixels to a straight page, or None if it is straight."""
    if sum(box[2] * box[3] for box in signatures) > grey.size / 4:
        return None  # a crop has too little page to go by
    zoom = min(1, SIZE / np.sqrt(grey.size))
    small = resize(grey, zoom)
    if (corners := _corners_of_page(small)) is not None:
        sides = np.abs(np.roll(corners, -1, 0) - corners)
        is_square = (sides.min(1) < np.tan(LEAST_SKEW) * sides.max(1)).all()
        return None if is_square else _squared(corners / zoom)
    ink = find_ink(darkness(small))
    for box in signatures:
        x, y, width, height = (round(side * zoom) for side in box)
        ink[window(grow((x, y, width, height), 0.25 * zoom * size_of(box), frame_of(ink)))] = 0
    if abs(angle := _skew(ink)) < LEAST_SKEW:
        return None
    return np.vstack([cv2.getRotationMatrix2D((0, 0), np.degrees(angle), 1), (0, 0, 1)])
