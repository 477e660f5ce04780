"""The commands that work on recorded cases."""

import json
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Exit, Option

from sigtorch.cli.asking import asking_first
from sigtorch.cli.options import (
    AsJson,
    CaseNumber,
    Examiner,
    GalleryPath,
    ModelPath,
    Notes,
    Out,
    UnusedModel,
    Yes,
)
from sigtorch.cli.printing import show, show_enrolments
from sigtorch.errors import SigtorchError

CaseId = Annotated[str, Argument(metavar="CASE", help="The case's id, as `cases` lists it.")]
COLUMNS = ("case", "time", "writer", "signers", "decision", "similarity", "flags", "reviews")


def cases(
    path: GalleryPath,
    search: Annotated[
        str, Option(help="Words in the file's name, the ids, your columns or the decisions.")
    ] = "",
    writer: Annotated[str | None, Option(help="Only this writer's, joint ones too.")] = None,
    open: Annotated[bool, Option("--open", help="Only those that wait for a person.")] = False,
    outcome: Annotated[str | None, Option(help="Only this decision or status.")] = None,
    since: Annotated[str | None, Option(metavar="DAY", help="From this day on.")] = None,
    before: Annotated[str | None, Option(metavar="DAY", help="Up to the day before.")] = None,
    out: Out = None,
    model: UnusedModel = None,
    as_json: AsJson = False,
) -> None:
    """List the recorded cases, oldest first.

    Example: sigtorch cases bank.db --open --search branch=Leeds
    """
    from sigtorch.gallery.database import Database
    from sigtorch.gallery.query import Query
    from sigtorch.gallery.records import Records
    from sigtorch.verification.results import Recorded
    from sigtorch.verification.table import check_table, write_table

    query = Query(search, writer, open, outcome, since, before)
    found: Iterable[Recorded] = map(Recorded.of, Records(Database(path)).find(query))
    if out:
        check_table(out, [path])
        write_table(found := list(found), out)
    show(found, None, COLUMNS, as_json)


def decide(
    path: GalleryPath,
    case: CaseId,
    decision: Annotated[Literal["accept", "reject"], Argument(help="Your decision.")],
    reviewer: Annotated[str, Option(help="Your name.")],
    reason: Annotated[str, Option(help="Why.")],
    after: Annotated[int, Option(min=0, help="How many earlier decisions you have seen.")] = 0,
    enroll: Annotated[
        bool, Option("--enroll", help="Also make the accepted signature a reference.")
    ] = False,
    model: ModelPath = None,
    as_json: AsJson = False,
) -> None:
    """Add a person's decision to a case. None is ever overwritten.

    Example: sigtorch decide bank.db 12 accept --reviewer carol --reason "Confirmed by phone"
    """
    from sigtorch import Gallery
    from sigtorch.gallery.database import Unconfirmed
    from sigtorch.verification.results import Recorded

    gallery = Gallery(path, model)
    try:
        enrolment = gallery.decide(
            case, decision, reviewer=reviewer, reason=reason, after=after, enroll=enroll
        )
    except Unconfirmed as error:
        seen = len(gallery.records.get(case).reviews)
        raise SigtorchError(f"{error} Give --after {seen} to add it all the same.") from error
    show([Recorded.of(gallery.records.get(case))], 1, COLUMNS, as_json)
    raise Exit(show_enrolments([enrolment], as_json) if enrolment else 0)


def report(
    path: GalleryPath,
    case: CaseId,
    out: Annotated[Path, Argument(metavar="FILE.html", help="The web page to write.")],
    case_number: CaseNumber = None,
    examiner: Examiner = None,
    notes: Notes = None,
    model: UnusedModel = None,
) -> None:
    """Write a recorded case's evidence, as it was.

    Example: sigtorch report bank.db 12 case-12.html
    """
    from sigtorch.gallery.database import Database
    from sigtorch.gallery.records import Records
    from sigtorch.verification.reports import Heading, reported

    heading = Heading(case_number=case_number, examiner=examiner, notes=notes)
    reported(Records(Database(path)).get(case), out, heading)


def purge(
    path: GalleryPath,
    before: Annotated[str, Option(metavar="DAY", help="The first day to keep, in UTC.")],
    yes: Yes = False,
    model: UnusedModel = None,
    as_json: AsJson = False,
) -> None:
    """Erase old cases. Writers and their references stay.

    Example: sigtorch purge bank.db --before 2020-01-01
    """
    from sigtorch.gallery import erasure
    from sigtorch.gallery.database import Database
    from sigtorch.verification.wording import counted

    erased = asking_first(partial(erasure.purge, Database(path), before), yes)
    print(json.dumps({"cases": erased}) if as_json else f"Erased {counted(erased, 'case')}.")


COMMANDS = (cases, decide, report, purge)
