"""Save and load a model of any kind, with its settings and thresholds."""

import importlib
from dataclasses import asdict
from pathlib import Path
from typing import Any

from sigtorch.errors import SigtorchError
from sigtorch.models.base import Model
from sigtorch.models.thresholds import Calibration
from sigtorch.registry import FOLDERS
from sigtorch.weights import FILE_NAME, PathLike, choose_device, open_weights, write_weights


def model_class(kind: str) -> Any:
    """Imported on demand, so that a command loads only the model that it uses."""
    module = importlib.import_module(f"{FOLDERS[kind]}.model")
    classes = (found for found in vars(module).values() if isinstance(found, type))
    [model] = [found for found in classes if getattr(found, "kind", None) == kind]
    return model


def check_replaceable(path: Path) -> None:
    """A model may only take the place of a model, and never that of a gallery or an image."""
    if path.is_dir():
        raise SigtorchError(f"{path} is a folder: name a file such as {path / FILE_NAME}.")
    if path.exists():
        load_model(path)


def save_model(model: Model, path: Path) -> None:
    header = {
        "kind": model.kind,
        "settings": model.settings,
        "calibration": asdict(model.calibration),
    }
    write_weights(path, header, model.state_dict())


def load_model(path: PathLike | None = None, device: str = "cpu") -> Model:
    """A model from its file or its run's folder; by default, the shipped one."""
    with open_weights(path, "stroke") as weights:
        header, tensors = weights.header, weights.tensors
        if "calibration" not in header:
            raise SigtorchError(f"{path} holds a {header['kind']}, not a model that verifies.")
        kind, settings = model_class(header["kind"]), header["settings"]
        if weights.format == 1:
            settings, tensors = kind.from_format_1(settings, tensors)
        model: Model = kind(**settings)
        for name, buffer in model.named_buffers():
            if name in tensors and not buffer.numel():  # training decides its size
                buffer.resize_(tensors[name].shape)
        model.load_state_dict(tensors)
        read = Calibration.from_format_1 if weights.format == 1 else Calibration.from_plain
        model.calibration = read(header["calibration"])
    model.digest = weights.digest
    return model.to(choose_device(device)).for_inference()
