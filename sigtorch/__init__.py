"""Offline handwritten signature verification and recognition."""

import importlib
from typing import TYPE_CHECKING

from sigtorch.errors import SigtorchError

if TYPE_CHECKING:
    from sigtorch.api import compare, embed, evaluate, locate
    from sigtorch.gallery.gallery import Gallery
    from sigtorch.models.file import load_model
    from sigtorch.verification.results import Verdict

__all__ = [
    "Gallery",
    "SigtorchError",
    "Verdict",
    "compare",
    "embed",
    "evaluate",
    "load_model",
    "locate",
]
__version__ = "0.2.0.dev0"

_HOMES = {
    **dict.fromkeys(("compare", "embed", "evaluate", "locate"), "api"),
    "Gallery": "gallery.gallery",
    "Verdict": "verification.results",
    "load_model": "models.file",
}


def __getattr__(name: str) -> object:
    # Imported on first use, so that `sigtorch --help` does not wait for torch.
    if name not in _HOMES:
        raise AttributeError(f"module 'sigtorch' has no attribute '{name}'")
    return getattr(importlib.import_module(f"sigtorch.{_HOMES[name]}"), name)
