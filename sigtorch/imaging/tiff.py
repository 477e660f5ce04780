"""Tell a TIFF's pages from its other frames, and check its strips for damage."""

from collections.abc import Iterator
from typing import IO

from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import COMPRESSION_INFO
from PIL.TiffImagePlugin import ImageFileDirectory_v2 as Tags

from sigtorch.imaging.damage import (
    deflate_is_whole,
    group3_is_whole,
    group4_is_whole,
    jpeg_is_whole,
)
from sigtorch.imaging.limits import MAX_BYTES, check_pixels

REDUCED, MASK = 1, 4  # bits of NewSubfileType
OLD_REDUCED = 2  # a value of SubfileType
BIG_TIFF = 43
REVERSED_BITS = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


def page_frames(file: IO[bytes]) -> list[int]:
    """The frames that are pages, and not thumbnails or transparency masks."""
    frames = [(tags.get(Tag.ImageWidth, 0), _kind(tags)) for tags in _directories(file)]
    widest = max(width for width, _ in frames)
    return [
        frame
        for frame, (width, kind) in enumerate(frames)
        if not (kind & MASK or (kind & REDUCED and width < widest))
    ]


def _kind(tags: Tags) -> int:
    return REDUCED if tags.get(Tag.SubfileType) == OLD_REDUCED else tags.get(Tag.NewSubfileType, 0)


def _directories(file: IO[bytes]) -> Iterator[Tags]:
    """Each frame's tags. Pillow's own seek() would refuse to stop at a mask."""
    file.seek(0)
    header = file.read(16)
    tags, seen = Tags(header if BIG_TIFF in header[2:4] else header[:8]), set()
    while tags.next and tags.next not in seen:
        seen.add(tags.next)
        file.seek(tags.next)
        tags.load(file)
        yield tags


def strips_are_whole(file: IO[bytes], tags: Tags) -> bool:
    """Whether each strip or tile is free of the damage that libtiff would pass over."""
    compression = COMPRESSION_INFO[tags.get(Tag.Compression, 1)]
    if compression not in ("group3", "group4", "jpeg", "tiff_deflate", "tiff_adobe_deflate"):
        return True
    height, is_tiled = tags[Tag.ImageLength], Tag.TileOffsets in tags
    if is_tiled:
        offsets, sizes = tags[Tag.TileOffsets], tags.get(Tag.TileByteCounts)
        width, rows = tags[Tag.TileWidth], tags[Tag.TileLength]
        check_pixels(width, rows)
    else:
        offsets, sizes = tags[Tag.StripOffsets], tags.get(Tag.StripByteCounts)
        width, rows = tags[Tag.ImageWidth], min(tags.get(Tag.RowsPerStrip) or height, height)
    for index, (offset, size) in enumerate(zip(offsets, sizes or [0], strict=False)):
        file.seek(offset)
        code = file.read(min(size or MAX_BYTES, MAX_BYTES))  # some writers omit the size
        # The last strip may hold only the rows that are left, or be filled up.
        heights = {rows} if is_tiled else {rows, min(rows, height - index * rows % height)}
        if not any(_is_whole(code, compression, tags, width, h) for h in sorted(heights)):
            return False
    return True


def _is_whole(code: bytes, compression: str, tags: Tags, width: int, height: int) -> bool:
    if compression == "jpeg":  # the strips may share their tables, which are a JPEG of their own
        tables = tags.get(Tag.JPEGTables)
        return jpeg_is_whole(tables[:-2] + code[2:] if tables else code)
    if tags.get(Tag.FillOrder) == 2:
        code = code.translate(REVERSED_BITS)
    if compression == "group3":
        return group3_is_whole(code, height)
    if compression == "group4":
        return group4_is_whole(code, width, height)
    return deflate_is_whole(code)
