"""The commands that find and judge signatures."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from sigtorch.cli.options import (
    Address,
    AsJson,
    CaseNumber,
    Detector,
    Device,
    EngineName,
    Examiner,
    From,
    GalleryPath,
    Images,
    Level,
    ModelPath,
    Notes,
    Out,
    Page,
    Record,
    Report,
    Separator,
    Writer,
    Zone,
    gather,
)
from sigtorch.cli.printing import show
from sigtorch.errors import SigtorchError
from sigtorch.files import check_report
from sigtorch.verification.networks import Networks

if TYPE_CHECKING:
    from sigtorch.gallery.records import Records

VERDICT = ("writer", "decision", "similarity", "score", "flags", "case")


def _records(path: Path, record: bool) -> Records | None:
    from sigtorch.gallery.database import Database
    from sigtorch.gallery.records import Records

    return Records(Database(path)) if record else None


def compare(
    questioned: Annotated[str, Argument(help="The signature in question.")],
    references: Annotated[list[str], Argument(help="Known genuine signatures.")],
    page: Page = None,
    zone: Zone = None,
    strictness: Level = "high",
    model: ModelPath = None,
    detector: Detector = None,
    separator: Separator = None,
    record_in: Annotated[
        Path | None, Option(metavar="GALLERY", help="Keep the case there. Nobody is enrolled.")
    ] = None,
    report: Report = None,
    case_number: CaseNumber = None,
    examiner: Examiner = None,
    notes: Notes = None,
    as_json: AsJson = False,
) -> None:
    """Judge one signature against known ones.

    Example: sigtorch compare cheque.tif card-1.png card-2.png --report check.html
    """
    check_report(report)
    import sigtorch

    verdict = sigtorch.compare(
        questioned,
        references,
        page=page,
        zone=zone,
        strictness=strictness,
        report=report,
        model=model,
        detector=detector,
        separator=separator,
        record_in=record_in,
        case_number=case_number,
        examiner=examiner,
        notes=notes,
    )
    raise Exit(show([verdict], 1, VERDICT, as_json))


def verify(
    path: GalleryPath,
    writer: Writer = None,
    images: Images = None,
    data: From = None,
    signers: Annotated[
        str | None, Option(metavar="A|B|C", help="A signing rule, in place of the writer.")
    ] = None,
    need: Annotated[int | None, Option(help="How many of the signers must have signed.")] = None,
    page: Page = None,
    zone: Zone = None,
    strictness: Level = "high",
    model: ModelPath = None,
    detector: Detector = None,
    separator: Separator = None,
    device: Device = "cpu",
    engine: EngineName = "local",
    address: Address = None,
    record: Record = False,
    out: Out = None,
    report: Report = None,
    case_number: CaseNumber = None,
    examiner: Examiner = None,
    notes: Notes = None,
    as_json: AsJson = False,
) -> None:
    """Judge whether an enrolled writer made each signature.

    Example: sigtorch verify bank.db alice cheque.tif --zone 1100,560,420,180
    """
    check_report(report)
    if data and (signers or need is not None):
        raise SigtorchError("With --from, the signers and the need are columns of the spreadsheet.")
    if signers and writer is not None:  # no writer is named, so the first argument is an image
        images = [writer, *(images or ())]
        writer = None
    samples = gather(images, page, zone, data, writer, True, strictness, rules=True)
    samples = samples if data else [sample.signed_by(signers, need) for sample in samples]
    from sigtorch.bulk import judging
    from sigtorch.gallery.day import Day
    from sigtorch.verification.reports import Heading

    heading = Heading(case_number=case_number, examiner=examiner, notes=notes)
    day = Day(samples, [path, data or path], _records(path, record), out, report, heading)
    with judging.Run.of(
        Networks(model, detector, separator, device), engine, address, data, path
    ) as run:
        cases = run.verify(path, samples, day.needs_evidence)
        status = show(day.take(cases), len(samples), (*VERDICT, "signers"), as_json)
        day.write()
    if data or len(samples) > 1:
        print(f"{day.summary}.", file=sys.stderr if as_json else sys.stdout)
    raise Exit(status)


def identify(
    path: GalleryPath,
    images: Images = None,
    data: From = None,
    page: Page = None,
    zone: Zone = None,
    strictness: Level = "high",
    model: ModelPath = None,
    detector: Detector = None,
    separator: Separator = None,
    device: Device = "cpu",
    record: Record = False,
    as_json: AsJson = False,
) -> None:
    """Find which enrolled writer made each signature, if any did.

    Example: sigtorch identify bank.db letter.pdf
    """
    samples = gather(images, page, zone, data, strictness=strictness)
    from sigtorch.bulk import judging
    from sigtorch.gallery.day import Day

    day = Day(samples, [], _records(path, record))
    cases = judging.identify(path, Networks(model, detector, separator, device), samples, record)
    raise Exit(show(day.take(cases), len(samples), (*VERDICT, "candidates"), as_json))


def locate(
    images: Images = None,
    data: From = None,
    page: Page = None,
    zone: Zone = None,
    detector: Detector = None,
    separator: Separator = None,
    device: Device = "cpu",
    engine: EngineName = "local",
    address: Address = None,
    as_json: AsJson = False,
) -> None:
    """Find the signatures on each page, as x,y,width,height.

    Example: sigtorch locate contract.pdf
    """
    samples = gather(images, page, zone, data)
    from sigtorch.bulk import judging

    with judging.Run.of(Networks(None, detector, separator, device), engine, address, data) as run:
        status = show(run.locate(samples), len(samples), ("boxes", "pages", "confidence"), as_json)
    raise Exit(status)


COMMANDS = (compare, verify, identify, locate)
