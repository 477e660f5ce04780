"""Evaluate a model on a collection, and write the figures, the raw scores and a report."""

import csv
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from sigtorch.data.boxed import read_boxed
from sigtorch.data.samples import Sample
from sigtorch.detection.finder import Finder
from sigtorch.errors import SigtorchError
from sigtorch.evaluation.collection import Collection, load_collection
from sigtorch.evaluation.detection import match_pages
from sigtorch.evaluation.figures import error_rates, figure_table, percent, writer_spread
from sigtorch.evaluation.plots import det_curves, score_histograms
from sigtorch.evaluation.protocol import GENUINE, Protocol
from sigtorch.evaluation.trials import Trials, run_identification, run_trials
from sigtorch.files import as_cell, check_output, csv_header, replacing
from sigtorch.markup import LONGEST_CROP, picture, render, thumbnail
from sigtorch.models.thresholds import UNCALIBRATED, Calibration
from sigtorch.verification.verifier import Verifier
from sigtorch.weights import PathLike

IDENTIFICATION_REFERENCES = 5
MISTAKES_SHOWN = 5
SCORE_COLUMNS = ["references", "writer", "image", "kind", "score"]


def check_folder(out: Path, data: PathLike) -> None:
    """Only an earlier evaluation's files may be replaced."""
    is_ours = {
        "scores.csv": lambda path: csv_header(path)[: len(SCORE_COLUMNS)] == SCORE_COLUMNS,
        "metrics.json": lambda path: '_sha256": ' in path.read_text("utf-8"),
        "report.html": lambda path: "<title>Evaluation on " in path.read_text("utf-8"),
    }
    if out.exists() and not out.is_dir():
        raise SigtorchError(f"{out} is a file: the results need a folder.")
    for name, is_earlier in is_ours.items():
        check_output(out / name, is_earlier, [Path(data)])


def evaluate(
    verifier: Verifier, samples: Sequence[Sample], name: str, protocol: Protocol, out: Path | None
) -> dict[str, Any]:
    model, data = verifier.model, load_collection(verifier, samples)
    legible, fewest = data.legible(), min(protocol.counts)
    if len(legible.writers) < 2 or all(len(w.genuine) <= fewest for w in legible.writers):
        raise SigtorchError(f"Evaluation needs two writers, with over {fewest} genuine signatures.")
    trials = run_trials(verifier, data, protocol)
    confusion = run_identification(model, legible, IDENTIFICATION_REFERENCES, protocol.seed)
    summary = {
        "data": name,
        "model": model.kind,
        **{f"{network}_sha256": digest for network, digest in verifier.method.digests.items()},
        "writers": len(data.writers),
        "signatures": len(data.documents),
        "duplicates": data.duplicates,
        "unjudged": [{"image": image, "message": message} for image, message in data.unjudged()],
        "identification_accuracy": float(confusion.trace() / confusion.sum()),
        "verification": [
            error_rates(trials.at(count), model.calibration) | writer_spread(trials.at(count))
            for count in trials.counts
        ],
    }
    if out:
        _write_scores(trials, data, model.calibration, out / "scores.csv")
        write_text(json.dumps(summary, indent=2), out / "metrics.json")
        write_text(_page(model.calibration, data, trials, summary), out / "report.html")
    return summary


def evaluate_detection(finder: Finder, table: str, out: Path | None) -> dict[str, Any]:
    if out:
        check_folder(out, table)
    matches = match_pages(finder, read_boxed(table))
    summary = {
        "data": table,
        **{
            f"{network.kind}_sha256": network.digest
            for network in (finder.detector, finder.separator)
        },
        "pages": len(matches.true_boxes),
        "boxes": int(matches.true_boxes.sum()),
        "detection": matches.figures(),
    }
    if out:
        write_text(json.dumps(summary, indent=2), out / "metrics.json")
    return summary


def write_text(text: str, path: Path) -> None:
    with replacing(path) as draft:
        draft.write_text(text, "utf-8")


def footnote(summary: dict[str, Any]) -> str:
    return (
        f"Rank-1 identification among {summary['writers']} writers, with up to "
        f"{IDENTIFICATION_REFERENCES} references each: "
        f"{percent(summary['identification_accuracy'])}. {summary['duplicates']} exact duplicates "
        f"were left out, and {len(summary['unjudged'])} images have no whole signature. The "
        "figures hold only for writers that the model never saw: the shipped one has seen parts "
        "of the collections in its card."
    )


def _write_scores(trials: Trials, data: Collection, calibration: Calibration, path: Path) -> None:
    samples = [document.sample for document in data.documents]
    listed = {d: as_cell("|".join(samples[row].image for row in d.rows)) for d in set(trials.draw)}
    columns = {
        "references": trials.references,
        "writer": map(as_cell, trials.writer),
        "image": (as_cell(samples[row].image) for row in trials.row),
        "kind": trials.kind,
        "score": (round(score, 5) if score > -np.inf else "" for score in trials.score.tolist()),
        "reference_images": map(listed.get, trials.draw),
        "page": (samples[row].page for row in trials.row),
        "zone": (samples[row].zone for row in trials.row),
    }
    for at, level in enumerate(() if calibration is UNCALIBRATED else calibration.levels):
        columns["decision" if level == "high" else f"decision_{level}"] = trials.outcome[:, at]
    with (
        replacing(path) as draft,
        draft.open("w", encoding="utf-8", errors="replace", newline="") as file,
    ):
        table = csv.writer(file)
        table.writerow(columns)
        table.writerows(zip(*columns.values(), strict=True))


def _page(
    calibration: Calibration, data: Collection, trials: Trials, summary: dict[str, Any]
) -> str:
    judged, is_calibrated = trials.judged(), calibration is not UNCALIBRATED
    histograms = [
        score_histograms(judged.at(n), calibration.at(n) if is_calibrated else None)
        for n in judged.counts
    ]
    header, lines = figure_table(summary["verification"])
    last = judged.at(count := trials.counts[-1])
    return render(
        "evaluation.html",
        summary=summary,
        note=footnote(summary),
        header=header,
        lines=lines,
        calibration=calibration.source,
        plots=[picture(plot) for plot in (det_curves(trials), *histograms)],
        mistakes={
            f"Forgeries that scored highest, with {count} references": _worst(data, last, False),
            f"Genuine signatures that scored lowest, with {count} references": _worst(
                data, last, True
            ),
        },
    )


def _worst(data: Collection, trials: Trials, genuine: bool) -> list[dict[str, Any]]:
    """The worst case of each of the writers that fare worst, by mean score over the draws."""

    def show(row: int) -> str:
        signature = data.signatures.get(row) or next(iter(data.documents[row].measured.values()))
        return picture(thumbnail(signature.signature.scan, LONGEST_CROP))

    cases, sign = [], 1 if genuine else -1
    for writer in data.legible().writers:
        own = trials.where((trials.writer == writer.name) & ((trials.kind == GENUINE) == genuine))
        means = [(sign * own.score[own.row == row].mean(), row) for row in np.unique(own.row)]
        cases += [(*min(means), writer)] if means else []
    return [
        {
            "writer": writer.name,
            "image": data.documents[row].sample.image,
            "score": sign * score,
            "questioned": show(row),
            "genuine": show(next(other for other in writer.genuine if other != row)),
        }
        for score, row, writer in sorted(cases, key=lambda case: case[0])[:MISTAKES_SHOWN]
    ]
