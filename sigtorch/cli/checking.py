"""The commands that enrol and judge signatures."""

import json
import logging
from collections import defaultdict
from typing import Annotated, Any

from typer import Argument, Exit, Option

from sigtorch.cli.options import (
    AsJson,
    Device,
    From,
    GalleryPath,
    Images,
    ModelPath,
    Page,
    Report,
    UnusedModel,
    Writer,
    Zone,
    gather,
)
from sigtorch.cli.printing import show
from sigtorch.console import print_table, printable, track
from sigtorch.errors import SigtorchError, needs_extra
from sigtorch.files import check_report
from sigtorch.parallel import ordered_map

log = logging.getLogger(__name__)

VERDICT = ("writer", "decision", "similarity", "score", "flags")
MOST_IN_REPORT = 200


def compare(
    questioned: Annotated[str, Argument(help="The signature in question.")],
    references: Annotated[list[str], Argument(help="Known genuine signatures.")],
    page: Page = None,
    zone: Zone = None,
    model: ModelPath = None,
    report: Report = None,
    as_json: AsJson = False,
) -> None:
    """Judge one signature against known ones.

    Example: sigtorch compare cheque.tif card-1.png card-2.png --report check.html
    """
    check_report(report)
    from sigtorch.gallery import api
    from sigtorch.imaging.boxes import parse_zone

    verdict = api.compare(
        questioned, references, model=model, page=page, zone=parse_zone(zone), report=report
    )
    raise Exit(show([verdict], 1, VERDICT, as_json))


def enroll(
    path: GalleryPath,
    writer: Writer = None,
    images: Images = None,
    data: From = None,
    page: Page = None,
    zone: Zone = None,
    model: ModelPath = None,
    device: Device = "cpu",
    report: Report = None,
    as_json: AsJson = False,
) -> None:
    """Add reference signatures to a gallery, creating it if need be.

    Example: sigtorch enroll bank.db alice card-1.png card-2.png
    """
    check_report(report)
    samples = gather(images, page, zone, data, writer, need_writers=True)
    from sigtorch import Gallery, load_model

    gallery, rows = Gallery(path, load_model(model, device)), defaultdict(list)
    for row, sample in enumerate(samples):
        rows[str(sample.writer)].append(row)
    enrolled = ordered_map(
        lambda name: gallery.enroll_samples(name, [samples[r] for r in rows[name]]), rows
    )
    by_row: dict[int, Any] = {}
    for results, own_rows in zip(track(enrolled, "Writers", len(rows)), rows.values(), strict=True):
        by_row.update(zip(own_rows, results, strict=True))
    results = [by_row[row] for row in range(len(samples))]
    for warning in (warning for result in results for warning in result.warnings):
        log.warning("Warning: %s", warning)
    status = show(results, len(results), ("writer", "added", "references"), as_json)
    if report:
        from sigtorch.gallery.evidence import enrolment_page, write_page

        names = dict.fromkeys(str(result.writer) for result in results if result.references)
        write_page(
            enrolment_page({name: gallery.store.references(name)[0] for name in names}), report
        )
    raise Exit(status)


def verify(
    path: GalleryPath,
    writer: Writer = None,
    images: Images = None,
    data: From = None,
    page: Page = None,
    zone: Zone = None,
    model: ModelPath = None,
    device: Device = "cpu",
    report: Report = None,
    as_json: AsJson = False,
) -> None:
    """Judge whether an enrolled writer made each signature.

    Example: sigtorch verify bank.db alice cheque.tif --zone 1100,560,420,180
    """
    check_report(report)
    samples = gather(images, page, zone, data, writer, need_writers=True)
    from sigtorch.gallery.batch import Batch

    if not report:
        raise Exit(show(Batch(path, model, device).run(samples), len(samples), VERDICT, as_json))
    if len(samples) > MOST_IN_REPORT:
        raise SigtorchError(f"A report holds at most {MOST_IN_REPORT} images, not {len(samples)}.")
    from sigtorch import Gallery, load_model
    from sigtorch.gallery.evidence import evidence_page, write_page

    gallery = Gallery(path, load_model(model, device))
    cases = list(map(gallery.with_references, ordered_map(gallery.verify_sample, samples)))
    status = show([case.verdict for case in cases], len(cases), VERDICT, as_json)
    write_page(evidence_page(gallery.model, cases), report)
    raise Exit(status)


def identify(
    path: GalleryPath,
    images: Images = None,
    data: From = None,
    page: Page = None,
    zone: Zone = None,
    model: ModelPath = None,
    device: Device = "cpu",
    as_json: AsJson = False,
) -> None:
    """Find which enrolled writer made each signature, if any did.

    Example: sigtorch identify bank.db letter.pdf
    """
    samples = gather(images, page, zone, data)
    from sigtorch.gallery.batch import Batch

    results = Batch(path, model, device, identifying=True).run(samples)
    raise Exit(show(results, len(samples), (*VERDICT, "candidates"), as_json))


def locate(
    images: Images = None,
    data: From = None,
    page: Page = None,
    zone: Zone = None,
    as_json: AsJson = False,
) -> None:
    """Find the signatures on each page, as x,y,width,height.

    Example: sigtorch locate contract.pdf
    """
    samples = gather(images, page, zone, data)
    from sigtorch.gallery.judging import locate_sample

    raise Exit(show(ordered_map(locate_sample, samples), len(samples), ("boxes", "pages"), as_json))


def writers(path: GalleryPath, model: UnusedModel = None, as_json: AsJson = False) -> None:
    """List a gallery's writers.

    Example: sigtorch writers bank.db
    """
    from sigtorch.gallery.store import Store

    counts = Store(path).writers()
    if not as_json:
        print_table(("writer", "references"), counts.items())
    for writer, references in counts.items() if as_json else ():
        print(json.dumps({"writer": writer, "references": references}))


def remove(
    path: GalleryPath,
    writer: Annotated[str, Argument(help="The writer's id.")],
    model: UnusedModel = None,
    as_json: AsJson = False,
) -> None:
    """Erase a writer and their signatures from a gallery.

    Example: sigtorch remove bank.db alice
    """
    from sigtorch.gallery.store import Store, writer_id

    Store(path).remove(writer_id(writer))
    print(
        json.dumps({"writer": writer, "status": "ok"})
        if as_json
        else f"Removed {printable(writer)}."
    )


def serve(
    path: GalleryPath,
    host: Annotated[str, Option(help="Any but a loopback address needs a token.")] = "127.0.0.1",
    port: Annotated[int, Option(min=1, max=65535)] = 8000,
    token: Annotated[
        str | None, Option(envvar="SIGTORCH_TOKEN", help="Clients send it as a bearer token.")
    ] = None,
    new: Annotated[
        bool, Option("--new", help="Allow a gallery that the first enrolment will create.")
    ] = False,
    model: ModelPath = None,
    device: Device = "cpu",
) -> None:
    """Serve the review page and the HTTP API.

    Example: sigtorch serve bank.db
    """
    try:
        from sigtorch.web.server import run
    except ImportError as error:
        raise SigtorchError(needs_extra("The service", "serve")) from error
    if not (new or path.exists()):
        raise SigtorchError(f"There is no gallery at {path}: check the path, or add --new.")
    from sigtorch import Gallery, load_model

    run(Gallery(path, load_model(model, device)), host, port, token)


COMMANDS = (compare, enroll, verify, identify, locate, writers, remove, serve)
