"""Work out what a report shows of a finding, while the references are at hand."""

from sigtorch.imaging.signature import to_png
from sigtorch.markup import LONGEST_CROP, thumbnail
from sigtorch.models.base import Model
from sigtorch.strictness import Strictness
from sigtorch.verification.case import Evidence, Finding, ShownReference
from sigtorch.verification.documents import Document, Measured
from sigtorch.verification.enrolled import Enrolled
from sigtorch.verification.pictures import differing_strokes, kept_and_removed, overlay


def _shown(
    model: Model, asked: Measured, enrolled: Enrolled, strictness: Strictness
) -> list[ShownReference]:
    assess = model.assessor()
    known = [Measured.of(model, one.signature).description for one in enrolled.references]

    def similarity(one: Measured | int, others: list[int]) -> float:
        description = known[one] if isinstance(one, int) else one.description
        score = float(assess([description], [known[other] for other in others])[0, 0])
        return round(model.calibration.at(len(others), strictness).similarity(score), 1)

    shown = []
    for at, one in enumerate(enrolled.references):
        others = [other for other in enrolled.distinct if other != at]
        own = similarity(at, others) if others and at in enrolled.distinct else None
        scan = thumbnail(one.signature.scan, LONGEST_CROP)
        shown.append(
            ShownReference(one.id, one.image, one.sha256, scan, similarity(asked, [at]), own)
        )
    return shown


def evidence_for(
    model: Model, document: Document, finding: Finding, enrolled: Enrolled, strictness: Strictness
) -> Evidence:
    at = next(
        at
        for at, one in enumerate(document.detections)
        if (one.page, one.box) == (finding.page, finding.box)
    )
    asked = document.measured[at].turned(finding.rotation or 0)
    signature, explanation = (
        asked.signature,
        model.explain(asked.description, enrolled.profile or {}),
    )
    references = _shown(model, asked, enrolled, strictness)
    closest = max(range(len(references)), key=lambda at: references[at].similarity)
    differing = None
    if explanation.differences is not None:
        differing = thumbnail(
            differing_strokes(signature, explanation.differences.numpy(force=True))
        )
    return Evidence(
        thumbnail(signature.scan, LONGEST_CROP),
        thumbnail(kept_and_removed(signature), LONGEST_CROP),
        thumbnail(overlay(signature, enrolled.references[closest].signature)),
        differing,
        tuple(explanation.notes),
        tuple(references),
        closest,
        (to_png(signature.dark), to_png(signature.scan)),
        document.detections[at].flaw,
    )
