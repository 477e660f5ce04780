"""Muon for a network of convolutions, where it learns about twice as fast as AdamW."""

from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor


def _matrix(kernel: Tensor) -> Tensor:
    """A view of a channels-last kernel, since torch's Muon takes only matrices."""
    return kernel.detach().permute(0, 2, 3, 1).view(len(kernel), -1)


class Muon(torch.optim.AdamW):
    """Muon for the 3x3 kernels and AdamW for the rest, as the one optimiser that Lightning wants.

    A resumed run starts Muon's momentum afresh.
    """

    def __init__(self, parameters: Iterable[Tensor], rate: float, decay: float) -> None:
        parameters = list(parameters)
        super().__init__(parameters, rate / 2)
        self.matrices = {p: _matrix(p) for p in parameters if p.shape[2:] == (3, 3)}
        self.muon = torch.optim.Muon(self.matrices.values(), rate, weight_decay=decay)

    def step(self, closure: Callable[[], Any] | None = None) -> Any:  # type: ignore[override]
        loss = closure() if closure else None
        for kernel, matrix in self.matrices.items():
            matrix.grad, kernel.grad = _matrix(kernel.grad), None  # type: ignore[arg-type]
        self.muon.param_groups[0]["lr"] = 2 * self.param_groups[0]["lr"]
        self.muon.step()
        super().step()
        return loss
