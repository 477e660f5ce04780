"""Find the damage that decoders pass over, filling what was lost with blank or garbled rows."""

import io
import re
import zlib

import numpy as np
import simplejpeg
from PIL import Image, TiffImagePlugin
from PIL.ExifTags import Base as Tag

from sigtorch.errors import NotJudged
from sigtorch.imaging.limits import check_pixels

# libjpeg's other warnings, such as for padding between segments, leave the pixels whole.
JPEG_LOSS = re.compile(r"premature end|bad \w+ code|instead of RST", re.I)
JPEG_LEFTOVER = re.compile(r"(\d+) extraneous bytes before marker 0x(d[0-79])")
STRAY_BYTES = 16  # some cameras leave a few after the code

END_OF_LINE = "000000000001"  # before each row in Group 3; twice at the end in Group 4
# Group 4's code for a white and a black pixel, whatever the row above holds, eight times over.
MARKER_ROW = ("001" + "000111" + "010") * 8
MARKER_PIXELS = np.tile([True, False], 8)
SPARE_ROWS = 8  # some scanners code a row or so more than they state


def damaged(what: str) -> NotJudged:
    return NotJudged("unreadable", f"{what} is damaged: part of its picture is lost.")


def jpeg_is_whole(data: bytes) -> bool:
    """Pillow and PDFium hide libjpeg's warnings, so decode a small copy and listen to them."""
    data += b"\xff\xd9"  # the end mark, whose loss alone costs no pixel
    try:
        height, width, *_ = simplejpeg.decode_jpeg_header(data, strict=False)
        check_pixels(width, height)  # a TIFF or a PDF may have stated less
        simplejpeg.decode_jpeg(data, "GRAY", min_height=1, min_width=1, strict=True)
    except ValueError as warning:
        if leftover := JPEG_LEFTOVER.search(str(warning)):  # the picture ended before its code
            count, marker = int(leftover[1]), bytes.fromhex("ff" + leftover[2])
            return count <= STRAY_BYTES or bytes(count) + marker in data  # zeros are padding
        return not JPEG_LOSS.search(str(warning))
    return True


def deflate_is_whole(data: bytes) -> bool:
    """Whether the code comes to its end, and its checksum holds where it has one."""
    inflater, block = zlib.decompressobj(), 1 << 14  # small blocks keep the output small
    try:
        for start in range(0, len(data), block):
            inflater.decompress(data[start : start + block])
    except zlib.error:
        return False
    if inflater.eof:
        return True
    try:  # some writers leave the checksum off, and then these bytes fail as one
        inflater.decompress(bytes(4))
    except zlib.error as error:
        return "incorrect data check" in str(error)
    return False


def group3_is_whole(data: bytes, height: int) -> bool:
    """Whether no row is missing. Each starts with a mark, so that a fax survives a bad one."""
    marks = _bits(data).count(END_OF_LINE)
    return marks == 0 or marks >= height - 1  # some writers omit the marks, or the first


def _bits(data: bytes) -> str:
    return f"{int.from_bytes(data):0{8 * len(data)}b}"


def group4_is_whole(data: bytes, width: int, height: int) -> bool:
    """Whether the code holds `height` rows.

    Group 4 has no checksum, but damage loses rows or makes more of them. So a marker row is
    appended to the code, and must come out right under the image.
    """
    rows = _bits(data).partition(END_OF_LINE)[0]
    # Padding to a whole byte hides how many zeros the code ends in: most often none, at most three.
    padded = [rows.rstrip("0") + "0" * zeros for zeros in range(4)]
    guesses = dict.fromkeys([rows, *padded] if len(rows) % 8 else [*padded, rows])
    return any(_marker_follows(guess + MARKER_ROW, width, height) for guess in guesses)


def _marker_follows(bits: str, width: int, height: int) -> bool:
    bits += END_OF_LINE * 2 + "0" * (-len(bits) % 8)
    data = int(bits, 2).to_bytes(len(bits) // 8)
    bottom = height + SPARE_ROWS + 1
    tags = TiffImagePlugin.ImageFileDirectory_v2()
    tags.update({Tag.ImageWidth: width, Tag.ImageLength: bottom, Tag.Compression: 4})
    tags.update({Tag.StripOffsets: 0, Tag.StripByteCounts: len(data)})  # right after the tags
    file = io.BytesIO()
    tags.save(file)
    file.write(data)
    length = min(width, len(MARKER_PIXELS))
    try:
        with Image.open(file, formats=["TIFF"]) as image:
            below = np.asarray(image.crop((0, height, length, bottom)))
    except OSError:
        return False
    return any(np.array_equal(row, MARKER_PIXELS[:length]) for row in below)
