import signal
import subprocess
import sys
import time

import cv2
import numpy as np
import pytest
from PIL import Image

from sigtorch import Gallery, SigtorchError, compare
from sigtorch.data.synthetic.bending import perspective


@pytest.fixture
def gallery(tmp_path):
    return Gallery(tmp_path / "bank.db")


def statuses(results):
    return [result.status for result in results]


def test_a_second_person_is_not_stored_under_the_same_id(gallery, signed):
    gallery.enroll("a", signed(0)[:5])
    assert statuses(gallery.enroll("a", [*signed(1)[:5], signed(0)[5]])) == ["mismatch"] * 5 + [
        "ok"
    ]
    assert gallery.writers() == {"a": 6} and gallery.verify("a", signed(1)[6]).decision == "reject"
    assert statuses(gallery.enroll("a", signed(1)[:2], force=True)) == ["ok"] * 2
    assert gallery.writers() == {"a": 8}


def test_two_strays_do_not_vouch_for_each_other_and_a_bad_file_stops_nothing(gallery, signed):
    results = gallery.enroll("a", [*signed(1)[:2], b"junk", *signed(0)[:3]])
    assert statuses(results) == ["mismatch", "mismatch", "unreadable", "ok", "ok", "ok"]
    assert gallery.writers() == {"a": 3}


@pytest.mark.parametrize("counts", [(1, 1), (4, 4), (2, 2, 2), (2, 1, 1)])
def test_with_no_majority_nothing_is_stored_and_nothing_is_accepted(gallery, signed, counts):
    images = [path for writer, count in enumerate(counts) for path in signed(writer)[:count]]
    assert set(statuses(gallery.enroll("a", images))) == {"mismatch"}
    assert not gallery.store.path.exists()
    verdict = compare(signed(0)[7], images, strictness="low")
    assert (verdict.decision, verdict.flags) == ("review", ["mismatch"])


def test_photos_of_one_signature_neither_outvote_nor_steady_a_writer(gallery, signed):
    rng, grey = np.random.default_rng(0), np.asarray(Image.open(signed(1)[0]))
    photos = [perspective(grey, 0.1, rng) for _ in range(3)]
    assert statuses(gallery.enroll("a", [*photos, *signed(0)[:2]])) == ["mismatch"] * 3 + ["ok"] * 2
    assert "is a copy" in gallery.enroll("b", photos[:2])[1].warnings[0]
    assert gallery.verify("b", signed(1)[6]).score == compare(signed(1)[6], photos[0]).score


def test_a_reference_that_is_upside_down_is_stored_the_right_way_up(gallery, enrolled, signed):
    gallery.enroll("a", [*signed(0)[:4], Image.open(signed(0)[4]).rotate(180)])
    scores = [
        one.verify(name, signed(0)[6]).score for one, name in ((gallery, "a"), (enrolled, "000"))
    ]
    assert gallery.writers() == {"a": 5} and scores[0] == pytest.approx(scores[1], abs=0.3)


@pytest.mark.parametrize("degrees", [90, 180])
def test_two_references_that_lie_different_ways_up_are_both_stored(gallery, signed, degrees):
    turned = Image.open(signed(0)[0]).rotate(degrees, expand=True)
    assert statuses(gallery.enroll("a", [turned, signed(0)[1]])) == ["ok", "ok"]
    assert statuses(gallery.enroll("b", [turned, signed(1)[1]])) == ["mismatch", "mismatch"]


def test_an_id_that_differs_in_case_or_spacing_gets_a_hint(gallery, signed):
    gallery.enroll("Anna Lee", signed(0)[0])
    assert "Did you mean 'Anna Lee'?" in gallery.verify("annalee", signed(0)[1]).message
    assert "Did you mean 'Anna Lee'?" in gallery.enroll("ANNA  LEE", signed(0)[1])[0].warnings[0]


@pytest.mark.parametrize(
    ("writer", "cause"),
    [("c1.PNG", "like an image"), ("x" * 10**7, "at most")],
    ids=["image", "long"],
)
def test_an_id_that_must_be_a_mistake_is_refused(gallery, signed, writer, cause):
    with pytest.raises(SigtorchError, match=cause) as refusal:
        gallery.enroll(writer, signed(0)[0])
    assert len(str(refusal.value)) < 200 and not gallery.store.path.exists()


def ring(rng):
    angles = np.linspace(0, 6.6, 60) + rng.normal(0, 0.2)
    radii = 70 + 4 * np.sin(2 * angles + rng.uniform(0, 6)) + rng.normal(0, 2) * angles
    points = np.column_stack([1.2 * np.cos(angles), np.sin(angles)]) * radii[:, None] + 130
    return cv2.polylines(np.full((260, 260), 255, np.uint8), [points.astype(int)], False, 0, 3, 16)


def test_references_that_anybody_could_redraw_vouch_for_nothing(gallery):
    rng = np.random.default_rng(0)
    results = gallery.enroll("a", [ring(rng) for _ in range(3)], force=True)
    assert results[0].flags == ["simple"] and "so plain" in results[0].warnings[0]
    verdicts = [gallery.verify("a", ring(rng), strictness="low") for _ in range(5)]
    assert not any(verdicts) and any("simple" in verdict.flags for verdict in verdicts)


@pytest.mark.skipif(sys.platform == "win32", reason="it sends SIGINT")
def test_an_interrupted_batch_lists_exactly_the_writers_that_it_saved(gallery, signed, tmp_path):
    rows = [f"{path},{number}" for number in range(400) for path in signed(number % 8)[:3]]
    (tmp_path / "cards.csv").write_text("\n".join(["image,writer", *rows]))
    command = [
        sys.executable,
        "-m",
        "sigtorch",
        "enroll",
        gallery.store.path,
        "--from",
        "cards.csv",
    ]
    process = subprocess.Popen(
        command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )
    while process.poll() is None and not (gallery.store.path.exists() and gallery.writers()):
        time.sleep(0.05)
    process.send_signal(signal.SIGINT)
    out, errors = process.communicate(timeout=60)
    saved = gallery.writers()
    assert process.returncode == 2 and f"Interrupted. {len(saved)} of 400 writers" in errors
    assert {line.split()[1] for line in out.splitlines() if ".png" in line} == set(saved)
