"""Ordinary, odd and damaged image files, at the level of their pixels."""

import errno
import gzip
import io
import os
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image, ImageFile, ImageOps, PngImagePlugin, TiffImagePlugin

from sigtorch.errors import NotJudged
from sigtorch.imaging import pixels
from sigtorch.imaging.reading import read_pages, to_grey

FILES = Path(__file__).parents[1] / "fixtures" / "files"
GREY = tifffile.imread(FILES / "with-thumbnail.tif", key=0)  # the signature in all the fixtures
BITONAL = Image.fromarray(GREY > 190)


def saved(image, kind, **options):
    file = io.BytesIO()
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(file, kind, **options)
    return file.getvalue()


def only_page(source):
    [(number, page)] = read_pages(source)
    assert number == 1
    return page


def assert_unreadable(source, cause):
    with pytest.raises(NotJudged, match=cause) as caught:
        list(read_pages(source))
    assert caught.value.status == "unreadable"


@pytest.mark.parametrize(
    ("name", "error"),
    [
        ("bytes-before-header.pdf", 0),
        ("large-xmp.png", 0),
        ("with-mask.tif", 0),
        ("with-thumbnail.tif", 0),
        ("mistyped-exif.jpg", 10),
    ],
)
def test_an_odd_file_gives_the_plain_pixels(name, error):
    np.testing.assert_allclose(to_grey(only_page(FILES / name)), GREY.astype(int), atol=error)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("g4-half-lost.tif", "damaged"),
        ("truncated-jpeg.pdf", "damaged"),
        ("undecodable-image.pdf", "damaged"),
        ("xfa-form.pdf", "XFA"),
    ],
)
def test_a_file_that_cannot_be_shown_is_unreadable(name, cause):
    assert_unreadable(FILES / name, cause)


def test_a_fax_with_no_unit_gets_square_pixels():
    assert only_page(FILES / "fax-without-unit.tif").shape == (round(75 * 204 / 98), 515)
    png, chunk = saved(GREY, "PNG"), io.BytesIO()
    PngImagePlugin.putchunk(chunk, b"pHYs", struct.pack(">IIB", 2, 1, 0))
    assert only_page(png[:33] + chunk.getvalue() + png[33:]).shape == (2 * 149, 515)


