import llreval.cllr
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq
from sklearn.metrics import det_curve, roc_curve

from sigtorch.evaluation.metrics import balanced_accuracy, cllr, eer, error_curve, interval


@given(st.integers(0, 10**6), st.sampled_from([1, 6]))
def test_metrics_agree_with_independent_libraries(seed, decimals):
    rng = np.random.default_rng(seed)
    genuine, impostor = (
        rng.normal(mean, 1, rng.integers(20, 200)).round(decimals) for mean in (1, -0.5)
    )
    labels, scores = np.repeat([1, 0], [len(genuine), len(impostor)]), np.append(genuine, impostor)
    accepted, passed, _ = roc_curve(labels, scores)
    crossing = brentq(lambda rate: 1 - rate - np.interp(rate, accepted, passed), 0, 1)
    assert eer(genuine, impostor) == pytest.approx(crossing, abs=1e-6)
    assert cllr(genuine, impostor) == pytest.approx(llreval.cllr.cllr(genuine, impostor))
    thresholds, *ours = error_curve(genuine, impostor)
    *theirs, at = (column[:-1] for column in det_curve(labels, scores))
    np.testing.assert_allclose(
        np.array(ours)[:, np.searchsorted(thresholds, at)], theirs, atol=1e-9
    )


def test_known_values():
    high, low = np.array([50.0, 60]), np.array([-7.0, 3])
    assert (eer(high, low), eer(low, high), eer(high, high)) == (0, 1, 0.5)
    assert cllr(np.zeros(3), np.zeros(5)) == pytest.approx(1)
    assert balanced_accuracy(high, np.array([0, 0, 0, 55]), 55) == (0.5 + 0.75) / 2


def test_intervals_resample_writers_and_not_scores():
    writers, genuine = np.repeat(np.arange(6), 200), np.tile([True, False], 600)
    scores = np.where(genuine != (writers == 0), 1.0, 0.0)  # one writer is always wrong
    low, high = interval(eer, scores, genuine, writers)
    assert low == 0 and high >= 1 / 3
