"""When a signature is too poor to judge."""

import cv2
import numpy as np

from sigtorch.errors import NotJudged
from sigtorch.imaging.boxes import around, size_of, window
from sigtorch.imaging.ink import NEIGHBOURS, darkness
from sigtorch.imaging.marks import Marks
from sigtorch.imaging.signature import Signature
from sigtorch.imaging.tracing import USUAL_TRACING

SMALLEST_DIAGONAL = 54  # pixels; a small signature at 100 dpi has about 75
FAINTEST_PEN = 24  # grey levels below the paper
SHORTEST_LINE = 1.3  # of all strokes together, in diagonals
SHARP_EDGE = 2  # pixels: the width of a step, to the filter that measures it
STRAIGHT = 35  # length to breadth; the flattest real signatures reach 17
# From what scripts/fit_checks.py prints.
MOST_BLUR = 0.04  # under one clean crop in a thousand has more
MOST_PIECES = 2.2  # for each radius of line; one clean crop in a hundred has more
MOST_OVERPRINT = 0.12  # one signature in ten on letters has more, by a typed name or a stamp
ROOMY, ABRUPT = 0.02, 0.9  # the least margin for its size, and ink at the edge for its mean
UNSIGNED = "No signature was found."
CUT_OFF = "The signature is cut off at the edge of the image."
OVERPRINTED = "A stamp or print lies across too much of it: scan it in colour, if it has any."
OUT_OF_FOCUS = "It is out of focus, or too coarsely scanned: capture it again, at 200 dpi or more."
OUTSIDE_ZONE = "The signature lies mostly outside the zone."


def check_contrast(dark: np.ndarray) -> None:
    if dark.max() < FAINTEST_PEN:
        raise NotJudged("poor_quality", "The writing is too faint: scan it with more contrast.")


def check_size(width: int, height: int) -> None:
    if np.hypot(width, height) < SMALLEST_DIAGONAL:
        raise NotJudged(
            "poor_quality", f"It is too small, at {width} x {height} pixels: scan it at 200 dpi."
        )


def _is_straight(marks: Marks) -> bool:
    """Whether it is only a rule or a crease, at any angle and however broken."""
    across, along = np.linalg.eigvalsh(marks.spread())
    return bool(along > STRAIGHT**2 * across)


def check_shape(marks: Marks) -> None:
    """Refuse marks that are no signature, or too little of one."""
    if not len(marks.runs) or _is_straight(marks):
        raise NotJudged("unsigned", UNSIGNED)
    check_size(*(sides := around(marks.rim())[2:]))
    if np.count_nonzero(np.bincount(marks.runs[:, 3])) > 2:
        return
    contours = cv2.findContours(marks.mask(), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    length = sum(cv2.arcLength(contour, True) for contour in contours) / 2
    if len(contours) <= 2 and length < SHORTEST_LINE * np.hypot(*sides):
        raise NotJudged("poor_quality", "There is too little writing to judge: a dash or a tick.")


def ends_abruptly(signature: Signature) -> bool:
    """Whether it meets one side of a roomy image with undiminished ink. A whole one tapers off."""
    ink = (signature.dark > USUAL_TRACING.inked).view(np.uint8)
    x, y, width, height = box = cv2.boundingRect(ink)
    margins = np.array([x, ink.shape[1] - x - width, y, len(ink) - y - height])
    if margins[:2].all() or np.sort(margins)[1] < ROOMY * size_of(box):
        return False
    columns = ink[window(box)].sum(0)[:: 1 if x == 0 else -1]
    return bool(columns[: max(2, width // 25)].mean() > ABRUPT * columns.mean())


def is_overprinted(signature: Signature) -> bool:
    """Whether so much of it touches other ink, as dark as its own, that cleaning had to guess."""
    scanned, own = darkness(signature.scan), (signature.dark > USUAL_TRACING.inked).view(np.uint8)
    other = (scanned > 0.6 * cv2.mean(scanned, own)[0]) & (cv2.dilate(own, NEIGHBOURS) == 0)
    reach = np.ones((max(5, round(np.sqrt(own.size) / 40) + 2),) * 2, np.uint8)
    return cv2.mean(cv2.dilate(other.view(np.uint8), reach), own)[0] > MOST_OVERPRINT


def _edge_width(signature: Signature) -> float:
    """Over how many pixels the edges of the strokes are spread."""
    dark = signature.dark
    slopes = cv2.magnitude(
        *(cv2.Scharr(dark, cv2.CV_32F, *d, scale=1 / 32) for d in ((1, 0), (0, 1)))
    )
    # Cleaning cuts off a blurred stroke's pale rim, which leaves a sharp edge there.
    pen = np.quantile(dark[dark > 40], 0.9)
    steepest = np.quantile(slopes[dark > 0.6 * pen], 0.9) / pen
    return float(1 / max(steepest, 1e-3))


def blur_of(signature: Signature) -> float:
    """The width of its edges, as a share of its radius."""
    return _edge_width(signature) * signature.trace.zoom / USUAL_TRACING.radius


def check_focus(signature: Signature) -> None:
    if _edge_width(signature) > 2 * SHARP_EDGE and blur_of(signature) > MOST_BLUR:
        raise NotJudged("poor_quality", OUT_OF_FOCUS)


def flaw_in(signature: Signature, leeway: float = 1) -> str | None:
    """Why a poor match may be the capture's fault and not the writer's, if it may."""
    if blur_of(signature) > leeway * MOST_BLUR:
        return OUT_OF_FOCUS
    if signature.trace.pieces > leeway * MOST_PIECES * signature.trace.length:
        return "Its strokes are broken up: scan it in grey, or with a darker threshold."
    return None
