"""Thresholds that only a given share of scores pass, allowing for the luck of the writers."""

import math

import numpy as np

CONFIDENCE = 0.8  # that a rate holds on another set of writers like these
ROUNDS = 60
FEWEST_IN_TAIL = 5


def tail_length(scores: np.ndarray, share: float = 0.03) -> float:
    """The scale of an exponential fitted to the highest scores."""
    top = np.sort(scores)[-max(FEWEST_IN_TAIL, round(share * len(scores))) - 1 :]
    return float(np.mean(top[1:] - top[0]))


def _resampled(writers: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """(ROUNDS, scores): weights from a bootstrap over writers, in which groups count alike."""
    rng, weights = np.random.default_rng(0), np.empty((ROUNDS, len(writers)), np.float32)
    for group in np.unique(groups):
        own = np.unique(writers[groups == group], return_inverse=True)[1]
        count = own.max() + 1
        drawn = rng.multinomial(count, np.full(count, 1 / count), ROUNDS)[:, own]
        weights[:, groups == group] = drawn / drawn.sum(1, keepdims=True)
    return weights / weights.sum(1, keepdims=True)


def threshold_at(rate: float, scores: np.ndarray, writers: np.ndarray, groups: np.ndarray) -> float:
    """The threshold that this share of scores pass, as the mean of their groups.

    A rate that too few scores would show is reached along an exponential tail.
    """
    order = np.argsort(-scores)
    shown = min(max(rate, FEWEST_IN_TAIL / len(scores)), 0.5)
    passing = (_resampled(writers, groups)[:, order].cumsum(1) <= shown).sum(1)
    highest_failing = np.quantile(scores[order][passing.clip(max=len(scores) - 1)], CONFIDENCE)
    return float(
        np.nextafter(highest_failing, np.inf) + tail_length(scores) * math.log(shown / rate)
    )


def threshold_in_each(
    rate: float, scores: np.ndarray, writers: np.ndarray, groups: np.ndarray
) -> float:
    """The threshold that at most this share pass in any one group."""
    parts = (groups == group for group in np.unique(groups))
    return max(threshold_at(rate, scores[own], writers[own], groups[own]) for own in parts)
