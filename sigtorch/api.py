"""The Python verbs that need no gallery."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, Unpack

import numpy as np
from PIL import Image

from sigtorch.data.boxed import lists_only_boxes
from sigtorch.data.layouts import read_samples
from sigtorch.data.samples import Sample, as_samples
from sigtorch.errors import NotJudged, SigtorchError
from sigtorch.gallery.database import Database
from sigtorch.gallery.records import Records
from sigtorch.imaging.boxes import ZoneLike
from sigtorch.imaging.reading import Source
from sigtorch.models.base import Model
from sigtorch.models.embedding import Embedding
from sigtorch.parallel import ordered_map
from sigtorch.verification.documents import Measured
from sigtorch.verification.networks import ModelChoice, Networks
from sigtorch.verification.reports import Heading, check_heading, reported
from sigtorch.verification.results import Location, Verdict
from sigtorch.weights import PathLike


def compare(
    questioned: Source,
    references: Source | Iterable[Source],
    *,
    model: ModelChoice = None,
    page: int | None = None,
    zone: ZoneLike = None,
    strictness: str = "high",
    report: PathLike | None = None,
    detector: PathLike | None = None,
    separator: PathLike | None = None,
    record_in: PathLike | None = None,
    **heading: Unpack[Heading],
) -> Verdict:
    """Judge one image against known signatures. `page` and `zone` refer to the questioned one.

    `record_in` names a gallery that keeps the case. Nobody is enrolled in it.
    """
    check_heading(heading, report)
    sample = Sample.of(questioned, None, page, zone, strictness)
    verifier = Networks(model, detector, separator).verifier()
    case = verifier.compare(sample, as_samples(references), bool(report or record_in))
    if record_in:
        case = Records(Database(record_in)).add(case, sample)
    return reported(case, report, heading)


def locate(
    image: Source,
    *,
    page: int | None = None,
    zone: ZoneLike = None,
    detector: PathLike | None = None,
    separator: PathLike | None = None,
) -> Location:
    """Find the signatures in a file."""
    return Location.of(
        Sample.of(image, None, page, zone), Networks(None, detector, separator).finder()
    )


def embed(
    images: Source | Iterable[Source],
    *,
    model: ModelChoice = None,
    page: int | None = None,
    zone: ZoneLike = None,
) -> np.ndarray:
    """A row for each image's likeliest signature. One writer's rows lie near each other.

    It raises SigtorchError for an image that has no whole signature.
    """
    verifier = Networks(model).verifier()

    def vector(sample: Sample) -> np.ndarray:
        try:
            signature = verifier.finder.likeliest(sample.source, sample.page, sample.zone)
        except NotJudged as problem:
            raise SigtorchError(f"{sample.image}: {problem}") from problem
        description = Measured.of(verifier.model, signature).description
        return verifier.model.summarise(description[None])[0].float().numpy(force=True)

    return np.stack(list(ordered_map(vector, as_samples(images, page, zone))))


def evaluate(
    data: PathLike,
    model: ModelChoice | Callable[[Image.Image], Any] = None,
    *,
    references: int | Sequence[int] = (1, 3, 5, 10),
    draws: int = 10,
    seed: int = 0,
    first: bool = False,
    out: PathLike | None = None,
    device: str = "cpu",
    detector: PathLike | None = None,
    separator: PathLike | None = None,
) -> dict[str, Any]:
    """The error rates on a labelled folder or spreadsheet, as in `metrics.json`.

    `model` may be any function from a PIL image to a vector. It is given each signature's cleaned
    ink, in grey on white. With `out`, the scores and a report are written to that folder.
    """
    from sigtorch.evaluation import report
    from sigtorch.evaluation.protocol import Protocol

    if lists_only_boxes(Path(data)):
        finder = Networks(None, detector, separator, device).finder()
        return report.evaluate_detection(finder, str(data), None if out is None else Path(out))
    protocol = Protocol.of(references, draws, seed, first)
    if out is not None:
        report.check_folder(Path(out), data)
    samples = read_samples(Path(data))
    chosen = Embedding(model) if callable(model) and not isinstance(model, Model) else model
    verifier = Networks(chosen, detector, separator, device).verifier()
    return report.evaluate(
        verifier, samples, str(data), protocol, None if out is None else Path(out)
    )
