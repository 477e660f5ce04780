import numpy as np
import pytest
from scipy.stats import norm

from sigtorch import load_model
from sigtorch.data.layouts import read_samples
from sigtorch.evaluation.calibration import calibrate, passed_by
from sigtorch.evaluation.collection import load_collection
from sigtorch.evaluation.protocol import KINDS, Trials, run_trials
from sigtorch.models.thresholds import Targets


def trials(means, collection="a", size=6000):
    kinds = np.repeat(np.array(list(means), object), size)
    scores = np.random.default_rng(0).normal(np.repeat(list(means.values()), size))
    rows = np.arange(len(kinds))
    return Trials(
        np.full(len(rows), 5), rows % 30, np.full(len(rows), collection), rows, kinds, scores
    )


def fit(*parts, earlier=None):
    return calibrate(Trials.join(parts), Targets(), "", earlier)


def test_thresholds_keep_to_the_targets_without_waste():
    limits = fit(trials(dict(zip(KINDS, (3, 0, -3), strict=True)))).at(5)
    assert 0.005 < norm.sf(limits.accept) < 0.011
    assert 0.01 < norm.cdf(limits.reject - 3) < 0.022
    assert 0.0003 < norm.sf(limits.stranger + 3) < 0.0015
    assert (limits.llr_scale, limits.llr_shift) == pytest.approx((3, -4.5), rel=0.08)


def test_the_hardest_collection_sets_the_threshold():
    easy, hard = (
        trials(dict(zip(KINDS, (5, forged, -5), strict=True)), name)
        for forged, name in ((0, "a"), (2, "b"))
    )
    assert fit(easy, hard).at(5).accept == fit(hard).at(5).accept


def test_a_band_for_review_is_left_when_the_thresholds_cross():
    limits = fit(trials(dict(zip(KINDS, (30, 0, -5), strict=True)))).at(5)
    assert limits.accept > 2.2 and limits.reject < limits.accept - 0.9


def test_data_without_forgeries_cannot_lower_the_accept_threshold():
    earlier = fit(trials(dict(zip(KINDS, (3, 0, -9), strict=True))))
    assert (
        fit(trials({"genuine": 3, "random": -9}), earlier=earlier).at(5).accept
        == earlier.at(5).accept
    )


def test_a_rate_that_few_scores_cannot_show_errs_on_the_safe_side():
    rng = np.random.default_rng(0)
    assert np.median([norm.sf(passed_by(rng.normal(size=100), 0.001)) for _ in range(99)]) < 0.001


def test_the_protocol_never_questions_a_reference_or_mislabels_a_stranger(collection):
    model = load_model()
    data = load_collection(model, read_samples(collection)[:33])
    found = run_trials(model, data, [1, 5, 8], draws=2)
    assert found.counts == [1, 5]
    assert len(found.at(5).scores("genuine")) == 3 * 2 * (8 - 5)
    for writer, row, kind in zip(found.writer, found.row, found.kind, strict=True):
        sample = data.samples[row]
        assert (sample.writer != writer, sample.forged) == (kind == "random", kind == "skilled")
