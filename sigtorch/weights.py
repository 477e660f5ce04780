"""The file that holds any network: safetensors with a JSON header. Nothing in it is run."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
import torch
from torch import Tensor

from sigtorch.errors import SigtorchError
from sigtorch.files import replacing

FORMAT = 2
FILE_NAME = "model.safetensors"
SHIPPED = Path(__file__).parent / "shipped"

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class Weights:
    format: int
    header: dict[str, Any]  # the network's kind and settings, and a model's calibration
    tensors: dict[str, Tensor]
    digest: str  # the file's SHA-256


def choose_device(name: str = "auto") -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if name not in ("cpu", "cuda") or (name == "cuda" and not torch.cuda.is_available()):
        raise SigtorchError(
            f"The device '{name}' is not available: use auto, cpu, or cuda on a GPU."
        )
    return torch.device(name)


def quickest_type(device: torch.device) -> torch.dtype:
    """bfloat16 is several times faster than float32 on a CPU that has it, and slower elsewhere."""
    is_native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if is_native else torch.float32


def _checksum(header: str, tensors: dict[str, Tensor]) -> str:
    digest = hashlib.sha256(header.encode())
    for name in sorted(tensors):
        digest.update(name.encode() + tensors[name].numpy().tobytes())
    return digest.hexdigest()


def write_weights(path: Path, header: dict[str, Any], tensors: dict[str, Tensor]) -> None:
    text = json.dumps(header, allow_nan=False)
    tensors = {
        name: (value.float() if value.dtype == torch.bfloat16 else value).cpu().contiguous()
        for name, value in tensors.items()
    }
    metadata = {"sigtorch_format": str(FORMAT), "model": text, "checksum": _checksum(text, tensors)}
    with replacing(path) as draft:
        draft.write_bytes(safetensors.torch.save(tensors, metadata))


@contextmanager
def open_weights(path: PathLike | None, shipped: str) -> Iterator[Weights]:
    """A file, the one in a run's folder, or else the shipped one of that name.

    If the block cannot build its network from the contents, the file is reported as damaged.
    """
    file = SHIPPED / f"{shipped}.safetensors" if path is None else Path(path)
    if file.is_dir():
        file /= FILE_NAME
    if not file.is_file():
        raise SigtorchError(f"There is no model file at {file}.")
    try:
        yield _read(file)
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError, RuntimeError) as error:
        raise SigtorchError(f"{file} is damaged, or is not a sigtorch model.") from error


def _read(file: Path) -> Weights:
    with safetensors.safe_open(file, "pt") as opened:
        metadata = opened.metadata()
        if (version := int(metadata["sigtorch_format"])) > FORMAT:
            raise SigtorchError(f"{file} was written by a newer sigtorch: upgrade to open it.")
        tensors = {name: opened.get_tensor(name) for name in opened.keys()}  # noqa: SIM118
    if _checksum(metadata["model"], tensors) != metadata["checksum"]:
        raise ValueError("the checksum differs")
    digest = hashlib.sha256(file.read_bytes()).hexdigest()
    return Weights(version, json.loads(metadata["model"]), tensors, digest)
