import torch

from sigtorch.detection.detector.network import MaxPool, _joined
from sigtorch.detection.detector.views import Settings


def test_the_pooling_equals_torchs():
    features = torch.randn(2, 3, 8, 12, generator=torch.Generator().manual_seed(0))
    assert MaxPool()(features).equal(torch.nn.MaxPool2d(3, 2, 1)(features))


def test_a_doubtful_box_completes_a_name_but_does_not_bridge_two():
    def spans(*boxes):
        rows = [[confidence, 0, 0, left, 0, right, 40] for confidence, left, right in boxes]
        return [(row[3], row[5]) for row in _joined(rows, Settings())]

    assert spans((0.6, 0, 100), (0.15, 50, 170)) == [(0, 170)]
    assert spans((0.6, 0, 100), (0.6, 120, 220), (0.15, 50, 170))[:2] == [(0, 100), (120, 220)]
