"""Use every core on a stream of images."""

import gc
import math
import multiprocessing
import os
import pickle
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

THREAD_COUNTS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM")
MOST_PROCESSES = 61  # Windows's limit for a pool
MOST_GPU_THREADS = 8  # each holds a share of the GPU's memory


def usable_cores(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    """The cores that this process may run on, or a container's CPU quota if that is less."""
    cores = os.process_cpu_count() or 1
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
    for name in THREAD_COUNTS:
        os.environ.setdefault(name, "1")
    # Pages come in many shapes, and torch compiles its convolutions anew for each that it forgot.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "4096")


def thread_pool(on_gpu: bool = False) -> Executor:
    torch = sys.modules.get("torch")
    on_gpu = on_gpu or bool(torch and torch.cuda.is_initialized())
    return ThreadPoolExecutor(min(CORES, MOST_GPU_THREADS) if on_gpu else CORES)


def can_fork() -> bool:
    """A fork copies no threads and no GPU context, so it is safe only without them."""
    torch = sys.modules.get("torch")
    return (
        sys.platform == "linux"
        and threading.active_count() == 1
        and "ray" not in sys.modules  # its threads are not Python's, and its forks crash
        and all(os.environ.get(name) == "1" for name in THREAD_COUNTS)
        and not (torch and (torch.cuda.is_initialized() or torch.get_num_threads() > 1))
    )


_work: Callable  # of a worker process


def _start_worker(work: Callable) -> None:
    global _work
    _work = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle

    def leave_with_parent() -> None:  # it would otherwise wait for ever after a kill
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=leave_with_parent, daemon=True).start()


def _work_on(item: bytes) -> bytes:
    """Pickled here, since a pool would share each tensor through a file of its own."""
    return pickle.dumps(_work(pickle.loads(item)))


class Workers(ProcessPoolExecutor):
    """Processes that do one kind of work. Forked ones inherit it, and spawned ones unpickle it."""

    def __init__(self, work: Callable, count: int) -> None:
        context = multiprocessing.get_context("fork" if can_fork() else "spawn")
        count = min(count, MOST_PROCESSES) if os.name == "nt" else count
        gc.freeze()  # collecting would make each fork copy every object's page
        super().__init__(count, context, _start_worker, (work,))
        self.submit(int)  # they start now, before a progress bar's thread does
        gc.unfreeze()

    def __call__(self, item: Any) -> Any:
        return pickle.loads(self.submit(_work_on, pickle.dumps(item)).result())


def process_map[Item, Result](
    work: Callable[[Item], Result],
    items: Iterable[Item],
    workers: int = CORES,
    is_portable: bool = False,
) -> Iterator[Result]:
    """`ordered_map` on processes, which share no lock as threads do.

    Where it cannot fork, only work that `is_portable`, and so can be pickled, gets processes.
    """
    if workers < 2 or not (is_portable or can_fork()):
        return ordered_map(work, items)
    return map(
        pickle.loads, ordered_map(_work_on, map(pickle.dumps, items), Workers(work, workers))
    )


def ordered_map[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], executor: Executor | None = None
) -> Iterator[Result]:
    """Like `map`, on threads unless given an executor, and never far ahead of the reader."""
    pending: deque[Future[Result]] = deque()
    pool = executor or thread_pool()
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > 4 * CORES:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
