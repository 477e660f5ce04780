import numpy as np
import pytest
from scipy import stats

from sigtorch.features.sets import Features


def measure(name, ink):
    features = Features([name])
    return dict(
        zip(features.names, features.of([255 * ink.astype(np.uint8)])[0].tolist(), strict=True)
    )


@pytest.mark.parametrize(
    ("ink", "eccentricity", "orientation"),
    [
        (np.ones((1, 10)), 0.994987, 0),
        (np.ones((10, 20)), 0.866025, 0),
        (np.eye(10)[::-1], 0.997484, 45),
        (np.eye(10), 0.997484, -45),
        (np.ones((10, 1)), 0.994987, 90),
    ],
)
def test_the_ellipse_has_regionprops_values(ink, eccentricity, orientation):
    found = measure("moments", ink)
    assert (found["eccentricity"], found["orientation"]) == pytest.approx(
        (eccentricity, orientation), abs=1e-6
    )


def test_skewness_and_kurtosis_are_scipys_with_the_papers_divisor():
    ink = np.random.default_rng(0).random((20, 50)) < np.linspace(0.6, 0, 50)
    x = np.nonzero(ink)[1]
    shrink, found = (len(x) - 1) / len(x), measure("moments", ink)
    assert found["skewness"] == pytest.approx(stats.skew(x) * shrink**0.5)
    assert found["kurtosis"] == pytest.approx(stats.kurtosis(x, fisher=False) * shrink)
    corner = np.nonzero(ink[:10, : -(-(x.max() + 1) // 4)])[1]
    expected = stats.skew(corner) * (1 - 1 / len(corner)) ** 0.5
    assert measure("block_moments", ink)["skewness_1_1"] == pytest.approx(expected)


def test_block_orientation_follows_the_strokes():
    y, x = np.mgrid[:80, :160]
    found = measure("block_orientation", np.where(x < 80, y % 8 < 2, (x + y) % 12 < 3))
    assert found["level_1_1"] > 0.9 and abs(found["rising_1_1"]) < 0.1
    assert found["rising_2_4"] > 0.8 and abs(found["level_2_4"]) < 0.1
