"""Render PDF pages, with their form fields and annotations. It needs the pdf extra."""

import math
import threading
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import numpy as np
import pypdfium2.raw as pdfium
from pypdfium2 import PdfDocument, PdfImage, PdfiumError, PdfObject, PdfPage

from sigtorch.errors import NotJudged
from sigtorch.imaging.damage import damaged
from sigtorch.imaging.limits import check_pixels, choose_pages
from sigtorch.imaging.pdf_images import is_whole
from sigtorch.imaging.pixels import OBLONG

DPI = 300
ENOUGH_PIXELS = 35_000_000  # A2 at 300 dpi: a photo on a huge page is enlarged no further
MOST_OBLONG = 3
UNDRAWN_ANNOTATIONS = (pdfium.FPDF_ANNOT_LINK, pdfium.FPDF_ANNOT_POPUP)
_PDFIUM = threading.RLock()  # PDFium allows one thread at a time, even across documents


def render_pages(data: bytes, page: int | None) -> Iterator[tuple[int, np.ndarray]]:
    document = None
    try:
        with _PDFIUM:
            document = PdfDocument(data)
            if document.get_formtype() == pdfium.FORMTYPE_XFA_FULL:  # its page says "Please wait"
                raise NotJudged("unreadable", "It is a dynamic XFA form: print it to a plain PDF.")
            document.init_forms()
            numbers = choose_pages(len(document), page)
        for number in numbers:
            yield number, _render(document, number, data)
    except PdfiumError as error:
        raise NotJudged("unreadable", f"Cannot read the PDF: {error}") from error
    finally:
        if document is not None:
            with _PDFIUM:
                document.close()


def _render(document: PdfDocument, number: int, data: bytes) -> np.ndarray:
    with _PDFIUM, closing(document[number - 1]) as sheet:
        contents = list(filter(_is_drawn, sheet.get_objects()))
        _check_images(contents, data)
        is_annotated = False
        for annotation in _drawn_annotations(sheet):
            _check_images(list(_appearance(annotation, sheet)), data)
            is_annotated = True
        width, height = sheet.get_size()
        if len(contents) == 1 and not is_annotated and _is_distorted(contents[0]):
            check_pixels(*contents[0].get_px_size())
            return np.asarray(contents[0].get_bitmap().to_pil().convert("RGB"))
        scale = _scale(contents, is_annotated, width * height)
        check_pixels(width * scale, height * scale)
        # Sizes are rounded up, so a hair less keeps a scan's pixels one to one.
        with closing(sheet.render(scale * (1 - 1e-6), rev_byteorder=True)) as bitmap:
            return np.ascontiguousarray(bitmap.to_numpy()[..., :3])


def _check_images(objects: list[PdfObject], data: bytes) -> None:
    if not all(is_whole(image, data) for image in objects if isinstance(image, PdfImage)):
        raise damaged("An image in the PDF")


def _is_drawn(content: PdfObject) -> bool:
    """A form only groups other objects, and the text that OCR adds is invisible."""
    if content.type == pdfium.FPDF_PAGEOBJ_TEXT:
        mode = pdfium.FPDFTextObj_GetTextRenderMode(content)
        return mode != pdfium.FPDF_TEXTRENDERMODE_INVISIBLE
    return content.type != pdfium.FPDF_PAGEOBJ_FORM


def _drawn_annotations(sheet: PdfPage) -> Iterator[Any]:
    """PDFium's handles, each of which is valid until the next."""
    for index in range(pdfium.FPDFPage_GetAnnotCount(sheet)):
        annotation, box = pdfium.FPDFPage_GetAnnot(sheet, index), pdfium.FS_RECTF()
        try:
            pdfium.FPDFAnnot_GetRect(annotation, box)
            is_hidden = pdfium.FPDFAnnot_GetFlags(annotation) & pdfium.FPDF_ANNOT_FLAG_HIDDEN
            is_undrawn = pdfium.FPDFAnnot_GetSubtype(annotation) in UNDRAWN_ANNOTATIONS
            if box.left != box.right and not is_hidden and not is_undrawn:
                yield annotation
        finally:
            pdfium.FPDFPage_CloseAnnot(annotation)


def _appearance(annotation: Any, sheet: PdfPage) -> Iterator[PdfObject]:
    for index in range(pdfium.FPDFAnnot_GetObjectCount(annotation)):
        content = PdfObject(pdfium.FPDFAnnot_GetObject(annotation, index), sheet, sheet.pdf)
        yield content
        if content.type == pdfium.FPDF_PAGEOBJ_FORM:
            yield from sheet.get_objects(form=content)


def _scale(contents: list[PdfObject], is_annotated: bool, area: float) -> float:
    """Pixels per point: a bare scan's own, or enough for both the scan and what lies over it."""
    images = [_placement(image) for image in contents if isinstance(image, PdfImage)]
    scans = [(covered, scale) for covered, scale in images if covered > area / 2]
    if not scans:
        return DPI / 72
    covered, scale = max(scans, key=lambda scan: scan[1])
    if len(contents) == 1 and not is_annotated and covered >= 0.9 * area:
        return scale
    return max(scale, min(DPI / 72, math.sqrt(ENOUGH_PIXELS / area)))


def _is_distorted(content: PdfObject) -> bool:
    """Whether an image was stretched to fill the page, by more than a fax's oblong pixels need."""
    if not isinstance(content, PdfImage) or content.container is not None:
        return False
    matrix, (columns, rows) = content.get_matrix(), content.get_px_size()
    across, down = math.hypot(matrix.a, matrix.b) * rows, math.hypot(matrix.c, matrix.d) * columns
    return max(across, down) > MOST_OBLONG * min(across, down)


def _placement(image: PdfImage) -> tuple[float, float]:
    """The area that an image covers, and its pixels per point."""
    matrix, form = image.get_matrix(), image.container
    while form is not None:
        matrix, form = matrix.multiply(form.get_matrix()), form.container
    width, height = math.hypot(matrix.a, matrix.b), math.hypot(matrix.c, matrix.d)
    if width * height == 0:
        return 0, 0
    columns, rows = image.get_px_size()
    across, down = columns / width, rows / height
    scale, finest = across if columns > rows else down, max(across, down)
    return width * height, finest if finest > OBLONG * scale else scale  # a fax must not shrink
