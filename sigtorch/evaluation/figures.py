"""The figures that sum up a set of trials. Rates are fractions, and None where data is lacking."""

from collections import Counter
from typing import Any, get_args

import numpy as np

from sigtorch.evaluation.metrics import balanced_accuracy, cllr, eer, interval
from sigtorch.evaluation.protocol import GENUINE, KINDS, RANDOM, SKILLED
from sigtorch.evaluation.trials import Trials
from sigtorch.models.thresholds import UNCALIBRATED, Calibration, Decision

DECISIONS = {
    "genuine_accepted": "Genuine accepted",
    "genuine_rejected": "Genuine rejected",
    "skilled_accepted": "Skilled forgeries accepted",
    "random_accepted": "Other people accepted",
    "random_rejected": "Other people rejected",
}


def _share(happened: np.ndarray) -> float | None:
    return float(happened.mean()) if len(happened) else None


def _decisions(trials: Trials, level: int) -> dict[str, Any]:
    outcomes = {kind: trials.outcome[trials.kind == kind, level] for kind in KINDS}
    figures: dict[str, Any] = {}
    for kind, own in outcomes.items():
        figures[f"{kind}_accepted"] = _share(own == "accept")
        figures[f"{kind}_rejected"] = _share(own == "reject")
        figures[f"{kind}_unjudged"] = _share(~np.isin(own, get_args(Decision)))
    return figures | {"counts": {kind: dict(Counter(own)) for kind, own in outcomes.items()}}


def error_rates(trials: Trials, calibration: Calibration) -> dict[str, Any]:
    """The figures for trials that all had the same number of references.

    A file that was not judged has the lowest score, so a genuine one counts as an error.
    """
    references, genuine = int(trials.references[0]), trials.scores(GENUINE)
    figures: dict[str, Any] = {"references": references, "writers": len(set(trials.writer))}
    for kind in (SKILLED, RANDOM):
        impostor = trials.scores(kind)
        figures[f"eer_{kind}"] = eer(genuine, impostor) if len(impostor) else None
    if calibration is UNCALIBRATED:
        return figures
    levels = {level: _decisions(trials, at) for at, level in enumerate(calibration.levels)}
    figures |= levels["high"] | {"strictness": levels}
    ratios = [np.log(10) * trials.judged().of_kind(k).log10_lr for k in (GENUINE, trials.hardest)]
    figures["cllr"] = cllr(*ratios) if all(map(len, ratios)) else None
    hardest, threshold = trials.scores(trials.hardest), calibration.at(references).equal_error
    accuracy = balanced_accuracy(genuine, hardest, threshold) if len(hardest) else None
    return figures | {"verification_accuracy": accuracy}


def writer_spread(trials: Trials) -> dict[str, Any]:
    """Intervals for the EERs, and the mean EER when each writer gets its own best threshold."""
    figures: dict[str, Any] = {}
    for kind in (SKILLED, RANDOM):
        part = trials.where((trials.kind == GENUINE) | (trials.kind == kind))
        figures[f"eer_{kind}_interval"] = (
            interval(eer, part.score, part.kind == GENUINE, part.writer)
            if kind in part.kind
            else None
        )
    forged = [
        trials.where(trials.writer == w) for w in np.unique(trials.writer[trials.kind == SKILLED])
    ]
    rates = [eer(part.scores(GENUINE), part.scores(SKILLED)) for part in forged]
    return figures | {"eer_skilled_per_writer": _share(np.array(rates))}


def percent(rate: float | None) -> str:
    return "n/a" if rate is None else f"{100 * rate:.2f}%"


def figure_table(rows: list[dict[str, Any]]) -> tuple[list[str], list[list[str]]]:
    """A header and lines for people, with a column for each number of references."""

    def show(row: dict[str, Any], name: str) -> str:
        if name == "cllr":
            return "n/a" if row[name] is None else f"{row[name]:.3f}"
        bounds = row.get(f"{name}_interval")
        return percent(row[name]) + (
            f" ({100 * bounds[0]:.1f}-{100 * bounds[1]:.1f})" if bounds else ""
        )

    labels = {
        "eer_skilled": "Skilled EER, one threshold (95% interval)",
        "eer_random": "Random EER, one threshold (95% interval)",
        "eer_skilled_per_writer": "Skilled EER, a threshold per writer",
        "genuine_unjudged": "Genuine not judged",
        "cllr": "Cllr, bits",
    }
    lines = [
        [label, *(show(row, name) for row in rows)]
        for name, label in labels.items()
        if name in rows[0]
    ]
    for level in rows[0].get("strictness", ()):
        lines += [
            [f"{label} at {level}", *(show(row["strictness"][level], name) for row in rows)]
            for name, label in DECISIONS.items()
        ]
    return ["References", *(str(row["references"]) for row in rows)], lines
