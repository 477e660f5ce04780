"""The Hydra entry point, behind `python train.py` and `sigtorch train`."""

import importlib
import logging
import os
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from omegaconf import DictConfig
from omegaconf.errors import OmegaConfBaseException

from sigtorch.console import errors, printable
from sigtorch.errors import SigtorchError
from sigtorch.parallel import use_one_thread_each
from sigtorch.registry import FOLDERS
from sigtorch.training.settings import CONF, check_settings, register_models

PATH_OPTIONS = (
    r"data\.(?:root|folder|boxes|fonts)|model\.init|resume|detector|separator|hydra\.run\.dir"
)
LOGGING = ["logging.*", "sys.stdout", "sigtorch.console.Warnings"]  # all that settings may call
NUMERIC_PATH = re.compile(rf"^({PATH_OPTIONS})=([\d_.eE+-]+)$")


@contextmanager
def _one_sentence() -> Iterator[None]:
    try:
        yield
    except (SigtorchError, HydraException, OmegaConfBaseException, OSError) as error:
        errors.print(printable(_sentence(error)))
        sys.exit(2)


@hydra.main(str(CONF), "config", execution_whitelist=LOGGING)
@_one_sentence()
def _job(cfg: DictConfig) -> None:
    check_settings(cfg)
    # Importing is slow, so a misspelt option is refused first.
    recipe = importlib.import_module(f"{FOLDERS[cfg.model.kind]}.recipe")

    logging.getLogger("lightning.pytorch").setLevel(logging.WARNING)
    logging.getLogger("lightning.fabric").setLevel(logging.WARNING)
    warnings.filterwarnings("ignore", module="lightning")
    recipe.train(cfg, Path(HydraConfig.get().runtime.output_dir))


def _sentence(error: Exception) -> str:
    first = str(error).splitlines()[0].rstrip(".")
    if isinstance(error, MissingConfigException) and error.options:
        return f"There is no {error.missing_cfg_file}: choose from {', '.join(error.options)}."
    if isinstance(error, OverrideParseException):
        return (
            f"Cannot read {error.override}: write key=value, or \"key='value'\" for odd characters."
        )
    if isinstance(error, HydraException):
        return f"{first}: --help lists the options."
    return f"{first}."


def main() -> None:
    use_one_thread_each()
    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then raises its errors in place of printing them
    # Hydra would read the folder 2024_01 as the number 202401.
    sys.argv[1:] = [NUMERIC_PATH.sub(r"\1='\2'", argument) for argument in sys.argv[1:]]
    with _one_sentence():
        register_models()
        _job()
