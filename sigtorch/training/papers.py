"""What the recipes of the two papers' models share."""

from abc import ABC
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from omegaconf import DictConfig, OmegaConf

from sigtorch.features.masks import MaskCounts
from sigtorch.imaging.signature import Signature
from sigtorch.models.file import model_class
from sigtorch.models.paper import PaperModel
from sigtorch.training.recipe import Recipe


class PaperRecipe(Recipe, ABC):
    def build(self, cfg: DictConfig) -> PaperModel:
        plain: Any = OmegaConf.to_container(cfg, resolve=True)
        return model_class(cfg.model.kind)(plain["features"], plain["preprocess"])

    def stages(self, model: PaperModel, signature: Signature) -> dict[str, np.ndarray]:
        stages = model.preprocess.stages(signature)
        ink = torch.from_numpy([*stages.values()][-1])[None, None] / 255
        return stages | {
            "edges": (255 * MaskCounts().edges(F.pad(ink, (2, 2, 2, 2)))[0, 0]).byte().numpy()
        }
