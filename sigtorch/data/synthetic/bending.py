"""A grey image as it looks when the paper is not flat, or the camera is not square to it.

Each function adds a margin of bare paper, so that no ink is bent out of the frame.
"""

import cv2
import numpy as np
from numpy.random import Generator


def perspective(grey: np.ndarray, share: float, rng: Generator) -> np.ndarray:
    """Photographed at an angle: each corner moves by up to `share` of the width and the height."""
    size = np.array(grey.shape[::-1])
    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * size
    moved = corners + (share + rng.uniform(-share, share, (4, 2))) * size + 2
    homography = cv2.getPerspectiveTransform(corners.astype(np.float32), moved.astype(np.float32))
    frame = np.ceil(size * (1 + 2 * share) + 4).astype(int)
    return cv2.warpPerspective(grey, homography, frame, borderValue=_paper(grey))


def curl(grey: np.ndarray, share: float, rng: Generator) -> np.ndarray:
    """On curled paper, which makes between a half and a whole wave from left to right.

    The writing rises and falls by `share` of the height, and is foreshortened on the slopes.
    """
    height, width = grey.shape
    rise, slide = share * height, share * width / 4
    x, y = _grid(grey, max(rise, slide) + 2)
    phase = 2 * np.pi * (rng.uniform(0.5, 1) * x / width + rng.random())
    return _resample(grey, x + slide * np.cos(phase), y + rise * np.sin(phase))


def warp(
    grey: np.ndarray, pixels: float, smoothness: float, rng: Generator, *, peak: bool = False
) -> np.ndarray:
    """Shifted by random noise that a Gaussian with a sigma of `smoothness` pixels has blurred.

    `pixels` is the root-mean-square length of the shifts or, with `peak`, the longest.
    """
    x, y = _grid(grey, 3 * pixels)
    # So smooth a field can be drawn on a coarse grid, with three cells to a sigma.
    rows, columns = np.ceil(np.array(x.shape) * 3 / smoothness).astype(int)
    noise = rng.standard_normal((rows + 24, columns + 24, 2), np.float32)
    coarse = cv2.GaussianBlur(noise, (25, 25), 3)[12:-12, 12:-12]
    shift_x, shift_y = cv2.split(cv2.resize(coarse, x.shape[::-1], interpolation=cv2.INTER_CUBIC))
    squares = shift_x**2 + shift_y**2
    gain = pixels / np.sqrt(squares.max() if peak else squares.mean())
    return _resample(grey, x + gain * shift_x, y + gain * shift_y)


def _grid(grey: np.ndarray, margin: float) -> list[np.ndarray]:
    """The x and the y of every pixel in the image and in a margin around it."""
    extra = int(np.ceil(margin))
    x, y = (np.arange(-extra, side + extra, dtype=np.float32) for side in grey.shape[::-1])
    return list(np.meshgrid(x, y))


def _resample(grey: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    x, y = x.astype(np.float32), y.astype(np.float32)
    return cv2.remap(grey, x, y, cv2.INTER_LINEAR, borderValue=_paper(grey))


def _paper(grey: np.ndarray) -> float:
    return float(np.median(grey[::4, ::4]))
