import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from sigtorch import Gallery, SigtorchError, compare
from sigtorch.data.samples import Sample
from sigtorch.detection.quality import CUT_OFF
from sigtorch.gallery import records
from sigtorch.gallery.database import Unconfirmed
from tests.cheques import accepted, cheque

FIXTURES = Path(__file__).parents[1] / "fixtures"
SAID = {"reviewer": "Ines", "reason": "Confirmed by phone"}

# Records one case again and again, each time in a child that is killed one SQL statement later.
KILL_AT_EVERY_STATEMENT = """
import itertools, os, shutil, signal, sqlite3, sys
from sigtorch import Gallery
from sigtorch.data.samples import Sample
from sigtorch.gallery.database import Database
from sigtorch.gallery.records import Records
source, folder, image = sys.argv[1:]
sample, connect = Sample.of(image, "a"), sqlite3.connect
case = Gallery(source).verify_sample(sample, evidence=True)

def doomed(*arguments, **options):
    db = connect(*arguments, **options)
    db.execute("PRAGMA cache_size = 1")  # so that a transaction reaches the file before it ends
    db.set_trace_callback(lambda _: next(left) or os.kill(os.getpid(), signal.SIGKILL))
    return db

for moment in itertools.count():
    path = shutil.copy(source, f"{folder}/{moment}.db")
    if not os.fork():
        left, sqlite3.connect = itertools.count(moment, -1), doomed
        Records(Database(path)).add(case, sample)
        os._exit(0)
    if not os.wait()[1]:
        break
"""


@pytest.fixture
def gallery(enrolled, tmp_path):
    (tmp_path / "gallery").mkdir()
    return Gallery(shutil.copy(enrolled.store.path, tmp_path / "gallery"))


def rows(gallery, statement):
    with closing(sqlite3.connect(gallery.store.path)) as db, db:
        return db.execute(statement).fetchall()


def test_a_case_stays_as_it_was_after_references_and_weights_change(gallery, signed, tmp_path):
    sample = Sample.of(signed(0, "forged")[0], "000").with_extra({"$": "1,250", "é": ""})
    case = gallery.verify_sample(sample, record=True)
    gallery.report(case.id, tmp_path / "then.html")
    gallery.remove("000", reference=gallery.references("000")[0].id)
    gallery.enroll("000", signed(0)[5])

    later = Gallery(gallery.store.path, FIXTURES / "mlp-1.safetensors")
    later.report(case.id, tmp_path / "now.html")
    assert later.records.get(case.id) == case
    assert (tmp_path / "now.html").read_text() == (tmp_path / "then.html").read_text()
    assert later.verify_sample(sample, record=True) == replace(case, is_earlier=True)


def test_only_the_same_name_bytes_claim_and_row_are_the_same_case(gallery, signed, tmp_path):
    def case(name, source, writer="000", **options):
        return gallery.verify(
            writer, shutil.copy(source, tmp_path / name), record=True, **options
        ).case

    first, second = signed(0)[5:7]
    assert [
        case("a.png", first),
        case("a.png", first),
        case("b.png", first),
        case("a.png", second),
        case("a.png", first, "001"),
        case("a.png", first, extra={"presented": "again"}),
        case("a.png", __file__),
        case("a.png", FIXTURES / "gallery-1.db"),
        case("a.png", __file__),
    ] == ["1", "1", "2", "3", "4", "5", "6", "7", "6"]
    assert len(gallery.cases()) == 7


def test_a_case_that_could_not_be_judged_is_judged_once_it_can_be(gallery, signed):
    assert gallery.verify("new", signed(7)[6], record=True).status == "unknown_writer"
    gallery.enroll("new", signed(7)[:3])
    verdict = gallery.verify("new", signed(7)[6], record=True)
    assert [(one.case, one.score) for one in gallery.cases()] == [("1", verdict.score)]


