"""The Python verbs that need no gallery, and the forms that callers' arguments may take."""

import functools
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from torch import Tensor

from sigtorch.data.samples import Sample
from sigtorch.errors import SigtorchError
from sigtorch.gallery.judging import Case, compare_samples, locate_sample
from sigtorch.gallery.results import Location, Verdict
from sigtorch.imaging.boxes import Box
from sigtorch.imaging.reading import Source
from sigtorch.models.base import Model
from sigtorch.models.file import load_model

ModelChoice = Model | str | os.PathLike[str] | None


def as_model(choice: ModelChoice) -> Model:
    return (
        choice
        if isinstance(choice, Model)
        else _shipped()
        if choice is None
        else load_model(choice)
    )


_shipped = functools.cache(load_model)


def as_samples(
    images: "Source | Iterable[Source]", page: int | None = None, zone: Box | None = None
) -> list[Sample]:
    """One image, or any number of them."""
    is_one = isinstance(images, str | bytes | os.PathLike | Image.Image) or (
        isinstance(images, np.ndarray | Tensor) and images.ndim < 4
    )
    sources: Any = [images] if is_one else images
    samples = [Sample.of(source, None, page, zone) for source in sources]
    if not samples:
        raise SigtorchError("Give at least one reference image.")
    return samples


def report_on(model: Model, case: Case, path: str | os.PathLike[str] | None) -> Verdict:
    if path is not None:
        from sigtorch.gallery.evidence import evidence_page, write_page

        write_page(evidence_page(model, [case]), Path(path))
    return case.verdict


def compare(
    questioned: Source,
    references: "Source | Iterable[Source]",
    *,
    model: ModelChoice = None,
    page: int | None = None,
    zone: Box | None = None,
    report: str | os.PathLike[str] | None = None,
) -> Verdict:
    """Judge one image against known signatures. `page` and `zone` refer to the questioned one."""
    chosen = as_model(model)
    case = compare_samples(chosen, Sample.of(questioned, None, page, zone), as_samples(references))
    return report_on(chosen, case, report)


def locate(image: Source, *, page: int | None = None, zone: Box | None = None) -> Location:
    """Find the signatures on a page."""
    return locate_sample(Sample.of(image, None, page, zone))
