"""Fit RULES3-EXT, and choose its levels and minimum conditions, which the paper leaves open."""

from collections.abc import Sequence
from itertools import product

import torch
from omegaconf import DictConfig
from torch import Tensor

from sigtorch.evaluation.collection import Collection
from sigtorch.models.rules3ext.model import Rules3Ext
from sigtorch.models.rules3ext.rules import Bins, Rules
from sigtorch.training.fitting import Fit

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
    measurements = data.measurements[[row for rows in known for row in rows]]
    classes = torch.tensor([number for number, rows in enumerate(known) for _ in rows])
    model.choose_masks(measurements)
    model.put_first(list(settings.attribute_order))
    values, counts = model.describe(measurements), model.is_mask[model.columns]
    chosen = choose_settings(values.cpu(), classes, counts.cpu(), settings)
    model.fit(values, [data.writers[number].name for number in classes.tolist()], *chosen)


def fit_rules(model: Rules3Ext, train: Collection, validation: Collection, fit: Fit) -> None:
    fit_examples(model, train, [writer.genuine for writer in train.writers], fit.cfg.model)
