"""Let the threads that each work on one image share a GPU's batches."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any
from weakref import WeakKeyDictionary

import torch
from torch import Tensor


class Batcher:
    """Calls that arrive while a batch runs wait, and then run as one if their shapes agree."""

    def __init__(self) -> None:
        self.running, self.queueing = threading.Lock(), threading.Lock()
        self.waiting: dict[torch.Size, list[tuple[Tensor, Future]]] = {}

    def __call__[Output](self, network: Callable[[Tensor], Output], inputs: Tensor) -> Output:
        """The network gives a tensor or a named tuple of them, with a row for each input row."""
        shape, answer = inputs.shape[1:], Future[Output]()
        with self.queueing:
            self.waiting.setdefault(shape, []).append((inputs, answer))
        with self.running:
            if not answer.done():
                with self.queueing:
                    calls = self.waiting.pop(shape)
                _answer(network, calls)
        return answer.result()


def _answer(network: Callable[[Tensor], Any], calls: list[tuple[Tensor, Future]]) -> None:
    try:
        outputs, start = network(torch.cat([inputs for inputs, _ in calls])), 0
    except BaseException as error:
        for _, answer in calls:
            answer.set_exception(error)
        return
    for inputs, answer in calls:
        own = slice(start, start := start + len(inputs))
        is_one = isinstance(outputs, Tensor)
        answer.set_result(outputs[own] if is_one else outputs._make(part[own] for part in outputs))


_batchers = WeakKeyDictionary[Callable, Batcher]()


def together[Output](
    network: Callable[[Tensor], Output], device: torch.device
) -> Callable[[Tensor], Output]:
    """A CPU gains nothing from batches, and without them no image's result depends on another."""
    if device.type == "cpu":
        return network
    batcher = _batchers.setdefault(network, Batcher())
    return lambda inputs: batcher(network, inputs)
