"""One random split of the data: fit a model, and test it on what it never saw."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sigtorch.errors import SigtorchError
from sigtorch.evaluation.calibration import CALIBRATED_COUNTS
from sigtorch.evaluation.collection import Collection
from sigtorch.evaluation.figures import error_rates
from sigtorch.evaluation.protocol import Trials, run_identification, run_trials, split_samples
from sigtorch.models.base import Model
from sigtorch.models.rules3ext.model import Recognition, Rules3Ext
from sigtorch.models.rules3ext.recipe import fit_examples
from sigtorch.training.fitting import Fit
from sigtorch.training.recipes import calibrated, new_model, set_thresholds


@dataclass
class Outcome:
    model: Model
    figures: dict[str, Any] = field(default_factory=dict)
    trials: Trials | None = None
    confusion: tuple[np.ndarray, list[str]] | None = None
    predictions: dict[int, Recognition] = field(default_factory=dict)  # by row

    def identified(self, confusion: np.ndarray, data: Collection) -> None:
        self.confusion = confusion, [writer.name for writer in data.writers]
        self.figures["identification_accuracy"] = float(confusion.trace() / confusion.sum())
        self.figures["identification_writers"] = len(confusion)


def split_writers(
    data: Collection, validation: float, test: float, rng: np.random.Generator
) -> tuple[Collection, Collection, Collection]:
    """Training, validation and test writers, each with its share of collections and forgeries."""
    [ordered] = data.folds(1, rng)
    parts = []
    for share in (test, validation):
        count = max(2, round(share * len(data.writers))) if share else 0
        taken = {int((place + 0.5) * len(ordered) / count) for place in range(count)}
        parts.append([ordered[index] for index in sorted(taken)])
        ordered = [writer for index, writer in enumerate(ordered) if index not in taken]
    return data.only(ordered), data.only(parts[1]), data.only(parts[0])


def _can_verify(data: Collection, fit: Fit) -> bool:
    needed, total = 6 if fit.cfg.data.test else 4, len(data.writers)
    least = 2 if fit.cfg.model.kind == "rules3ext" else needed  # rules can still identify
    if total < least:
        raise SigtorchError(
            f"Training needs {least} writers with two genuine signatures, not {total}."
        )
    if total >= needed and total * (1 - fit.cfg.data.test - fit.cfg.data.validation) < 2:
        raise SigtorchError(
            "data.validation and data.test leave fewer than two writers to train on."
        )
    return total >= needed


def _verify(model: Model, data: Collection, fit: Fit) -> Trials:
    most = sorted(len(writer.genuine) for writer in data.writers)[(len(data.writers) - 1) // 2] - 1
    return run_trials(model, data, [min(fit.cfg.references, most)], seed=fit.seed)


def _some_writers(data: Collection, fit: Fit, rng: np.random.Generator) -> Collection:
    count = fit.cfg.identification.writers or len(data.writers)
    if count > len(data.writers):
        raise SigtorchError(
            f"identification.writers is {count}, but {len(data.writers)} can be tested."
        )
    return data.only([data.writers[i] for i in sorted(rng.permutation(len(data.writers))[:count])])


def _recognise_by_rules(
    data: Collection, outcome: Outcome, fit: Fit, rng: np.random.Generator
) -> None:
    """The paper's task: rules from some of each writer's signatures name who made the rest."""
    chosen, settings, model = _some_writers(data, fit, rng), fit.cfg.identification, outcome.model
    assert isinstance(model, Rules3Ext)
    count = len(chosen.writers)
    sizes = [max(1, len(part)) for part in np.array_split(range(settings.examples or 0), count)]
    known, rest = split_samples(
        chosen.writers, sizes if settings.examples else [settings.references] * count, rng
    )
    fit_examples(model, chosen, known, fit.cfg.model)
    rules, confusion = model.rules, np.zeros((count, count), int)
    for writer, rows in enumerate(rest):
        named = rules.classes[rules.fire(model.describe(data.measurements[rows]))]
        confusion[writer] = np.bincount(named.cpu(), minlength=count)
    outcome.identified(confusion, chosen)
    outcome.figures |= {name: model.settings[name] for name in ("levels", "min_conditions")}
    outcome.figures["rules"] = len(rules.classes)
    if fit.seed == fit.cfg.seed:  # only the first draw's model is kept
        trials = run_trials(model, data, CALIBRATED_COUNTS, draws=2, seed=fit.seed)
        set_thresholds(model, trials, fit.cfg, f"{len(data.writers)} writers, training ones too")
        tested = [row for rows in rest for row in rows]
        found = model.recognise(model.describe(data.measurements[tested]))
        outcome.predictions = dict(zip(tested, found, strict=True))


def run_draw(data: Collection, fit: Fit) -> Outcome:
    cfg, rng = fit.cfg, np.random.default_rng(fit.seed)
    outcome, by_rules = Outcome(new_model(cfg)), cfg.model.kind == "rules3ext"
    if _can_verify(data, fit) and (cfg.data.test or not by_rules):
        train, validation, test = split_writers(data, cfg.data.validation, cfg.data.test, rng)
        model = calibrated(train, validation, fit)
        if test.writers:
            outcome.trials = _verify(model, test, fit)
            outcome.figures = error_rates(outcome.trials, model.calibration)
        if cfg.model.kind == "mlp":
            seen = error_rates(_verify(model, train, fit), model.calibration)
            outcome.figures["training_accuracy"] = seen["verification_accuracy"]
        if not by_rules:
            outcome.model = model
        if test.writers and not by_rules:
            chosen = _some_writers(test, fit, rng)
            outcome.identified(
                run_identification(model, chosen, cfg.identification.references, fit.seed), chosen
            )
    if by_rules:
        _recognise_by_rules(data, outcome, fit, rng)
    return outcome
