"""Any function from an image to a vector, as a model that can be evaluated."""

import threading
from collections.abc import Callable, Sequence
from typing import Any

import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from sigtorch.errors import SigtorchError
from sigtorch.imaging.signature import Signature
from sigtorch.models.base import Model, Profile


class Embedding(Model):
    """The score is the mean cosine with the references' vectors."""

    kind = "function"

    def __init__(self, function: Callable[[Image.Image], Any]) -> None:
        super().__init__()
        self.function, self.size = function, 0
        self._alone = threading.Lock()  # the function may not expect threads

    def _vector(self, signature: Signature) -> Tensor:
        with self._alone, torch.no_grad():
            vector = torch.as_tensor(self.function(Image.fromarray(255 - signature.dark)))
            self.size = self.size or vector.numel()
        if vector.numel() != self.size or not vector.isfinite().all():
            raise SigtorchError("The function must give finite vectors, all of one length.")
        return F.normalize(vector.flatten().float(), dim=0)

    def measure(self, signatures: Sequence[Signature]) -> Tensor:
        return torch.stack([self._vector(signature) for signature in signatures])

    def score(self, questioned: Tensor, profile: Profile) -> Tensor:
        return questioned @ profile["references"].mean(0)
