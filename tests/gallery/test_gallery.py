import shutil
import sqlite3
import stat
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from sigtorch import Gallery, SigtorchError, compare
from sigtorch.data.synthetic.alterations import jpeg
from sigtorch.data.synthetic.writers import synthetic_writer
from sigtorch.gallery import enrolling
from sigtorch.imaging.ink import resize

FIXTURES = Path(__file__).parents[1] / "fixtures"
BLANK = np.full((100, 300), 255, np.uint8)


@pytest.fixture
def gallery(tmp_path):
    with Gallery(tmp_path / "bank.db") as gallery:
        yield gallery


def test_genuine_signatures_pass_and_others_do_not(enrolled, signed):
    def decisions(pick):
        return [enrolled.verify(f"{w:03}", path).decision for w in range(6) for path in pick(w)]

    genuine = decisions(lambda w: signed(w)[5:])
    assert genuine.count("accept") >= 13 and "reject" not in genuine
    assert "accept" not in decisions(lambda w: signed(w, "forged"))
    assert set(decisions(lambda w: signed(w + 1)[:2])) == {"reject"}


def test_a_gallery_and_compare_agree(enrolled, signed):
    assert enrolled.verify("001", signed(1)[6]).score == compare(signed(1)[6], signed(1)[:5]).score


def test_the_kinds_of_failure_are_told_apart(enrolled, signed):
    tiny = resize(np.asarray(Image.open(signed(0)[6])), 0.08)
    verdicts = [enrolled.verify("000", image) for image in (b"junk", BLANK, tiny)]
    verdicts.append(enrolled.verify("0", signed(0)[6]))
    assert [v.status for v in verdicts] == [
        "unreadable",
        "unsigned",
        "poor_quality",
        "unknown_writer",
    ]
    assert all(
        v.message and v.decision is v.score is v.similarity is None and not v for v in verdicts
    )


def test_identify_names_the_writer_or_nobody(enrolled, signed):
    assert [enrolled.identify(signed(w)[7]).writer for w in range(8)] == [
        *enrolled.writers(),
        None,
        None,
    ]
    stranger = enrolled.identify(signed(7)[0])
    scores = [candidate.score for candidate in stranger.candidates]
    assert (
        stranger.decision == "reject"
        and len(scores) == 5
        and scores == sorted(scores, reverse=True)
    )


def test_identify_follows_changes_made_by_another_process(gallery, signed):
    gallery.enroll("a", signed(0)[:3])
    assert gallery.identify(signed(1)[7]).writer is None
    Gallery(gallery.store.path).enroll("b", signed(1)[:3])
    assert gallery.identify(signed(1)[7]).writer == "b"
    Gallery(gallery.store.path).remove("b")
    assert gallery.identify(signed(1)[7]).writer is None


