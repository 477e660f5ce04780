"""Arguments that several commands take."""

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
EngineName = Annotated[Literal["local", "ray"], Option(help="ray can use several machines.")]
Address = Annotated[str | None, Option(help="A Ray cluster; by default Ray starts locally.")]
Page = Annotated[int | None, Option(min=1, help="The page, from 1. By default all are searched.")]
Zone = Annotated[
    str | None,
    Option(metavar="X,Y,WIDTH,HEIGHT", help="Where to look, in pixels or in % of the page."),
]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object a line.")]
Report = Annotated[
    Path | None, Option(metavar="FILE.html", help="Write the evidence as a web page.")
]
Out = Annotated[
    Path | None, Option(metavar="FILE", help="Write the verdicts as a .csv or .parquet table.")
]
Record = Annotated[bool, Option("--record", help="Keep each case in the gallery.")]
CaseNumber = Annotated[str | None, Option(help="Your own, for an examiner's report.")]
Examiner = Annotated[str | None, Option(help="The name for an examiner's report.")]
Notes = Annotated[str | None, Option(help="Text for an examiner's report.")]
Yes = Annotated[bool, Option("--yes", "--force", help="Do not ask first.")]


def gather(
    images: list[str] | None,
    page: int | None,
    zone: str | None,
    data: str | None = None,
    writer: str | None = None,
    need_writers: bool = False,
    strictness: Strictness = "high",
    rules: bool = False,
) -> list[Sample]:
    """The samples that a command line names. A CSV's own page, zone and strictness come first.

    With `rules`, a CSV's row may have signers in place of the writer that it needs.
    """
    from sigtorch.data.claims import read_claims
    from sigtorch.data.layouts import read_samples
    from sigtorch.data.samples import Sample, writer_id
    from sigtorch.imaging.boxes import parse_zone

    box = parse_zone(zone)
    if bool(data) == bool(images) or (data and writer is not None):
        named = "a WRITER and IMAGE files" if need_writers else "IMAGE files"
        raise SigtorchError(f"Give either {named}, or --from DATA.")
    if not data:
        return [Sample.of(image, writer, page, box, strictness) for image in images or ()]
    samples = read_claims(data) if rules else read_samples(data, need_writers=need_writers)
    for sample in samples:
        if need_writers and not sample.signers:
            writer_id(sample.writer)  # refused now, and not halfway through the batch
    return [sample.or_else(page, box, strictness) for sample in samples]
