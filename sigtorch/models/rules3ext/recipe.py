"""Fit RULES3-EXT, and choose its levels and minimum conditions, which the paper leaves open."""

import csv
import functools
import io
from collections.abc import Sequence
from itertools import product

import numpy as np
import torch
from omegaconf import DictConfig
from torch import Tensor

from sigtorch.console import printable
from sigtorch.errors import SigtorchError
from sigtorch.evaluation.calibration import CALIBRATED_COUNTS
from sigtorch.evaluation.collection import Collection
from sigtorch.evaluation.protocol import Protocol, split_samples
from sigtorch.files import as_cell
from sigtorch.models.rules3ext.model import Rules3Ext
from sigtorch.models.rules3ext.rules import Bins, Rules
from sigtorch.training.fitting import Fit
from sigtorch.training.papers import PaperRecipe
from sigtorch.training.recipe import Outcome, set_thresholds, some_writers, split_writers, trials_of
from sigtorch.training.run import run

LEVELS = (5, 7, 9, 13, 19)
CONDITION_SHARES = (0, 1 / 3, 2 / 3, 0.85, 1)
FOLDS = 4
MOST_WRITERS = 30  # that the choice is made on, to keep it quick


def _held_out_merit(
    values: Tensor, classes: Tensor, counts: Tensor, levels: int, least: int
) -> float:
    """Cross-validated accuracy, softened by the margin, as many settings tie on small data."""
    folds, margins = torch.arange(len(values)) % FOLDS, []
    for fold in folds.unique():
        known, held = folds != fold, folds == fold
        rules = Rules.induce(
            values[known], classes[known], Bins.fit(values[known], levels, counts), least
        )
        distance, right = rules.distance(values[held]), rules.classes == classes[held, None]
        own, rival = (distance.where(side, 1e6).amin(1) for side in (right, ~right))
        margins.append((rival - own) / (rival + own + 1))
    return float((12 * torch.cat(margins)).sigmoid().mean())


def choose_settings(
    values: Tensor, classes: Tensor, counts: Tensor, settings: DictConfig
) -> tuple[int, int]:
    """The levels and minimum conditions as set, or else the best by cross-validation."""
    levels = LEVELS if settings.levels == "auto" else [settings.levels]
    conditions = sorted({max(1, round(share * values.shape[1])) for share in CONDITION_SHARES})
    grid = list(
        product(
            levels, conditions if settings.min_conditions == "auto" else [settings.min_conditions]
        )
    )
    some = classes % (int(classes.max()) // MOST_WRITERS + 1) == 0
    if len(grid) == 1:
        return grid[0]
    return max(grid, key=lambda pair: _held_out_merit(values[some], classes[some], counts, *pair))


def fit_examples(
    model: Rules3Ext, data: Collection, known: Sequence[list[int]], settings: DictConfig
) -> None:
    """Induce rules from the `known` rows of each of the collection's writers."""
    measurements = data.measurements([row for rows in known for row in rows])
    classes = torch.tensor([number for number, rows in enumerate(known) for _ in rows])
    model.choose_masks(measurements)
    model.put_first(list(settings.attribute_order))
    values, counts = model.describe(measurements), model.is_mask[model.columns]
    chosen = choose_settings(values.cpu(), classes, counts.cpu(), settings)
    model.fit(values, [data.writers[number].name for number in classes.tolist()], *chosen)


def _predictions(model: Rules3Ext, data: Collection, rows: list[int]) -> str:
    table = csv.writer(text := io.StringIO())
    table.writerow(["image", "writer", "named", "nearest", "rule", "score", "fired_in_full"])
    for row, found in zip(
        rows, model.recognise(model.describe(data.measurements(rows))), strict=True
    ):
        sample = data.documents[row].sample
        texts = (sample.image, str(sample.writer), found.writer or "", found.nearest, found.rule)
        table.writerow([*map(as_cell, texts), round(found.score, 4), found.fired_in_full])
    return text.getvalue()


def _recognise(
    model: Rules3Ext, data: Collection, outcome: Outcome, fit: Fit, rng: np.random.Generator
) -> None:
    """The paper's task: rules from some of each writer's signatures name who made the rest."""
    chosen, settings = some_writers(data, fit, rng), fit.cfg.identification
    count = len(chosen.writers)
    sizes = [max(1, len(part)) for part in np.array_split(range(settings.examples or 0), count)]
    known, rest = split_samples(
        chosen.writers, sizes if settings.examples else [settings.references] * count, rng
    )
    fit_examples(model, chosen, known, fit.cfg.model)
    rules, confusion = model.rules, np.zeros((count, count), int)
    for writer, rows in enumerate(rest):
        named = rules.classes[rules.fire(model.describe(data.measurements(rows)))]
        confusion[writer] = np.bincount(named.cpu(), minlength=count)
    outcome.identified(confusion, chosen)
    outcome.figures |= {name: model.settings[name] for name in ("levels", "min_conditions")}
    outcome.figures["rules"] = len(rules.classes)
    if fit.seed == fit.cfg.seed:  # only the first draw's model is kept
        trials = trials_of(model, data, Protocol(CALIBRATED_COUNTS, 2, fit.seed), fit.cfg)
        set_thresholds(model, trials, fit.cfg, f"{len(data.writers)} writers, training ones too")
        outcome.files["rules.txt"] = "".join(f"{printable(rule)}\n" for rule in model.rule_texts())
        outcome.files["predictions.csv"] = _predictions(
            model, data, [r for rows in rest for r in rows]
        )


class RulesRecipe(PaperRecipe):
    def fit(self, model: Rules3Ext, train: Collection, validation: Collection, fit: Fit) -> None:
        fit_examples(model, train, [writer.genuine for writer in train.writers], fit.cfg.model)

    def draw(self, data: Collection, fit: Fit) -> Outcome:
        """The model that is kept knows every writer. Another gives the verification figures."""
        cfg, rng, model = fit.cfg, np.random.default_rng(fit.seed), self.new_model(fit.cfg)
        assert isinstance(model, Rules3Ext)
        if len(data.writers) < 2:
            raise SigtorchError("Training needs 2 writers with two genuine signatures.")
        outcome = Outcome(model)
        if cfg.data.test and len(data.writers) >= 6:
            outcome = self.tested(
                *split_writers(data, cfg.data.validation, cfg.data.test, rng), fit
            )
            outcome.model = model
        _recognise(model, data, outcome, fit, rng)
        return outcome


train = functools.partial(run, RulesRecipe())
