import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from sigtorch.batching import Batcher


def test_calls_that_wait_run_as_one_batch_for_each_shape():
    batcher, sizes, started = Batcher(), [], threading.Event()
    inputs = [torch.full((1, 2 + n % 2), float(n)) for n in range(7)]

    def network(batch):
        started.set()
        while not sizes and sum(map(len, list(batcher.waiting.values()))) < 6:
            time.sleep(0.001)
        sizes.append(len(batch))
        return 2 * batch

    with ThreadPoolExecutor(7) as pool:
        answers = [pool.submit(batcher, network, inputs[0])]
        started.wait()
        answers += [pool.submit(batcher, network, one) for one in inputs[1:]]
    assert sizes == [1, 3, 3]
    assert all(answer.result().equal(2 * one) for answer, one in zip(answers, inputs, strict=True))


def test_a_networks_error_reaches_its_caller():
    with pytest.raises(RuntimeError, match="shapes"):
        Batcher()(torch.nn.Linear(3, 1), torch.ones(1, 2))
