"""A training run: read the data, test each draw, and write the run's folder."""

import json
from pathlib import Path
from statistics import fmean
from typing import Any

from omegaconf import DictConfig

from sigtorch.console import print_table, printable
from sigtorch.data.layouts import read_samples
from sigtorch.data.synthetic.writers import synthetic_samples
from sigtorch.evaluation.collection import Collection, load_collection
from sigtorch.evaluation.figures import percent
from sigtorch.models.base import Model
from sigtorch.models.file import save_model
from sigtorch.training.board import write_board
from sigtorch.training.fitting import Fit
from sigtorch.training.recipe import Recipe, verifier_for
from sigtorch.weights import FILE_NAME

HEADLINE = {
    "identification_accuracy": "Identification accuracy",
    "verification_accuracy": "Verification accuracy, unseen writers",
    "eer_skilled": "EER, skilled forgeries",
    "eer_random": "EER, other people's signatures",
}
_last_read: dict[str, Collection] = {}  # the jobs of a sweep share one reading


def load_data(model: Model, cfg: DictConfig) -> Collection:
    key = repr(
        [cfg.data.root, cfg.data.synthetic, cfg.detector, cfg.separator, model.kind, model.settings]
    )
    if key not in _last_read:
        _last_read.clear()
        root = cfg.data.root
        samples = (
            synthetic_samples(**cfg.data.synthetic) if root is None else read_samples(str(root))
        )
        _last_read[key] = load_collection(verifier_for(model, cfg), samples).legible()
    return _last_read[key]


def run(recipe: Recipe, cfg: DictConfig, folder: Path) -> dict[str, Any]:
    data = load_data(recipe.new_model(cfg), cfg)
    fits = [Fit(cfg, folder, f"draw-{draw + 1}", cfg.seed + draw) for draw in range(cfg.draws)]
    outcomes = [recipe.draw(data, fit) for fit in fits]
    metrics = _mean_figures([outcome.figures for outcome in outcomes]) | {
        "synthetic": cfg.data.root is None,
        "duplicates": data.duplicates,
        "unjudged": len(data.unjudged()),
        "draws": [outcome.figures for outcome in outcomes],
    }
    save_model(outcomes[0].model, folder / FILE_NAME)
    for name, text in ({"metrics.json": json.dumps(metrics, indent=2)} | outcomes[0].files).items():
        (folder / name).write_text(text, "utf-8", "replace", newline="")
    write_board(recipe, cfg, folder, data, outcomes, metrics)
    _print_results(cfg, metrics, folder)
    return metrics


def _mean_figures(draws: list[dict[str, Any]]) -> dict[str, Any]:
    means = {}
    for name in dict.fromkeys([*HEADLINE, *draws[0]]):
        values = [draw[name] for draw in draws if draw.get(name) is not None]
        means[name] = fmean(values) if values else None
    return means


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
