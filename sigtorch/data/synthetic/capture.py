"""What scanners and cameras do to a page."""

import cv2
import numpy as np
from numpy.random import Generator

from sigtorch.imaging.boxes import frame_of
from sigtorch.imaging.reading import to_grey


def _like(grey: np.ndarray, page: np.ndarray) -> np.ndarray:
    return grey if page.ndim == 2 else cv2.merge([grey] * 3)


def thresholded(page: np.ndarray, rng: Generator) -> np.ndarray:
    """Black and white, with broken strokes and specks as the threshold falls."""
    grey = to_grey(page)
    paper, darkest = np.median(grey[::4, ::4]), float(grey.min())
    cut = paper - max(20, (paper - darkest) * rng.uniform(0.15, 0.55))
    white = grey + rng.standard_normal(grey.shape, np.float32) * rng.uniform(0, 14) > cut
    white.ravel()[rng.integers(white.size, size=int(white.size * rng.choice([0, 0, 2e-3])))] = 0
    return _like(white.view(np.uint8) * 255, page)


def lit_unevenly(page: np.ndarray, rng: Generator) -> np.ndarray:
    """With shadows, grain and perhaps JPEG's blocks."""
    light = rng.uniform(rng.choice([0.95, 0.95, 0.5]), 1, (3, 4)) * 255
    page = cv2.multiply(
        page, _like(cv2.resize(light.astype(np.uint8), frame_of(page)), page), scale=1 / 255
    )
    grain = rng.integers(0, 1 + int(rng.uniform(0, 4) ** 2), page.shape[:2], np.uint8)
    page = cv2.subtract(page, _like(grain, page))
    if rng.random() < 0.4:
        jpeg = cv2.imencode(".jpg", page, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(45, 95))])[1]
        page = cv2.imdecode(jpeg, cv2.IMREAD_UNCHANGED)
    return page


def scanned(page: np.ndarray, bitonal_share: float, rng: Generator) -> np.ndarray:
    """The page at its own size, as colour, grey or bitonal capture at some resolution leaves it."""
    frame = frame_of(page)
    if rng.random() < 0.35:
        small = np.ceil(np.multiply(frame, rng.uniform(0.45, 0.9))).astype(int)
        page = cv2.resize(page, small, interpolation=cv2.INTER_AREA)
    if rng.random() < bitonal_share:
        page = thresholded(page, rng)
    else:
        page = lit_unevenly(_like(to_grey(page), page) if rng.random() < 0.4 else page, rng)
    return cv2.resize(page, frame)


def on_a_desk(grey: np.ndarray, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    """A photo from an angle, or a scan with the lid open. Also the homography that moved it."""
    frame = np.array(frame_of(grey))
    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * frame
    angle = np.radians(rng.normal(0, 5))
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    moved = (corners + rng.uniform(-1, 1, (4, 2)) * rng.choice([0, 0.04, 0.1]) * frame) @ turn
    margins = rng.uniform(-0.02, 0.2, (2, 2)) * frame.max()
    moved += margins[0] - moved.min(0)
    size = (moved.max(0) + margins[1]).astype(int)
    motion = cv2.getPerspectiveTransform(corners.astype(np.float32), moved.astype(np.float32))
    shade, cells = rng.choice([0, rng.uniform(20, 230)]), rng.choice([3, 20, 120], 2)
    texture = shade * rng.lognormal(0, rng.uniform(0, 0.25), cells)
    desk = cv2.resize(texture.clip(0, 255).astype(np.uint8), size)
    return cv2.warpPerspective(grey, motion, size, desk, 1, cv2.BORDER_TRANSPARENT), motion
