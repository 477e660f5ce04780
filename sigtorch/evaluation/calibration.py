"""Fit thresholds to trials on writers that the weights never saw."""

import math
from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np

from sigtorch.errors import SigtorchError
from sigtorch.evaluation.collection import Collection
from sigtorch.evaluation.metrics import cllr, eer, equal_error
from sigtorch.evaluation.protocol import GENUINE, RANDOM, SKILLED, STRANGERS, Protocol
from sigtorch.evaluation.tails import tail_length, threshold_at, threshold_in_each
from sigtorch.evaluation.trials import Trials, run_trials
from sigtorch.models.thresholds import UNCALIBRATED, Calibration, Targets, Thresholds
from sigtorch.strictness import LEVELS, Strictness
from sigtorch.verification.verifier import Verifier

CALIBRATED_COUNTS = (1, 2, 3, 5, 10, 15)
IN_ANY_ONE = 2  # one collection may have this many times a false-accept target, if the mean holds
STRANGERS_AS_TRIES = 0.05  # the share of co-signers who may be taken for a try at a signature
HONEST_MISMATCHES = 0.01  # the share of genuine signatures that enrolment may refuse
NARROWEST_BAND = 0.25  # between reject and accept, in standard deviations of genuine scores
FEWEST_WRITERS = 5

Levels = dict[Strictness, Thresholds]


