from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import norm

from sigtorch import SigtorchError, load_model
from sigtorch.evaluation.calibration import calibrate
from sigtorch.evaluation.protocol import KINDS, Draw
from sigtorch.evaluation.tails import threshold_at
from sigtorch.evaluation.trials import Trials
from sigtorch.models.thresholds import UNCALIBRATED, Targets

RELEASED = Path(__file__).parents[1] / "fixtures" / "stroke-1.safetensors"


def trials(*means, collection="a", size=6000, first=False):
    """Normal scores around a mean for each kind, or for all but skilled forgeries."""
    kinds = np.repeat(np.array(KINDS if len(means) == 3 else KINDS[::2], object), size)
    scores, rows = np.random.default_rng(0).normal(np.repeat(means, size)), np.arange(len(kinds))
    count, draw, name = (np.full(len(rows), same) for same in (5, Draw((), first), collection))
    return Trials(count, draw, rows % 30, name, rows, kinds, scores, scores, scores, scores)


def fit(*parts, earlier=UNCALIBRATED):
    return calibrate(Trials.join(parts), Targets(), "", earlier)


def test_thresholds_keep_to_the_targets_without_waste():
    calibration = fit(trials(3, 0, -3))
    high, medium, low = (calibration.at(5, level) for level in ("high", "medium", "low"))
    assert 0.005 < norm.sf(high.accept) < 0.011
    assert 0.04 < norm.sf(medium.accept) < 0.052
    assert 0.0003 < norm.sf(low.accept + 3) < 0.0015
    assert 0.01 < norm.cdf(high.reject - 3) < 0.022
    assert 0.0003 < norm.sf(high.stranger + 3) < 0.0015
    assert (high.llr_scale, high.llr_shift) == pytest.approx((3, -4.5), rel=0.08)


def test_no_collection_may_have_more_than_twice_the_target():
    easy = [trials(5, 0, -5, collection=name) for name in "abcde"]
    accept = fit(*easy, trials(5, 2, -5, collection="hard")).at(5).accept
    assert 0.012 < norm.sf(accept - 2) < 0.021


def test_the_target_holds_as_the_mean_of_collections_of_any_size():
    small, large = trials(5, 0.2, -5, size=3000), trials(5, 0, -5, collection="b", size=30_000)
    accept = fit(small, large).at(5).accept
    assert 0.007 < (norm.sf(accept - 0.2) + norm.sf(accept)) / 2 < 0.0105


def test_references_from_one_sitting_lower_the_reject_threshold():
    reject = fit(trials(5, 2, -5), trials(4, 2, -5, size=1500, first=True)).at(5).reject
    assert norm.cdf(reject - 4) < 0.022


@pytest.mark.parametrize("level", ["high", "medium", "low"])
def test_a_band_for_review_is_left_when_the_thresholds_cross(level):
    thresholds = fit(trials(30, 0, -5)).at(5, level)
    assert thresholds.reject < thresholds.accept - 0.2


def test_data_without_forgeries_keeps_all_that_is_known_of_forgers():
    earlier = fit(trials(3, 0, -9))
    later = fit(trials(4, -8), earlier=earlier)
    for level in ("high", "medium"):
        old, new = earlier.at(5, level), later.at(5, level)
        others = {
            name: getattr(new, name) for name in ("reject", "attempt", "mismatch", "stranger")
        }
        assert replace(old, **others, stranger_tail=new.stranger_tail) == new
    assert later.at(5, "low").accept > earlier.at(5, "low").accept


def test_a_released_model_has_only_high_until_it_is_calibrated():
    released = load_model(RELEASED).calibration
    with pytest.raises(SigtorchError, match="calibrate"):
        released.at(5, "medium")
    later = fit(trials(3, -9), earlier=released)
    high, medium, low = (later.at(5, level).accept for level in ("high", "medium", "low"))
    assert released.at(5).accept == high >= medium >= low


def test_a_rate_that_few_scores_cannot_show_errs_on_the_safe_side():
    rng, writers = np.random.default_rng(0), np.arange(100) % 10
    found = [threshold_at(0.001, rng.normal(size=100), writers, 0 * writers) for _ in range(99)]
    assert np.median(norm.sf(found)) < 0.001
