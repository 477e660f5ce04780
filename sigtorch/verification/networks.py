"""A user's choice of weights. It is quick to import, and can be sent to another process."""

import functools
import os
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sigtorch.detection.finder import Finder
    from sigtorch.models.base import Model
    from sigtorch.verification.verifier import Verifier
    from sigtorch.weights import PathLike

type ModelChoice = Model | PathLike | None


@dataclass(frozen=True)
class Networks:
    """Each is a file or a run's folder, and None is the shipped one. A model may be loaded."""

    model: ModelChoice = None
    detector: PathLike | None = None
    separator: PathLike | None = None
    device: str = "cpu"

    def on(self, device: str) -> Networks:
        return replace(self, device=device)

    def absolute(self) -> Networks:
        """With paths that hold in any working folder."""
        paths = {k: v for k, v in vars(self).items() if isinstance(v, os.PathLike)}
        return replace(self, **{name: os.path.abspath(path) for name, path in paths.items()})

    def finder(self) -> Finder:
        from sigtorch.detection.finder import Finder, shipped_finder

        if self.detector is None and self.separator is None:
            return shipped_finder(self.device)
        return Finder(self.detector, self.separator, self.device)

    def verifier(self) -> Verifier:
        from sigtorch.models.base import Model
        from sigtorch.models.file import load_model
        from sigtorch.verification.verifier import Verifier

        if isinstance(model := self.model, Model):
            return Verifier(
                model, Networks(None, self.detector, self.separator, model.device.type).finder()
            )
        chosen = _shipped_model(self.device) if model is None else load_model(model, self.device)
        return Verifier(chosen, self.finder())


@functools.cache
def _shipped_model(device: str) -> Model:
    from sigtorch.models.file import load_model

    return load_model(None, device)
