"""When a signature is too poor to judge."""

import cv2
import numpy as np

from sigtorch.errors import NotJudged
from sigtorch.imaging.signature import Signature

SMALLEST_DIAGONAL = 54  # pixels; a small signature at 100 dpi has about 75
FAINTEST_PEN = 24  # grey levels below the paper
SHORTEST_LINE = 1.3  # of all strokes together, in diagonals
STRAIGHT = 35  # length to breadth; the flattest real signatures reach 17
CUT_SHARES = np.array([0, 0.6, 0.7])  # of the usual length, with 0, 1 or more strokes at the edge
UNSIGNED = "No handwriting was found."
CUT_OFF = "The signature is cut off at the edge of the image or zone."


def check_contrast(dark: np.ndarray) -> None:
    if dark.max() < FAINTEST_PEN:
        raise NotJudged("poor_quality", "The writing is too faint: scan it with more contrast.")


def check_size(width: int, height: int) -> None:
    if np.hypot(width, height) < SMALLEST_DIAGONAL:
        raise NotJudged(
            "poor_quality", f"It is too small, at {width} x {height} pixels: scan it at 200 dpi."
        )


def _is_straight(ink: np.ndarray) -> bool:
    """Whether it is only a rule or a crease, at any angle and however broken."""
    across, along = np.linalg.eigvalsh(np.cov(cv2.findNonZero(ink)[::4].reshape(-1, 2).T, ddof=0))
    return bool(along > STRAIGHT**2 * across)


def check_shape(ink: np.ndarray) -> None:
    """Refuse a 0/1 mask that holds no signature, or too little of one."""
    width, height = cv2.boundingRect(ink)[2:]
    if not width or _is_straight(ink):
        raise NotJudged("unsigned", UNSIGNED)
    check_size(width, height)
    contours = cv2.findContours(ink, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    length = sum(cv2.arcLength(contour, True) for contour in contours) / 2
    if len(contours) <= 2 and length < SHORTEST_LINE * np.hypot(width, height):
        raise NotJudged("poor_quality", "There is too little writing to judge: a dash or a tick.")


def is_cut_off(signature: Signature, references: np.ndarray) -> bool:
    """Whether it runs into an edge, and is much shorter that way than the references' points."""
    dark = signature.dark
    edges = (dark[:, 0], dark[:, -1], dark[0], dark[-1])
    crossings = np.array([np.sum(np.diff(edge > 64, prepend=0) > 0) for edge in edges])
    if crossings.all() or not crossings.any():  # a tight crop, or one with margins
        return False
    points = signature.trace.points
    usual = np.median(references.real.std(1) / references.imag.std(1))
    wider = points.real.std() / points.imag.std() / usual
    shares = np.array([wider, wider, 1 / wider, 1 / wider])
    return bool((shares < CUT_SHARES[crossings.clip(max=2)]).any())
