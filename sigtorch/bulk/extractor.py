"""The batch function that every engine runs: samples in, a table of features out."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import cv2
import numpy as np
import pyarrow as pa

from sigtorch.data.samples import Sample
from sigtorch.errors import NotJudged, SigtorchError
from sigtorch.features.fused import count_windows
from sigtorch.features.patterns import MASKS, mask_codes, mask_columns
from sigtorch.imaging.boxes import frame_of, window
from sigtorch.imaging.ink import darkness, find_ink
from sigtorch.imaging.preprocessing import Preprocessing
from sigtorch.imaging.reading import read_pages, to_grey
from sigtorch.imaging.specks import remove_specks

ALL = ("moments", "masks", "block_orientation")


@dataclass(frozen=True)
class Extraction:
    sets: tuple[str, ...] = ("masks",)
    clean: bool = False  # find the signature on a page
    model: str | None = None  # whose preprocessing to apply
    conv2d: bool = False  # also where the fused kernel could count the masks
    device: str = "cpu"

    @property
    def is_fused(self) -> bool:
        return self.sets == ("masks",) and self.device == "cpu" and not self.conv2d

    def __call__(self, samples: Sequence[Sample], device: str) -> pa.Table:
        return _extractor(replace(self, device=device))(samples)


def cropped_ink(sample: Sample) -> np.ndarray:
    """The 0/1 ink of a file that is one cropped signature, at its own resolution."""
    [(_, pixels), *more] = islice(read_pages(sample.source, sample.page), 2)
    if more:
        raise NotJudged("unreadable", "It has several pages: name one in a CSV, or use --clean.")
    grey = to_grey(pixels[window(sample.zone.on(frame_of(pixels)))] if sample.zone else pixels)
    if cv2.hasNonZero(cv2.inRange(grey, 1, 254)):
        ink = find_ink(darkness(grey))
    else:
        ink = (grey == (0 if 2 * cv2.countNonZero(grey) > grey.size else 255)).view(np.uint8)
    ink = remove_specks(ink)
    if not cv2.hasNonZero(ink):
        raise NotJudged("unsigned", "The image is blank.")
    return ink


def _cleaner(job: Extraction) -> Callable[[Sample], np.ndarray]:
    """What finds the signature on a page, and gives its darkness map."""
    from sigtorch.detection.finder import shipped_finder  # bulk mask counts start without torch
    from sigtorch.models.file import load_model
    from sigtorch.models.paper import PaperModel

    finder, preprocess = shipped_finder(job.device), Preprocessing()
    if job.model:
        if not isinstance(model := load_model(job.model), PaperModel):
            raise SigtorchError("Only an mlp or rules3ext model has preprocessing to apply.")
        preprocess = model.preprocess
    return lambda sample: preprocess(finder.likeliest(sample.source, sample.page, sample.zone))


class Extractor:
    each: Callable[[Sample], np.ndarray]
    together: Callable[[list[np.ndarray]], np.ndarray]

    def __init__(self, job: Extraction) -> None:
        cleaned = _cleaner(job) if job.clean or job.model else None
        if job.is_fused:
            ink = (lambda sample: cleaned(sample) >> 7) if cleaned else cropped_ink
            codes, self.names = np.array(mask_codes(MASKS)), mask_columns(MASKS)
            self.each, self.together = lambda sample: count_windows(ink(sample))[codes], np.stack
        else:
            from sigtorch.features.sets import Features

            features = Features(job.sets).to(job.device)
            self.each = cleaned or (lambda sample: cropped_ink(sample) * 255)
            self.names = features.names
            self.together = lambda darks: features.of(darks).numpy(force=True)

    def __call__(self, samples: Sequence[Sample]) -> pa.Table:
        """A row for each sample. One that cannot be judged has a status, a message and nulls."""
        judged, statuses, messages = [], ["ok"] * len(samples), [""] * len(samples)
        for index, sample in enumerate(samples):
            try:
                judged.append(self.each(sample))
            except NotJudged as problem:
                statuses[index], messages[index] = problem.status, problem.message
        failed = np.array(statuses) != "ok"
        values = np.zeros((len(samples), len(self.names)), np.float32)
        if judged:
            values[~failed] = self.together(judged)
        names = [sample.image.encode(errors="replace").decode() for sample in samples]
        columns = {
            name: pa.array(
                column.astype(np.int32) if name.startswith("mask_") else column, mask=failed
            )
            for name, column in zip(self.names, values.T, strict=True)
        }
        return pa.table({"image": names, "status": statuses, "message": messages, **columns})


_extractor = functools.lru_cache(1)(Extractor)