def test_a_decision_is_added_and_never_overwritten(gallery, signed):
    case = gallery.verify("000", signed(1)[0], record=True).case

    def decide(reviewer):
        try:
            return Gallery(gallery.store.path).decide(case, "reject", reviewer=reviewer, reason="x")
        except Unconfirmed as error:
            return str(error)

    with ThreadPoolExecutor(4) as pool:
        answers = dict(zip("ABCD", pool.map(decide, "ABCD"), strict=True))
    [winner] = [name for name, answer in answers.items() if answer is None]
    assert all(said.startswith(f"{winner} has already") for said in answers.values() if said)
    gallery.decide(case, "accept", **SAID, after=1)
    [kept] = gallery.cases()
    assert [(one.reviewer, one.decision) for one in kept.reviews] == [
        (winner, "reject"),
        ("Ines", "accept"),
    ]
    assert (kept.decision, kept.open, gallery.cases(open=True)) == ("reject", False, [])


@pytest.mark.parametrize(
    ("case", "decision", "said", "cause"),
    [
        ("2", "accept", SAID, "no case 2"),
        ("1 OR 1", "accept", SAID, "no case"),
        ("1", "review", SAID, "accept or reject"),
        ("1", "accept", SAID | {"reviewer": " "}, "reviewer's name"),
        ("1", "accept", SAID | {"reason": "x" * 2001}, "a reason"),
        ("1", "accept", SAID | {"enroll": True}, "no judged signature"),
    ],
)
def test_a_bad_decision_is_refused(gallery, case, decision, said, cause):
    gallery.verify("000", b"junk", record=True)
    with pytest.raises(SigtorchError, match=cause):
        gallery.decide(case, decision, **said)
    assert gallery.cases()[0].open


def test_a_confirmed_signature_becomes_the_reference_that_its_file_would(
    gallery, signed, signature_in
):
    case = gallery.verify("000", signed(0)[6], record=True).case
    with pytest.raises(SigtorchError, match="A person must accept"):
        gallery.enroll_case(case)
    assert gallery.decide(case, "accept", **SAID, enroll=True).references == 6
    new, read = gallery.references("000")[-1], signature_in(signed(0)[6])
    assert new.image == "case 1" and new.signature.box == read.box
    assert np.array_equal(new.signature.dark, read.dark)
    assert np.array_equal(new.signature.scan, read.scan)
    assert gallery.enroll_case(case).added == 0

    stranger = gallery.verify("000", signed(7)[0], record=True).case
    assert gallery.decide(stranger, "accept", **SAID, enroll=True).status == "mismatch"


def test_a_cut_off_signature_does_not_become_a_reference_through_its_case(
    gallery, enrolled, signed
):
    document = gallery.verifier.read(
        sample := Sample.of(accepted(enrolled, signed, 0), "000"), True
    )
    cut = replace(document, detections=(replace(document.detections[0], flaw=CUT_OFF),))
    [claim] = gallery.claims([sample], with_references=True)
    case = gallery.records.add(gallery.verifier.verify(cut, claim.signers), sample)
    result = gallery.decide(case.id, "accept", **SAID, enroll=True)
    assert (result.status, result.message, result.added) == ("poor_quality", CUT_OFF, 0)


def test_recording_again_does_not_accept_what_a_person_has_rejected(gallery, enrolled, signed):
    image = accepted(enrolled, signed, 0)
    first = gallery.verify("000", image, record=True)
    assert first.decision == "accept"
    gallery.decide(first.case, "reject", **SAID)
    again = gallery.verify("000", image, record=True)
    assert (again.case, again.decision) == (first.case, "review") and "Ines" in again.message


def test_a_removed_id_goes_from_lists_and_file_names_but_not_from_amounts(gallery, signed):
    names = ("250", "778899", "Zoë")
    for writer, name in enumerate(names):
        gallery.enroll(name, signed(writer)[0])
    extra = {"holders": "778899,778800", "file": "Zoe\u0308.tif", "sum": "1,250.00", "id": "250"}
    gallery.verify(image=b"junk", signers=[*names, "000"], need=1, extra=extra, record=True)
    for name in names:
        gallery.remove(name)
    kept = ["(removed),778800", "(removed).tif", "1,250.00", "(removed)"]
    assert [*gallery.cases()[0].extra.values()] == kept


