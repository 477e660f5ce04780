"""Build, fit and calibrate any of the three models."""

import logging
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import lightning
from omegaconf import DictConfig, OmegaConf

from sigtorch.errors import SigtorchError
from sigtorch.evaluation.calibration import CALIBRATED_COUNTS, calibrate
from sigtorch.evaluation.collection import Collection
from sigtorch.evaluation.figures import percent
from sigtorch.evaluation.metrics import eer
from sigtorch.evaluation.protocol import GENUINE, Trials, run_trials
from sigtorch.models.base import Model
from sigtorch.models.file import choose_device, load_model, model_class
from sigtorch.models.mlp.recipe import fit_mlp
from sigtorch.models.rules3ext.recipe import fit_rules
from sigtorch.models.stroke.recipe import fit_stroke
from sigtorch.models.thresholds import Targets
from sigtorch.training.fitting import Fit

log = logging.getLogger(__name__)

FITTERS: dict[str, Callable[[Any, Collection, Collection, Fit], None]] = {
    "mlp": fit_mlp,
    "rules3ext": fit_rules,
    "stroke": fit_stroke,
}


def new_model(cfg: DictConfig) -> Model:
    if cfg.model.get("init"):
        model = load_model(None if cfg.model.init == "shipped" else str(cfg.model.init), cfg.device)
        if model.kind != "stroke" or model.settings["pen"] != cfg.model.pen:
            raise SigtorchError(f"model.init must be a stroke model with pen={cfg.model.pen}.")
        return model
    plain: Any = OmegaConf.to_container(cfg, resolve=True)
    if cfg.model.kind == "stroke":
        settings = {"pen": cfg.model.pen}
    else:
        settings = {"features": plain["features"], "preprocess": plain["preprocess"]}
    return model_class(cfg.model.kind)(**settings).to(choose_device(cfg.device))


def fitted(train: Collection, validation: Collection, fit: Fit) -> Model:
    lightning.seed_everything(fit.seed, verbose=False)
    model = new_model(fit.cfg)
    FITTERS[model.kind](model, train, validation, fit)
    return model


def set_thresholds(model: Model, trials: Trials, cfg: DictConfig, source: str) -> None:
    earlier = model.calibration if cfg.model.get("init") else None
    source += "" if cfg.data.root else " (synthetic)"
    model.calibration = calibrate(trials, Targets(**cfg.targets), source, earlier)


def _log_carry_over(collection: str, trials: Trials) -> None:
    parts = {count: trials.at(count) for count in trials.counts}
    rates = [
        f"{percent(eer(part.scores(GENUINE), part.scores(trials.hardest)))} with {count}"
        for count, part in parts.items()
    ]
    log.info(
        "Trained without %s, its %s EER is %s references.",
        collection,
        trials.hardest,
        ", ".join(rates),
    )


def calibrated(train: Collection, validation: Collection, fit: Fit) -> Model:
    """A model fitted to the training writers, with thresholds from writers that it never saw."""
    model = fitted(train, validation, fit)
    trials = [run_trials(model, validation, CALIBRATED_COUNTS, seed=fit.seed)]
    source = f"{len(validation.writers)} unseen writers"
    if fit.cfg.data.leave_collections_out:
        writers = train.writers + validation.writers
        names = sorted({writer.collection for writer in writers})
        if len(names) < 2:
            raise SigtorchError(
                "data.leave_collections_out needs a folder for each of two collections."
            )
        for index, name in enumerate(names):
            others = train.only([writer for writer in train.writers if writer.collection != name])
            left_out = train.only([writer for writer in writers if writer.collection == name])
            stand_in = fitted(
                others, left_out, replace(fit, name=f"{fit.name}-without-{index + 1}")
            )
            trials.append(run_trials(stand_in, left_out, CALIBRATED_COUNTS, seed=fit.seed))
            _log_carry_over(name, trials[-1])
        source += f", and each of {len(names)} collections when left out of training"
    set_thresholds(model, Trials.join(trials), fit.cfg, source)
    return model
