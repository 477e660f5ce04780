import hashlib
import io
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image

from sigtorch import SigtorchError, compare, locate, weights
from sigtorch.data.samples import Sample
from tests.cheques import signed_cheque as cheque


def pages(*images):
    first, *rest = (
        Image.fromarray(i) if isinstance(i, np.ndarray) else Image.open(i) for i in images
    )
    first.save(file := io.BytesIO(), "TIFF", save_all=True, append_images=rest)
    return file.getvalue()


@pytest.fixture(scope="module")
def accepted(enrolled, signed):
    """Each of three writers' best signature that is not a reference."""
    best = [
        max(signed(w)[5:], key=lambda path: enrolled.verify(f"{w:03}", path).score)
        for w in range(3)
    ]
    assert all(enrolled.verify(f"{w:03}", path) for w, path in enumerate(best))
    return best


@pytest.mark.parametrize("writer", range(3))
def test_a_genuine_signature_does_not_vouch_for_a_forged_one(enrolled, signed, accepted, writer):
    verdict = enrolled.verify(f"{writer:03}", pages(accepted[writer], signed(writer, "forged")[0]))
    assert (verdict.decision, verdict.flags, verdict.page) == ("review", ["conflict"], 1)
    assert [(one.page, one.outcome) for one in verdict.signatures] == [
        (1, "judged"),
        (2, "conflict"),
    ]


@pytest.mark.parametrize("writer", range(3))
def test_a_cosigner_is_no_conflict(enrolled, signed, accepted, writer):
    verdict = enrolled.verify(f"{writer:03}", pages(signed(7)[0], accepted[writer]))
    assert verdict and [one.outcome for one in verdict.signatures] == ["other", "judged"]


def test_a_pil_image_is_the_frame_that_it_stands_at(enrolled, signed, accepted):
    image = Image.open(io.BytesIO(pages(accepted[0], signed(0, "forged")[0])))
    image.seek(1)
    assert (
        enrolled.verify("000", image).score == enrolled.verify("000", signed(0, "forged")[0]).score
    )


