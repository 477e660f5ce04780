"""Turn whatever the user has into upright 8-bit pages, grey or RGB."""

import io
import math
import os
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, BinaryIO, TypeAlias

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from sigtorch.errors import NotJudged, needs_extra
from sigtorch.imaging.limits import MAX_PIXELS, check_bytes, check_pixels, choose_pages
from sigtorch.imaging.pdf import render_pages

if TYPE_CHECKING:
    from torch import Tensor

Source: TypeAlias = "str | os.PathLike[str] | bytes | Image.Image | np.ndarray | Tensor"

FORMATS = ("PNG", "TIFF", "JPEG", "BMP", "WEBP", "GIF", "PPM")
HEIC_BRANDS = (b"heic", b"heix", b"hevc", b"mif1", b"msf1")
PDF_START = re.compile(rb"(\xef\xbb\xbf)?\s*%PDF")
LIGHT = 160


def read_pages(source: Source, page: int | None = None) -> Iterator[tuple[int, np.ndarray]]:
    """Each page with its number, counted from 1, or only the one asked for."""
    try:
        if isinstance(source, str | os.PathLike):
            with open(source, "rb") as file:
                yield from _decode(file, page)
        elif isinstance(source, bytes):
            yield from _decode(io.BytesIO(source), page)
        else:
            yield from _frames(source if isinstance(source, Image.Image) else _wrap(source), page)
    except NotJudged:
        raise
    except UnidentifiedImageError as error:
        formats = ", ".join(FORMATS)
        raise NotJudged("unreadable", f"Not a {formats}, HEIC or PDF file, or damaged.") from error
    except Image.DecompressionBombError as error:
        raise NotJudged("unreadable", f"The limit is {MAX_PIXELS:,} pixels a page.") from error
    except Exception as error:  # decoders raise nearly every type on damaged files
        reason = str(getattr(error, "strerror", None) or error).rstrip(".")
        raise NotJudged("unreadable", f"Cannot read the image: {reason}.") from error


def to_grey(pixels: np.ndarray) -> np.ndarray:
    return pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)


def _decode(file: BinaryIO, page: int | None) -> Iterator[tuple[int, np.ndarray]]:
    head = file.read(1024)
    check_bytes(file.seek(0, os.SEEK_END))
    file.seek(0)
    if PDF_START.match(head):
        yield from render_pages(file, page)
    else:
        with (
            _open_heic(file)
            if head[8:12] in HEIC_BRANDS
            else Image.open(file, "r", FORMATS) as image
        ):
            yield from _frames(image, page)


def _open_heic(file: BinaryIO) -> Image.Image:
    try:
        import pi_heif
    except ImportError as error:
        raise NotJudged("unreadable", needs_extra("A HEIC photo", "heic")) from error
    pi_heif.register_heif_opener()
    return Image.open(file, formats=["HEIF"])


def _frames(image: Image.Image, page: int | None) -> Iterator[tuple[int, np.ndarray]]:
    # Further frames in other formats are previews and depth maps, not pages.
    count = getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
    for number in choose_pages(count, page):
        if count > 1:
            image.seek(number - 1)
        check_pixels(*image.size)
        yield number, _upright(image)


def _upright(image: Image.Image) -> np.ndarray:
    turn = image.getexif().get(ExifTags.Base.Orientation, 1)
    across, down = map(float, image.info.get("dpi", (1, 1)))
    if turn in (5, 6, 7, 8):
        across, down = down, across
    pixels = _eight_bit(image if turn == 1 else ImageOps.exif_transpose(image))
    if min(across, down) > 1 and 1.1 < max(across, down) / min(across, down) < 5:  # a fax
        stretch_x, stretch_y = max(1, down / across), max(1, across / down)
        check_pixels(pixels.shape[1] * stretch_x, pixels.shape[0] * stretch_y)
        pixels = cv2.resize(pixels, None, fx=stretch_x, fy=stretch_y)
    return pixels


def _eight_bit(image: Image.Image) -> np.ndarray:
    if image.mode.startswith(("I", "F")):
        return _scale(np.asarray(image))
    if image.has_transparency_data:
        layer = image.convert("RGBA")
        on_white = Image.alpha_composite(Image.new("RGBA", image.size, "white"), layer)
        pixels, alpha = np.asarray(on_white.convert("RGB")), np.asarray(layer.getchannel("A"))
        white_ink = to_grey(pixels).min() > LIGHT and np.mean(alpha < 128) > 0.5
        return 255 - alpha if white_ink else pixels
    if image.mode == "1":
        return np.asarray(image).view(np.uint8)  # Pillow keeps white as 255
    return np.asarray(image if image.mode in ("L", "RGB") else image.convert("RGB"))


def _scale(values: np.ndarray) -> np.ndarray:
    """Any depth to 8 bits. The values show the depth, as scanners fill only some of 16 bits."""
    if not np.isfinite(values).all():
        raise NotJudged("unreadable", "The image holds values that are not numbers.")
    low = min(float(values.min()), 0)
    span = 2 ** max(1, math.ceil(math.log2(float(values.max()) - low + 1))) - 1
    return np.rint((values.astype(np.float32) - low) * (255 / span)).astype(np.uint8)


def _wrap(array: "np.ndarray | Tensor") -> Image.Image:
    values = array if isinstance(array, np.ndarray) else array.numpy(force=True)
    values = values[0] if values.ndim == 4 and len(values) == 1 else values
    if values.ndim == 3 and values.shape[0] <= 4 < values.shape[2]:
        values = values.transpose(1, 2, 0)
    if values.ndim != 2 and not (values.ndim == 3 and values.shape[2] <= 4):
        raise NotJudged("unreadable", f"An array of shape {tuple(array.shape)} is not one image.")
    values = values[..., 0] if values.shape[2:] == (1,) else values
    is_eight_bit = values.dtype == np.uint8 and values.max() > 1  # and not a 0/1 mask
    return Image.fromarray(values if is_eight_bit else _scale(values))
