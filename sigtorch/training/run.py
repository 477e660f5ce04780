"""A training run: read the data, test each draw, and write the run's folder."""

import csv
import functools
import json
from pathlib import Path
from statistics import fmean
from typing import Any

from omegaconf import DictConfig, OmegaConf

from sigtorch.console import print_table, printable
from sigtorch.data.layouts import read_samples
from sigtorch.data.synthetic.alterations import rescanned
from sigtorch.data.synthetic.writers import synthetic_samples
from sigtorch.evaluation.collection import Collection, load_collection
from sigtorch.evaluation.figures import percent
from sigtorch.files import as_cell
from sigtorch.models.file import FILE_NAME, save_model
from sigtorch.models.rules3ext.model import Rules3Ext
from sigtorch.training.board import write_board
from sigtorch.training.draw import Outcome, run_draw
from sigtorch.training.fitting import Fit
from sigtorch.training.recipes import new_model

HEADLINE = {
    "identification_accuracy": "Identification accuracy",
    "verification_accuracy": "Verification accuracy, unseen writers",
    "eer_skilled": "EER, skilled forgeries",
    "eer_random": "EER, other people's signatures",
}


def load_data(cfg: DictConfig) -> Collection:
    """The measured signatures. The jobs of a sweep share one reading."""
    reading: Any = OmegaConf.masked_copy(cfg, ["data", "device", "features", "preprocess"])
    reading.model = {"kind": cfg.model.kind, "pen": cfg.model.get("pen")}
    return _read(OmegaConf.to_yaml(reading))


@functools.lru_cache(1)
def _read(settings: str) -> Collection:
    cfg: Any = OmegaConf.create(settings)
    model, root = new_model(cfg), cfg.data.root
    samples = synthetic_samples(**cfg.data.synthetic) if root is None else read_samples(str(root))
    return load_collection(model, samples, rescanned if model.kind == "stroke" else None)


def train(cfg: DictConfig, folder: Path) -> dict[str, Any]:
    new_model(cfg)  # a bad setting is refused before the slow reading
    data = load_data(cfg)
    fits = [Fit(cfg, folder, f"draw-{draw + 1}", cfg.seed + draw) for draw in range(cfg.draws)]
    outcomes = [run_draw(data, fit) for fit in fits]
    metrics = _mean_figures([outcome.figures for outcome in outcomes]) | {
        "synthetic": cfg.data.root is None,
        "duplicates": data.duplicates,
        "unjudged": len(data.unjudged),
        "draws": [outcome.figures for outcome in outcomes],
    }
    save_model(outcomes[0].model, folder / FILE_NAME)
    (folder / "metrics.json").write_text(json.dumps(metrics, indent=2))
    _write_rules(outcomes[0], data, folder)
    write_board(cfg, folder, data, outcomes, metrics)
    _print_results(cfg, metrics, folder)
    return metrics


def _mean_figures(draws: list[dict[str, Any]]) -> dict[str, Any]:
    means = {}
    for name in dict.fromkeys([*HEADLINE, *draws[0]]):
        values = [draw[name] for draw in draws if draw.get(name) is not None]
        means[name] = fmean(values) if values else None
    return means


def _write_rules(outcome: Outcome, data: Collection, folder: Path) -> None:
    if not isinstance(outcome.model, Rules3Ext):
        return
    texts = map(printable, outcome.model.rule_texts())
    (folder / "rules.txt").write_text("\n".join(texts) + "\n", "utf-8")
    with (folder / "predictions.csv").open(
        "w", encoding="utf-8", errors="replace", newline=""
    ) as file:
        table = csv.writer(file)
        table.writerow(["image", "writer", "named", "nearest", "rule", "score", "fired_in_full"])
        for row, found in outcome.predictions.items():
            sample = data.samples[row]
            texts = map(
                as_cell,
                (sample.image, str(sample.writer), found.writer or "", found.nearest, found.rule),
            )
            table.writerow([*texts, round(found.score, 4), found.fired_in_full])


def _print_results(cfg: DictConfig, metrics: dict[str, Any], folder: Path) -> None:
    labels = HEADLINE | {"training_accuracy": "Verification accuracy, training writers"}
    paper = cfg.get("paper") or {}
    header = [cfg.model.kind, "Synthetic data" if metrics["synthetic"] else "Measured"]
    rows = [
        [label, percent(metrics[name]), *([percent(paper.get(name))] if paper else [])]
        for name, label in labels.items()
        if name in metrics
    ]
    note = f"Mean of {cfg.draws} split(s). The model and its logs are in {printable(folder)}"
    print_table([*header, "The paper"] if paper else header, rows, note)
