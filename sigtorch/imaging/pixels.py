"""Turn one decoded picture into upright, square, 8-bit pixels, grey or RGB."""

import math
import struct
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

import cv2
import numpy as np
from PIL import Image
from PIL.ExifTags import Base as Tag

from sigtorch.errors import NotJudged
from sigtorch.imaging.limits import check_pixels

if TYPE_CHECKING:
    from torch import Tensor

LIGHT = 160
OBLONG = 1.1  # pixels whose sides differ by less count as square
BAND = 1_000_000  # pixels that are converted at a time
SIDEWAYS = (5, 6, 7, 8)
UPRIGHT: dict[int, Callable[[np.ndarray], np.ndarray]] = {  # by EXIF orientation
    2: np.fliplr,
    3: lambda pixels: np.rot90(pixels, 2),
    4: np.flipud,
    5: lambda pixels: pixels.swapaxes(0, 1),
    6: lambda pixels: np.rot90(pixels, -1),
    7: lambda pixels: np.rot90(pixels, 2).swapaxes(0, 1),
    8: np.rot90,
}
RESOLUTIONS = ("dpi", "resolution", "aspect", "jfif_density")  # all but the first have no unit


def to_grey(pixels: np.ndarray) -> np.ndarray:
    return pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)


def stored_pixels(image: Image.Image) -> tuple[np.ndarray, int, float]:
    """The pixels, their EXIF orientation, and how many times taller than wide each one is."""
    aspect = _aspect(image)
    if getattr(image, "tag_v2", {}).get(Tag.Orientation) in SIDEWAYS:
        aspect = 1 / aspect  # Pillow turns a TIFF as it loads it
    image.load()
    return _eight_bit(image), _orientation(image), aspect


def upright(pixels: np.ndarray, orientation: int, aspect: float) -> np.ndarray:
    if aspect != 1:
        stretch_x, stretch_y = max(1, 1 / aspect), max(1, aspect)
        check_pixels(pixels.shape[1] * stretch_x, pixels.shape[0] * stretch_y)
        pixels = cv2.resize(pixels, None, fx=stretch_x, fy=stretch_y)
    return np.ascontiguousarray(UPRIGHT.get(orientation, np.asarray)(pixels))


def _orientation(image: Image.Image) -> int:
    with suppress(SyntaxError, TypeError, ValueError, struct.error):  # a bad tag spoils no pixel
        return int(image.getexif().get(Tag.Orientation, 1))
    return 1


def _aspect(image: Image.Image) -> float:
    for key in RESOLUTIONS:
        with suppress(KeyError, TypeError, ValueError, ZeroDivisionError):  # absent or mistyped
            across, down = map(float, image.info[key])
            if OBLONG < max(across / down, down / across) < 5:  # a fax
                return across / down
    return 1


def _eight_bit(image: Image.Image) -> np.ndarray:
    if image.mode.startswith(("I", "F")):
        return _scale(np.asarray(image))
    if image.has_transparency_data:
        pixels = _in_bands(image, _on_white)
        alpha = _in_bands(image, lambda band: band.convert("RGBA").getchannel("A"))
        white_ink = to_grey(pixels).min() > LIGHT and np.mean(alpha < 128) > 0.5
        return 255 - alpha if white_ink else pixels
    mode = "L" if image.mode in ("1", "L") else "RGB"
    return _in_bands(image, lambda band: band.convert(mode))


def _on_white(image: Image.Image) -> Image.Image:
    paper = Image.new("RGBA", image.size, "white")
    return Image.alpha_composite(paper, image.convert("RGBA")).convert("RGB")


def _in_bands(image: Image.Image, convert: Callable[[Image.Image], Image.Image]) -> np.ndarray:
    """np.asarray(convert(image)), without its several passing copies of the whole page."""
    width, height = image.size
    if width * height <= BAND:
        return np.asarray(convert(image))
    rows = math.ceil(BAND / width)
    for top in range(0, height, rows):
        band = np.asarray(convert(image.crop((0, top, width, min(top + rows, height)))))
        if top == 0:
            pixels = np.empty((height, *band.shape[1:]), np.uint8)
        pixels[top : top + rows] = band
    return pixels


def _scale(values: np.ndarray) -> np.ndarray:
    """Any depth to 8 bits. The values show the depth, as scanners fill only some of 16 bits."""
    if not np.isfinite(values).all():
        raise NotJudged("unreadable", "The image holds values that are not numbers.")
    low = min(float(values.min()), 0)
    span = 2 ** max(1, math.ceil(math.log2(float(values.max()) - low + 1))) - 1
    scaled = values.astype(np.float32)
    scaled -= low
    scaled *= 255 / span
    return np.rint(scaled, out=scaled).astype(np.uint8)


def from_array(array: np.ndarray | Tensor) -> Image.Image:
    values = array if isinstance(array, np.ndarray) else array.numpy(force=True)
    values = values[0] if values.ndim == 4 and len(values) == 1 else values
    if values.ndim == 3 and values.shape[0] <= 4 < values.shape[2]:
        values = values.transpose(1, 2, 0)
    if values.ndim != 2 and not (values.ndim == 3 and values.shape[2] <= 4):
        raise NotJudged("unreadable", f"An array of shape {tuple(array.shape)} is not one image.")
    values = values[..., 0] if values.shape[2:] == (1,) else values
    is_eight_bit = values.dtype == np.uint8 and values.max() > 1  # and not a 0/1 mask
    return Image.fromarray(values if is_eight_bit else _scale(values))
