"""Run a Lightning task with logs, checkpoints and resume."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import lightning
import numpy as np
import torch
from lightning.pytorch.callbacks import ModelCheckpoint, RichProgressBar
from lightning.pytorch.loggers import TensorBoardLogger
from lightning.pytorch.plugins.environments import LightningEnvironment
from lightning.pytorch.utilities.exceptions import SIGTERMException
from lightning.pytorch.utilities.types import OptimizerLRSchedulerConfig
from omegaconf import DictConfig
from torch.optim.lr_scheduler import LambdaLR
from torch.utils.data import DataLoader

from sigtorch.console import errors
from sigtorch.errors import SigtorchError
from sigtorch.weights import choose_device

CHECKPOINT_STEPS = 250
WARM_UP = 0.04  # share of the steps


class ScheduledTask(lightning.LightningModule, ABC):
    """A task whose learning rate rises briefly, and then falls to zero at `settings.steps`."""

    def __init__(self, settings: DictConfig) -> None:
        super().__init__()
        self.settings = settings

    @abstractmethod
    def optimiser(self) -> torch.optim.Optimizer: ...

    def configure_optimizers(self) -> OptimizerLRSchedulerConfig:
        optimiser, steps = self.optimiser(), self.settings.steps
        schedule = LambdaLR(
            optimiser, lambda done: min((done + 1) / steps / WARM_UP, 1 - done / steps)
        )
        return {"optimizer": optimiser, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}


@dataclass(frozen=True)
class Fit:
    """One fitting of a network within a run."""

    cfg: DictConfig
    folder: Path
    name: str
    seed: int

    @property
    def init(self) -> str | None:
        """The path of the weights to start from. None stands for the shipped ones."""
        return None if self.cfg.model.init == "shipped" else str(self.cfg.model.init)

    def _checkpoint(self) -> Path | None:
        last = Path(str(self.cfg.resume), self.name, "last.ckpt")
        return last if self.cfg.resume and last.exists() else None

    def steps_done(self) -> int:
        last = self._checkpoint()
        return torch.load(last, "cpu", weights_only=True)["global_step"] if last else 0

    def fresh_rng(self) -> np.random.Generator:
        """Random numbers that a resumed run has not drawn before."""
        return np.random.default_rng([self.seed, self.steps_done(), 1])

    def run_steps(
        self,
        task: ScheduledTask,
        train: DataLoader,
        validation: DataLoader | None = None,
        **options: Any,
    ) -> None:
        steps = task.settings.steps
        self.run(
            task,
            train,
            validation,
            CHECKPOINT_STEPS,
            max_steps=steps,
            log_every_n_steps=20,
            **options,
        )

    def run(
        self,
        task: lightning.LightningModule,
        train: DataLoader,
        validation: DataLoader | None,
        save_every: int | None = None,
        **options: Any,
    ) -> None:
        """Fit the task, with a checkpoint every `save_every` steps, or else every epoch."""
        saving = ModelCheckpoint(
            self.folder / self.name,
            "last",
            every_n_train_steps=save_every,
            enable_version_counter=False,
        )
        device = choose_device(self.cfg.device)
        trainer = lightning.Trainer(
            accelerator=device.type,
            devices=1,
            deterministic="warn" if device.type == "cuda" else None,
            precision=self.cfg.precision,
            plugins=[LightningEnvironment()],  # one process, also inside a cluster's job
            logger=TensorBoardLogger(self.folder, "", self.name, default_hp_metric=False),
            callbacks=[saving, RichProgressBar()] if errors.is_terminal else [saving],
            enable_progress_bar=errors.is_terminal,
            enable_model_summary=False,
            num_sanity_val_steps=0,
            **options,
        )
        try:
            trainer.fit(task, train, validation, ckpt_path=self._checkpoint(), weights_only=True)
        except SIGTERMException:  # Lightning would exit with status 0
            raise SigtorchError(f"Training was stopped: go on with resume={self.folder}") from None
        trainer.save_checkpoint(self.folder / self.name / "last.ckpt")
        if not all(weights.isfinite().all() for weights in task.parameters()):
            raise SigtorchError("Training diverged: lower model.learning_rate.")
        task.to(device).requires_grad_(False).eval()
