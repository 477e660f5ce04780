import functools

import torch

from sigtorch.training.recipe import Recipe
from sigtorch.training.run import run
from toy.model import Toy


class ToyRecipe(Recipe):
    def build(self, cfg):
        return Toy()

    def fit(self, model, train, validation, fit):
        spreads = torch.stack([train.measurements(one.genuine).std(0) for one in train.writers])
        model.weights.copy_(1 / (1 + spreads.mean(0)))


train = functools.partial(run, ToyRecipe())
