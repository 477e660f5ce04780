import cv2
import numpy as np
import torch

from sigtorch.models.base import Model


class Toy(Model):
    """Compares thumbnails, and trusts the pixels in which writers vary least."""

    kind = "toy"

    def __init__(self):
        super().__init__()
        self.weights = torch.nn.Parameter(torch.ones(8, 24), requires_grad=False)

    def measure(self, signatures):
        small = [cv2.resize(one.dark, (24, 8), interpolation=cv2.INTER_AREA) for one in signatures]
        return torch.tensor(np.stack(small), dtype=torch.float64).sqrt()

    def score(self, questioned, profile):
        return -((questioned - profile["references"].mean(0)).abs() * self.weights).mean((1, 2))
