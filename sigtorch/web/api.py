"""The gallery's verbs over HTTP. Images arrive as uploads, never as paths or URLs."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Depends, Form, Request, UploadFile

from sigtorch.data.samples import Sample
from sigtorch.gallery.gallery import Gallery
from sigtorch.imaging.boxes import parse_zone
from sigtorch.strictness import Strictness
from sigtorch.verification.case import Case
from sigtorch.verification.reports import evidence_page
from sigtorch.verification.results import Enrolment, Identification, Location, Verdict
from sigtorch.web.workload import InTurn

router = APIRouter()


@dataclass(frozen=True)
class Evidenced(Verdict):
    report: str | None = None


@dataclass(frozen=True)
class Identified(Identification):
    report: str | None = None


@dataclass(frozen=True)
class Listed:
    writer: str
    references: int


@dataclass
class Place:
    page: Annotated[int | None, Form(ge=1, description="From 1. By default all are searched.")] = (
        None
    )
    zone: Annotated[str | None, Form(description="x,y,width,height in pixels or in %.")] = None

    def sample(
        self, upload: UploadFile, writer: str | None = None, strictness: Strictness = "high"
    ) -> Sample:
        name, zone = upload.filename or "upload", parse_zone(self.zone)
        return Sample(
            name, upload.file.read(), writer, page=self.page, zone=zone, own_strictness=strictness
        )


def _gallery(request: Request) -> Gallery:
    return request.app.state.gallery


Served = Annotated[Gallery, Depends(_gallery)]
Where = Annotated[Place, Depends()]
Writer = Annotated[str, Form(description="The writer's id.")]
Level = Annotated[Strictness, Form(description="Lower accepts more, forgeries too.")]
WithReport = Annotated[bool, Form(description="Also return the evidence page, as HTML.")]


def _reply(case: Case, report: bool) -> Evidenced:
    return Evidenced(**vars(Verdict.of(case)), report=evidence_page([case]) if report else None)


@router.post("/compare", dependencies=[InTurn])
def compare(
    gallery: Served,
    image: UploadFile,
    references: list[UploadFile],
    place: Where,
    strictness: Level = "high",
    report: WithReport = False,
) -> Evidenced:
    """Judge one signature against known ones."""
    known = [Place().sample(reference) for reference in references]
    return _reply(
        gallery.verifier.compare(place.sample(image, None, strictness), known, report), report
    )


@router.post("/enroll", dependencies=[InTurn])
def enroll(
    gallery: Served,
    writer: Writer,
    images: list[UploadFile],
    place: Where,
    force: Annotated[bool, Form(description="Also store mismatches.")] = False,
) -> list[Enrolment]:
    """Add a writer's reference signatures. The reply has a result for each image."""
    return gallery.enroll_samples(writer, (place.sample(image) for image in images), force)


@router.post("/verify", dependencies=[InTurn])
def verify(
    gallery: Served,
    writer: Writer,
    image: UploadFile,
    place: Where,
    strictness: Level = "high",
    report: WithReport = False,
) -> Evidenced:
    """Judge whether an enrolled writer made a signature."""
    return _reply(gallery.verify_sample(place.sample(image, writer, strictness), report), report)


@router.post("/identify", dependencies=[InTurn])
def identify(
    gallery: Served,
    image: UploadFile,
    place: Where,
    strictness: Level = "high",
    report: WithReport = False,
) -> Identified:
    """Find which enrolled writer made a signature. The writer is null when nobody fits."""
    case = gallery.identify_sample(place.sample(image, None, strictness), report)
    page = evidence_page([case]) if report and case.outcome.writer else None
    return Identified(**vars(Verdict.of(case)), report=page)


@router.post("/locate", dependencies=[InTurn])
def locate(gallery: Served, image: UploadFile, place: Where) -> Location:
    """Find the signatures on a page."""
    return Location.of(place.sample(image), gallery.verifier.finder)


@router.get("/writers")
def writers(gallery: Served) -> list[Listed]:
    """List the enrolled writers."""
    counts = gallery.writers() if gallery.store.path.exists() else {}
    return [Listed(*item) for item in counts.items()]


@router.post("/remove")
def remove(gallery: Served, writer: Writer) -> dict[str, str]:
    """Erase a writer and their signatures."""
    gallery.remove(writer)
    return {"writer": writer, "status": "ok"}
