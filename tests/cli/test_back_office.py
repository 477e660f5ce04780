import csv
import json
import shutil
import sys

import pytest

from sigtorch import SigtorchError
from sigtorch.cli.main import app
from tests.cheques import accepted, cheque


@pytest.fixture
def sigtorch(enrolled, tmp_path, monkeypatch, capsys):
    """Runs a command line in this process, beside a copy of the gallery as bank.db."""
    shutil.copy(enrolled.store.path, tmp_path / "bank.db")
    monkeypatch.chdir(tmp_path)

    def sigtorch(line):
        verb, *rest = line.split()
        gallery = [] if verb == "compare" else [str(tmp_path / "bank.db")]
        status = app([verb, *gallery, *rest], standalone_mode=False) or 0
        out, err = capsys.readouterr()
        return status, list(map(json.loads, out.splitlines())) if "--json" in rest else out, err

    return sigtorch


def test_from_a_spreadsheet_to_the_last_reviewed_case(sigtorch, enrolled, signed, tmp_path):
    cheque(tmp_path / "joint.png", accepted(enrolled, signed, 0), accepted(enrolled, signed, 2))
    (tmp_path / "day.csv").write_text(
        "image,writer,signers,need,cheque\n"
        f"joint.png,,000|001|002,2,007\njoint.png,,000|002|003,3,008\n{signed(1)[6]},001,,,009\n"
    )
    command = "verify --from day.csv --strictness medium --record --out out.csv --json"
    status, verdicts, summary = sigtorch(command)
    assert (status, summary) == (1, "2 accepted, 0 to review, 1 rejected, 0 not judged.\n")
    assert sigtorch(command)[1] == verdicts
    with open("out.csv", encoding="utf-8-sig") as file:
        table = [(row["cheque"], row["signed"], row["missing"]) for row in csv.DictReader(file)]
    assert table == [("007", "000|002", "001"), ("008", "000|002", "003"), ("009", "", "")]
    cases = sigtorch("cases --json")[1]
    assert [case | verdict for case, verdict in zip(cases, verdicts, strict=True)] == cases
    assert [case["case"] for case in sigtorch("cases --open --json")[1]] == ["2"]

    assert sigtorch("decide 2 reject --reviewer Ines --reason Unsigned")[0] == 0
    with pytest.raises(SigtorchError, match=r"Ines has already decided.*--after 1"):
        sigtorch("decide 2 accept --reviewer Omar --reason Phoned")
    assert (
        "accept (Omar)" in sigtorch("decide 2 accept --reviewer Omar --reason Phoned --after 1")[1]
    )
    assert sigtorch("enroll 002 --case 2 --json")[1][0]["references"] == 6
    assert (
        sigtorch("decide 3 accept --reviewer Ines --reason Seen --enroll --json")[1][1]["added"]
        == 1
    )
    assert sigtorch("cases --open --json")[1] == []
    sigtorch("cases --search cheque=008 --out decided.csv")
    assert ",Omar,accept,Phoned," in (tmp_path / "decided.csv").read_text()
    sigtorch("report 2 case.html")
    assert "Omar decided to accept" in (tmp_path / "case.html").read_text()
    assert sigtorch("purge --before 2999-01-01")[1] == "Erased 3 cases.\n"


def test_a_rule_as_options_says_who_signed_where(sigtorch, enrolled, signed):
    status, out, _ = sigtorch(f"verify {accepted(enrolled, signed, 0)} --signers 000|001 --need 1")
    assert status == 0 and "000 (accept on page 1 at " in out and "001 (unsigned)" in out


def test_references_are_listed_and_removed(sigtorch, signed, tmp_path):
    listed = sigtorch("references 001 --json --report them.html")[1]
    assert [(one["id"], one["image"]) for one in listed] == [
        (str(6 + at), str(path)) for at, path in enumerate(signed(1)[:5])
    ]
    assert (tmp_path / "them.html").read_text().count(f"added {listed[0]['added'][:10]}") == 5
    assert sigtorch("remove 001 --reference 7")[1] == "Removed reference 7 of 001.\n"
    assert [one["id"] for one in sigtorch("references 001 --json")[1]] == ["6", "8", "9", "10"]


def test_removing_decided_cases_asks_first(sigtorch, signed, monkeypatch):
    sigtorch(f"verify 000 {signed(1)[0]} {signed(1)[1]} --record")
    sigtorch("decide 1 reject --reviewer Ines --reason Forged")
    with pytest.raises(SigtorchError, match=r"decided 1 case.*--yes"):
        sigtorch("remove 000")
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    answers = iter([False, True])
    monkeypatch.setattr("typer.confirm", lambda *_, **__: next(answers))
    with pytest.raises(SigtorchError, match="Nothing was erased"):
        sigtorch("remove 000")
    assert sigtorch("remove 000")[1] == "Removed 000 and 2 cases.\n"


def test_searches_and_comparisons_are_recorded_and_wait_for_nobody(sigtorch, signed):
    sigtorch(f"identify {signed(7)[0]} --record")
    sigtorch(f"compare {signed(7)[0]} {signed(6)[0]} --record-in bank.db")
    sigtorch(f"compare {signed(7)[0]} {signed(6)[1]} --record-in bank.db")
    kinds = [(case["kind"], case["open"]) for case in sigtorch("cases --json")[1]]
    assert kinds == [("search", False), ("comparison", False), ("comparison", False)]
