"""What several requests take. Images arrive as uploads, never as paths or URLs."""

import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, Form, Request, Response, UploadFile

from sigtorch.data.samples import Sample
from sigtorch.gallery.gallery import Gallery
from sigtorch.imaging.boxes import parse_zone
from sigtorch.markup import picture
from sigtorch.strictness import Strictness
from sigtorch.verification.reports import Heading


@dataclass
class Place:
    page: Annotated[int | None, Form(ge=1, description="From 1. By default all are searched.")] = (
        None
    )
    zone: Annotated[str | None, Form(description="x,y,width,height in pixels or in %.")] = None

    def sample(self, upload: UploadFile) -> Sample:
        name, zone = upload.filename or "upload", parse_zone(self.zone)
        return Sample(name, upload.file.read(), page=self.page, zone=zone)


def _questioned(
    image: UploadFile,
    place: Annotated[Place, Depends()],
    strictness: Annotated[Strictness, Form(description="Lower accepts more.")] = "high",
    extra: Annotated[str | None, Form(description="Your own columns, as a JSON object.")] = None,
) -> Sample:
    columns: object = extra
    with suppress(ValueError, RecursionError):  # the sample refuses what is no object
        columns = extra and json.loads(extra)
    return place.sample(image).or_else(None, None, strictness).with_extra(columns)


def _heading(
    case_number: Annotated[str | None, Form(description="For an examiner's report.")] = None,
    examiner: Annotated[str | None, Form(description="For an examiner's report.")] = None,
    notes: Annotated[str | None, Form(description="For an examiner's report.")] = None,
) -> Heading:
    return Heading(case_number=case_number, examiner=examiner, notes=notes)


def _gallery(request: Request) -> Gallery:
    return request.app.state.gallery


Served = Annotated[Gallery, Depends(_gallery)]
Where = Annotated[Place, Depends()]
Questioned = Annotated[Sample, Depends(_questioned)]
Headed = Annotated[Heading, Depends(_heading)]
Writer = Annotated[str, Form(description="The writer's id.")]
Force = Annotated[bool, Form(description="Go on, where it would otherwise be refused.")]


def with_pictures(shown: object) -> Response:
    """Dataclasses as JSON, with a data URL for each picture."""

    def plain(value: Any) -> Any:
        return (picture(value) if value else None) if isinstance(value, bytes) else vars(value)

    return Response(json.dumps(shown, default=plain), media_type="application/json")
