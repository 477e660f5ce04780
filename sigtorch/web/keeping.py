"""The requests that keep a gallery's writers and references."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Depends, Form, Query, Request, Response, UploadFile
from pydantic import StringConstraints

from sigtorch.data.samples import writer_id
from sigtorch.errors import SigtorchError
from sigtorch.gallery.erasure import Removal
from sigtorch.verification.display import ShownInk
from sigtorch.verification.results import Enrolment, ListedReference
from sigtorch.web.fields import Force, Served, Where, Writer, with_pictures
from sigtorch.web.workload import InTurn

router = APIRouter()

Pick = Annotated[str, StringConstraints(pattern=r"^[0-9]{1,6}:[0-9]{1,6}$")]


@dataclass(frozen=True)
class Listed:
    writer: str
    references: int


@router.post("/enroll", dependencies=[InTurn])
def enroll(
    gallery: Served,
    writer: Writer,
    images: list[UploadFile],
    place: Where,
    force: Force = False,
    picks: Annotated[
        list[Pick] | None,
        Form(description="IMAGE:INDEX, from 0: only these signatures of those in /preview."),
    ] = None,
) -> list[Enrolment]:
    """Add a writer's reference signatures. The reply has a result for each image, or each pick."""
    chosen = [(int(image), int(at)) for image, at in (pick.split(":") for pick in picks or ())]
    return gallery.enroll_samples(writer, map(place.sample, images), force, chosen)


@router.get("/writers")
def writers(
    gallery: Served,
    search: str = "",
    after: str = "",
    limit: Annotated[int | None, Query(ge=1, le=10**9)] = None,
) -> list[Listed]:
    """List the enrolled writers, in order. `after` is the last one of the previous page."""
    return [Listed(*item) for item in gallery.store.writers(search, after, limit).items()]


@router.get("/references")
def references(gallery: Served, writer: str) -> Response:
    """List a writer's references, with their pictures, source and date."""
    return with_pictures(
        [
            vars(ListedReference.of(writer_id(writer), one)) | vars(ShownInk.of(one.signature))
            for one in gallery.references(writer)
        ]
    )


async def _refuse_blank_reference(request: Request) -> None:
    """FastAPI reads a blank field as an absent one, which here would erase the whole writer."""
    if (await request.form()).get("reference") == "":
        raise SigtorchError("The reference is blank: give its id, or leave the field out.")


@router.post("/remove", dependencies=[Depends(_refuse_blank_reference)])
def remove(
    gallery: Served,
    writer: Writer,
    reference: Annotated[str | None, Form(description="Remove only this reference.")] = None,
    force: Force = False,
) -> Removal:
    """Erase a writer with their signatures and cases. Decided cases get 409 without `force`."""
    return gallery.remove(writer, reference=reference, force=force)
