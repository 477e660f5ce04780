"""The model file: tensors in safetensors, with a JSON header. Nothing in it is run."""

import hashlib
import json
import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
import torch
from torch import Tensor

from sigtorch.errors import SigtorchError
from sigtorch.files import replacing
from sigtorch.models.base import Model
from sigtorch.models.thresholds import Calibration

FORMAT = 1
FILE_NAME = "model.safetensors"
SHIPPED = Path(__file__).parents[1] / "weights" / "stroke.safetensors"


def model_class(kind: str) -> Any:
    """Imported on demand, as the papers' models need Numba, which is slow to start."""
    match kind:
        case "stroke":
            from sigtorch.models.stroke.model import Stroke

            return Stroke
        case "mlp":
            from sigtorch.models.mlp.model import Mlp

            return Mlp
        case "rules3ext":
            from sigtorch.models.rules3ext.model import Rules3Ext

            return Rules3Ext
    raise ValueError(f"there is no kind of model called '{kind}'")


def choose_device(name: str = "auto") -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if name not in ("cpu", "cuda") or (name == "cuda" and not torch.cuda.is_available()):
        raise SigtorchError(
            f"The device '{name}' is not available: use auto, cpu, or cuda on a GPU."
        )
    return torch.device(name)


def _checksum(header: str, tensors: dict[str, Tensor]) -> str:
    digest = hashlib.sha256(header.encode())
    for name in sorted(tensors):
        digest.update(name.encode() + tensors[name].numpy().tobytes())
    return digest.hexdigest()


def check_replaceable(path: Path) -> None:
    """A model may only take the place of a model, and never that of a gallery or an image."""
    if path.is_dir():
        raise SigtorchError(f"{path} is a folder: name a file such as {path / FILE_NAME}.")
    if path.exists():
        load_model(path)


def save_model(model: Model, path: Path) -> None:
    contents = {
        "kind": model.kind,
        "settings": model.settings,
        "calibration": asdict(model.calibration),
    }
    header = json.dumps(contents, allow_nan=False)
    tensors = {name: value.cpu().contiguous() for name, value in model.state_dict().items()}
    metadata = {
        "sigtorch_format": str(FORMAT),
        "model": header,
        "checksum": _checksum(header, tensors),
    }
    with replacing(path) as draft:
        draft.write_bytes(safetensors.torch.save(tensors, metadata))


def load_model(path: str | os.PathLike[str] | None = None, device: str = "cpu") -> Model:
    """A model from its file or its run's folder; by default, the shipped one."""
    file = SHIPPED if path is None else Path(path)
    if file.is_dir():
        file /= FILE_NAME
    if not file.is_file():
        raise SigtorchError(f"There is no model file at {file}.")
    try:
        model = _read(file)
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError, RuntimeError) as error:
        raise SigtorchError(f"{file} is damaged, or is not a sigtorch model.") from error
    model.digest = hashlib.sha256(file.read_bytes()).hexdigest()
    return model.to(choose_device(device)).requires_grad_(False).eval()


def _read(file: Path) -> Model:
    with safetensors.safe_open(file, "pt") as opened:
        metadata = opened.metadata()
        if int(metadata["sigtorch_format"]) > FORMAT:
            raise SigtorchError(f"{file} was written by a newer sigtorch: upgrade to open it.")
        tensors = {name: opened.get_tensor(name) for name in opened.keys()}  # noqa: SIM118
    if _checksum(metadata["model"], tensors) != metadata["checksum"]:
        raise ValueError("the checksum differs")
    contents = json.loads(metadata["model"])
    model: Model = model_class(contents["kind"])(**contents["settings"])
    for name, buffer in model.named_buffers():
        if name in tensors and not buffer.numel():  # training decides its size
            buffer.resize_(tensors[name].shape)
    model.load_state_dict(tensors)
    model.calibration = Calibration.from_plain(contents["calibration"])
    return model
