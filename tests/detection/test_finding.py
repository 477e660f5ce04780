import csv
from collections import defaultdict

import cv2
import numpy as np
import pytest
import torch
from PIL import Image
from torchvision.ops import box_convert, box_iou

from sigtorch import Gallery, compare, load_model, locate
from sigtorch.detection.cleaning import _by_one_pen
from sigtorch.detection.separator.network import Settings
from sigtorch.imaging.ink import darkness, resize

ZONE = (700, 330, 640, 230)


def cheque():
    page = np.full((700, 1500, 3), (225, 238, 230), np.uint8)
    for row, text in enumerate(["FIRST COUNTY BANK", "Pay to the order of", "Amount in words"]):
        cv2.putText(
            page, text, (60, 80 + 90 * row), cv2.FONT_HERSHEY_DUPLEX, 1.1, (40, 40, 40), 2, 16
        )
        cv2.line(page, (480, 85 + 90 * row), (1400, 85 + 90 * row), (60, 60, 60), 2)
    cv2.line(page, (700, 480), (1340, 480), (30, 30, 30), 2)
    cv2.putText(
        page, "Authorised signature", (860, 545), cv2.FONT_HERSHEY_DUPLEX, 0.8, (40, 40, 40), 1, 16
    )
    return page


def stamped(page):
    stamp = np.full_like(page, 255)
    for radius in (120, 85):
        cv2.circle(stamp, (900, 440), radius, (150, 90, 200), 3, 16)
    cv2.putText(stamp, "PAID", (838, 458), cv2.FONT_HERSHEY_DUPLEX, 1.6, (150, 90, 200), 3, 16)
    return cv2.multiply(page, stamp, scale=1 / 255)


def sign(page, path, x=720, y=345):
    dark, page = darkness(np.asarray(Image.open(path))), page.copy()
    area = page[y : y + dark.shape[0], x : x + dark.shape[1]]
    area[:] = area * (1 - dark[..., None] / 255)
    return page


def overlaps(found, wanted):
    return box_iou(
        *(box_convert(torch.tensor(boxes).view(-1, 4), "xywh", "xyxy") for boxes in (found, wanted))
    )


@pytest.mark.parametrize("zone", [ZONE, None])
def test_a_signature_on_a_cheque_is_found_and_scores_like_its_crop(enrolled, signed, zone):
    clean = enrolled.verify("000", signed(0)[6])
    verdict = enrolled.verify("000", sign(cheque(), signed(0)[6]), zone=zone)
    assert overlaps(verdict.box, np.add(clean.box, (720, 345, 0, 0))) > 0.85
    assert verdict.similarity == pytest.approx(clean.similarity, abs=6)


@pytest.mark.parametrize("zone", [ZONE, None])
def test_a_blank_cheque_is_unsigned_even_when_stamped(zone):
    assert locate(cheque(), zone=zone).status == "unsigned"
    assert locate(stamped(cheque()), zone=zone).status == "unsigned"


def test_a_shared_stamp_and_line_do_not_make_two_people_match(signed, signature_in):
    first, second = (
        sign(stamped(cheque()), signed(writer)[0])[300:600, 680:1400] for writer in (0, 1)
    )
    model = load_model()

    def score(*images):  # a verdict has none for an overprinted signature that does not match
        asked, known = model.describe(model.measure([*map(signature_in, images)])).split(1)
        return model.score(asked, model.enroll(known)).item()

    assert not compare(first, [second])
    assert score(first, second) < score(signed(0)[0], signed(1)[0]) + 0.3


def test_a_signature_under_a_black_stamp_is_not_rejected_but_a_clear_strangers_is(enrolled, signed):
    page = sign(cheque(), signed(0)[6])
    assert enrolled.verify("001", page).decision == "reject"
    for row in range(4):
        at = (740, 390 + 32 * row)
        cv2.putText(page, "RECEIVED WITH THANKS", at, cv2.FONT_HERSHEY_DUPLEX, 1, (0, 0, 0), 3, 16)
    assert all(enrolled.verify(writer, page).decision != "reject" for writer in ("000", "001"))


def empty_images():
    rng, white = np.random.default_rng(0), np.full((200, 500), 255, np.uint8)
    yield from (
        white,
        0 * white,
        white[:1, :1],
        white[:1],
        white * (rng.random(white.shape) > 0.002),
    )
    yield rng.normal(230, 6, white.shape).clip(0, 255).astype(np.uint8)
    yield rng.integers(0, 256, white.shape, np.uint8)
    yield cv2.line(white.copy(), (20, 150), (480, 150), 0, 3)
    yield cv2.line(white.copy(), (20, 20), (480, 180), 0, 2) | np.uint8(255) * (
        np.arange(500) % 40 > 32
    )
    yield cv2.rectangle(white.copy(), (20, 20), (480, 180), 0, 3)


