"""Error rates, as functions of genuine and impostor scores. A score at the threshold passes."""

from collections.abc import Callable, Iterator

import numpy as np


def error_curve(
    genuine: np.ndarray, impostor: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Every threshold, with its false-accept and false-reject rates."""
    scores = np.unique(np.concatenate([genuine, impostor]))
    thresholds = np.append(scores, np.nextafter(scores[-1], np.inf))
    accepted = 1 - np.searchsorted(np.sort(impostor), thresholds) / len(impostor)
    rejected = np.searchsorted(np.sort(genuine), thresholds) / len(genuine)
    return thresholds, accepted, rejected


def equal_error(genuine: np.ndarray, impostor: np.ndarray) -> tuple[float, float]:
    """The rate at which the two errors cross, and a threshold there."""
    thresholds, accepted, rejected = error_curve(genuine, impostor)
    gap = rejected - accepted
    after = int(np.argmax(gap >= 0))
    crossing = slice(after - 1, after + 1)
    return float(np.interp(0, gap[crossing], rejected[crossing])), float(
        thresholds[crossing].mean()
    )


def eer(genuine: np.ndarray, impostor: np.ndarray) -> float:
    return equal_error(genuine, impostor)[0]


def balanced_accuracy(genuine: np.ndarray, impostor: np.ndarray, threshold: float) -> float:
    return float(np.mean(genuine >= threshold) + np.mean(impostor < threshold)) / 2


def cllr(genuine: np.ndarray, impostor: np.ndarray) -> float:
    """The cost of natural log-likelihood ratios, in bits: 0 is perfect, and 1 says nothing."""
    costs = np.logaddexp(0, -genuine).mean() + np.logaddexp(0, impostor).mean()
    return float(costs / (2 * np.log(2)))


def resample_writers(writers: np.ndarray, rounds: int) -> Iterator[np.ndarray]:
    """Row indices for each round of a bootstrap that draws whole writers."""
    rng = np.random.default_rng(0)
    rows = [np.flatnonzero(writers == writer) for writer in np.unique(writers)]
    for _ in range(rounds):
        yield np.concatenate([rows[index] for index in rng.integers(len(rows), size=len(rows))])


def interval(
    statistic: Callable[[np.ndarray, np.ndarray], float],
    scores: np.ndarray,
    genuine: np.ndarray,
    writers: np.ndarray,
) -> tuple[float, float]:
    """The 95% interval of a statistic of genuine and impostor scores, over writers."""
    values = [
        statistic(scores[rows][genuine[rows]], scores[rows][~genuine[rows]])
        for rows in resample_writers(writers, 200)
        if 0 < genuine[rows].sum() < len(rows)
    ]
    low, high = np.quantile(values, (0.025, 0.975))
    return float(low), float(high)
