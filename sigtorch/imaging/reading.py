"""Turn whatever the user has into upright 8-bit pages, grey or RGB."""

import errno
import io
import os
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, TYPE_CHECKING

import numpy as np
from PIL import Image, ImageFile, PngImagePlugin, TiffImagePlugin, UnidentifiedImageError

from sigtorch.errors import NotJudged, needs_extra
from sigtorch.imaging import tiff
from sigtorch.imaging.damage import damaged, jpeg_is_whole
from sigtorch.imaging.limits import MAX_PIXELS, check_bytes, check_pixels, choose_pages
from sigtorch.imaging.pixels import from_array, stored_pixels, to_grey, upright

if TYPE_CHECKING:
    from torch import Tensor

__all__ = ["Source", "read_bytes", "read_pages", "to_grey"]

type Source = str | os.PathLike[str] | bytes | IO[bytes] | Image.Image | np.ndarray | Tensor
type Pages = Iterator[tuple[int, np.ndarray]]

FORMATS = ("PNG", "TIFF", "JPEG", "BMP", "WEBP", "GIF", "PPM")
HEIC_BRANDS = (b"heic", b"heix", b"hevc", b"mif1", b"msf1")
HEAD = 8192  # a PDF may start anywhere in here, as after the headers of a download
DECODER_ERRORS = (
    *(OSError, EOFError, SyntaxError, struct.error, zlib.error),
    *(ArithmeticError, LookupError, TypeError, ValueError),  # from nonsense in a header
)
OUT_OF_RESOURCES = (errno.ENOMEM, errno.EMFILE, errno.ENFILE)


def read_bytes(source: Source) -> bytes | None:
    """The contents of a path or an open file. An image in memory has none."""
    with _reporting_decoder_errors():
        if isinstance(source, str | os.PathLike):
            with open(source, "rb") as file:
                return _whole(file)
        if hasattr(source, "read"):
            return _whole(source)  # type: ignore[arg-type]
    return source if isinstance(source, bytes) else None


def read_pages(source: Source, page: int | None = None) -> Pages:
    """Each page with its number, counted from 1, or only the one asked for.

    A PIL image is one page: the frame that it stands at.
    """
    with _reporting_decoder_errors():
        if (data := read_bytes(source)) is not None:
            yield from _decode(io.BytesIO(data), page)
        elif isinstance(source, Image.Image):
            yield from _one_page(source, page)
        elif isinstance(source, np.ndarray) or hasattr(source, "numpy"):
            yield from _one_page(from_array(source), page)  # type: ignore[arg-type]
        else:
            raise NotJudged("unreadable", f"A {type(source).__name__} is not an image.")


@contextmanager
def _reporting_decoder_errors() -> Iterator[None]:
    """A fault of the file makes it `unreadable`. A fault of the machine is not the file's."""
    try:
        yield
    except UnidentifiedImageError as error:
        formats = ", ".join(FORMATS)
        raise NotJudged("unreadable", f"Not a {formats}, HEIC or PDF file, or damaged.") from error
    except Image.DecompressionBombError as error:
        raise NotJudged("unreadable", f"The limit is {MAX_PIXELS:,} pixels a page.") from error
    except DECODER_ERRORS as error:
        if getattr(error, "errno", None) in OUT_OF_RESOURCES:
            raise
        reason = str(getattr(error, "strerror", None) or error).rstrip(".")
        if reason.startswith("out of memory"):  # Pillow's codecs report it as an OSError
            raise MemoryError(reason) from error
        raise NotJudged("unreadable", f"Cannot read the image: {reason}.") from error


def _whole(file: IO[bytes]) -> bytes:
    if isinstance(file, io.TextIOBase):
        raise NotJudged("unreadable", "The file is open as text: open it with 'rb'.")
    if file.seekable():
        check_bytes(file.seek(0, os.SEEK_END))
        file.seek(0)
    copy = io.BytesIO()
    while block := file.read(1 << 20):
        copy.write(block)
        check_bytes(copy.tell())
    return copy.getvalue()


def _decode(file: IO[bytes], page: int | None) -> Pages:
    check_bytes(file.seek(0, os.SEEK_END))
    file.seek(0)
    head = file.read(HEAD)
    if head[8:12] in HEIC_BRANDS:
        for number in choose_pages(1, page):
            yield number, upright(*_read_heic(file))
        return
    try:
        # Further frames in other formats are previews and depth maps, not pages.
        frames = tiff.page_frames(file) if _open(file).format == "TIFF" else [0]
    except UnidentifiedImageError:
        if b"%PDF" not in head:
            raise
        file.seek(head.index(b"%PDF"))
        yield from _read_pdf(file.read(), page)
    else:
        for number in choose_pages(len(frames), page):
            yield number, upright(*_read_frame(file, frames[number - 1]))


def _open(file: IO[bytes]) -> Image.Image:
    # Editors' XMP outgrows Pillow's limit for one chunk. Its limit for all of them still holds.
    PngImagePlugin.MAX_TEXT_CHUNK = PngImagePlugin.MAX_TEXT_MEMORY
    return Image.open(file, formats=FORMATS)


def _read_frame(file: IO[bytes], frame: int) -> tuple[np.ndarray, int, float]:
    """It opens the image anew, so that Pillow's copy of a page is freed before the page is used."""
    image = _open(file)
    image.seek(frame)
    return _read_image(image)


def _one_page(image: Image.Image, page: int | None) -> Pages:
    for number in choose_pages(1, page):
        yield number, upright(*_read_image(image))


def _read_image(image: Image.Image) -> tuple[np.ndarray, int, float]:
    check_pixels(*image.size)
    if isinstance(image, ImageFile.ImageFile) and image.tile and not _is_whole(image):
        raise damaged("The image")
    return stored_pixels(image)


def _is_whole(image: ImageFile.ImageFile) -> bool:
    """Whether the code of an image that is not yet decoded is free of silent damage."""
    if image.fp is None:
        raise NotJudged("unreadable", "The image's file was closed before it was read.")
    if isinstance(image, TiffImagePlugin.TiffImageFile):
        return tiff.strips_are_whole(image.fp, image.tag_v2)
    if image.format in ("JPEG", "MPO"):
        image.fp.seek(0)
        return jpeg_is_whole(image.fp.read())
    return True


def _read_heic(file: IO[bytes]) -> tuple[np.ndarray, int, float]:
    try:
        import pillow_heif
    except ImportError as error:
        raise NotJudged("unreadable", needs_extra("A HEIC photo", "heic")) from error
    try:
        photo = pillow_heif.open_heif(file)
        check_pixels(*photo.size)
        return stored_pixels(photo.to_pillow())
    except RuntimeError as error:  # libheif's decoders
        raise damaged("The HEIC photo") from error


def _read_pdf(data: bytes, page: int | None) -> Pages:
    try:
        import pypdfium2  # noqa: F401
    except ImportError as error:
        raise NotJudged("unreadable", needs_extra("A PDF", "pdf")) from error
    from sigtorch.imaging.pdf import render_pages

    return render_pages(data, page)