def _columns(trials: Trials, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    names = (trials.writer, trials.collection)
    return scores, *(np.unique(texts.astype(str), return_inverse=True)[1] for texts in names)  # type: ignore[return-value]


def _keeping_out(trials: Trials, scores: np.ndarray, rate: float) -> float:
    columns = _columns(trials, scores)
    return max(
        threshold_at(rate, *columns), threshold_in_each(min(IN_ANY_ONE * rate, 0.5), *columns)
    )


def _letting_in(genuine: Trials, scores: np.ndarray, rate: float) -> float:
    """It holds for references from one sitting too."""
    is_first = np.array([draw.is_first for draw in genuine.draw])
    parts = (is_first == value for value in np.unique(is_first))
    return -max(_keeping_out(genuine.where(own), -scores[own], rate) for own in parts)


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


def _against_forgers(trials: Trials) -> dict[str, float]:
    """The statistics that need the best impostors."""
    genuine, impostor = trials.scores(GENUINE), trials.scores(trials.hardest)
    scale, shift = _likelihood_line(genuine, impostor)
    # No ratio can be shown to be larger than the number of signatures that could have belied it.
    fewest = min(len(set(trials.of_kind(kind).row)) for kind in (GENUINE, trials.hardest))
    statistics = {"equal_error": equal_error(genuine, impostor)[1], "llr_scale": scale}
    return statistics | {"llr_shift": shift, "lr_bound": round(math.log10(fewest), 1)}


def _levels_of(earlier: Calibration, count: int) -> Levels:
    """A format 1 model lacks two levels, but its tails and its strangers' threshold imply them."""
    if len(earlier.levels) == len(LEVELS):
        return {level: earlier.at(count, level) for level in LEVELS}
    high, targets = earlier.at(count), earlier.targets
    medium = high.accept - high.accept_tail * math.log(max(targets.medium / targets.skilled, 1))
    accepts = (high.accept, max(medium, high.stranger), high.stranger)
    band = (high.accept - high.reject) / 4
    return {
        level: replace(high, accept=accept, reject=min(high.reject, accept - band))
        for level, accept in zip(LEVELS, accepts, strict=True)
    }


def _thresholds(trials: Trials, targets: Targets, earlier: Levels | None) -> Levels:
    genuine, skilled, random = map(trials.of_kind, (GENUINE, SKILLED, RANDOM))
    strangers, honest = random.familiar(), genuine.familiar()
    least = max(
        threshold_at(targets.random, *_columns(random, random.score)),
        threshold_in_each(targets.random, *_columns(strangers, strangers.score)),
    )
    low = least, tail_length(random.score)
    accepts, statistics = dict.fromkeys(LEVELS, low), _against_forgers(trials)
    rates: dict[Strictness, float] = {"high": targets.skilled, "medium": targets.medium}
    for level, rate in rates.items():
        if len(skilled.score):
            accept, tail = _keeping_out(skilled, skilled.score, rate), tail_length(skilled.score)
        elif earlier:  # what is known of forgers stays
            accept, tail = earlier[level].accept, earlier[level].accept_tail
            statistics = {name: getattr(earlier[level], name) for name in statistics}
        else:
            accept, tail = low
        accepts[level] = max(accept, low[0]), tail
    stranger = _keeping_out(strangers, strangers.attempt, targets.random)
    statistics |= {
        "attempt": threshold_at(STRANGERS_AS_TRIES, *_columns(random, random.attempt)),
        "mismatch": min(_letting_in(honest, honest.attempt, HONEST_MISMATCHES), stranger),
        "stranger": stranger,
        "stranger_tail": tail_length(random.attempt),
    }
    reject = _letting_in(genuine, genuine.score, targets.genuine)
    band = NARROWEST_BAND * max(float(genuine.score.std()), 1e-6)
    return {
        level: Thresholds(accept, min(reject, accept - band), accept_tail=tail, **statistics)
        for level, (accept, tail) in accepts.items()
    }


def _rates(trials: Trials, thresholds: Thresholds) -> dict[str, float]:
    """Each is the mean of the collections."""
    found: dict[str, list[Any]] = defaultdict(list)
    for name in set(trials.collection):
        own = trials.where(trials.collection == name)
        for kind in set(own.kind):
            found[f"{kind}_accepted"].append(np.mean(own.scores(kind) >= thresholds.accept))
        genuine, skilled = own.scores(GENUINE), own.scores(SKILLED)
        found["genuine_rejected"].append(np.mean(genuine < thresholds.reject))
        if len(skilled):
            ratios = (math.log(10) * thresholds.log10_lr(scores) for scores in (genuine, skilled))
            found["eer"].append(eer(genuine, skilled))
            found["cllr"].append(cllr(*ratios))
    return {name: round(float(np.mean(rates)), 5) for name, rates in sorted(found.items())}


def calibrate(
    trials: Trials, targets: Targets, source: str, earlier: Calibration = UNCALIBRATED
) -> Calibration:
    """Thresholds for each level, and for each number of references in the trials.

    Without forgeries, `high` and `medium` never drop below the earlier calibration's. That keeps
    their false accepts down only if the model scores as it did then.
    """
    trials, known = trials.judged(), earlier is not UNCALIBRATED
    targets = replace(targets, medium=max(targets.medium, targets.skilled))
    rows = {
        count: _thresholds(trials.at(count), targets, _levels_of(earlier, count) if known else None)
        for count in trials.counts
    }
    # Counts that the data lacks keep their thresholds, raised as much as the last one's were.
    last = max(rows)
    for count in (count for count in earlier.levels["high"] if count > last):
        before = _levels_of(earlier, last)
        rows[count] = {
            level: replace(
                kept, accept=kept.accept + max(0, rows[last][level].accept - before[level].accept)
            )
            for level, kept in _levels_of(earlier, count).items()
        }
    if SKILLED not in trials.kind:
        source += ", without skilled forgeries"
        targets = replace(earlier.targets, random=targets.random, genuine=targets.genuine)
    levels = {level: {count: row[level] for count, row in rows.items()} for level in LEVELS}
    measured = {
        level: {n: _rates(trials.at(n), rows[n][level]) for n in trials.counts} for level in LEVELS
    }
    return Calibration(levels, targets, source, measured)


def refit(
    verifier: Verifier, data: Collection, targets: Targets, draws: int, seed: int
) -> Calibration:
    """New thresholds for a model, from a user's data that must be large enough for the targets."""
    earlier, writers = verifier.model.calibration, len(data.legible().writers)
    if writers < FEWEST_WRITERS:
        raise SigtorchError(f"Calibration needs {FEWEST_WRITERS} writers, not {writers}.")
    has_forgeries = any(writer.forged for writer in data.writers)
    if not has_forgeries and targets.skilled not in (Targets.skilled, earlier.targets.skilled):
        raise SigtorchError("The skilled target needs forgeries, and the data has none.")
    # Enough strangers for the random target, however few the writers.
    strangers = max(STRANGERS, math.ceil(4 / targets.random / writers))
    trials = run_trials(verifier, data, Protocol(CALIBRATED_COUNTS, draws, seed, True, strangers))
    source = f"{writers} of the user's writers"
    return calibrate(_supported(trials.judged(), targets), targets, source, earlier)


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
