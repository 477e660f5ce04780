"""The learning-rate schedule that the stroke model and the separator share."""

from lightning.pytorch.utilities.types import OptimizerLRSchedulerConfig
from torch.optim import Optimizer
from torch.optim.lr_scheduler import OneCycleLR


def one_cycle(optimizer: Optimizer, steps: int) -> OptimizerLRSchedulerConfig:
    peak = optimizer.defaults["lr"]
    schedule = OneCycleLR(optimizer, peak, total_steps=max(steps, 20), pct_start=0.1)
    return {"optimizer": optimizer, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}
