"""Fit thresholds to trials on writers that the weights never saw."""

import math
from dataclasses import replace

import numpy as np

from sigtorch.errors import SigtorchError
from sigtorch.evaluation.collection import Collection
from sigtorch.evaluation.metrics import equal_error, resample_writers
from sigtorch.evaluation.protocol import GENUINE, RANDOM, SKILLED, STRANGERS, Trials, run_trials
from sigtorch.models.base import Model
from sigtorch.models.thresholds import Calibration, Targets, Thresholds

CALIBRATED_COUNTS = (1, 2, 3, 5, 10, 15)
CONFIDENCE = 0.8  # that a rate holds on another set of writers like these
FEWEST_IN_TAIL = 5
NARROWEST_BAND = 1.0  # between reject and accept, in standard deviations of genuine scores
FEWEST_WRITERS = 5


def tail_length(scores: np.ndarray, share: float = 0.03) -> float:
    """The scale of an exponential fitted to the highest scores."""
    top = np.sort(scores)[-max(FEWEST_IN_TAIL, round(share * len(scores))) - 1 :]
    return float(np.mean(top[1:] - top[0]))


def passed_by(scores: np.ndarray, rate: float) -> float:
    """The threshold that this share of scores pass, extrapolated where too few show it."""
    shown = min(max(rate, FEWEST_IN_TAIL / len(scores)), 0.5)
    threshold = np.quantile(scores, 1 - shown, method="higher")
    return float(np.nextafter(threshold, np.inf) + tail_length(scores) * math.log(shown / rate))


def _safe(trials: Trials, kind: str, rate: float, sign: int = 1) -> float:
    """A threshold that keeps to the rate in every collection, allowing for the luck of writers."""
    bounds = []
    of_kind = trials.where(trials.kind == kind)
    for collection in np.unique(of_kind.collection):
        part = of_kind.where(of_kind.collection == collection)
        draws = [
            passed_by(sign * part.score[rows], rate) for rows in resample_writers(part.writer, 60)
        ]
        bounds.append(np.quantile(draws, CONFIDENCE))
    return sign * float(max(bounds))


def _likelihood_line(genuine: np.ndarray, impostor: np.ndarray) -> tuple[float, float]:
    """Logistic regression with even priors, by Newton's method."""
    scores = np.concatenate([genuine, impostor])
    design = np.stack([scores, np.ones_like(scores)], 1)
    sizes = np.array([len(genuine), len(impostor)])
    # Platt's soft labels keep the line finite when the scores separate perfectly.
    labels = np.repeat(np.abs(np.array([1, 0]) - 1 / (sizes + 2)), sizes)
    weights, line = np.repeat(1 / sizes, sizes), np.zeros(2)
    for _ in range(20):
        odds = (1 + np.tanh(design @ line / 2)) / 2
        curvature = design.T * (weights * odds * (1 - odds)) @ design
        line += np.linalg.lstsq(curvature, design.T @ (weights * (labels - odds)))[0]
    return float(line[0]), float(line[1])


def _thresholds(trials: Trials, targets: Targets, floor: float) -> Thresholds:
    genuine, impostor = trials.scores(GENUINE), trials.scores(trials.hardest)
    accept = stranger = _safe(trials, RANDOM, targets.random)
    accept = max(
        accept, _safe(trials, SKILLED, targets.skilled) if SKILLED in trials.kind else floor
    )
    band = NARROWEST_BAND * max(float(genuine.std()), 1e-6)
    return Thresholds(
        accept,
        min(_safe(trials, GENUINE, targets.genuine, sign=-1), accept - band),
        equal_error(genuine, impostor)[1],
        stranger,
        tail_length(impostor),
        tail_length(trials.scores(RANDOM)),
        *_likelihood_line(genuine, impostor),
    )


def calibrate(
    trials: Trials, targets: Targets, source: str, earlier: Calibration | None = None
) -> Calibration:
    """Thresholds for each number of references in the trials.

    Without forgeries, `accept` never drops below the earlier calibration's.
    """
    table = {
        count: _thresholds(
            trials.at(count), targets, earlier.at(count).accept if earlier else -np.inf
        )
        for count in trials.counts
    }
    if earlier:
        # Scores rise with more references, so counts that the data lacks keep a strict threshold.
        last = max(table)
        extra = max(0, table[last].accept - earlier.at(last).accept)
        for count, kept in earlier.by_references.items():
            if count > last:
                table[count] = replace(kept, accept=kept.accept + extra)
    if SKILLED not in trials.kind:
        source += ", without skilled forgeries"
        targets = replace(targets, skilled=earlier.targets.skilled) if earlier else targets
    return Calibration(table, targets, source)


def refit(model: Model, data: Collection, targets: Targets, draws: int, seed: int) -> Calibration:
    """New thresholds for a model, from a user's data that must be large enough for the targets."""
    if len(data.writers) < FEWEST_WRITERS:
        raise SigtorchError(f"Calibration needs {FEWEST_WRITERS} writers, not {len(data.writers)}.")
    # Enough strangers for the random target, however few the writers.
    strangers = max(STRANGERS, math.ceil(4 / targets.random / len(data.writers)))
    trials = run_trials(model, data, CALIBRATED_COUNTS, draws, seed, strangers=strangers)
    if SKILLED not in trials.kind and targets.skilled not in (
        Targets.skilled,
        model.calibration.targets.skilled,
    ):
        raise SigtorchError("The skilled target needs forgeries, and the data has none.")
    source = f"{len(data.writers)} of the user's writers"
    return calibrate(_supported(trials, targets), targets, source, model.calibration)


def _supported(trials: Trials, targets: Targets) -> Trials:
    """The trials at those counts that can support the targets, by the rule of three."""
    counts: list[int] = []
    for count in trials.counts:
        problem = _shortfall(trials.at(count), targets)
        if problem and not counts:
            raise SigtorchError(f"{problem}: add data, or loosen the target.")
        if problem:
            break
        counts.append(count)
    return trials.where(np.isin(trials.references, counts))


def _shortfall(trials: Trials, targets: Targets) -> str | None:
    for kind, rate in (
        (SKILLED, targets.skilled),
        (RANDOM, targets.random),
        (GENUINE, targets.genuine),
    ):
        part = trials.where(trials.kind == kind)
        tried, needed = len(set(zip(part.writer, part.row, strict=True))), math.ceil(3 / rate)
        if not tried and kind == SKILLED:
            continue
        if tried < needed:
            return (
                f"The {kind} target of {rate:g} needs {needed} {kind} tries, and there are {tried}"
            )
        if len(set(part.writer)) < FEWEST_WRITERS:
            return f"The {kind} target needs {kind} signatures of {FEWEST_WRITERS} writers"
    return None
