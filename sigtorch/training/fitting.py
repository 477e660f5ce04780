"""Run a Lightning task with logs, checkpoints and resume."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import lightning
import torch
from lightning.pytorch.callbacks import ModelCheckpoint, RichProgressBar
from lightning.pytorch.loggers import TensorBoardLogger
from omegaconf import DictConfig
from torch.utils.data import DataLoader

from sigtorch.console import errors
from sigtorch.errors import SigtorchError
from sigtorch.models.file import choose_device


@dataclass(frozen=True)
class Fit:
    """One fitting of a model within a run."""

    cfg: DictConfig
    folder: Path
    name: str
    seed: int

    def _checkpoint(self) -> Path | None:
        last = Path(str(self.cfg.resume), self.name, "last.ckpt")
        return last if self.cfg.resume and last.exists() else None

    def steps_done(self) -> int:
        last = self._checkpoint()
        return torch.load(last, "cpu", weights_only=True)["global_step"] if last else 0

    def run(
        self,
        task: lightning.LightningModule,
        train: DataLoader,
        validation: DataLoader,
        **options: Any,
    ) -> None:
        saving = ModelCheckpoint(self.folder / self.name, "last", enable_version_counter=False)
        trainer = lightning.Trainer(
            accelerator=choose_device(self.cfg.device).type,
            devices=1,
            logger=TensorBoardLogger(self.folder, "", self.name, default_hp_metric=False),
            callbacks=[saving, RichProgressBar()] if errors.is_terminal else [saving],
            enable_progress_bar=errors.is_terminal,
            enable_model_summary=False,
            num_sanity_val_steps=0,
            **options,
        )
        trainer.fit(task, train, validation, ckpt_path=self._checkpoint(), weights_only=True)
        if not all(weights.isfinite().all() for weights in task.parameters()):
            raise SigtorchError("Training diverged: lower model.learning_rate.")
        task.to(choose_device(self.cfg.device)).requires_grad_(False).eval()
