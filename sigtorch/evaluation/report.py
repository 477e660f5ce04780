"""Evaluate a model on a collection, and write the figures, the raw scores and a report."""

import csv
import json
from pathlib import Path
from typing import Any

import numpy as np

from sigtorch.errors import SigtorchError
from sigtorch.evaluation.collection import Collection
from sigtorch.evaluation.figures import error_rates, figure_table, percent, writer_spread
from sigtorch.evaluation.plots import det_curves, score_histograms
from sigtorch.evaluation.protocol import GENUINE, Trials, run_identification, run_trials
from sigtorch.files import as_cell, replacing
from sigtorch.markup import picture, render
from sigtorch.models.base import Model

IDENTIFICATION_REFERENCES = 5
MISTAKES_SHOWN = 5


def evaluate(
    model: Model, data: Collection, name: str, counts: list[int], draws: int, seed: int, out: Path
) -> dict[str, Any]:
    if len(data.writers) < 2 or all(len(w.genuine) <= min(counts) for w in data.writers):
        raise SigtorchError(
            f"Evaluation needs two writers, with over {min(counts)} genuine signatures."
        )
    trials = run_trials(model, data, counts, draws, seed)
    confusion = run_identification(model, data, IDENTIFICATION_REFERENCES, seed)
    summary = {
        "data": name,
        "model": model.kind,
        "model_sha256": model.digest,
        "writers": len(data.writers),
        "signatures": len(data.samples),
        "duplicates": data.duplicates,
        "unjudged": [{"image": image, "message": message} for image, message in data.unjudged],
        "identification_accuracy": float(confusion.trace() / confusion.sum()),
        "verification": [
            error_rates(trials.at(count), model.calibration) | writer_spread(trials.at(count))
            for count in trials.counts
        ],
    }
    _write_scores(trials, data, out / "scores.csv")
    pages = {
        "metrics.json": json.dumps(summary, indent=2),
        "report.html": _page(model, data, trials, summary),
    }
    for file, text in pages.items():
        with replacing(out / file) as draft:
            draft.write_text(text, "utf-8")
    return summary


def footnote(summary: dict[str, Any]) -> str:
    return (
        f"Rank-1 identification among {summary['writers']} writers, with up to "
        f"{IDENTIFICATION_REFERENCES} references each: "
        f"{percent(summary['identification_accuracy'])}. Left out: {summary['duplicates']} exact "
        f"duplicates, and {len(summary['unjudged'])} images that cannot be judged. The figures "
        "hold only for writers that the model never saw: the shipped one has seen parts of "
        "CEDAR, BHSig260 and SigComp2009."
    )


def _write_scores(trials: Trials, data: Collection, path: Path) -> None:
    images = (as_cell(data.samples[row].image) for row in trials.row)
    columns = (trials.references, map(as_cell, trials.writer), images, trials.kind, trials.score)
    with (
        replacing(path) as draft,
        draft.open("w", encoding="utf-8", errors="replace", newline="") as file,
    ):
        table = csv.writer(file)
        table.writerow(["references", "writer", "image", "kind", "score"])
        table.writerows(zip(*columns, strict=True))


def _page(model: Model, data: Collection, trials: Trials, summary: dict[str, Any]) -> str:
    histograms = [score_histograms(trials.at(n), model.calibration.at(n)) for n in trials.counts]
    header, lines = figure_table(summary["verification"])
    count = trials.counts[-1]
    return render(
        "evaluation.html",
        summary=summary,
        note=footnote(summary),
        header=header,
        lines=lines,
        calibration=model.calibration.source,
        plots=[picture(plot) for plot in (det_curves(trials), *histograms)],
        mistakes={
            f"Forgeries that scored highest, with {count} references": _worst(
                data, trials.at(count), False
            ),
            f"Genuine signatures that scored lowest, with {count} references": _worst(
                data, trials.at(count), True
            ),
        },
    )


def _worst(data: Collection, trials: Trials, genuine: bool) -> list[dict[str, Any]]:
    """The worst case of each of the writers that fare worst, by mean score over the draws."""

    def show(row: int) -> str:
        return picture(data.samples[row].signatures()[0].scan)

    cases, sign = [], 1 if genuine else -1
    for writer in data.writers:
        own = trials.where((trials.writer == writer.name) & ((trials.kind == GENUINE) == genuine))
        means = [(sign * own.score[own.row == row].mean(), row) for row in np.unique(own.row)]
        cases += [(*min(means), writer)] if means else []
    return [
        {
            "writer": writer.name,
            "image": data.samples[row].image,
            "score": sign * score,
            "questioned": show(row),
            "genuine": show(next(other for other in writer.genuine if other != row)),
        }
        for score, row, writer in sorted(cases, key=lambda case: case[0])[:MISTAKES_SHOWN]
    ]
