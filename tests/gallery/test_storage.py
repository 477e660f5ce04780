import resource
import shutil
import signal
import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from sigtorch import Gallery, SigtorchError
from sigtorch.gallery.migrations import FORMAT

FIXTURES = Path(__file__).parents[1] / "fixtures"


def query(path, statement):
    with closing(sqlite3.connect(path)) as db, db:
        return db.execute(statement).fetchall()


@contextmanager
def files_of_at_most(size):
    """A write past this size fails, as on a full disk."""
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
        signal.signal(signal.SIGXFSZ, handler)


@pytest.fixture
def released(tmp_path):
    return Path(shutil.copy(FIXTURES / "gallery-1.db", tmp_path))


def test_a_released_gallery_is_read_as_it_is_and_migrated_whole_by_a_write(released, signed):
    references = "SELECT id, writer, digest, image, sha256, place, ink, scan FROM refs ORDER BY id"
    rows, gallery = query(released, references), Gallery(released)
    verdict = gallery.verify("007", FIXTURES / "007.png")
    assert "Did you mean 'Müller'?" in gallery.verify("müller", FIXTURES / "007.png").message
    assert verdict.status == "ok" and query(released, "PRAGMA user_version") == [(1,)]

    gallery.enroll("new", signed(0)[:2])
    assert query(released, "PRAGMA user_version") == [(FORMAT,)]
    assert query(released, references)[:6] == rows
    assert Gallery(released).verify("007", FIXTURES / "007.png") == verdict
    assert "Did you mean 'Müller'?" in gallery.verify("müller", FIXTURES / "007.png").message
    assert [
        one.added is None for name in ("007", "new") for one in gallery.store.references(name)[:1]
    ] == [True, False]


def test_a_migrated_gallery_has_the_tables_of_a_new_one(released, enrolled):
    Gallery(released).remove("007")
    schema = "SELECT name, sql FROM sqlite_schema ORDER BY name"
    assert query(released, schema) == query(enrolled.store.path, schema)


def test_on_a_full_disk_reads_work_and_a_failed_write_changes_nothing(released, signed):
    before, image = released.read_bytes(), FIXTURES / "007.png"
    with files_of_at_most(len(before)):
        assert Gallery(released).verify("007", image).status == "ok"
        assert Gallery(released).identify(image).writer == "007"
        with pytest.raises(SigtorchError, match="Cannot use the gallery"):
            Gallery(released).enroll("new", signed(0)[:5])
    assert Gallery(released).writers() == {"007": 3, "Müller": 3}


def test_an_enrolment_that_was_saved_succeeds_though_its_cache_does_not_fit(tmp_path, signed):
    Gallery(tmp_path / "roomy.db").enroll("a", signed(0)[:3])
    gallery = Gallery(tmp_path / "tight.db")
    with files_of_at_most((tmp_path / "roomy.db").stat().st_size - 30_000):
        assert [result.added for result in gallery.enroll("a", signed(0)[:3])] == [1, 1, 1]
    assert query(gallery.store.path, "SELECT * FROM descriptions") == []
    assert gallery.writers() == {"a": 3}


def test_a_removal_whose_rewrite_failed_says_so_and_can_be_repeated(released, monkeypatch):
    class Full(sqlite3.Connection):
        def execute(self, statement, *values):
            if statement == "VACUUM":
                raise sqlite3.OperationalError("database or disk is full")
            return super().execute(statement, *values)

    connect, gallery = sqlite3.connect, Gallery(released)
    with monkeypatch.context() as patch:
        patch.setattr(sqlite3, "connect", lambda *a, **k: connect(*a, **k, factory=Full))
        with pytest.raises(SigtorchError, match=r"is removed, but .* full\. Repeat"):
            gallery.remove("Müller")
    size = released.stat().st_size
    assert gallery.writers() == {"007": 3}
    assert "earlier erasure" in gallery.remove("Müller").message
    assert released.stat().st_size < size and "Müller".encode() not in released.read_bytes()
    with pytest.raises(SigtorchError, match="No writer"):
        gallery.remove("Müller")


def test_a_case_of_format_2_opens_with_its_decision_and_its_evidence(tmp_path):
    gallery = Gallery(shutil.copy(FIXTURES / "gallery-2.db", tmp_path))
    [case] = (one.to_dict() for one in gallery.cases(search="cheque=0041"))
    assert (case["writer"], case["decision"], case["similarity"]) == ("007", "accept", 87.8)
    assert [review["reason"] for review in case["reviews"]] == ["Confirmed by phone"]
    gallery.report(case["case"], tmp_path / "case.html")
    assert (tmp_path / "case.html").read_text().count("data:image/") >= 5
