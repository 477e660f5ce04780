"""Check the images inside a PDF, as PDFium draws a damaged one in part, or not at all."""

import math
import re

from pypdfium2 import PdfImage, PdfiumError

from sigtorch.imaging.damage import deflate_is_whole, group4_is_whole, jpeg_is_whole
from sigtorch.imaging.limits import check_pixels


def is_whole(image: PdfImage, pdf: bytes) -> bool:
    width, height = image.get_px_size()
    check_pixels(width, height)
    depth = image.get_metadata().bits_per_pixel
    if depth == 0:  # PDFium could not begin to decode it
        return False
    stream = bytes(image.get_data())
    if image.get_filters()[:1] in (["FlateDecode"], ["Fl"]) and not deflate_is_whole(stream):
        return False
    code = image.get_data(decode_simple=True)
    match image.get_filters(skip_simple=True):
        case ["DCTDecode"]:
            return jpeg_is_whole(bytes(code))
        case ["CCITTFaxDecode"]:
            entries = _entries(stream, pdf)
            is_plain_group4 = int(entries.get("K", 0)) < 0 and "EncodedByteAlign" not in entries
            columns = int(entries.get("Columns", width))
            check_pixels(columns, height)
            return not is_plain_group4 or group4_is_whole(bytes(code), columns, height)
        case []:
            bits = int(_entries(stream, pdf).get("BitsPerComponent", 1))
            components = 3 if depth >= 24 and bits <= 8 else 1
            return len(code) >= height * math.ceil(width * components * bits / 8)
    try:
        image.get_bitmap().close()
    except PdfiumError:
        return False
    return True


def _entries(stream: bytes, pdf: bytes) -> dict[str, str]:
    """The whole numbers and true flags in a stream's dictionary, which PDFium does not give.

    The dictionary stands just before the stream. An encrypted stream is not found, and has none.
    """
    found = re.search(rb"stream\s{1,2}" + re.escape(stream[:256]), pdf)
    end = found.start() if found else 0
    dictionary = pdf[max(0, pdf.rfind(b" obj", 0, end)) : end].decode("latin-1")
    return dict(re.findall(r"/(\w+)\s+(-?\d+|true)\b(?!\s+\d+\s+R)", dictionary))
