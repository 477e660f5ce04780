import numpy as np
import pytest

from sigtorch.models.thresholds import Calibration, Thresholds

THRESHOLDS = Thresholds(
    2, 1, 1.5, 0.5, 1, 0, 2, attempt=-1, mismatch=-0.75, stranger=0, stranger_tail=0.25
)


def test_the_thresholds_sit_at_the_papers_85_and_75():
    assert [THRESHOLDS.similarity(score) for score in (1, 1.5, 2)] == [75, 80, 85]
    assert [THRESHOLDS.decide(s) for s in (0.99, 1, 1.99, 2, np.nan)] == [
        "reject",
        "review",
        "review",
        "accept",
        "reject",
    ]


def test_similarity_rises_within_0_and_100():
    values = [THRESHOLDS.similarity(score) for score in np.linspace(-500, 500, 5001)]
    assert values[0] > 0 and values[-1] < 100 and (np.diff(values) > 0).all()


def test_several_tries_let_no_more_forgeries_through_than_one():
    scores = np.random.default_rng(0).exponential(THRESHOLDS.accept_tail, (400_000, 6))
    one = np.mean(scores[:, 0] >= THRESHOLDS.accept)
    assert np.mean(scores.max(1) >= THRESHOLDS.for_tries(6).accept) == pytest.approx(one, rel=0.1)


@pytest.mark.parametrize("writers", [100, 10_000])
def test_false_matches_do_not_grow_with_the_gallery(writers):
    threshold = Calibration({"high": {5: THRESHOLDS}}).naming_threshold(5, writers)
    each = 0.001 * np.exp(-(threshold - THRESHOLDS.stranger) / THRESHOLDS.stranger_tail)
    assert writers * each == pytest.approx(0.02)


@pytest.mark.parametrize("writers", [1, 10, 100, 10_000])
def test_a_clear_lead_names_few_strangers_at_any_size(writers):
    calibration, tail = Calibration({"high": {5: THRESHOLDS}}), THRESHOLDS.stranger_tail
    scores = np.random.default_rng(0).exponential(tail, (1500, writers)) + tail * np.log(0.001)
    ranked = -np.sort(-np.column_stack([scores, np.full(1500, -np.inf)]))
    named = [calibration.names(best, best - rival, 5, writers) for best, rival in ranked[:, :2]]
    assert np.mean(named) < 0.08
    assert calibration.names(-0.5, 1, 5, writers) and not calibration.names(-0.5, 0.5, 5, writers)
