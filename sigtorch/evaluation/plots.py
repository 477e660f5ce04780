"""Plots for TensorBoard and for the evaluation report."""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np
from matplotlib.figure import Figure

from sigtorch.evaluation.metrics import error_curve
from sigtorch.evaluation.protocol import GENUINE, KINDS, RANDOM, SKILLED
from sigtorch.evaluation.trials import Trials
from sigtorch.models.thresholds import Thresholds

TICKS = (0.1, 0.5, 2, 5, 10, 20, 40, 70)
MOST_LABELS = 30


def _deviates(rates: np.ndarray) -> np.ndarray:
    return np.vectorize(NormalDist().inv_cdf)(np.clip(rates, 1e-5, 1 - 1e-5))


def det_curves(trials: Trials) -> Figure:
    figure = Figure((5.5, 5), layout="constrained")
    axes, ticks = figure.subplots(), _deviates(np.array(TICKS) / 100)
    for colour, count in enumerate(trials.counts):
        part = trials.at(count)
        for kind, dashes in ((SKILLED, "-"), (RANDOM, ":")):
            if kind in part.kind:
                rates = error_curve(part.scores(GENUINE), part.scores(kind))[1:]
                axes.plot(
                    *map(_deviates, rates), f"C{colour}{dashes}", label=f"{kind}, {count} ref."
                )
    axes.set_xticks(ticks, map(str, TICKS))
    axes.set_yticks(ticks, map(str, TICKS))
    limits = (ticks[0] - 0.3, ticks[-1])
    axes.set(xlim=limits, ylim=limits, xlabel="Forgeries accepted, %", ylabel="Genuine rejected, %")
    axes.grid(alpha=0.3)
    axes.legend(loc="upper right")
    return figure


def score_histograms(trials: Trials, thresholds: Thresholds | None) -> Figure:
    figure = Figure((5.5, 3), layout="constrained")
    axes, bins = figure.subplots(), np.histogram_bin_edges(trials.score, 60).tolist()
    for kind, colour in zip(KINDS, ("tab:green", "tab:red", "tab:gray"), strict=True):
        if kind in trials.kind:
            axes.hist(trials.scores(kind), bins, density=True, alpha=0.5, color=colour, label=kind)
    if thresholds:
        axes.axvspan(thresholds.reject, thresholds.accept, color="gold", alpha=0.2, label="review")
    axes.set(xlabel="Score", yticks=[], title=f"{trials.references[0]} reference(s)")
    axes.legend()
    return figure


def confusion_matrix(confusion: np.ndarray, writers: Sequence[str]) -> Figure:
    figure = Figure((6, 5), layout="constrained")
    axes = figure.subplots()
    figure.colorbar(axes.imshow(confusion, cmap="Blues"), label="Signatures")
    if len(writers) <= MOST_LABELS:
        axes.set_xticks(range(len(writers)), writers, rotation=90, parse_math=False)
        axes.set_yticks(range(len(writers)), writers, parse_math=False)
    axes.set(xlabel="Named writer", ylabel="True writer")
    return figure