@pytest.mark.parametrize("image", list(empty_images()))
def test_an_image_without_writing_is_unsigned_even_against_itself(image):
    assert compare(image, [image]).status == "unsigned"


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda grey: resize(grey, 45 / grey.shape[1]), "too small"),
        (lambda grey: 255 - darkness(grey) // 14, "too faint"),
        (lambda grey: grey[:, : grey.shape[1] // 2], "cut off"),
    ],
)
def test_a_poor_image_gets_its_reason_and_not_a_rejection(enrolled, signed, spoil, reason):
    verdict = enrolled.verify("000", spoil(np.asarray(Image.open(signed(0)[6]))))
    assert (verdict.status, verdict.decision) == ("poor_quality", None)
    assert reason in verdict.message


def test_a_zone_is_clamped_to_the_page_and_may_not_cut_the_signature(enrolled, signed):
    page = sign(cheque(), signed(0)[6])
    assert enrolled.verify("000", page, zone=(700, 330, 5000, 5000)).status == "ok"
    assert enrolled.verify("000", page, zone=(700, 330, 150, 230)).status == "poor_quality"
    assert "off the 1500 x 700 page" in enrolled.verify("000", page, zone=(1600, 0, 9, 9)).message


def test_a_specimen_sheet_enrols_its_repeats_and_not_other_writing(tmp_path, signed):
    sheet = np.full((1500, 1800, 3), 250, np.uint8)
    for index, path in enumerate([*signed(0)[:5], signed(1)[0]]):
        x, y = 80 + 820 * (index % 2), 100 + 420 * (index // 2)
        sheet = sign(
            cv2.rectangle(sheet, (x, y), (x + 820, y + 420), (0, 0, 0), 3), path, x + 50, y + 100
        )
    assert len(locate(sheet).boxes) == 6
    [result] = Gallery(tmp_path / "bank.db").enroll("alice", sheet)
    assert result.added == 5 and "was left out" in result.warnings[0]


def test_a_clerk_who_signed_twice_is_not_enrolled_in_the_customers_place(tmp_path, signed):
    page = np.full((1500, 900, 3), 250, np.uint8)
    for row, path in enumerate([signed(0)[0], *signed(1)[:2]]):
        page = sign(page, path, 100, 50 + 550 * row)
    [result] = Gallery(tmp_path / "bank.db").enroll("alice", page)
    assert result.status == "poor_quality" and "give a zone" in result.message


def test_a_blot_on_pale_writing_does_not_set_its_scale(enrolled, signed):
    pale = 255 - darkness(np.asarray(Image.open(signed(0)[6]))) // 4
    clean = enrolled.verify("000", pale)
    blotted = cv2.circle(pale.copy(), cv2.minMaxLoc(pale)[2], 3, 0, -1)
    assert enrolled.verify("000", blotted).similarity == pytest.approx(clean.similarity, abs=3)


def test_real_blank_cheques_are_unsigned(real):
    with open(real / "ssbi" / "cheque-zones.csv") as file:
        for name, *zone in list(csv.reader(file))[1:]:
            assert locate(real / "ssbi" / name, zone=tuple(map(int, zone))).status == "unsigned"
    for path in (real / "ssbi" / "cheques").iterdir():
        assert locate(path).status == "unsigned"


def test_signatures_on_real_sheets_are_located(real):
    boxes, found = defaultdict(list), []
    with open(real / "ssbi" / "signatures.csv") as file:
        for name, _, _, *box in list(csv.reader(file))[1:]:
            boxes[name].append(list(map(int, box)))
    for name, wanted in list(boxes.items())[::3]:
        hits = overlaps(locate(real / "ssbi" / name).boxes, wanted) >= 0.5
        found += hits.any(0).tolist()
        assert (~hits.any(1)).sum() <= 1
    assert np.mean(found) >= 0.95


def test_an_icon_and_a_piece_of_a_rule_beside_a_pale_signature_are_not_its_ink():
    own = np.zeros((200, 400), np.uint8)
    cv2.putText(own, "M. Sen", (60, 130), cv2.FONT_HERSHEY_SCRIPT_SIMPLEX, 2, 90)
    cv2.circle(own, (330, 150), 2, 90, -1)  # a full stop outside the box
    dark = cv2.line(cv2.circle(own.copy(), (290, 45), 22, 230, -1), (60, 175), (90, 175), 230, 3)
    assert np.array_equal(_by_one_pen(dark, (50, 60, 260, 90), Settings()), own)
