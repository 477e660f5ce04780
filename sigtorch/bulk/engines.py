"""Run a job's batches on this machine's cores, or on Ray. Results come back in order."""

import os
import shutil
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from sigtorch.data.samples import Sample
from sigtorch.errors import SigtorchError, needs_extra
from sigtorch.parallel import CORES, ordered_map, process_map, thread_pool

EngineName = Literal["local", "ray"]
Job = Callable[[Any, str], Any]  # it takes a batch and a device, and can be pickled
AHEAD = 4  # batches that wait for each of a cluster's cores
GPU_SHARE = 0.25  # of each Ray task: a GPU waits for its images to be decoded


def best_device(name: str) -> str:
    """Only a machine with NVIDIA's driver is worth the seconds that importing torch takes."""
    if name == "cpu" or (name == "auto" and not shutil.which("nvidia-smi")):
        return "cpu"
    from sigtorch.weights import choose_device

    return choose_device(name).type


@dataclass(frozen=True)
class Engine:
    name: EngineName = "local"
    address: str | None = None  # of a Ray cluster
    device: str = "cpu"

    def __post_init__(self) -> None:
        if self.address and self.name != "ray":
            raise SigtorchError("--address needs --engine ray.")

    def portable(self, samples: Sequence[Sample]) -> list[Sample]:
        """Ray's workers have other working folders, so they get absolute paths."""
        if self.name == "local":
            return list(samples)
        return [replace(one, source=os.path.abspath(str(one.source))) for one in samples]

    def map(self, job: Job, batches: Iterable, is_long: bool = True) -> Iterator:
        """On the CPU, a long run gets a process for each core. A GPU is shared by threads."""
        if self.name == "ray":
            return self._on_ray(job, batches)
        work = _OnDevice(job, best_device(self.device))
        if work.device == "cpu" and is_long:
            return process_map(work, batches, is_portable=True)
        return ordered_map(work, batches, thread_pool(work.device == "cuda"))

    def _on_ray(self, job: Job, batches: Iterable) -> Iterator:
        ray = _started_ray(self.address)
        try:
            resources = ray.cluster_resources()
            on_gpu = self.device != "cpu" and "GPU" in resources
            if self.device == "cuda" and not on_gpu:
                raise SigtorchError("Ray has no GPU: use --device auto or cpu.")
            # What Ray calls a GPU may be Apple's, or out of reach of a worker's build of torch.
            work = ray.put(_OnDevice(job, self.device if on_gpu else "cpu"))
            task = ray.remote(num_gpus=GPU_SHARE * on_gpu, max_calls=0)(_run_batch)
            pending: deque = deque()
            for batch in batches:
                pending.append(task.remote(work, batch))
                if len(pending) > AHEAD * resources.get("CPU", 1):
                    yield _result(ray, pending.popleft())
            while pending:
                yield _result(ray, pending.popleft())
        finally:
            ray.shutdown()


@dataclass(frozen=True)
class _OnDevice:
    job: Job
    device: str

    def __call__(self, batch: Any) -> Any:
        return self.job(batch, best_device(self.device))


def _run_batch(work: _OnDevice, batch: Any) -> Any:
    return work(batch)


def _result(ray: Any, pending: Any) -> Any:
    try:
        return ray.get(pending)
    except ray.exceptions.RayError as error:
        if isinstance(cause := getattr(error, "cause", None), SigtorchError):
            raise cause from None
        reason = str(cause or error).splitlines()[0].rstrip(".")
        raise SigtorchError(f"Ray failed: {reason}. Run the command again to resume.") from error


def import_ray(is_local: bool) -> Any:
    """A local Ray stays on the loopback, and asks nothing of any other host."""
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    if is_local:
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    try:
        import ray._private.node
    except ImportError as error:
        raise SigtorchError(needs_extra("--engine ray", "ray")) from error
    # Even with the dashboard and usage reports off, this server queries cloud metadata addresses.
    ray._private.node.Node.start_api_server = lambda *_, **__: None
    return ray


def _started_ray(address: str | None) -> Any:
    ray, local = import_ray(not address), {"num_cpus": CORES, "_node_ip_address": "127.0.0.1"}
    # Workers' messages would be printed among the results.
    quiet = {"logging_level": "error", "log_to_driver": False, "include_dashboard": False}
    ray.init(address or "local", **quiet, **({} if address else local))
    return ray
