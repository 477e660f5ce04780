"""Offline handwritten signature verification and recognition."""

import importlib
from typing import TYPE_CHECKING

from sigtorch.errors import SigtorchError

if TYPE_CHECKING:
    from sigtorch.gallery.api import compare, locate
    from sigtorch.gallery.gallery import Gallery
    from sigtorch.gallery.results import Verdict
    from sigtorch.models.file import load_model

__all__ = ["Gallery", "SigtorchError", "Verdict", "compare", "load_model", "locate"]
__version__ = "0.1.0"

_HOMES = {
    "Gallery": "gallery.gallery",
    "Verdict": "gallery.results",
    "compare": "gallery.api",
    "load_model": "models.file",
    "locate": "gallery.api",
}


def __getattr__(name: str) -> object:
    # Imported on first use, so that `sigtorch --help` does not wait for torch.
    if name not in _HOMES:
        raise AttributeError(f"module 'sigtorch' has no attribute '{name}'")
    return getattr(importlib.import_module(f"sigtorch.{_HOMES[name]}"), name)
