"""The requests that work on recorded cases."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Annotated

import fastapi
from fastapi import APIRouter, Depends, Form, HTTPException, Request, Response
from fastapi.responses import HTMLResponse

from sigtorch.errors import SigtorchError
from sigtorch.gallery.query import Query
from sigtorch.verification.case import Ruling
from sigtorch.verification.display import ShownCase
from sigtorch.verification.reports import evidence_page
from sigtorch.verification.results import Enrolment, Recorded
from sigtorch.verification.table import as_csv
from sigtorch.web.fields import Force, Headed, Served, with_pictures

router = APIRouter()

MOST_ON_A_PAGE, MOST_IN_TABLE = 500, 20_000


@dataclass(frozen=True)
class Desk:
    reviewer: str | None  # as the sign-on proxy names them
    open_cases: int


@dataclass(frozen=True)
class Decided:
    case: Recorded
    enrolment: Enrolment | None


def _signed_on(request: Request) -> str | None:
    """The name in the proxy's header, which is blank if it sent none. None if there is no proxy."""
    if not (header := request.app.state.reviewer_header):
        return None
    name = ", ".join(request.headers.getlist(header))  # a client's own cannot hide the proxy's
    with suppress(UnicodeDecodeError):  # headers are read as Latin-1, and proxies send UTF-8
        return name.encode("latin-1").decode()
    return name


def _query(
    search: str = "",
    writer: str | None = None,
    open: bool = False,
    outcome: str | None = None,
    since: str | None = None,
    before: str | None = None,
    newest_first: bool = False,
) -> Query:
    return Query(search, writer, open, outcome or None, since, before, newest_first)


SignedOn = Annotated[str | None, Depends(_signed_on)]
Filters = Annotated[Query, Depends(_query)]


@router.get("/desk")
def desk(gallery: Served, signed_on: SignedOn) -> Desk:
    """Who is signed on, and how many cases are open."""
    return Desk(signed_on, gallery.records.count(Query(open=True)))


@router.get("/cases")
def cases(
    gallery: Served,
    query: Filters,
    after: Annotated[int | None, fastapi.Query(ge=0, le=10**18)] = None,
    limit: Annotated[int, fastapi.Query(ge=1, le=MOST_ON_A_PAGE)] = 50,
) -> list[Recorded]:
    """List recorded cases. `after` is the last one of the previous page."""
    return list(map(Recorded.of, gallery.records.find(replace(query, after=after, limit=limit))))


@router.get("/cases.csv")
def table(gallery: Served, query: Filters) -> Response:
    """The recorded cases as a table, with your own columns and people's decisions."""
    if gallery.records.count(query) > MOST_IN_TABLE:
        raise SigtorchError(f"A table holds at most {MOST_IN_TABLE:,} cases: choose fewer days.")
    verdicts = list(map(Recorded.of, gallery.records.find(query)))
    return Response(as_csv(verdicts), media_type="text/csv")


@router.get("/cases/{case}")
def shown(gallery: Served, case: str) -> Response:
    """One case, with its pages and its evidence as they were."""
    return with_pictures(ShownCase.of(gallery.records.get(case)))


@router.post("/cases/{case}/report")
def report(gallery: Served, case: str, heading: Headed) -> HTMLResponse:
    """A case's evidence page. With any of the fields, it is an examiner's report."""
    return HTMLResponse(evidence_page([gallery.records.get(case)], heading))


@router.post("/cases/{case}/decide")
def decide(
    gallery: Served,
    case: str,
    signed_on: SignedOn,
    decision: Annotated[Ruling, Form(description="accept or reject.")],
    reason: Annotated[str, Form(description="Why.")] = "",
    reviewer: Annotated[str, Form(description="Your name, unless a proxy gives it.")] = "",
    after: Annotated[int, Form(ge=0, description="How many decisions you have seen on it.")] = 0,
    enroll: Annotated[bool, Form(description="Also make the signature a reference.")] = False,
) -> Decided:
    """Add a person's decision. It gets 409 if somebody else has decided meanwhile."""
    if signed_on == "":
        raise HTTPException(403, "You are not signed on, so the decision was not added.")
    enrolment = gallery.decide(
        case, decision, reviewer=signed_on or reviewer, reason=reason, after=after, enroll=enroll
    )
    return Decided(Recorded.of(gallery.records.get(case)), enrolment)


@router.post("/cases/{case}/enroll")
def enroll(
    gallery: Served,
    case: str,
    writer: Annotated[str | None, Form(description="Which signer, in a joint case.")] = None,
    force: Force = False,
) -> Enrolment:
    """Make a reference of a signature that a person has accepted."""
    return gallery.enroll_case(case, writer, force=force)


@router.post("/purge")
def purge(
    gallery: Served,
    before: Annotated[str, Form(description="The first day to keep, as 2026-01-31, in UTC.")],
    force: Force = False,
) -> dict[str, int]:
    """Erase old cases. If some are still open, it gets 409 without `force`."""
    return {"cases": gallery.purge(before, force=force)}
