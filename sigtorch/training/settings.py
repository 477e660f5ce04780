"""Where the configuration lives, and the values that it may take."""

from importlib import resources
from math import inf
from pathlib import Path

from hydra.core.config_store import ConfigStore
from omegaconf import DictConfig, OmegaConf

from sigtorch.errors import SigtorchError
from sigtorch.registry import FOLDERS

_PACKAGE = Path(__file__).parents[1]
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"

# The least and the greatest value, then any others allowed. A float bound admits fractions.
RANGES: dict[str, tuple] = {
    "seed": (0, 2**31),
    "draws": (1, inf),
    "references": (1, inf),
    "data.validation": (0.01, 0.5),
    "data.test": (0.0, 0.5),
    "data.workers": (0, inf),
    "data.synthetic.writers": (2, inf),
    "data.synthetic.genuine": (2, inf),
    "data.synthetic.forged": (0, inf),
    "identification.writers": (2, inf, None),
    "identification.references": (1, inf),
    "identification.examples": (2, inf, None),
    "targets.skilled": (0.0, 0.5),
    "targets.medium": (0.0, 0.5),
    "targets.random": (0.0, 0.5),
    "targets.genuine": (0.0, 0.5),
    "preprocess.resize": (32, 4096, None),
    "features.keep_masks": (1, inf),
    "model.levels": (2, 100, "auto"),
    "model.min_conditions": (1, inf, "auto"),
    "model.examples": (2, inf),
    "model.epochs": (1, inf),
    "model.folds": (2, inf),
    "model.steps": (1, inf),
    "model.glance_steps": (1, inf, None),
    "model.pixels": (1, inf),
    "model.batch_size": (1, inf),
    "model.learning_rate": (0.0, inf),
    "model.weight_decay": (0.0, inf),
}
SWITCHES = (
    *(f"preprocess.{step}" for step in ("segment", "enhance", "binarise", "denoise", "thin")),
    *("data.leave_collections_out", "model.pen"),
)


def register_models() -> None:
    """Offer each network's own config.yaml as a choice for `model=`."""
    for kind, package in FOLDERS.items():
        settings = OmegaConf.create((resources.files(package) / "config.yaml").read_text("utf-8"))
        ConfigStore.instance().store(kind, settings, "model", "_global_")


def check_settings(cfg: DictConfig) -> None:
    for key, (low, high, *others) in RANGES.items():
        value = OmegaConf.select(cfg, key, default=low)
        if value not in others and not (type(value) in (int, type(low)) and low <= value <= high):
            kind = "a whole number" if isinstance(low, int) else "a number"
            span = f"of at least {low}" if high == inf else f"from {low} to {high}"
            raise SigtorchError(f"{key} must be {kind} {span}, not '{value}'.")
    for key in SWITCHES:
        if not isinstance(OmegaConf.select(cfg, key, default=False), bool):
            raise SigtorchError(f"{key} must be true or false.")
    if cfg.resume and not any(Path(str(cfg.resume)).rglob("last.ckpt")):
        raise SigtorchError(f"There is no checkpoint to resume in {cfg.resume}.")
