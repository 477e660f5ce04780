"""Render PDF pages, with their form fields and annotations."""

import threading
from collections.abc import Iterator
from contextlib import closing
from typing import Any, BinaryIO

import numpy as np

from sigtorch.errors import NotJudged, needs_extra
from sigtorch.imaging.limits import check_pixels, choose_pages

DPI = 300
_PDFIUM = threading.RLock()  # PDFium allows one thread at a time, even across documents


def render_pages(file: BinaryIO, page: int | None) -> Iterator[tuple[int, np.ndarray]]:
    try:
        import pypdfium2
    except ImportError as error:
        raise NotJudged("unreadable", needs_extra("A PDF", "pdf")) from error
    with _PDFIUM:
        document = pypdfium2.PdfDocument(file)
    try:
        with _PDFIUM:
            document.init_forms()
            numbers = choose_pages(len(document), page)
        for number in numbers:
            with _PDFIUM, closing(document[number - 1]) as sheet:
                pixels = _render(sheet)
            yield number, pixels
    finally:
        with _PDFIUM:
            document.close()


def _render(sheet: Any) -> np.ndarray:
    width, height = sheet.get_size()
    scale = _scan_scale(sheet) or DPI / 72
    check_pixels(width * scale, height * scale)
    # Sizes are rounded up, so a hair less keeps a scan's pixels one to one.
    with closing(sheet.render(scale * (1 - 1e-6), rev_byteorder=True)) as bitmap:
        return np.array(bitmap.to_numpy()[..., :3])


def _scan_scale(sheet: Any) -> float | None:
    """Pixels per point of the picture that fills the page, if the page is nothing but a scan."""
    from pypdfium2 import PdfImage

    contents = list(sheet.get_objects())
    if len(contents) != 1 or not isinstance(contents[0], PdfImage):
        return None
    left, bottom, right, top = contents[0].get_bounds()
    if (right - left) * (top - bottom) < 0.9 * np.prod(sheet.get_size()):
        return None
    return float(max(contents[0].get_px_size()) / max(right - left, top - bottom))
