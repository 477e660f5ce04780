"""The figures that sum up a set of trials. Rates are fractions, and None where data is lacking."""

from typing import Any

import numpy as np

from sigtorch.evaluation.metrics import balanced_accuracy, cllr, eer, interval
from sigtorch.evaluation.protocol import GENUINE, RANDOM, SKILLED, Trials
from sigtorch.models.thresholds import Calibration


def _share(happened: np.ndarray) -> float | None:
    return float(happened.mean()) if len(happened) else None


def error_rates(trials: Trials, calibration: Calibration) -> dict[str, Any]:
    """The figures for trials that all had the same number of references."""
    references = int(trials.references[0])
    limits, genuine = calibration.at(references), trials.scores(GENUINE)
    hardest = trials.scores(trials.hardest)
    figures: dict[str, Any] = {"references": references, "writers": len(set(trials.writer))}
    for kind in (SKILLED, RANDOM):
        impostor = trials.scores(kind)
        figures[f"eer_{kind}"] = eer(genuine, impostor) if len(impostor) else None
        figures[f"{kind}_accepted"] = _share(impostor >= limits.accept)
    figures["genuine_accepted"] = _share(genuine >= limits.accept)
    figures["genuine_rejected"] = _share(genuine < limits.reject)
    ratios = (scores * limits.llr_scale + limits.llr_shift for scores in (genuine, hardest))
    figures["cllr"] = cllr(*ratios) if len(hardest) else None
    figures["verification_accuracy"] = (
        balanced_accuracy(genuine, hardest, limits.even) if len(hardest) else None
    )
    return figures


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
        "genuine_accepted": "Genuine accepted",
        "genuine_rejected": "Genuine rejected",
        "skilled_accepted": "Skilled forgeries accepted",
        "random_accepted": "Other people accepted",
        "cllr": "Cllr, bits",
    }
    lines = [[label, *(show(row, name) for row in rows)] for name, label in labels.items()]
    return ["References", *(str(row["references"]) for row in rows)], lines
