"""What the detector and the separator share: their building block, and their files."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import torch
from torch import Tensor, nn

from sigtorch.batching import together
from sigtorch.errors import SigtorchError
from sigtorch.weights import PathLike, choose_device, open_weights, quickest_type, write_weights


class ConvNorm(nn.Sequential):
    def __init__(self, inputs: int, outputs: int, stride: int = 1, kernel: int = 3) -> None:
        conv = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False)
        super().__init__(conv, nn.BatchNorm2d(outputs))

    def fuse(self) -> None:
        """Fold the normalisation into the convolution, for faster inference."""
        self[0] = nn.utils.fuse_conv_bn_eval(self[0], self.pop(1))  # type: ignore[type-var, arg-type]


class PageNetwork(nn.Module):
    kind: ClassVar[str]
    settings: Any  # a dataclass of every number that shapes its answers
    digest = ""  # the SHA-256 of the file that it was loaded from

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    @property
    def dtype(self) -> torch.dtype:
        return next(self.parameters()).dtype

    def run[Output](self, layers: Callable[[Tensor], Output], image: np.ndarray) -> Output:
        """What the network, or a part of it, makes of a batch of one image."""
        with torch.inference_mode():
            return together(layers, self.device)(torch.from_numpy(image)[None].to(self.device))

    def save(self, path: Path) -> None:
        halved = {k: v.half() if v.ndim == 4 else v for k, v in self.state_dict().items()}
        write_weights(path, {"kind": self.kind, "settings": asdict(self.settings)}, halved)

    @classmethod
    def load(cls, path: PathLike | None = None) -> Self:
        """From its file or its run's folder; by default, the shipped one."""
        with open_weights(path, cls.kind) as weights:
            if weights.header["kind"] != cls.kind:
                raise SigtorchError(f"{path} holds a {weights.header['kind']}, not a {cls.kind}.")
            network = cls(**weights.header["settings"])
            network.load_state_dict(weights.tensors)
        network.digest = weights.digest
        return network

    def for_inference(self, device: str = "cpu") -> Self:
        for block in [module for module in self.eval().modules() if isinstance(module, ConvNorm)]:
            block.fuse()
        chosen = choose_device(device)
        self.to(chosen, quickest_type(chosen), memory_format=torch.channels_last)  # type: ignore[call-overload]
        return self.requires_grad_(False)