def test_cases_are_found_by_the_banks_own_columns(gallery, monkeypatch):
    monkeypatch.setattr(records, "AT_A_TIME", 2)
    for writer, branch, payee in [
        ("000", "Leeds", "York Ltd"),
        ("001", "York", "100%"),
        ("000", "Köln", ""),
    ]:
        gallery.verify(writer, b"junk", extra={"branch": branch, "payee": payee}, record=True)
    gallery.decide("2", "reject", **SAID)

    def found(**filters):
        return "".join(one.case for one in gallery.cases(**filters))

    searches = ("", "york", "branch=york", "KÖLN 000", "%", "ines", "#3", "'; --")
    assert [found(search=words) for words in searches] == ["123", "12", "2", "3", "2", "2", "3", ""]
    assert found(search="ranch=york") == ""
    assert (found(writer="000"), found(open=True), found(outcome="accept")) == ("13", "13", "")
    assert (found(newest_first=True, limit=2), found(after=1, limit=3)) == ("32", "23")
    assert (found(since="2020-01-01"), found(before="2020-01-01")) == ("123", "")


def test_no_byte_of_a_removed_writer_stays_and_a_joint_case_keeps_the_rest(
    gallery, enrolled, signed, tmp_path
):
    gallery.enroll("Léa Voss", signed(7)[:5])
    joint = cheque(tmp_path / "Léa Voss+000.png", signed(7)[6], accepted(enrolled, signed, 0))
    rule = {"signers": "Léa Voss|000", "need": 2, "strictness": "low", "record": True}
    before = gallery.verify(image=joint, extra={"holder": "Léa Voss", "sum": "12"}, **rule)
    gallery.decide(before.case, "accept", reviewer="Ines", reason="Léa Voss confirmed it")
    alone = gallery.verify("Léa Voss", signed(7)[5], record=True)
    gallery.identify(signed(7)[7], record=True)
    gallery.identify(signed(1)[7], record=True)  # she is among its runners-up, or could be
    gallery.verify("LÉA VOSS", b"junk", record=True)  # its message suggests her id

    traces = [b"Voss", *(scan[-300:-280] for [scan] in rows(gallery, "SELECT scan FROM refs")[-5:])]
    for case in map(gallery.records.get, (before.case, alone.case)):
        hers = case.findings[0].evidence
        pictures = [hers.scan, hers.overlay, *hers.lossless, case.pages[0].picture]
        traces += [p[len(p) // 2 :][:20] for p in (*pictures, hers.references[0].picture)]
    stored = gallery.store.path.read_bytes
    traces = [
        trace for trace in traces if (trace in stored() and len(set(trace)) > 8) or trace == b"Voss"
    ]
    assert len(traces) > 12

    with pytest.raises(Unconfirmed, match="decided 1 case"):
        gallery.remove("Léa Voss")
    assert len(gallery.cases()) == 5 and "Léa Voss" in gallery.writers()
    removal = gallery.remove("Léa Voss", force=True)
    assert (removal.cases, removal.joint_cases) == (2, 1)
    assert [trace for trace in traces if trace in stored()] == []
    assert stored().count("léavoss".encode()) == 1  # the mistyped id's own case
    assert list(gallery.store.path.parent.iterdir()) == [gallery.store.path]

    [after] = gallery.cases(writer="000")
    assert [one.writer for one in after.signers] == [None, "000"]
    assert (after.decision, after.signers[1]) == (before.decision, before.signers[1])
    assert after.extra == {"holder": "(removed)", "sum": "12"}
    assert after.reviews[0].reason == "(removed) confirmed it"
    gallery.report(after.case, tmp_path / "joint.html")
    assert "Comparison with the references of 000" in (tmp_path / "joint.html").read_text()
    assert gallery.remove("000", force=True).cases == 1


def test_a_case_that_was_judged_while_its_writer_was_removed_is_not_kept(gallery, signed):
    sample = Sample.of(signed(0)[6], "000")
    case = gallery.verify_sample(sample, evidence=True)
    gallery.remove("000")
    with pytest.raises(SigtorchError, match="was removed while"):
        gallery.records.add(case, sample)
    assert gallery.cases() == []


def test_references_are_removed_one_at_a_time_but_for_the_last(gallery, signed):
    first, *others, last = (one.id for one in gallery.references("001"))
    gallery.remove("001", reference=first)
    assert gallery.verify("001", signed(1)[6]).score == compare(signed(1)[6], signed(1)[1:5]).score
    for wrong in (first, gallery.references("000")[0].id, ""):
        with pytest.raises(SigtorchError, match="has no reference"):
            gallery.remove("001", reference=wrong)
    for reference in others:
        gallery.remove("001", reference=reference)
    with pytest.raises(SigtorchError, match="only reference"):
        gallery.remove("001", reference=last)
    assert gallery.writers()["001"] == 1


def test_purging_erases_old_cases_and_the_pictures_that_only_they_use(gallery, signed):
    sample = Sample.of(signed(1)[0], "000")
    old = replace(gallery.verify_sample(sample, evidence=True), time="2019-12-31T23:59:59+00:00")
    new = gallery.verify_sample(Sample.of(signed(1)[1], "000"), record=True)
    pictures = rows(gallery, "SELECT digest FROM pictures ORDER BY 1")
    gallery.records.add(old, sample)
    assert gallery.purge("2019-12-31") == 0
    with pytest.raises(Unconfirmed, match="1 open case"):
        gallery.purge("2020-01-01")
    with pytest.raises(SigtorchError, match="A day is written as"):
        gallery.purge("01/02/2020", force=True)
    assert gallery.purge("2020-01-01", force=True) == 1
    assert rows(gallery, "SELECT digest FROM pictures ORDER BY 1") == pictures
    assert gallery.records.get(new.id) == new


def test_a_released_gallery_has_no_cases_until_the_first_is_recorded(tmp_path):
    gallery = Gallery(shutil.copy(FIXTURES / "gallery-1.db", tmp_path))
    assert gallery.cases() == [] and rows(gallery, "PRAGMA user_version") == [(1,)]
    assert gallery.store.writers("MÜL") == {"Müller": 3}
    assert gallery.verify("007", FIXTURES / "007.png", record=True).case == "1"


def test_a_read_only_gallery_verifies_and_refuses_to_record(gallery, enrolled, signed, monkeypatch):
    connect = sqlite3.connect  # permissions do not bind root, so the connection is made read-only
    monkeypatch.setattr(
        sqlite3, "connect", lambda path, *a, **k: connect(path.replace("=rw", "=ro"), *a, **k)
    )
    assert gallery.verify("000", accepted(enrolled, signed, 0)) and gallery.cases() == []
    with pytest.raises(SigtorchError, match="readonly"):
        gallery.verify("000", signed(0)[6], record=True)


@pytest.mark.skipif(sys.platform != "linux", reason="it forks")
def test_a_kill_at_any_statement_leaves_the_case_whole_or_absent(tmp_path, signed):
    source, sample = Gallery(tmp_path / "source"), Sample.of(signed(0)[6], "a")
    source.enroll("a", signed(0)[0])
    command = [
        sys.executable,
        "-c",
        KILL_AT_EVERY_STATEMENT,
        source.store.path,
        tmp_path,
        sample.image,
    ]
    subprocess.run(command, check=True, timeout=300)
    assert list(tmp_path.glob("*-journal"))
    case, survivors = source.verify_sample(sample, evidence=True), set()
    for gallery in map(Gallery, tmp_path.glob("*.db")):
        survivors.add(len(gallery.cases()))
        gallery.records.add(case, sample)
        [kept] = gallery.cases()
        assert gallery.records.get(kept.case).findings == case.findings
    assert survivors == {0, 1}


def test_two_processes_record_overlapping_days_with_nothing_lost_or_doubled(
    gallery, signed, tmp_path
):
    running = []
    for start in (0, 4):
        lines = [f"{signed(n % 6)[6]},{n % 6:03},{n}" for n in range(start, start + 12)]
        (day := tmp_path / f"{start}.csv").write_text("\n".join(["image,writer,cheque", *lines]))
        command = [sys.executable, "-m", "sigtorch", "verify", gallery.store.path, "--from", day]
        running.append(subprocess.Popen([*command, "--record"], stdout=subprocess.DEVNULL))
    assert all(process.wait() in (0, 1) for process in running)
    assert sorted(int(one.extra["cheque"]) for one in gallery.cases()) == list(range(16))
