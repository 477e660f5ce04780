"""Judge many images against a gallery, on every core."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from sigtorch.data.samples import Sample
from sigtorch.parallel import CORES, batched, ordered_map, process_pool
from sigtorch.verification.networks import Networks

if TYPE_CHECKING:
    from sigtorch.gallery.gallery import Gallery
    from sigtorch.verification.case import Case

WORTH_A_PROCESS = 100  # images: it takes seconds to start, but shares no lock as threads do


@dataclass(frozen=True)
class Batch:
    path: Path
    networks: Networks
    identifying: bool = False
    evidence: bool = False

    def __call__(self, samples: list[Sample]) -> "list[Case]":
        gallery = _open(self)
        judge = gallery.identify_sample if self.identifying else gallery.verify_sample
        return [judge(sample, self.evidence) for sample in samples]

    def run(self, samples: Sequence[Sample]) -> "Iterator[Case]":
        workers = min(CORES, len(samples) // WORTH_A_PROCESS)
        if workers > 1 and self.networks.device == "cpu":
            return chain.from_iterable(
                ordered_map(self, batched(samples, 8), process_pool(workers))
            )
        _open(self)
        return chain.from_iterable(ordered_map(self, batched(samples, 1)))


@functools.cache
def _open(batch: Batch) -> "Gallery":
    from sigtorch.gallery.gallery import Gallery

    return Gallery(batch.path, **vars(batch.networks))
