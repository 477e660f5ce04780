"""Arguments that several commands take."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from sigtorch.errors import SigtorchError
from sigtorch.strictness import Strictness

if TYPE_CHECKING:
    from sigtorch.data.samples import Sample

GalleryPath = Annotated[Path, Argument(metavar="GALLERY", help="The gallery file.")]
Writer = Annotated[str | None, Argument(help="The writer's id.")]
Images = Annotated[list[str] | None, Argument(help="Image or PDF files.")]
Data = Annotated[str, Argument(help="A folder, or a CSV with the columns image and writer.")]
From = Annotated[
    str | None, Option("--from", metavar="DATA", help="Take the images from a folder or CSV.")
]
ModelPath = Annotated[
    Path | None, Option(help="A model file or a run's folder, in place of the shipped model.")
]
Detector = Annotated[
    Path | None, Option(help="A fine-tuned detector, in place of the shipped one.")
]
Separator = Annotated[
    Path | None, Option(help="A fine-tuned separator, in place of the shipped one.")
]
Level = Annotated[
    Strictness, Option(help="Lower accepts more genuine signatures, and more forgeries.")
]
UnusedModel = Annotated[Path | None, Option(hidden=True)]  # so scripts can pass it to every verb
Device = Annotated[Literal["auto", "cpu", "cuda"], Option(help="auto is a GPU if there is one.")]
Page = Annotated[int | None, Option(min=1, help="The page, from 1. By default all are searched.")]
Zone = Annotated[
    str | None,
    Option(metavar="X,Y,WIDTH,HEIGHT", help="Where to look, in pixels or in % of the page."),
]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object a line.")]
Report = Annotated[
    Path | None, Option(metavar="FILE.html", help="Write the evidence as a web page.")
]


def gather(
    images: list[str] | None,
    page: int | None,
    zone: str | None,
    data: str | None = None,
    writer: str | None = None,
    need_writers: bool = False,
    strictness: Strictness = "high",
) -> "list[Sample]":
    """The samples that a command line names. A CSV's own page, zone and strictness come first."""
    from sigtorch.data.layouts import read_samples
    from sigtorch.data.samples import Sample, writer_id
    from sigtorch.imaging.boxes import parse_zone

    box = parse_zone(zone)
    if bool(data) == bool(images) or (data and writer is not None):
        named = "a WRITER and IMAGE files" if need_writers else "IMAGE files"
        raise SigtorchError(f"Give either {named}, or --from DATA.")
    if data:
        samples = read_samples(data, need_writers=need_writers)
        for sample in samples if need_writers else ():
            writer_id(sample.writer)  # refused now, and not halfway through the batch
        return [
            replace(
                s,
                page=page if s.page is None else s.page,
                zone=s.zone or box,
                own_strictness=s.own_strictness or strictness,
            )
            for s in samples
        ]
    return [Sample.of(image, writer, page, box, strictness) for image in images or ()]
