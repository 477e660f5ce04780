"""The requests that find and judge signatures."""

from dataclasses import dataclass, replace
from typing import Annotated

from fastapi import APIRouter, Depends, Form, Response, UploadFile

from sigtorch.verification.case import Case
from sigtorch.verification.display import Preview
from sigtorch.verification.reports import evidence_page
from sigtorch.verification.results import Identification, Location, Verdict
from sigtorch.web.fields import Headed, Place, Questioned, Served, Where, with_pictures
from sigtorch.web.workload import InTurn

router = APIRouter(dependencies=[InTurn])


@dataclass(frozen=True)
class Evidenced(Verdict):
    report: str | None = None


@dataclass(frozen=True)
class Identified(Identification):
    report: str | None = None


@dataclass
class Reply:
    """What is wanted beside the verdict."""

    response: Response
    heading: Headed
    report: Annotated[bool, Form(description="Also return the evidence page, as HTML.")] = False
    record: Annotated[bool, Form(description="Keep the case in the gallery.")] = False

    def fields(self, case: Case) -> dict:
        if case.is_earlier:
            self.response.headers["Already-Recorded"] = "true"
        page = evidence_page([case], self.heading) if self.report else None
        return vars(Verdict.of(case)) | {"report": page}


Wanted = Annotated[Reply, Depends()]


@router.post("/compare")
def compare(
    gallery: Served, sample: Questioned, references: list[UploadFile], reply: Wanted
) -> Evidenced:
    """Judge one signature against known ones."""
    known = [Place().sample(reference) for reference in references]
    case = gallery.verifier.compare(sample, known, reply.report or reply.record)
    return Evidenced(**reply.fields(gallery.records.add(case, sample) if reply.record else case))


@router.post("/verify")
def verify(
    gallery: Served,
    sample: Questioned,
    reply: Wanted,
    writer: Annotated[str | None, Form(description="The writer's id.")] = None,
    signers: Annotated[str | None, Form(description="In its place, ids joined by |.")] = None,
    need: Annotated[int | None, Form(description="How many of the signers must sign.")] = None,
) -> Evidenced:
    """Judge whether an enrolled writer made a signature, or enough of several signers."""
    claimed = replace(sample, writer=writer).signed_by(signers, need)
    return Evidenced(**reply.fields(gallery.verify_sample(claimed, reply.report, reply.record)))


@router.post("/identify")
def identify(gallery: Served, sample: Questioned, reply: Wanted) -> Identified:
    """Find which enrolled writer made a signature. The writer is null when nobody fits."""
    case = gallery.identify_sample(sample, reply.report, reply.record)
    reply.report &= case.outcome.writer is not None
    return Identified(**reply.fields(case))


@router.post("/locate")
def locate(gallery: Served, image: UploadFile, place: Where) -> Location:
    """Find the signatures on a page."""
    return Location.of(place.sample(image), gallery.verifier.finder)


@router.post("/preview")
def preview(gallery: Served, image: UploadFile, place: Where) -> Response:
    """Pictures of a file's pages, and of each signature as it would be stored. Nothing is kept."""
    return with_pictures(Preview.of(gallery.verifier.read(place.sample(image), pictures=True)))