@pytest.mark.parametrize(
    "alter",
    [
        np.copy,
        lambda grey: resize(grey, 0.6),
        lambda grey: jpeg(grey, 1, 30),
        lambda grey: cv2.resize(grey, None, fx=1.12, fy=1),
        lambda grey: grey[:, grey.shape[1] // 5 :],
        lambda grey: np.dstack([grey, grey, grey // 2 + 127]),
        lambda grey: Image.fromarray(grey).rotate(
            70, Image.BICUBIC, True, fillcolor=int(grey[0, 0])
        ),
    ],
)
def test_an_altered_copy_of_a_reference_goes_to_review(enrolled, signed, alter):
    verdict = enrolled.verify("002", alter(np.asarray(Image.open(signed(2)[3]))))
    assert (verdict.decision, verdict.flags) == ("review", ["copy"])


def test_real_repeats_are_not_copies(enrolled, signed):
    assert not any(
        enrolled.verify(f"{w:03}", path).flags for w in range(6) for path in signed(w)[5:]
    )


def test_the_same_image_counts_once_and_a_copy_changes_no_score(gallery, enrolled, signed):
    paths = signed(0)[:5]
    gallery.enroll("a", paths)
    assert [result.added for result in gallery.enroll("a", [paths[0], Image.open(paths[1])])] == [
        0,
        0,
    ]
    assert gallery.writers() == {"a": 5}
    [result] = gallery.enroll("a", resize(np.asarray(Image.open(paths[0])), 0.9))
    assert "is a copy" in result.warnings[0]
    assert gallery.verify("a", signed(0)[6]).score == enrolled.verify("000", signed(0)[6]).score


def test_too_many_references_add_none(gallery, signed, monkeypatch):
    monkeypatch.setattr(enrolling, "MAX_REFERENCES", 3)
    gallery.enroll("a", signed(0)[:2])
    assert "at most" in gallery.enroll("a", signed(0)[2:4])[0].message
    assert gallery.writers() == {"a": 2}


def test_only_a_successful_enrolment_creates_the_file_for_its_owner_alone(gallery, signed):
    for attempt in (
        gallery.writers,
        lambda: gallery.verify("a", signed(0)[0]),
        lambda: gallery.remove("a"),
    ):
        with pytest.raises(SigtorchError, match="no gallery"):
            attempt()
    gallery.enroll("a", BLANK)
    assert not gallery.store.path.exists()
    gallery.enroll("a", signed(0)[0])
    assert stat.S_IMODE(gallery.store.path.stat().st_mode) == 0o600


def test_references_are_kept_without_loss(enrolled, signed, signature_in):
    kept, read = enrolled.store.references("003")[0].signature, signature_in(signed(3)[0])
    assert np.array_equal(kept.dark, read.dark) and np.array_equal(kept.scan, read.scan)


def test_remove_leaves_none_of_a_writers_bytes(gallery, signed):
    gallery.enroll("keeper", signed(0)[:2])
    gallery.enroll("leaver", signed(1)[:3])
    query = """SELECT ink, scan, profile, summary
        FROM refs JOIN descriptions USING (writer) WHERE writer = 'leaver' """
    with closing(sqlite3.connect(gallery.store.path)) as db:
        traces = [b"leaver", *(blob[-300:-280] for row in db.execute(query) for blob in row)]
    assert sum(trace in gallery.store.path.read_bytes() for trace in traces) > 10
    gallery.remove("leaver")
    [file] = gallery.store.path.parent.iterdir()
    assert not any(trace in file.read_bytes() for trace in traces)
    assert gallery.writers() == {"keeper": 2}


def test_hostile_text_stays_text(gallery, signed, tmp_path):
    name, image = "=\"'); DROP TABLE refs;--<script>../ü", tmp_path / "<img src=x onerror=f()>.png"
    shutil.copy(signed(0)[6], image)
    gallery.enroll(name.replace("ü", "u\u0308"), signed(0)[:3])
    assert gallery.writers() == {name: 3}
    gallery.verify(name, image, report=tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "<script" not in page and "<img src=x" not in page and "&lt;script&gt;" in page
    assert gallery.model.digest in page


def test_a_report_cannot_take_the_gallerys_place(enrolled, signed):
    with pytest.raises(SigtorchError, match="must end in"):
        enrolled.verify("000", signed(0)[6], report=enrolled.store.path)
    assert len(enrolled.writers()) == 6


def run_sql(path, statement):
    with closing(sqlite3.connect(path)) as db:
        db.execute(statement)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_bytes(b"image,writer\n" * 50), "not a gallery"),
        (lambda path: path.write_bytes(b"x"), "not a sigtorch gallery"),
        (lambda path: run_sql(path, "PRAGMA application_id = 0"), "not a sigtorch gallery"),
        (lambda path: run_sql(path, "PRAGMA user_version = 99"), "newer"),
        (lambda path: path.write_bytes(path.read_bytes()[:100_000]), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:-200_000] + bytes(200_000)), "damaged"),
    ],
)
def test_a_damaged_foreign_or_newer_file_is_not_written_to(
    enrolled, signed, tmp_path, spoil, cause
):
    path = Path(shutil.copy(enrolled.store.path, tmp_path))
    spoil(path)
    before = path.read_bytes()
    with pytest.raises(SigtorchError, match=cause):
        Gallery(path).enroll("new", signed(7)[0])
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("kind", "version", "score"),
    [
        ("stroke", 1, -0.172),
        ("mlp", 1, -1.317),
        ("rules3ext", 1, -1.327),
        ("stroke", 2, 3.593),
        ("mlp", 2, -1.256),
        ("rules3ext", 2, -0.422),
    ],
)
def test_files_of_each_format_open_and_score_as_they_did(tmp_path, kind, version, score):
    path = shutil.copy(FIXTURES / f"gallery-{version}.db", tmp_path)
    gallery = Gallery(path, FIXTURES / f"{kind}-{version}.safetensors")
    assert gallery.writers() == {"007": 3, "Müller": 3}
    genuine, stranger = FIXTURES / "007.png", synthetic_writer(99, 1)[0].source
    assert gallery.identify(genuine).candidates[0].writer == "007"
    assert gallery.verify("007", genuine).score == pytest.approx(score, abs=0.02)
    assert gallery.verify("007", stranger).score < score
    gallery.verify("007", genuine, report=tmp_path / "report.html")
    reason = {
        "stroke": "differs most",
        "mlp": "times their spread",
        "rules3ext": "then decision is",
    }
    assert reason[kind] in (tmp_path / "report.html").read_text()
