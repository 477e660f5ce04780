import io
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from sigtorch.errors import NotJudged
from sigtorch.imaging.reading import read_pages, to_grey

FILES = Path(__file__).parents[1] / "fixtures" / "files"
NOISE = np.random.default_rng(0).integers(256, size=(100, 200), dtype=np.uint8)
GREY = "/ColorSpace/DeviceGray/BitsPerComponent 8"
BITONAL = "/ColorSpace/DeviceGray/BitsPerComponent 1"
FILL = "q 144 0 0 72 0 0 cm /I Do Q "  # at 100 dpi


def pdf(entries=GREY, code=None, contents=FILL, size="144 72", annotation=None):
    """One page, with a 200 x 100 image as I and, in a form that fills a unit square, as Form."""

    def stream(entries, data):
        return f"<<{entries}/Length {len(data)}>>\nstream\n".encode() + data + b"\nendstream"

    resources = "/Resources<</XObject<</I 5 0 R/Form 6 0 R>>>>"
    annotations = f"/Annots[<<{annotation}>>]" if annotation else ""
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
        f"<</Type/Page/MediaBox[0 0 {size}]/Contents 4 0 R{resources}{annotations}>>".encode(),
        stream("", contents.encode()),
        stream(f"/Subtype/Image/Width 200/Height 100{entries}", code or NOISE.tobytes()),
        stream(f"/Subtype/Form/BBox[0 0 1 1]{resources}", b"/I Do"),
    ]
    body = b"".join(b"%d 0 obj\n%s\nendobj\n" % item for item in enumerate(objects, 1))
    return b"%PDF-1.7\n" + body + b"trailer<</Root 1 0 R>>"


def drawn(source):
    [(_, pixels)] = read_pages(source)
    return to_grey(pixels)


def encoded(kind, **options):
    file = io.BytesIO()
    Image.fromarray(NOISE > 20 if kind == "TIFF" else NOISE).save(file, kind, **options)
    if kind != "TIFF":
        return file.getvalue()
    tags = Image.open(file).tag_v2
    return file.getvalue()[tags[273][0] :][: tags[279][0]]


STAMP = "/Subtype/Stamp/Rect[0 0 48 24]/AP<</N 6 0 R>>"
TEXT = "BT {} Tr /F 9 Tf 5 5 Td (Pay) Tj ET"
BARE_SCANS = {
    "plain": pdf(),
    "after other bytes": b"X-Header: text\r\n" * 200 + pdf(),
    "in a form": pdf(contents="144 0 0 72 0 0 cm /Form Do"),
    "under OCR text": pdf(contents=FILL + TEXT.format(3)),
    "with a link": pdf(annotation="/Subtype/Link/Rect[0 0 9 9]/Border[0 0 0]"),
    "with a hidden stamp": pdf(annotation=STAMP + "/F 2"),
    "without a checksum": pdf(GREY + "/Filter/FlateDecode", zlib.compress(NOISE.tobytes())[:-4]),
}


@pytest.mark.parametrize("form", BARE_SCANS)
def test_a_bare_scan_keeps_its_pixels(form):
    assert np.array_equal(drawn(BARE_SCANS[form]), NOISE)


def test_what_lies_over_a_coarse_scan_is_drawn_at_300_dpi():
    assert drawn(pdf(contents=FILL + TEXT.format(0))).shape == (300, 600)
    assert np.array_equal(drawn(pdf(annotation=STAMP))[200:, :200], NOISE)
    assert drawn(FILES / "stamp-over-coarse-scan.pdf").shape == (3300, 2550)


def test_a_fine_scan_loses_nothing_to_what_lies_over_it():
    source = pdf(contents="q 24 0 0 12 0 0 cm /I Do Q 0 0 1 1 re f", size="24 12")
    assert np.array_equal(drawn(source)[:80], NOISE[:80])


def test_a_photo_on_a_huge_page_is_read():
    assert drawn(FILES / "huge-page-with-text-layer.pdf").shape == (149, 515)
    source = pdf(contents="q 6000 0 0 3000 0 0 cm /I Do Q " + TEXT.format(0), size="6000 3000")
    assert drawn(source).size == pytest.approx(35e6, rel=0.01)


@pytest.mark.parametrize("height", [144, 150])
def test_a_fax_keeps_its_finer_resolution(height):
    source = pdf(contents=f"144 0 0 {height} 0 0 cm /I Do", size=f"144 {height}")
    assert drawn(source).shape[1] == 200


FAX = BITONAL + "/Filter/CCITTFaxDecode/DecodeParms<</Columns 200/BlackIs1 true/K {}>>"
IMAGES = {
    "raw": (GREY, NOISE.tobytes()),
    "colour": ("/ColorSpace/DeviceRGB/BitsPerComponent 8", NOISE.tobytes() * 3),
    "palette": (
        "/ColorSpace[/Indexed/DeviceRGB 1<ff0000ffffff>]/BitsPerComponent 8",
        b"\0\1" * 10**4,
    ),
    "4 bits": ("/ColorSpace/DeviceGray/BitsPerComponent 4", NOISE[:50].tobytes()),
    "16 bits": ("/ColorSpace/DeviceGray/BitsPerComponent 16", NOISE.tobytes() * 2),
    "stencil": ("/ImageMask true", np.packbits(NOISE > 99).tobytes()),
    "Flate": (GREY + "/Filter/FlateDecode", zlib.compress(NOISE.tobytes())),
    "JPEG": (GREY + "/Filter/DCTDecode", encoded("JPEG")),
    "Group 4": (FAX.format(-1), encoded("TIFF", compression="group4")),
}
PLACES = {
    "page": {},
    "form": {"contents": "50 0 0 25 0 0 cm /Form Do"},
    "stamp": {"contents": "", "annotation": STAMP},
}


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("form", IMAGES)
def test_an_image_is_drawn_until_half_of_it_is_lost(form, place):
    entries, code = IMAGES[form]
    assert drawn(pdf(entries, code, **PLACES[place])).min() < 128
    with pytest.raises(NotJudged, match="damaged"):
        drawn(pdf(entries, code[: len(code) // 2], **PLACES[place]))


@pytest.mark.parametrize("codec", ["DCTDecode", "JPXDecode", "JBIG2Decode", "FlateDecode", "Other"])
def test_an_image_that_cannot_be_decoded_is_not_a_blank_page(codec):
    with pytest.raises(NotJudged, match="damaged"):
        drawn(pdf(f"{GREY}/Filter/{codec}", b"nonsense" * 50))


def test_other_codecs_are_not_taken_for_damage():
    assert np.array_equal(drawn(pdf(GREY + "/Filter/JPXDecode", encoded("JPEG2000"))), NOISE)
    group3 = pdf(FAX.format(0), encoded("TIFF", compression="group3"))
    assert np.array_equal(drawn(group3) > 0, NOISE > 20)
