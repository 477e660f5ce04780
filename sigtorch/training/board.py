"""What a finished run shows in TensorBoard."""

import textwrap
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from omegaconf import DictConfig, OmegaConf
from torch import Tensor
from torch.utils.tensorboard import SummaryWriter
from torchvision.utils import make_grid

from sigtorch.evaluation.collection import Collection
from sigtorch.evaluation.plots import confusion_matrix, det_curves
from sigtorch.imaging.ink import resize
from sigtorch.training.recipe import Outcome, Recipe

CELL = (150, 360)


def write_board(
    recipe: Recipe,
    cfg: DictConfig,
    folder: Path,
    data: Collection,
    outcomes: list[Outcome],
    metrics: dict[str, Any],
) -> None:
    first, prefix = outcomes[0], "synthetic" if metrics["synthetic"] else "test"
    with SummaryWriter(folder) as board:
        for draw, outcome in enumerate(outcomes, 1):
            for name, value in _rates(outcome.figures).items():
                board.add_scalar(f"{prefix}/{name}", value, draw)
        means = {f"{prefix}_mean/{name}": value for name, value in _rates(metrics).items()}
        board.add_hparams(_flatten(OmegaConf.to_container(cfg, resolve=True)), means, run_name=".")
        shown = [data.signatures[writer.genuine[0]].signature for writer in data.writers[:4]]
        stages = [{"clean": one.dark} | recipe.stages(first.model, one) for one in shown]
        board.add_image("preprocessing", _stage_grid(stages))
        if first.trials:
            board.add_figure("det_curve", det_curves(first.trials))
        if first.confusion:
            board.add_figure("confusion_matrix", confusion_matrix(*first.confusion))
        for name, text in first.files.items():
            if name.endswith(".txt"):  # indented, Markdown is inert
                board.add_text(name.removesuffix(".txt"), textwrap.indent(text, "    "))


def _rates(figures: dict[str, Any]) -> dict[str, float]:
    counts = ("references", "writers", "identification_writers")
    return {k: v for k, v in figures.items() if isinstance(v, float) and k not in counts}


def _flatten(settings: Any, prefix: str = "") -> dict[str, Any]:
    if not isinstance(settings, dict):
        return {prefix[1:]: settings if isinstance(settings, int | float) else str(settings)}
    return {
        k: v
        for name, part in settings.items()
        for k, v in _flatten(part, f"{prefix}.{name}").items()
    }


def _stage_grid(rows: list[dict[str, np.ndarray]]) -> Tensor:
    cells = []
    for stages in rows:
        for name, dark in stages.items():
            small = resize(dark, min((CELL[0] - 20) / dark.shape[0], CELL[1] / dark.shape[1]))
            cell = np.full(CELL, 255, np.uint8)
            cell[20 : 20 + small.shape[0], : small.shape[1]] -= small
            cv2.putText(cell, name, (4, 14), cv2.FONT_HERSHEY_SIMPLEX, 0.5, 0, 1, cv2.LINE_AA)
            cells.append(torch.from_numpy(cell)[None])
    return make_grid(cells, len(rows[0]), pad_value=128)
