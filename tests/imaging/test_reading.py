import io
import struct
import sys
import zlib

import numpy as np
import pillow_heif
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from sigtorch import locate
from sigtorch.imaging import limits
from sigtorch.imaging.reading import read_pages


def saved(image, kind, **options):
    file = io.BytesIO()
    (image if isinstance(image, Image.Image) else Image.fromarray(image)).save(
        file, kind, **options
    )
    return file.getvalue()


def on_transparent(image, shade):
    alpha = ImageOps.autocontrast(ImageOps.invert(image), (50, 0))
    return saved(Image.merge("RGBA", [Image.new("L", image.size, shade)] * 3 + [alpha]), "PNG")


def sideways(image):
    exif = Image.Exif()
    exif[0x0112] = 6
    return saved(image.rotate(90, expand=True), "JPEG", exif=exif, quality=92)


def heic(image):
    file = io.BytesIO()
    pillow_heif.from_pillow(image.convert("RGB")).save(file, quality=90)
    return file.getvalue()


def shadowed(image):
    light = np.clip(np.linspace(-1, 2, image.width), 0.45, 1)
    return (np.asarray(image) * light).astype(np.uint8)


def g4(image, **options):
    return saved(
        image.point(lambda v: 255 * (v > 190)).convert("1"), "TIFF", compression="group4", **options
    )


# Each form, with the points of similarity by which it may differ.
FORMS = {
    "16-bit PNG": (lambda i: saved(np.asarray(i).astype(np.uint16) * 257, "PNG"), 2),
    "12 of 16 bits in TIFF": (lambda i: saved(np.asarray(i).astype(np.uint16) * 16, "TIFF"), 2),
    "black on transparent": (lambda i: on_transparent(i, 0), 2),
    "white on transparent": (lambda i: on_transparent(i, 255), 2),
    "white on black": (ImageOps.invert, 2),
    "palette": (lambda i: saved(i.convert("P"), "GIF"), 2),
    "CMYK": (lambda i: saved(i.convert("CMYK"), "TIFF"), 2),
    "BMP": (lambda i: saved(i.convert("RGB"), "BMP"), 2),
    "WebP": (lambda i: saved(i, "WEBP", lossless=True), 2),
    "blue ink": (lambda i: ImageOps.colorize(i, (20, 30, 170), "white"), 2),
    "red ink": (lambda i: ImageOps.colorize(i, (200, 20, 20), "white"), 2),
    "float array": (lambda i: np.asarray(i) / 255, 2),
    "tensor": (lambda i: torch.tensor(np.asarray(i)).expand(3, -1, -1), 2),
    "EXIF rotation": (sideways, 4),
    "HEIC": (heic, 4),
    "PDF": (lambda i: saved(i, "PDF", quality=92), 4),
    "shadow": (shadowed, 4),
    "G4": (g4, 6),
    "0/1 mask": (lambda i: (np.asarray(i) < 190).astype(np.uint8), 6),
    "fax": (
        lambda i: g4(
            i.resize((i.width * 204 // 300, i.height * 98 // 300), Image.BOX), dpi=(204, 98)
        ),
        6,
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_signature_gets_nearly_the_same_similarity(enrolled, signed, form):
    convert, allowed = FORMS[form]
    clean = enrolled.verify("000", signed(0)[6])
    verdict = enrolled.verify("000", convert(Image.open(signed(0)[6])))
    assert verdict.similarity == pytest.approx(clean.similarity, abs=allowed)
    assert verdict.decision == clean.decision or allowed > 2


@pytest.mark.parametrize("kind", ["TIFF", "PDF"])
def test_all_pages_are_searched_unless_one_is_chosen(enrolled, signed, kind):
    blank, other, own = (
        Image.new("L", (500, 200), 255),
        Image.open(signed(1)[0]),
        Image.open(signed(0)[6]),
    )
    file = saved(blank, kind, save_all=True, append_images=[other, own])
    assert enrolled.verify("000", file).page == 3
    assert enrolled.verify("000", file, page=2).decision == "reject"
    assert enrolled.verify("000", file, page=1).status == "unsigned"
    assert "no page 4" in enrolled.verify("000", file, page=4).message


def test_a_pdfs_form_fields_are_drawn():
    objects = [
        "<</Type/Catalog/Pages 2 0 R/AcroForm<</Fields[4 0 R]>>>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 72 72]/Annots[4 0 R]>>",
        "<</Type/Annot/Subtype/Widget/FT/Sig/T(s)/F 4/Rect[0 0 36 36]/AP<</N 5 0 R>>>>",
        "<</Subtype/Form/BBox[0 0 36 36]/Length 14>>stream\n0 0 36 36 re f\nendstream",
    ]
    body = "".join(f"{number} 0 obj\n{text}\nendobj\n" for number, text in enumerate(objects, 1))
    [(_, pixels)] = read_pages(f"%PDF-1.7\n{body}trailer<</Root 1 0 R>>".encode())
    assert pixels.shape == (300, 300, 3)
    assert pixels[220, 70].max() < 80 and pixels[70, 220].min() == 255


def test_a_truncated_jpeg_is_unreadable(signed):
    data = saved(Image.open(signed(0)[0]), "JPEG")
    assert locate(data[: len(data) // 2]).status == "unreadable"


@pytest.mark.parametrize("side", [12_500, 60_000])
@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_a_huge_image_is_refused_from_its_header(side):
    small, header = (
        saved(Image.new("1", (8, 8)), "PNG"),
        b"IHDR" + struct.pack(">II5B", side, side, 1, 0, 0, 0, 0),
    )
    data = small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:]
    assert "150,000,000" in locate(data).message


def test_too_many_pages_or_bytes_are_refused(tmp_path):
    page = Image.new("1", (8, 8))
    assert (
        "51 pages" in locate(saved(page, "TIFF", save_all=True, append_images=[page] * 50)).message
    )
    with open(tmp_path / "big.png", "wb") as file:
        file.truncate(limits.MAX_BYTES + 1)
    assert "the limit is 500,000,000" in locate(tmp_path / "big.png").message


@pytest.mark.parametrize(
    ("module", "data", "extra"),
    [("pypdfium2", b"%PDF-1.7", "pdf"), ("pillow_heif", b"\0\0\0\x18ftypheic", "heic")],
)
def test_a_missing_extra_names_its_install_command(monkeypatch, module, data, extra):
    monkeypatch.setitem(sys.modules, module, None)
    assert f"pip install 'sigtorch[{extra}]'" in locate(data).message


@pytest.mark.filterwarnings("ignore")
@given(st.sampled_from(["PNG", "JPEG", "TIFF", "BMP", "WEBP", "PDF", "G4"]), st.integers(0, 10**6))
def test_a_damaged_file_ends_in_a_status_and_is_never_accepted(enrolled, signed, kind, seed):
    image, rng = Image.open(signed(1)[0]), np.random.default_rng(seed)
    data = np.frombuffer(g4(image) if kind == "G4" else saved(image, kind), np.uint8).copy()
    data[rng.integers(len(data), size=rng.integers(30))] = rng.integers(256)
    verdict = enrolled.verify(
        "000", data[: rng.choice([len(data), rng.integers(len(data))])].tobytes()
    )
    assert verdict.decision != "accept"
    assert (verdict.status == "ok") == (verdict.score is not None)
