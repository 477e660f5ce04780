"""Use every core on a stream of images."""

import math
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_PROCESSES = 61  # Windows's limit for a pool


def usable_cores(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    """The cores that this process may run on, or a container's CPU quota if that is less."""
    cores = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        with suppress(OSError, ValueError):  # no such control group, or "max" for no quota
            quota, period = (
                int(word) for name in names for word in (cgroup / name).read_text().split()
            )
            cores = min(cores, math.ceil(quota / period)) if quota > 0 else cores
    return cores


CORES = usable_cores()


def use_one_thread_each() -> None:
    """Work is shared out by image, which beats threads within each small operation.

    Call it before NumPy, OpenCV and torch are imported.
    """
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(name, "1")
    # Pages come in many shapes, and torch compiles its convolutions anew for each that it forgot.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "4096")


def batched(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    stream = iter(items)
    while batch := list(islice(stream, size)):
        yield batch


def _leave_with_parent() -> None:
    """A pool's workers would otherwise wait for ever once their parent is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def process_pool(workers: int = CORES) -> Executor:
    workers = min(workers, MOST_PROCESSES) if os.name == "nt" else workers
    return ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _leave_with_parent)


def ordered_map(
    work: Callable[[Item], Result], items: Iterable[Item], executor: Executor | None = None
) -> Iterator[Result]:
    """Like `map`, on threads unless given an executor, and never far ahead of the reader."""
    pending: deque[Future[Result]] = deque()
    pool = executor or ThreadPoolExecutor(CORES)
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > 4 * CORES:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
