"""Synthetic pages that rules for grouping marks once got wrong. One writer signed them all."""

from pathlib import Path

import cv2
import numpy as np
import pytest

from sigtorch import Gallery, locate
from sigtorch.data.synthetic.lettering import Fonts
from sigtorch.imaging.boxes import iou
from sigtorch.imaging.reading import read_pages

PAGES = Path(__file__).parents[1] / "fixtures" / "pages"
SIGNED = {
    "filled-cheque.png": (1294, 494, 212, 60),
    "filled-cheque-neat.png": (1294, 494, 212, 60),
    "tick-across-letter.png": (641, 716, 318, 89),
    "stroke-through-signature.png": (641, 716, 318, 89),
    "black-surround.png": (901, 906, 318, 89),
    "dark-desk.jpg": (745, 830, 260, 70),
}


@pytest.fixture(scope="module")
def gallery(tmp_path_factory):
    gallery = Gallery(tmp_path_factory.mktemp("pages") / "bank.db")
    gallery.enroll("a", sorted(PAGES.glob("card-*")))
    return gallery


@pytest.mark.parametrize("name", SIGNED)
def test_the_signature_and_nothing_else_is_found_and_judged(gallery, name):
    verdict = gallery.verify("a", PAGES / name)
    assert verdict.decision in ("accept", "review") and len(verdict.signatures) == 1
    assert iou(verdict.box, SIGNED[name]) > 0.8


@pytest.mark.parametrize(
    ("name", "right"),
    [
        ("filled-cheque-unsigned.png", "unsigned"),
        ("script-logo.png", "unsigned"),
        ("printed-devanagari.png", "unsigned"),
        ("four-signers.png", "accept review"),
        ("small-bitonal.png", "accept review poor_quality"),
        ("rescanned-copy.png", "review poor_quality"),
        ("upside-down.png", "accept review"),
        ("cut-off.png", "poor_quality"),
        ("genuine-then-forged.tif", "review"),
    ],
)
def test_each_page_gets_its_right_answer(gallery, name, right):
    verdict = gallery.verify("a", PAGES / name)
    assert (verdict.decision or verdict.status) in right.split()


@pytest.mark.parametrize("zone", [(630, 705, 340, 115), "52%,44%,30%,8%"])
def test_a_zone_in_pixels_or_in_shares_finds_the_same_ink(gallery, zone):
    whole, zoned = (
        gallery.verify("a", PAGES / "stroke-through-signature.png", zone=z) for z in (None, zone)
    )
    assert zoned.decision in ("accept", "review") and iou(zoned.box, whole.box) > 0.9


@pytest.mark.parametrize(
    ("name", "added"),
    [("filled-cheque.png", 1), ("four-signers.png", 0), ("cut-off.png", 0), ("script-logo.png", 0)],
)
def test_enrolment_takes_one_persons_whole_signatures_only(tmp_path, name, added):
    assert Gallery(tmp_path / "bank.db").enroll("a", PAGES / name)[0].added == added


def test_four_signers_in_a_column_get_four_boxes():
    assert len(locate(PAGES / "four-signers.png").boxes) == 4


def test_a_printed_name_is_no_signature():
    rng, fonts = np.random.default_rng(0), Fonts(None)
    assert not any(locate(255 - np.pad(fonts.name("print", rng), 20)).boxes for _ in range(10))


def test_a_page_that_was_scanned_askew_is_straightened(signature_in):
    [(_, page)] = read_pages(PAGES / "tick-across-letter.png")
    turn = cv2.getRotationMatrix2D((600, 780), 7, 1)
    askew = cv2.warpAffine(page, turn, page.shape[1::-1], borderValue=(255,) * 3)
    points = [signature_in(image).trace.points for image in (page, askew)]
    tilts = [np.angle(np.mean((one - one.mean()) ** 2), deg=True) / 2 for one in points]
    assert tilts[1] == pytest.approx(tilts[0], abs=1)
