"""The commands that find and judge signatures."""

from typing import Annotated

from typer import Argument, Exit

from sigtorch.cli.options import (
    AsJson,
    Detector,
    Device,
    From,
    GalleryPath,
    Images,
    Level,
    ModelPath,
    Page,
    Report,
    Separator,
    Writer,
    Zone,
    gather,
)
from sigtorch.cli.printing import show
from sigtorch.console import track
from sigtorch.errors import SigtorchError
from sigtorch.files import check_report
from sigtorch.parallel import ordered_map
from sigtorch.verification.networks import Networks

VERDICT = ("writer", "decision", "similarity", "score", "flags")
MOST_IN_REPORT = 200


def compare(
    questioned: Annotated[str, Argument(help="The signature in question.")],
    references: Annotated[list[str], Argument(help="Known genuine signatures.")],
    page: Page = None,
    zone: Zone = None,
    strictness: Level = "high",
    model: ModelPath = None,
    detector: Detector = None,
    separator: Separator = None,
    report: Report = None,
    as_json: AsJson = False,
) -> None:
    """Judge one signature against known ones.

    Example: sigtorch compare cheque.tif card-1.png card-2.png --report check.html
    """
    check_report(report)
    import sigtorch

    weights = {"model": model, "detector": detector, "separator": separator}
    verdict = sigtorch.compare(
        questioned,
        references,
        page=page,
        zone=zone,
        strictness=strictness,
        report=report,
        **weights,
    )
    raise Exit(show([verdict], 1, VERDICT, as_json))


def verify(
    path: GalleryPath,
    writer: Writer = None,
    images: Images = None,
    data: From = None,
    page: Page = None,
    zone: Zone = None,
    strictness: Level = "high",
    model: ModelPath = None,
    detector: Detector = None,
    separator: Separator = None,
    device: Device = "cpu",
    report: Report = None,
    as_json: AsJson = False,
) -> None:
    """Judge whether an enrolled writer made each signature.

    Example: sigtorch verify bank.db alice cheque.tif --zone 1100,560,420,180
    """
    check_report(report)
    samples = gather(images, page, zone, data, writer, True, strictness)
    if report and len(samples) > MOST_IN_REPORT:
        raise SigtorchError(f"A report holds at most {MOST_IN_REPORT} images, not {len(samples)}.")
    from sigtorch.gallery.batch import Batch
    from sigtorch.verification.reports import evidence_page, write_page
    from sigtorch.verification.results import Verdict

    cases = Batch(path, Networks(model, detector, separator, device), evidence=bool(report)).run(
        samples
    )
    kept = list(track(cases, "Working", len(samples))) if report else []
    status = show(map(Verdict.of, kept or cases), len(samples), VERDICT, as_json)
    if report:
        write_page(evidence_page(kept), report)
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
    as_json: AsJson = False,
) -> None:
    """Find which enrolled writer made each signature, if any did.

    Example: sigtorch identify bank.db letter.pdf
    """
    samples = gather(images, page, zone, data, strictness=strictness)
    from sigtorch.gallery.batch import Batch
    from sigtorch.verification.results import Verdict

    cases = Batch(path, Networks(model, detector, separator, device), identifying=True).run(samples)
    raise Exit(show(map(Verdict.of, cases), len(samples), (*VERDICT, "candidates"), as_json))


def locate(
    images: Images = None,
    data: From = None,
    page: Page = None,
    zone: Zone = None,
    detector: Detector = None,
    separator: Separator = None,
    device: Device = "cpu",
    as_json: AsJson = False,
) -> None:
    """Find the signatures on each page, as x,y,width,height.

    Example: sigtorch locate contract.pdf
    """
    samples = gather(images, page, zone, data)
    from sigtorch.verification.results import Location

    finder = Networks(None, detector, separator, device).finder()
    found = ordered_map(lambda sample: Location.of(sample, finder), samples)
    raise Exit(show(found, len(samples), ("boxes", "pages", "confidence"), as_json))


COMMANDS = (compare, verify, identify, locate)
