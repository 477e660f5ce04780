"""Judge many images against a gallery, on every core."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from sigtorch.data.samples import Sample
from sigtorch.gallery.results import Verdict
from sigtorch.parallel import CORES, batched, ordered_map, process_pool

if TYPE_CHECKING:
    from sigtorch.gallery.gallery import Gallery

WORTH_A_PROCESS = 100  # images: it takes seconds to start, but shares no lock as threads do


@dataclass(frozen=True)
class Batch:
    path: Path
    model: Path | None
    device: str
    identifying: bool = False

    def __call__(self, samples: list[Sample]) -> list[Verdict]:
        gallery = _open(self)
        judge = gallery.identify_sample if self.identifying else gallery.verify_sample
        return [judge(sample).verdict for sample in samples]

    def run(self, samples: Sequence[Sample]) -> Iterator[Verdict]:
        workers = min(CORES, len(samples) // WORTH_A_PROCESS)
        if workers > 1 and self.device == "cpu":
            return chain.from_iterable(
                ordered_map(self, batched(samples, 8), process_pool(workers))
            )
        _open(self)
        return chain.from_iterable(ordered_map(self, batched(samples, 1)))


@functools.cache
def _open(batch: Batch) -> "Gallery":
    from sigtorch.gallery.gallery import Gallery  # only the workers need torch
    from sigtorch.models.file import load_model

    return Gallery(batch.path, load_model(batch.model, batch.device))
