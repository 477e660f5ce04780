"""The gallery's verbs over HTTP. Images arrive as uploads, never as paths or URLs."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Depends, Form, Request, UploadFile

from sigtorch.data.samples import Sample
from sigtorch.gallery.evidence import evidence_page
from sigtorch.gallery.gallery import Gallery
from sigtorch.gallery.judging import Case, compare_samples, locate_sample
from sigtorch.gallery.results import Enrolment, Identification, Location, Verdict
from sigtorch.imaging.boxes import parse_zone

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
    zone: Annotated[str | None, Form(description="x,y,width,height in pixels.")] = None

    def sample(self, upload: UploadFile, writer: str | None = None) -> Sample:
        name, zone = upload.filename or "upload", parse_zone(self.zone)
        return Sample(name, upload.file.read(), writer, page=self.page, zone=zone)


def _gallery(request: Request) -> Gallery:
    return request.app.state.gallery


Served = Annotated[Gallery, Depends(_gallery)]
Where = Annotated[Place, Depends()]
Writer = Annotated[str, Form(description="The writer's id.")]
WithReport = Annotated[bool, Form(description="Also return the evidence page, as HTML.")]


def _evidence(gallery: Gallery, case: Case) -> str:
    return evidence_page(gallery.model, [case])


def _reply(gallery: Gallery, case: Case, report: bool) -> Evidenced:
    return Evidenced(**vars(case.verdict), report=_evidence(gallery, case) if report else None)


@router.post("/compare")
def compare(
    gallery: Served,
    image: UploadFile,
    references: list[UploadFile],
    place: Where,
    report: WithReport = False,
) -> Evidenced:
    """Judge one signature against known ones."""
    known = [Place().sample(reference) for reference in references]
    return _reply(gallery, compare_samples(gallery.model, place.sample(image), known), report)


@router.post("/enroll")
def enroll(
    gallery: Served, writer: Writer, images: list[UploadFile], place: Where
) -> list[Enrolment]:
    """Add a writer's reference signatures. The reply has a result for each image."""
    return gallery.enroll_samples(writer, [place.sample(image) for image in images])


@router.post("/verify")
def verify(
    gallery: Served, writer: Writer, image: UploadFile, place: Where, report: WithReport = False
) -> Evidenced:
    """Judge whether an enrolled writer made a signature."""
    case = gallery.verify_sample(place.sample(image, writer))
    return _reply(gallery, gallery.with_references(case) if report else case, report)


@router.post("/identify")
def identify(
    gallery: Served, image: UploadFile, place: Where, report: WithReport = False
) -> Identified:
    """Find which enrolled writer made a signature. The writer is null when nobody fits."""
    case = gallery.identify_sample(place.sample(image))
    page = (
        _evidence(gallery, gallery.with_references(case))
        if report and case.verdict.writer
        else None
    )
    return Identified(**vars(case.verdict), report=page)


@router.post("/locate")
def locate(image: UploadFile, place: Where) -> Location:
    """Find the signatures on a page."""
    return locate_sample(place.sample(image))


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