@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_is_undone_as_pillow_would(kind, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    expected = ImageOps.exif_transpose(Image.open(io.BytesIO(saved(GREY, "PNG", exif=exif))))
    assert np.array_equal(only_page(saved(GREY, kind, exif=exif)), expected)


@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
def test_a_sideways_fax_is_stretched_along_its_own_columns(kind):
    exif = Image.Exif()
    exif[0x0112] = 6
    assert only_page(saved(GREY, kind, exif=exif, dpi=(200, 100))).shape == (515, 2 * 149)


@pytest.mark.parametrize("kind", ["PNG", "WEBP", "JPEG"])
def test_exif_that_is_nonsense_is_ignored(kind):
    assert only_page(saved(GREY, kind, exif=b"Exif\0\0nonsense")).shape[:2] == GREY.shape


def test_an_image_that_mentions_pdf_is_still_an_image():
    assert only_page(saved(GREY, "JPEG", comment="from %PDF-1.7")).shape == GREY.shape


@pytest.mark.parametrize("big", [False, True])
def test_thumbnails_and_masks_take_no_page_number(big):
    file = io.BytesIO()
    with tifffile.TiffWriter(file, bigtiff=big) as writer:
        writer.write(GREY[::4, ::4], subfiletype=1)
        writer.write(GREY, subfiletype=2)
        writer.write(GREY > 0, subfiletype=4, photometric="mask")
        writer.write(GREY[:100], subfiletype=1)  # as wide as a page, so it is one
    assert [(n, len(page)) for n, page in read_pages(file)] == [(1, 149), (2, 100)]
    assert [(n, len(page)) for n, page in read_pages(file, 2)] == [(2, 100)]


def test_pages_are_decoded_one_by_one():
    data = saved(GREY, "TIFF", save_all=True, append_images=[Image.fromarray(GREY)])
    pages = read_pages(data[:-1000])
    assert np.array_equal(next(pages)[1], GREY)
    with pytest.raises(NotJudged, match="truncated"):
        next(pages)


@pytest.mark.parametrize("kind", ["TIFF", "GIF"])
def test_a_pil_image_is_the_frame_that_it_stands_at(kind):
    others = [Image.fromarray(255 - GREY), Image.fromarray(GREY // 2)]
    image = Image.open(io.BytesIO(saved(GREY, kind, save_all=True, append_images=others)))
    image.seek(1)
    assert np.array_equal(to_grey(only_page(image)), 255 - GREY)
    with pytest.raises(NotJudged, match="no page 2"):
        list(read_pages(image, 2))
    assert image.tell() == 1


def test_an_open_file_is_read_whole_and_left_open(tmp_path):
    data = saved(BITONAL, "TIFF", compression="group4")
    (tmp_path / "a.gz").write_bytes(gzip.compress(data))
    reader, writer = os.pipe()
    os.write(writer, data)
    os.close(writer)
    with gzip.open(tmp_path / "a.gz") as zipped, open(reader, "rb") as pipe:
        for file in (zipped, zipped, pipe):
            assert np.array_equal(only_page(file) > 0, BITONAL) and not file.closed
    assert_unreadable(io.StringIO("text"), "'rb'")


TIFFS = {
    "Group 3": (BITONAL, {"compression": "group3"}),
    "Group 3 in two dimensions": (BITONAL, {"compression": "group3", "tiffinfo": {292: 5}}),
    "Group 4": (BITONAL, {"compression": "group4"}),
    "Group 4, white as zero": (BITONAL, {"compression": "group4", "tiffinfo": {262: 0}}),
    "Group 4, bits reversed": (BITONAL, {"compression": "group4", "tiffinfo": {266: 2}}),
    "Group 4 in strips": (BITONAL, {"compression": "group4", "strip_size": 2600}),
    "Deflate": (GREY, {"compression": "tiff_adobe_deflate"}),
    "JPEG": (GREY, {"compression": "jpeg"}),
}


@pytest.mark.parametrize("form", TIFFS)
def test_a_tiff_is_read_until_half_a_strip_is_lost(form):
    data = saved(TIFFS[form][0], "TIFF", **TIFFS[form][1])
    image = Image.open(io.BytesIO(data))
    start, size = image.tag_v2[273][0], image.tag_v2[279][0]
    assert np.array_equal(only_page(data), image.convert("L"))
    broken = data[: start + size // 2].ljust(start + size, b"\0") + data[start + size :]
    assert_unreadable(broken, "damaged")
    assert_unreadable(Image.open(io.BytesIO(broken)), "damaged")


def group4(image, height, cut=0):
    """A TIFF with the image's code, less some bytes, that states this height."""
    data = saved(image, "TIFF", compression="group4")
    written = Image.open(io.BytesIO(data)).tag_v2
    code = data[written[273][0] :][: written[279][0] - cut]
    tags, file = TiffImagePlugin.ImageFileDirectory_v2(), io.BytesIO()
    tags.update({256: image.width, 257: height, 259: 4, 262: 1, 273: 0, 279: len(code)})
    tags.save(file)
    return file.getvalue() + code


def test_group4_may_lack_its_end_mark_or_have_a_spare_row_but_not_lack_a_row():
    assert np.array_equal(only_page(group4(BITONAL, 149, cut=3)) > 0, BITONAL)
    assert np.array_equal(only_page(group4(BITONAL, 148)) > 0, np.asarray(BITONAL)[:148])
    assert_unreadable(group4(BITONAL, 150), "damaged")


@pytest.mark.parametrize("width", [1, 2, 7, 16, 17, 3000])
def test_group4_of_any_width_is_read(width):
    noise = np.random.default_rng(width).random((20, width)) < 0.5
    assert np.array_equal(only_page(saved(noise, "TIFF", compression="group4")) > 0, noise)


def test_lost_rows_never_hold_the_previous_files_ink():
    def after(previous):
        only_page(saved(previous, "TIFF", compression="group4"))
        with Image.open(FILES / "g4-half-lost.tif") as image:
            image.load()  # once it is decoded, its damage can no longer be seen
            return only_page(image)

    lost = after(BITONAL)[100:]
    assert lost.min() == lost.max()
    assert np.array_equal(after(Image.new("1", BITONAL.size, 1))[100:], lost)


@pytest.mark.parametrize("mode", ["L", "RGB", "CMYK"])
@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_may_be_padded_but_not_cut_short_and_closed(mode, progressive):
    data = saved(Image.fromarray(GREY).convert(mode), "JPEG", progressive=progressive)
    for padding in (b"stray", bytes(500)):
        assert np.array_equal(only_page(data[:-2] + padding + data[-2:] + b"tail"), only_page(data))
    assert_unreadable(data[:-300] + data[-2:], "damaged")


def test_a_heic_photo_is_turned_once_and_a_cut_one_is_unreadable():
    image, file = Image.fromarray(GREY).convert("RGB").rotate(90, expand=True), io.BytesIO()
    exif = Image.Exif()
    exif[0x0112] = 6
    pillow_heif.from_pillow(image).save(file, quality=90, exif=exif.tobytes())
    assert np.abs(to_grey(only_page(file)) - GREY.astype(int)).mean() < 2
    assert_unreadable(file.getvalue()[:-2000], "Cannot read|damaged")


@pytest.mark.parametrize(
    ("fault", "raised"),
    [
        (MemoryError(), MemoryError),
        (OSError("out of memory when reading image file"), MemoryError),
        (OSError(errno.EMFILE, "Too many open files"), OSError),
        (RuntimeError("can't start new thread"), RuntimeError),
    ],
)
def test_a_fault_of_the_machine_is_not_blamed_on_the_file(monkeypatch, fault, raised):
    def fail(image):
        raise fault

    monkeypatch.setattr(ImageFile.ImageFile, "load", fail)
    with pytest.raises(raised):
        only_page(FILES / "large-xmp.png")


@pytest.mark.parametrize("mode", ["1", "L", "P", "RGB", "CMYK", "LA", "RGBA"])
def test_a_page_in_bands_equals_the_page_at_once(monkeypatch, mode):
    image = Image.fromarray(np.dstack([GREY, GREY // 2, 255 - GREY, GREY])).convert(mode)
    at_once = only_page(image)
    monkeypatch.setattr(pixels, "BAND", 10_000)
    assert np.array_equal(only_page(image), at_once)


@pytest.mark.skipif(sys.platform != "linux", reason="it reads the process's memory from /proc")
def test_an_a4_colour_scan_at_600_dpi_is_held_at_most_twice_and_then_once(tmp_path):
    Image.new("RGB", (4961, 7016), "ivory").save(tmp_path / "scan.jpg")
    program = """if True:
        import re, sys
        from sigtorch.imaging.reading import read_pages
        def memory(name):
            return int(re.search(name + r":\\s+(\\d+)", open("/proc/self/status").read())[1]) * 1024
        before, pages = memory("VmRSS"), read_pages(sys.argv[1])
        _, page = next(pages)
        print((memory("VmHWM") - before) / page.nbytes, (memory("VmRSS") - before) / page.nbytes)
    """
    output = subprocess.check_output([sys.executable, "-c", program, tmp_path / "scan.jpg"])
    peak, held = map(float, output.split())
    assert peak < 2.7 and held < 1.4  # Pillow's own copy takes four bytes for every three
