import torch

from sigtorch.detection.detector.network import MaxPool


def test_the_pooling_equals_torchs():
    features = torch.randn(2, 3, 8, 12, generator=torch.Generator().manual_seed(0))
    assert MaxPool()(features).equal(torch.nn.MaxPool2d(3, 2, 1)(features))