def test_a_match_on_the_back_of_a_cheque_is_an_endorsement(enrolled, signed, accepted):
    endorsed = pages(cheque(signed(7)[0]), cheque(accepted[0]))
    verdict = enrolled.verify("000", endorsed)
    assert (verdict.decision, verdict.flags, verdict.page) == ("review", ["endorsement"], 2)
    assert enrolled.verify("000", endorsed, page=2)
    assert enrolled.verify("000", pages(cheque(accepted[0]), cheque(signed(7)[0])))
    assert enrolled.verify("000", pages(cheque(), cheque(signed(7)[0]))).status == "unsigned"


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_any_way_up_gives_the_same_verdict_in_the_files_own_frame(enrolled, accepted, degrees):
    page = cheque(accepted[1])
    upright, turned = (enrolled.verify("001", np.rot90(page, -k)) for k in (0, degrees // 90))
    assert turned and (upright.rotation, turned.rotation) == (0, degrees)
    assert turned.similarity == pytest.approx(upright.similarity, abs=2.5)
    x, y, width, height = upright.box
    marked = np.zeros_like(page)
    marked[y : y + height, x : x + width] = 1
    assert turned.box == pytest.approx(
        cv2.boundingRect(np.rot90(marked, -degrees // 90).copy()), abs=6
    )
    assert enrolled.identify(np.rot90(page, -degrees // 90)).writer == "001"


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda grey: cv2.GaussianBlur(grey, (0, 0), 5), "out of focus"),
        (lambda grey: grey[:, : grey.shape[1] // 2], "cut off"),
    ],
)
def test_a_poor_signature_does_not_vanish_beside_a_strangers(enrolled, signed, spoil, cause):
    poor = spoil(np.asarray(Image.open(signed(0)[6])))
    verdict = enrolled.verify("000", pages(signed(7)[0], poor))
    assert verdict.decision == "review" or cause in verdict.message


@pytest.mark.parametrize("writer", range(6))
def test_half_a_signature_in_the_middle_of_a_page_is_not_rejected(enrolled, signed, writer):
    grey = np.asarray(Image.open(signed(writer)[6]))
    half = np.pad(grey[:, : grey.shape[1] // 2], 80, constant_values=int(np.median(grey)))
    verdict = enrolled.verify(f"{writer:03}", half)
    assert verdict.decision not in ("accept", "reject") and "cut off" not in (verdict.message or "")


def test_a_lower_strictness_accepts_more_and_85_is_always_its_threshold(enrolled, signed):
    images = [*signed(2)[5:], *signed(2, "forged"), signed(3)[0]]
    counts = []
    for level in ("high", "medium", "low"):
        verdicts = [enrolled.verify("002", image, strictness=level) for image in images]
        assert all(bool(verdict) == (verdict.similarity >= 85) for verdict in verdicts)
        assert verdicts[-1].decision == "reject" and verdicts[-1].log10_lr < -1
        counts.append(sum(map(bool, verdicts)))
    assert counts == sorted(counts)
    with pytest.raises(SigtorchError, match="high, medium or low"):
        compare(images[0], images[1], strictness="strict")


def test_a_case_names_its_input_its_references_and_all_its_weights(enrolled, signed):
    case = enrolled.verify_sample(Sample.of(signed(1)[6], "001"))
    assert case.sha256 == hashlib.sha256(signed(1)[6].read_bytes()).hexdigest()
    assert case.outcome.references == tuple(one.id for one in enrolled.store.references("001"))
    shipped = {hashlib.sha256(path.read_bytes()).hexdigest() for path in weights.SHIPPED.iterdir()}
    assert set(case.method.digests.values()) == shipped


def test_each_signer_needs_ink_of_their_own(enrolled, signed, accepted):
    def decide(*paths):
        sample = replace(Sample.of(cheque(*paths)), signers=("000", "001", "002"), need=2)
        return enrolled.verify_sample(sample).outcome.decision

    assert decide(accepted[0], accepted[2]) == "accept"
    assert decide(accepted[0], signed(0)[5]) != "accept"
    assert decide(accepted[0], signed(7)[0]) == decide(accepted[0]) == "reject"


@pytest.mark.parametrize("writer", range(1, 6))
def test_a_rule_is_not_rejected_for_one_signers_poor_image(enrolled, signed, accepted, writer):
    poor = cv2.GaussianBlur(np.asarray(Image.open(signed(writer)[6])), (0, 0), 8)
    verdict = enrolled.verify(image=pages(accepted[0], poor), signers=f"000|{writer:03}", need=2)
    assert verdict.decision != "reject" and verdict.missing == []


def test_a_cosigner_or_a_turn_raises_only_the_threshold_that_keeps_strangers_out(
    enrolled, signed, accepted
):
    def rise(image, level):
        samples = (Sample.of(i, "000", strictness=level) for i in (accepted[0], image))
        alone, tried = (enrolled.verify_sample(one).outcome.thresholds for one in samples)
        return np.exp((tried.accept - alone.accept) / alone.accept_tail)

    for image in (pages(signed(7)[0], accepted[0]), Image.open(accepted[0]).rotate(180)):
        assert [rise(image, "high"), rise(image, "low")] == pytest.approx([1, 2])
    assert rise(pages(signed(0, "forged")[0], accepted[0]), "high") == pytest.approx(2)


def test_a_bare_signature_is_found_in_a_zone_that_fits_it_tightly(enrolled, signed):
    for writer in range(6):
        crop = np.asarray(Image.open(signed(writer)[6]))
        page = np.pad(crop, 900, constant_values=int(np.median(crop)))
        [box] = locate(page).boxes
        assert enrolled.verify(f"{writer:03}", page, zone=box).box == pytest.approx(box, abs=4)
