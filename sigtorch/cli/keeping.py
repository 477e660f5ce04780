"""The commands that keep a gallery."""

import json
import multiprocessing
import signal
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from sigtorch.cli.asking import asking_first
from sigtorch.cli.options import (
    AsJson,
    Detector,
    Device,
    From,
    GalleryPath,
    Images,
    ModelPath,
    Page,
    Report,
    Separator,
    UnusedModel,
    Writer,
    Yes,
    Zone,
    gather,
)
from sigtorch.cli.printing import show_enrolments
from sigtorch.console import print_table, printable, track
from sigtorch.errors import SigtorchError, needs_extra
from sigtorch.files import check_report
from sigtorch.parallel import CORES, process_map

if TYPE_CHECKING:
    from sigtorch.data.samples import Sample
    from sigtorch.gallery.gallery import Gallery
    from sigtorch.verification.results import Enrolment

WORTH_A_PROCESS = 5  # writers


def _enroll_all(
    gallery: Gallery, samples: list[Sample], force: bool
) -> tuple[list[Enrolment], str | None]:
    """The results of the writers that were finished, and what stopped the rest, if anything did."""
    from sigtorch.data.samples import writer_id
    from sigtorch.gallery.enrolling import check_id

    rows, causes, stop = defaultdict(list), [], multiprocessing.RawValue("b")
    done: dict[int, Enrolment] = {}
    for row, sample in enumerate(samples):
        rows[writer_id(sample.writer)].append(row)
    for name in rows:
        check_id(gallery.store, name)  # refused now, and not halfway through the batch

    def until_stopped(name: str) -> Iterator[Sample]:
        for row in rows[name]:
            if stop.value:
                raise InterruptedError
            yield samples[row]

    def enroll_one(name: str) -> tuple[dict[int, Enrolment], list[str]]:
        try:
            results = gallery.enroll_samples(name, until_stopped(name), force)
            return dict(zip(rows[name], results, strict=True)), []
        except InterruptedError:
            return {}, []
        except SigtorchError as error:
            stop.value = True
            return {}, [str(error)]

    usual = signal.signal(signal.SIGINT, lambda *_: setattr(stop, "value", True))
    try:
        names = takewhile(lambda _: not stop.value, rows)
        outcomes = process_map(enroll_one, names, min(CORES, len(rows) // WORTH_A_PROCESS))
        for results, errors in track(outcomes, "Writers", len(rows)):
            done |= results
            causes += errors
    finally:
        signal.signal(signal.SIGINT, usual)
    finished = sum(own[0] in done for own in rows.values())
    stopped = (
        f"{causes[0] if causes else 'Interrupted.'} {finished} of {len(rows)} writers were done "
        "and are saved as listed. Nothing of the others is: repeat the command to add them."
    )
    return [done[row] for row in sorted(done)], stopped if finished < len(rows) else None


def enroll(
    path: GalleryPath,
    writer: Writer = None,
    images: Images = None,
    data: From = None,
    case: Annotated[
        str | None,
        Option(metavar="ID", help="Take the signature of a case that a person accepted."),
    ] = None,
    page: Page = None,
    zone: Zone = None,
    force: Annotated[
        bool, Option("--force", help="Also store what looks like somebody else's signature.")
    ] = False,
    model: ModelPath = None,
    detector: Detector = None,
    separator: Separator = None,
    device: Device = "cpu",
    report: Report = None,
    as_json: AsJson = False,
) -> None:
    """Add reference signatures to a gallery, creating it if need be.

    Example: sigtorch enroll bank.db alice card-1.png card-2.png
    """
    check_report(report)
    if case and (images or data):
        raise SigtorchError("Give either images or --case ID.")
    samples = [] if case else gather(images, page, zone, data, writer, need_writers=True)
    from sigtorch import Gallery
    from sigtorch.verification.reports import references_page, write_page

    gallery = Gallery(path, model, detector=detector, separator=separator, device=device)
    if case:
        results, stopped = [gallery.enroll_case(case, writer, force=force)], None
    else:
        results, stopped = _enroll_all(gallery, samples, force)
    status = show_enrolments(results, as_json)
    if stopped:
        raise SigtorchError(stopped)
    if report:
        names = dict.fromkeys(str(result.writer) for result in results if result.references)
        try:
            write_page(
                references_page({name: gallery.store.references(name) for name in names}), report
            )
        except OSError as error:
            raise SigtorchError(
                f"The references are saved, but the report is not: {error}."
            ) from error
    raise Exit(status)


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


def references(
    path: GalleryPath,
    writer: Annotated[str, Argument(help="The writer's id.")],
    model: UnusedModel = None,
    report: Annotated[
        Path | None, Option(metavar="FILE.html", help="Write their pictures as a web page.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List a writer's references, with their source and date.

    Example: sigtorch references bank.db alice --report alice.html
    """
    check_report(report)
    from sigtorch.data.samples import writer_id
    from sigtorch.gallery.store import Store
    from sigtorch.verification.reports import references_page, write_page
    from sigtorch.verification.results import ListedReference

    stored = Store(path).references(writer := writer_id(writer))
    if not as_json:
        rows = ((one.id, one.image, one.signature.page, one.added) for one in stored)
        print_table(("id", "image", "page", "added"), rows)
    for one in stored if as_json else ():
        print(json.dumps(vars(ListedReference.of(writer, one))))
    if report:
        write_page(references_page({writer: stored}), report)


def remove(
    path: GalleryPath,
    writer: Annotated[str, Argument(help="The writer's id.")],
    reference: Annotated[
        str | None, Option(metavar="ID", help="Remove only this reference.")
    ] = None,
    yes: Yes = False,
    model: UnusedModel = None,
    as_json: AsJson = False,
) -> None:
    """Erase a writer with their signatures and cases, or one reference.

    Example: sigtorch remove bank.db alice
    """
    from sigtorch.gallery import erasure
    from sigtorch.gallery.database import Database

    done = asking_first(partial(erasure.remove, Database(path), writer, reference), yes)
    print(json.dumps(vars(done)) if as_json else printable(done.message))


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
    reviewer_header: Annotated[
        str | None,
        Option(metavar="NAME", help="Take the reviewer's name from this header of your proxy."),
    ] = None,
    model: ModelPath = None,
    detector: Detector = None,
    separator: Separator = None,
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
    from sigtorch import Gallery

    run(
        Gallery(path, model, detector=detector, separator=separator, device=device),
        host,
        port,
        token,
        reviewer_header,
    )


COMMANDS = (enroll, writers, references, remove, serve)
