"""Reduce a signature to points along the middle of its strokes, free of pen and resolution."""

from dataclasses import dataclass

import cv2
import numpy as np

from sigtorch.imaging.ink import binarise, pen_darkness, resize
from sigtorch.imaging.thinning import thin

POINTS = 512
RADIUS = 128  # every signature is traced at this root-mean-square radius, in pixels
LONGEST_SIDE = 2000
REACH = 10
SCALES = np.array([1.6, 2.6, 4.5], np.float32)  # of the neighbourhoods, in pixels


def _moment_filters() -> np.ndarray:
    y, x = np.mgrid[-REACH : REACH + 1, -REACH : REACH + 1].reshape(2, -1, 1) / SCALES
    powers = np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], 1)
    return (powers * np.exp(-(x * x + y * y) / 2)[:, None]).reshape(len(x), -1).astype(np.float32)


MOMENT_FILTERS = _moment_filters()


@dataclass(frozen=True, eq=False)
class Trace:
    """Evenly spaced points, in order along each stroke. Complex numbers are x + iy, with y down."""

    points: np.ndarray  # (POINTS,), in the pixels of the signature's crop
    axis: np.ndarray  # (POINTS, scales): twice the stroke's angle, and how straight it runs
    bend: np.ndarray  # (POINTS, scales): towards the inside of a curve, or back from a stroke's end
    crowding: np.ndarray  # (POINTS, scales): 1 on a lone stroke, and more where strokes meet
    width: np.ndarray  # (POINTS,), in traced pixels
    darkness: np.ndarray  # (POINTS,), from 0 to 1
    zoom: float  # traced pixels for each pixel of the crop


def trace(dark: np.ndarray) -> Trace:
    moments = cv2.moments(cv2.threshold(dark, 50, 1, cv2.THRESH_BINARY)[1], binaryImage=True)
    zoom = RADIUS / max(np.sqrt((moments["mu20"] + moments["mu02"]) / moments["m00"]), 1)
    zoom = min(zoom, LONGEST_SIDE / max(dark.shape))
    border = REACH + 2
    sized = cv2.copyMakeBorder(resize(dark, zoom), *[border] * 4, cv2.BORDER_CONSTANT)
    smooth = cv2.GaussianBlur(sized, (5, 5), 0.8)
    ink = binarise(smooth, 0.18 * pen_darkness(smooth))
    skeleton = thin(ink)
    x, y = _evenly_along(skeleton).T

    def around(image: np.ndarray) -> np.ndarray:
        windows = np.lib.stride_tricks.sliding_window_view(image, (2 * REACH + 1,) * 2)
        return windows[y - REACH, x - REACH].reshape(POINTS, -1).astype(np.float32)

    sums = (around(skeleton) @ MOMENT_FILTERS).reshape(POINTS, 6, -1).swapaxes(0, 1)
    mass, (mx, my, xx, xy, yy) = sums[0], sums[1:] / sums[0]
    bend = mx + 1j * my
    axis = (xx - yy + 2j * xy - bend**2) / (xx + yy - np.abs(bend) ** 2 + 1e-3)
    points = (x + 1j * y + bend[:, 0] * SCALES[0] - border * (1 + 1j)) / zoom
    width = around(ink) @ MOMENT_FILTERS[:, 1] / mass[:, 1]
    return Trace(
        points.astype(np.complex64),
        axis,
        bend,
        mass / SCALES / 2.5,
        width,
        smooth[y, x] / 255,
        zoom,
    )


def _evenly_along(skeleton: np.ndarray) -> np.ndarray:
    # A skeleton's contour runs along each stroke and back; the first visits give its order.
    path = np.concatenate(cv2.findContours(skeleton, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0])[:, 0]
    path = path[np.sort(np.unique(path @ (1, skeleton.shape[1]), return_index=True)[1])]
    steps = np.hypot(*np.diff(path, axis=0, prepend=path[:1] - 1).T)
    travelled = np.cumsum(np.where(steps > 1.5, 1, steps))
    return path[np.searchsorted(travelled, (np.arange(POINTS) + 0.5) * travelled[-1] / POINTS)]
