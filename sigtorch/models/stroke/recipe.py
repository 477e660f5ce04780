"""Train the stroke model: first its describer, then its last layer, then its thresholds.

The last layer and the thresholds must learn how unseen writers fare. So stand-in describers are
trained too, each without one fold of the writers, and they supply the evidence of that fold.
"""

import functools
import logging
from dataclasses import replace

import cv2
import numpy as np
import torch
from omegaconf import DictConfig
from torch.utils.data import DataLoader

from sigtorch.errors import SigtorchError
from sigtorch.evaluation.calibration import CALIBRATED_COUNTS
from sigtorch.evaluation.collection import Collection, Writer
from sigtorch.evaluation.figures import percent
from sigtorch.evaluation.metrics import cllr, eer
from sigtorch.evaluation.protocol import GENUINE, Protocol
from sigtorch.evaluation.trials import Trials
from sigtorch.imaging.signature import Signature
from sigtorch.models.base import Model
from sigtorch.models.file import load_model
from sigtorch.models.stroke.episodes import Episodes, Versions
from sigtorch.models.stroke.model import Stroke
from sigtorch.models.stroke.task import DescriberTask
from sigtorch.models.stroke.weighing import Table, Weighed, fit_layers, gather, new_scorer
from sigtorch.training.fitting import Fit
from sigtorch.training.recipe import Recipe, as_left_out, by_collection, set_thresholds
from sigtorch.training.run import run
from sigtorch.verification.matcher import is_plain

log = logging.getLogger(__name__)

VALIDATION_EPISODES, USUAL_EPISODES = 24, 64


def _protocol(fit: Fit) -> Protocol:
    return Protocol(CALIBRATED_COUNTS[:-1], 3, fit.seed, first=True, strangers=25)


def _folds(data: Collection, fit: Fit) -> list[tuple[list[Writer], str]]:
    """The writers that each stand-in does not see, and any collection that is wholly among them."""
    writers = [w for w in data.writers if w.collection not in fit.cfg.data.training_only]
    wholes = by_collection(writers) if fit.cfg.data.leave_collections_out else []
    count = len(wholes) or min(fit.cfg.model.folds, len(writers) // 2)
    shares = data.only(writers).folds(count, np.random.default_rng(fit.seed))
    if not wholes:
        return [(share, "") for share in shares]
    return [
        (whole + [writer for writer in share if writer not in whole], whole[0].collection)
        for whole, share in zip(wholes, shares, strict=True)
    ]


def _log_figures(trials: Trials) -> None:
    for name in sorted(set(trials.collection)):
        own, figures = trials.where(trials.collection == name), []
        for count in sorted({1, 5} & set(own.counts)):
            scores = [own.at(count).scores(kind) for kind in (GENUINE, own.hardest)]
            figures.append(
                f"with {count}, EER {percent(eer(*scores))} and Cllr {cllr(*scores):.2f}"
            )
        log.info("Cross-validated on %s: %s.", name, "; ".join(figures))


class StrokeRecipe(Recipe):
    versions: Versions | None = None  # kept from fit to fit, since altering signatures is slow

    def build(self, cfg: DictConfig) -> Model:
        if not cfg.model.init:
            return Stroke(pen=cfg.model.pen)
        model = load_model(None if cfg.model.init == "shipped" else str(cfg.model.init))
        if model.kind != "stroke" or model.settings["pen"] != cfg.model.pen:
            raise SigtorchError(f"model.init must be a stroke model with pen={cfg.model.pen}.")
        return model

    def stages(self, model: Stroke, signature: Signature) -> dict[str, np.ndarray]:
        traced = np.zeros_like(signature.dark)
        for point in signature.traced(model.config.tracing).points:
            cv2.circle(traced, (round(point.real), round(point.imag)), 1, 255, -1)
        return {"trace": traced}

    def _versions(self, data: Collection) -> Versions:
        if not self.versions or self.versions.data.documents is not data.documents:
            self.versions = Versions(data)
        return self.versions

    def fit(self, model: Stroke, train: Collection, validation: Collection, fit: Fit) -> None:
        settings, versions, rng = (
            fit.cfg.model,
            self._versions(train),
            np.random.default_rng(fit.seed),
        )
        if settings.init and not all(any(w.forged for w in d.writers) for d in (train, validation)):
            # Nothing could show that forgers fare no better, so the score must stay as it is.
            table = Table(gather(model, versions, train, _protocol(fit)))
            fit_layers(model.scorer.cpu(), model.scorer.attempt, table)
            model.scorer.to(model.device)
            return
        unskilled = list(fit.cfg.data.training_only)
        episodes = Episodes(versions, train.writers, model.config, fit.fresh_rng(), unskilled)
        watched = Episodes(versions, validation.writers, model.config, rng, unskilled)
        writers = rng.choice(len(train.writers), 256, p=episodes.chances)
        some = train.measurements([rng.choice(train.writers[at].genuine) for at in writers])
        if not settings.init:
            usual = [episodes.episode().histograms.mean((0, 1)) for _ in range(USUAL_EPISODES)]
            model.describer.usual = torch.stack(usual).mean(0).to(model.device)
        fit.run_steps(
            DescriberTask(model.describer, settings),
            DataLoader(episodes, None),
            DataLoader([watched.episode() for _ in range(VALIDATION_EPISODES)], None),  # type: ignore[arg-type]
            val_check_interval=min(settings.steps, 500),
        )
        if not settings.init:
            model.learn_common_parts(some)
            ends = [[writer.genuine[0], writer.genuine[-1]] for writer in train.writers]
            model.learn_axes([train.measurements(rows) for rows in ends])

    def _unseen_evidence(self, data: Collection, unseen: list[Writer], fit: Fit) -> list[Weighed]:
        seen = data.only([writer for writer in data.writers if writer not in unseen])
        stand_in = self.fitted(seen, data.only(unseen), fit)
        assert isinstance(stand_in, Stroke)
        return gather(stand_in, self._versions(data), data.only(unseen), _protocol(fit))

    def calibrated(self, train: Collection, validation: Collection, fit: Fit) -> Model:
        if fit.cfg.model.init:  # it keeps its last layer, which many more writers have taught
            return super().calibrated(train, validation, fit)
        data = train.only(train.writers + validation.writers)
        folds = _folds(data, fit)
        evidence = [
            self._unseen_evidence(data, unseen, replace(fit, name=f"{fit.name}-fold-{number}"))
            for number, (unseen, _) in enumerate(folds, 1)
        ]
        model, everything = (
            self.fitted(data, validation, fit),
            [one for own in evidence for one in own],
        )
        assert isinstance(model, Stroke)
        model.scorer = new_scorer(model, Table(everything)).to(model.device)
        trials = []
        for (unseen, whole), own in zip(folds, evidence, strict=True):
            names = {writer.name for writer in unseen}
            others = Table([one for one in everything if one.plan.writer.name not in names])
            trials.append(as_left_out(Table(own).scored(new_scorer(model, others)), whole))
        _log_figures(joined := Trials.join(trials))
        # Nothing is accepted against these, so their forgers must not raise others' thresholds.
        plain = [w.name for w in data.writers if is_plain([data.signatures[r] for r in w.genuine])]
        joined = (
            joined.where(~np.isin(joined.writer, plain))
            if 2 * len(plain) < len(data.writers)
            else joined
        )
        source = f"{len(set(joined.writer))} writers, each scored by weights that never saw them"
        set_thresholds(model, joined, fit.cfg, source)
        return model


train = functools.partial(run, StrokeRecipe())
