import csv
import json
import shutil
import sys

import pytest

from sigtorch import load_model
from sigtorch.cli import checking, keeping, main, research, reviewing


def test_a_clerks_day(run, tmp_path, signed, enrolled):
    gallery, odd = tmp_path / "bank.db", shutil.copy(signed(0)[5], tmp_path / "scan [1] Müller.png")
    assert run("verify", gallery, "007", odd).returncode == 2 and not gallery.exists()
    assert (
        run(
            "enroll", gallery, "007", *signed(0)[:5], "--report", tmp_path / "found.html"
        ).returncode
        == 0
    )
    assert (tmp_path / "found.html").read_text().count("<figure>") == 10
    assert run("writers", gallery, "--json").rows == [{"writer": "007", "references": 5}]

    accepted = run("verify", gallery, "007", odd)
    assert (
        accepted.returncode == 0
        and "accept" in accepted.stdout
        and "scan [1] Müller.png" in accepted.stdout
    )
    rows = [(odd, "007"), ("missing.png", "007"), (signed(1)[0], "007"), (odd, "7")]
    (tmp_path / "day.csv").write_text("image;writer\n" + "".join(f"{a};{b}\n" for a, b in rows))
    day = run("verify", gallery, "--from", tmp_path / "day.csv", "--json")
    assert day.returncode == 2
    assert [row["decision"] or row["status"] for row in day.rows] == [
        "accept",
        "unreadable",
        "reject",
        "unknown_writer",
    ]
    assert day.rows[0]["score"] == enrolled.verify("000", odd).score

    named = run("identify", gallery, odd, signed(1)[0], "--json")
    assert named.returncode == 1 and [row["writer"] for row in named.rows] == ["007", None]
    assert run("compare", odd, *signed(0)[:5], "--json").rows[0]["score"] == day.rows[0]["score"]
    assert run("locate", odd, "--json").rows[0]["boxes"] == [day.rows[0]["box"]]
    assert run("remove", gallery, "007").returncode == 0
    assert run("remove", gallery, "007").returncode == 2
    assert run("writers", gallery, "--json").rows == []


def test_a_long_batch_gives_the_same_verdicts_in_order(run, tmp_path, signed, enrolled):
    images = [signed(0)[6], signed(1)[0], *[tmp_path / "missing.png"] * 18]
    (tmp_path / "day.csv").write_text(
        "image,writer\n" + "".join(f"{image},000\n" for image in images) * 10
    )
    rows = run("verify", enrolled.store.path, "--from", tmp_path / "day.csv", "--json").rows
    assert [row["score"] for row in rows] == [
        enrolled.verify("000", image).score for image in images
    ] * 10


def test_forgeries_in_a_collection_are_never_enrolled(run, tmp_path, collection):
    shutil.copytree(collection / "000", tmp_path / "data" / "000")
    assert run("enroll", tmp_path / "bank.db", "--from", tmp_path / "data").returncode == 0
    assert run("writers", tmp_path / "bank.db", "--json").rows[0]["references"] == 8


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("verify g.db alice", "Give either"),
        ("verify g.db alice a.png --zone 1,2,3", "four numbers"),
        ("verify g.db alice --report a.png b.png", "must end in .html"),
        ("extract nowhere", "does not exist"),
        ("calibrate . --out m --skilled 1", "fraction"),
        ("serve g.db", "no gallery"),
    ],
)
def test_a_bad_request_gets_one_sentence(run, tmp_path, arguments, cause):
    done = run(*arguments.split(), cwd=tmp_path)
    assert done.returncode == 2 and cause in done.stderr and done.stderr.count("\n") == 1


def imported(done):
    return {line.split("|")[-1].strip() for line in done.stderr.splitlines()}


def test_commands_load_only_what_they_need(run, enrolled, signed, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    assert "torch" not in imported(run("verify", "--help"))
    modules = imported(run("verify", enrolled.store.path, "000", signed(0)[6]))
    assert "torch" in modules
    assert not modules & {"lightning", "torchvision", "hydra", "ray", "matplotlib"}


@pytest.mark.parametrize(
    "command", [*checking.COMMANDS, *keeping.COMMANDS, *reviewing.COMMANDS, *research.COMMANDS[:-1]]
)
def test_help_has_an_example(command, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["sigtorch", command.__name__, "--help"])
    with pytest.raises(SystemExit):
        main.app()
    assert f"Example: sigtorch {command.__name__} " in capsys.readouterr().out


def test_evaluate_writes_figures_scores_and_a_report(run, collection, tmp_path):
    [summary] = run("evaluate", collection, "--out", tmp_path, "--draws", 2, "--json").rows
    assert summary == json.loads((tmp_path / "metrics.json").read_text())
    assert [row["references"] for row in summary["verification"]] == [1, 3, 5]
    five = summary["verification"][-1]
    assert (
        five["eer_skilled"] < 0.1
        and five["eer_random"] == 0
        and summary["identification_accuracy"] == 1
    )
    with open(tmp_path / "scores.csv") as file:
        genuine = [
            float(r["score"])
            for r in csv.DictReader(file)
            if (r["references"], r["kind"]) == ("5", "genuine")
        ]
    accept = load_model().calibration.at(5).accept
    assert five["genuine_accepted"] == pytest.approx(
        sum(score >= accept for score in genuine) / (8 * 2 * 3)
    )
    assert (tmp_path / "report.html").read_text().count("data:image/") == 4 + 20


def test_calibrate_refuses_a_target_that_the_data_cannot_support(run, collection, tmp_path):
    out = tmp_path / "model.safetensors"
    refused = run("calibrate", collection, "--out", out)
    assert refused.returncode == 2 and "needs 300 skilled tries, and there are 24" in refused.stderr
    assert not out.exists()
    targets = ("--skilled", 0.2, "--random", 0.02, "--genuine", 0.1)
    assert run("calibrate", collection, "--out", out, *targets).returncode == 0
    refitted = load_model(out).calibration
    assert refitted.targets.skilled == 0.2 and refitted.at(5) != load_model().calibration.at(5)
