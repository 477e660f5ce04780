"""Tell ink from paper. Darkness maps are uint8, with paper at 0."""

import cv2
import numpy as np

PAPER_MAP_SIDE = 192  # lighting varies slowly, so a thumbnail describes it
WIDEST_STROKE = np.ones((11, 11), np.uint8)  # in the thumbnail's pixels
NEIGHBOURS = np.ones((3, 3), np.uint8)
BRIGHT = 160  # paper of this grey or lighter is never written on in white
FAINTEST_INK = 14
FAINT_SHARE = 0.22  # of the pen's usual darkness: hairlines are this faint
SPECK_AREA = 4


def darkness(grey: np.ndarray) -> np.ndarray:
    """How much darker each pixel is than the paper around it, whatever the lighting."""
    height, width = grey.shape[:2]
    step = max(1, round(max(height, width) / PAPER_MAP_SIDE))
    small = np.ascontiguousarray(cv2.blur(grey, (3, 3))[::step, ::step])
    if _has_light_ink(small):
        grey, small = cv2.bitwise_not(grey), cv2.bitwise_not(small)
    paper = cv2.morphologyEx(small, cv2.MORPH_CLOSE, WIDEST_STROKE)
    # Erring on the dark side keeps the edge of a shadow from reading as a stroke.
    paper = cv2.resize(cv2.erode(paper, NEIGHBOURS), (width, height))
    return cv2.divide(cv2.subtract(paper, grey), paper, scale=255)


def _has_light_ink(small: np.ndarray) -> bool:
    if cv2.mean(small)[0] > BRIGHT:
        return False
    ground = cv2.medianBlur(
        cv2.cvtColor(small, cv2.COLOR_RGB2GRAY) if small.ndim == 3 else small, 21
    )
    if np.mean(ground > BRIGHT) > 0.1:  # white paper, on a dark desk
        return False
    # The corners of a dim page are lighter than their surroundings too, so edges are left out.
    even = cv2.morphologyEx(ground, cv2.MORPH_GRADIENT, WIDEST_STROKE) < 40
    detail = np.atleast_3d(small).mean(2) - ground
    return float((detail[even] ** 3).sum()) > 0


def pen_darkness(dark: np.ndarray) -> float:
    """The mean darkness of the darker of Otsu's two classes."""
    pen = cv2.threshold(dark, 0, 0, cv2.THRESH_TOZERO | cv2.THRESH_OTSU)[1]
    return cv2.sumElems(pen)[0] / max(cv2.countNonZero(pen), 1)  # quicker than a masked mean


def binarise(dark: np.ndarray, floor: float, reach: int = 5) -> np.ndarray:
    """Cut each stroke at half of its own darkness, so that faint and bold ones both survive."""
    half_peak = cv2.dilate(dark, np.ones((reach, reach), np.uint8)) >> 1
    return (dark > cv2.max(half_peak, floor)).view(np.uint8)


def find_ink(dark: np.ndarray) -> np.ndarray:
    """The 0/1 mask of what stands out from the paper's grain."""
    some = np.sort(dark[::7, ::7], None, kind="stable")  # far quicker than np.median
    grain = float(some[len(some) // 2])
    return binarise(dark, max(FAINTEST_INK, 4 * grain, FAINT_SHARE * pen_darkness(dark)))


def isolate(dark: np.ndarray, ink: np.ndarray) -> np.ndarray:
    """The strokes with their soft edges on bare paper, scaled so that any pen is black."""
    # One blot on pencil must not set the scale.
    blackest = max(min(cv2.minMaxLoc(dark, ink)[1], 3 * cv2.mean(dark, ink)[0]), 1)
    return cv2.multiply(dark, cv2.dilate(ink, NEIGHBOURS), scale=255 / blackest)


def halved(image: np.ndarray, zoom: float) -> np.ndarray:
    """Halved as often as a zoom allows, which is far quicker than any other reduction."""
    while zoom <= 0.5 and min(image.shape[:2]) > 1:
        image = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        zoom *= 2
    return image


def resize(image: np.ndarray, zoom: float) -> np.ndarray:
    """Rescale without breaking thin strokes."""
    size = [max(1, round(side * zoom)) for side in image.shape[1::-1]]
    method = cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
    return cv2.resize(halved(image, zoom), size, interpolation=method)
