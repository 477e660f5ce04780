"""How a verifying model is fitted, calibrated and tested. Each model's folder has a subclass."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import Any

import lightning
import numpy as np
from omegaconf import DictConfig

from sigtorch.errors import SigtorchError
from sigtorch.evaluation.calibration import CALIBRATED_COUNTS, calibrate
from sigtorch.evaluation.collection import Collection, Writer
from sigtorch.evaluation.figures import error_rates
from sigtorch.evaluation.protocol import Protocol
from sigtorch.evaluation.trials import LEFT_OUT, Trials, run_identification, run_trials
from sigtorch.imaging.signature import Signature
from sigtorch.models.base import Model
from sigtorch.models.thresholds import Targets
from sigtorch.training.fitting import Fit
from sigtorch.verification.networks import Networks
from sigtorch.verification.verifier import Verifier
from sigtorch.weights import choose_device


@dataclass
class Outcome:
    """Of one random split of the writers."""

    model: Model
    figures: dict[str, Any] = field(default_factory=dict)
    trials: Trials | None = None
    confusion: tuple[np.ndarray, list[str]] | None = None
    files: dict[str, str] = field(default_factory=dict)  # more for the run's folder, by name

    def identified(self, confusion: np.ndarray, data: Collection) -> None:
        self.confusion = confusion, [writer.name for writer in data.writers]
        self.figures["identification_accuracy"] = float(confusion.trace() / confusion.sum())
        self.figures["identification_writers"] = len(confusion)


def verifier_for(model: Model, cfg: DictConfig) -> Verifier:
    detector, separator = (
        None if path is None else str(path) for path in (cfg.detector, cfg.separator)
    )
    return Networks(model, detector, separator).verifier()


def trials_of(model: Model, data: Collection, protocol: Protocol, cfg: DictConfig) -> Trials:
    return run_trials(verifier_for(model, cfg), data.for_model(model), protocol)


def verification_trials(model: Model, data: Collection, fit: Fit) -> Trials:
    most = sorted(len(writer.genuine) for writer in data.writers)[(len(data.writers) - 1) // 2] - 1
    return trials_of(model, data, Protocol([min(fit.cfg.references, most)], seed=fit.seed), fit.cfg)


def set_thresholds(model: Model, trials: Trials, cfg: DictConfig, source: str) -> None:
    source += "" if cfg.data.root else " (synthetic)"
    model.calibration = calibrate(trials, Targets(**cfg.targets), source, model.calibration)


def split_writers(
    data: Collection, validation: float, test: float, rng: np.random.Generator
) -> tuple[Collection, Collection, Collection]:
    """Training, validation and test writers, each with its share of collections and forgeries."""
    needed, total = 6 if test else 4, len(data.writers)
    if total < needed:
        raise SigtorchError(
            f"Training needs {needed} writers with two genuine signatures, not {total}."
        )
    [ordered], parts = data.folds(1, rng), []
    for share in (test, validation):
        count = max(2, round(share * total)) if share else 0
        taken = {int((place + 0.5) * len(ordered) / count) for place in range(count)}
        parts.append([ordered[index] for index in sorted(taken)])
        ordered = [writer for index, writer in enumerate(ordered) if index not in taken]
    if len(ordered) < 2:
        raise SigtorchError(
            "data.validation and data.test leave fewer than two writers to train on."
        )
    return data.only(ordered), data.only(parts[1]), data.only(parts[0])


def by_collection(writers: list[Writer]) -> list[list[Writer]]:
    if len(names := sorted({writer.collection for writer in writers})) < 2:
        raise SigtorchError(
            "data.leave_collections_out needs a folder for each of two collections."
        )
    return [[writer for writer in writers if writer.collection == name] for name in names]


def as_left_out(trials: Trials, collection: str) -> Trials:
    """A collection that the weights never saw counts as one more, which thresholds must hold on."""
    names = np.where(trials.collection == collection, collection + LEFT_OUT, trials.collection)
    return replace(trials, collection=names)


def some_writers(data: Collection, fit: Fit, rng: np.random.Generator) -> Collection:
    count = fit.cfg.identification.writers or len(data.writers)
    if count > len(data.writers):
        raise SigtorchError(
            f"identification.writers is {count}, but {len(data.writers)} can be tested."
        )
    return data.only([data.writers[i] for i in sorted(rng.permutation(len(data.writers))[:count])])


class Recipe(ABC):
    @abstractmethod
    def build(self, cfg: DictConfig) -> Model:
        """The model before it has learned from the run's data."""

    @abstractmethod
    def fit(self, model: Any, train: Collection, validation: Collection, fit: Fit) -> None:
        """Learn from the training writers. The validation writers may only be watched."""

    def stages(self, model: Any, signature: Signature) -> dict[str, np.ndarray]:
        """Darkness maps of what the model makes of a signature, for TensorBoard."""
        return {}

    def new_model(self, cfg: DictConfig) -> Model:
        return self.build(cfg).to(choose_device(cfg.device))

    def fitted(self, train: Collection, validation: Collection, fit: Fit) -> Model:
        lightning.seed_everything(fit.seed, verbose=False)
        self.fit(model := self.new_model(fit.cfg), train, validation, fit)
        return model.for_inference()

    def calibrated(self, train: Collection, validation: Collection, fit: Fit) -> Model:
        """A fitted model, with thresholds from writers that it never saw."""
        model, protocol = (
            self.fitted(train, validation, fit),
            Protocol(CALIBRATED_COUNTS, 5, fit.seed, True),
        )
        trials = [trials_of(model, validation, protocol, fit.cfg)]
        source = f"{len(validation.writers)} unseen writers"
        if fit.cfg.data.leave_collections_out:
            for number, writers in enumerate(by_collection(train.writers + validation.writers), 1):
                name, left_out = writers[0].collection, train.only(writers)
                others = train.only(
                    [writer for writer in train.writers if writer.collection != name]
                )
                stand_in = self.fitted(
                    others, left_out, replace(fit, name=f"{fit.name}-without-{number}")
                )
                trials.append(as_left_out(trials_of(stand_in, left_out, protocol, fit.cfg), name))
            source += ", and each collection when left out of training"
        set_thresholds(model, Trials.join(trials), fit.cfg, source)
        return model

    def tested(
        self, train: Collection, validation: Collection, test: Collection, fit: Fit
    ) -> Outcome:
        outcome = Outcome(model := self.calibrated(train, validation, fit))
        if test.writers:
            outcome.trials = verification_trials(model, test, fit)
            rates = error_rates(outcome.trials, model.calibration)
            outcome.figures = {
                name: rate for name, rate in rates.items() if not isinstance(rate, dict)
            }
        return outcome

    def draw(self, data: Collection, fit: Fit) -> Outcome:
        """Split the writers at random, fit a model, and test it on those that it never saw."""
        cfg, rng = fit.cfg, np.random.default_rng(fit.seed)
        train, validation, test = split_writers(data, cfg.data.validation, cfg.data.test, rng)
        outcome = self.tested(train, validation, test, fit)
        if test.writers:
            chosen, count = (
                some_writers(test, fit, rng).for_model(outcome.model),
                cfg.identification.references,
            )
            outcome.identified(run_identification(outcome.model, chosen, count, fit.seed), chosen)
        return outcome
