"""Reduce a signature to points along the middle of its strokes, free of pen and resolution."""

import functools
from dataclasses import dataclass

import cv2
import numpy as np

from sigtorch.compiling import compiled
from sigtorch.imaging.ink import binarise, pen_darkness, resize
from sigtorch.imaging.thinning import thin

POINTS = 512


@dataclass(frozen=True)
class Tracing:
    """How a signature is traced. Lengths are in pixels, once it is scaled to `radius`."""

    radius: float = 128  # the root-mean-square distance of the ink from its centre
    longest_side: float = 2000
    inked: int = 50  # the darkness from which a pixel counts towards the radius
    blur: float = 0.8
    faintest: float = 0.18  # of the pen's usual darkness
    scales: tuple[float, ...] = (1.6, 2.6, 4.5)  # of the neighbourhoods that give a point's shape
    reach: int = 10  # where those neighbourhoods end


USUAL_TRACING = Tracing()


@functools.cache
def _moment_filters(settings: Tracing) -> np.ndarray:
    span = slice(-settings.reach, settings.reach + 1)
    y, x = np.mgrid[span, span].reshape(2, -1, 1) / settings.scales
    powers = np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], 1)
    return (powers * np.exp(-(x * x + y * y) / 2)[:, None]).reshape(len(x), -1).astype(np.float32)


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
    length: float  # of all strokes together, in radii
    pieces: int  # connected marks


def trace(dark: np.ndarray, settings: Tracing = USUAL_TRACING) -> Trace:
    reach, filters = settings.reach, _moment_filters(settings)
    scales = np.array(settings.scales, np.float32)
    moments = cv2.moments(
        cv2.threshold(dark, settings.inked, 1, cv2.THRESH_BINARY)[1], binaryImage=True
    )
    zoom = settings.radius / max(np.sqrt((moments["mu20"] + moments["mu02"]) / moments["m00"]), 1)
    zoom = min(zoom, settings.longest_side / max(dark.shape))
    border = reach + 2
    sized = cv2.copyMakeBorder(resize(dark, zoom), *[border] * 4, cv2.BORDER_CONSTANT)
    smooth = cv2.GaussianBlur(sized, (5, 5), settings.blur)
    ink = binarise(smooth, settings.faintest * pen_darkness(smooth))
    skeleton = thin(ink)
    places, length, pieces = _evenly_along(skeleton)
    x, y = places.T
    sums = (_windows(skeleton, places, reach) @ filters).reshape(POINTS, 6, -1).swapaxes(0, 1)
    mass, (mx, my, xx, xy, yy) = sums[0], sums[1:] / sums[0]
    bend = mx + 1j * my
    axis = (xx - yy + 2j * xy - bend**2) / (xx + yy - np.abs(bend) ** 2 + 1e-3)
    points = (x + 1j * y + bend[:, 0] * scales[0] - border * (1 + 1j)) / zoom
    width = _windows(ink, places, reach) @ filters[:, 1] / mass[:, 1]
    return Trace(
        points.astype(np.complex64),
        axis,
        bend,
        mass / scales / 2.5,
        width,
        smooth[y, x] / 255,
        zoom,
        length / settings.radius,
        pieces,
    )


def _evenly_along(skeleton: np.ndarray) -> tuple[np.ndarray, float, int]:
    """POINTS places on a skeleton, its length, and its number of pieces."""
    # A skeleton's contour runs along each stroke and back; the first visits give its order.
    contours = cv2.findContours(skeleton, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    pieces = sum(cv2.contourArea(contour, oriented=True) <= 0 for contour in contours)  # not holes
    path, travelled = _first_visits(np.concatenate(contours)[:, 0], skeleton.copy())
    places = path[np.searchsorted(travelled, (np.arange(POINTS) + 0.5) * travelled[-1] / POINTS)]
    return places, float(travelled[-1]), pieces


@compiled
def _first_visits(path: np.ndarray, unseen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel of a path once, and the length of line up to it."""
    kept, travelled, count = np.empty_like(path), np.zeros(len(path) + 1), 0
    last_x, last_y = path[0, 0] - 1, path[0, 1] - 1
    for x, y in path:
        if unseen[y, x]:
            is_diagonal = abs(x - last_x) == 1 and abs(y - last_y) == 1
            kept[count, 0], kept[count, 1] = x, y
            travelled[count + 1] = travelled[count] + (2**0.5 if is_diagonal else 1)
            unseen[y, x], last_x, last_y, count = 0, x, y, count + 1
    return kept[:count], travelled[1 : count + 1]


@compiled
def _windows(image: np.ndarray, places: np.ndarray, reach: int) -> np.ndarray:
    """The square of pixels around each place, as a row."""
    side = 2 * reach + 1
    windows = np.empty((len(places), side, side), np.float32)
    for at, (x, y) in enumerate(places):
        for row in range(side):
            for column in range(side):
                windows[at, row, column] = image[
                    np.uint64(y - reach + row), np.uint64(x - reach + column)
                ]
    return windows.reshape(len(places), -1)
