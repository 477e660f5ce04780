"""Run the batch function on this machine's cores, or on Ray."""

import functools
import os
import pickle
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import pyarrow as pa

from sigtorch.bulk.extractor import Extraction, extractor_for
from sigtorch.data.samples import Sample
from sigtorch.errors import SigtorchError, needs_extra
from sigtorch.parallel import CORES, ordered_map, process_pool

Task = tuple[str, list[Sample]]  # a part's name, and its samples
Done = tuple[str, pa.Table]


def _run(job: Extraction, task: Task) -> Done:
    return task[0], extractor_for(job)(task[1])


def run_locally(job: Extraction, tasks: Iterable[Task]) -> Iterator[Done]:
    """On the CPU, a process for each core. For a GPU, threads decode while it computes."""
    pool = process_pool() if job.device == "cpu" else None
    return ordered_map(functools.partial(_run, job), tasks, pool)


def _run_row(row: dict[str, Any], job: Extraction) -> dict[str, Any]:
    return {"done": pickle.dumps(_run(job, pickle.loads(row["task"])))}


def _portable(task: Task) -> dict[str, bytes]:
    samples = [replace(sample, source=os.path.abspath(str(sample.source))) for sample in task[1]]
    return {"task": pickle.dumps((task[0], samples))}


def run_on_ray(
    job: Extraction, tasks: Iterable[Task], address: str | None, device: str
) -> Iterator[Done]:
    """Workers read the images by their absolute paths, and only the driver writes results."""
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        import ray.data
    except ImportError as error:
        raise SigtorchError(needs_extra("--engine ray", "ray")) from error
    rows = [_portable(task) for task in tasks]
    if not rows:
        return
    if address:
        ray.init(address, logging_level="error")
    else:
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
        ray.init(
            "local",
            num_cpus=CORES,
            include_dashboard=False,
            _node_ip_address="127.0.0.1",
            logging_level="error",
        )
    try:
        ray.data.DataContext.get_current().enable_progress_bars = False
        on_gpu = device != "cpu" and "GPU" in ray.cluster_resources()
        if device == "cuda" and not on_gpu:
            raise SigtorchError("Ray has no GPU: use --device auto or cpu.")
        job = replace(job, device="cuda" if on_gpu else "cpu")
        dataset = ray.data.from_items(rows, override_num_blocks=len(rows))
        done = dataset.map(_run_row, fn_kwargs={"job": job}, num_cpus=1, num_gpus=0.25 * on_gpu)
        for row in done.iter_batches(batch_size=None):
            yield from map(pickle.loads, row["done"])
    finally:
        ray.shutdown()
