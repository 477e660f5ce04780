"""Self-contained pages that show what a verdict or an enrolment rests on."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sigtorch import __version__
from sigtorch.files import check_report, replacing
from sigtorch.gallery.enrolled import Enrolled, describe
from sigtorch.gallery.judging import Case, fingerprint
from sigtorch.gallery.pictures import differing_strokes, kept_and_removed, overlay
from sigtorch.gallery.store import Reference
from sigtorch.markup import picture, render
from sigtorch.models.base import Model


def evidence_page(model: Model, cases: Sequence[Case]) -> str:
    sections = [{"verdict": case.verdict, "evidence": _evidence(model, case)} for case in cases]
    return render("evidence.html", sections=sections, model=model, version=__version__)


def enrolment_page(references: dict[str, list[Reference]]) -> str:
    writers = {
        writer: [
            (r, picture(r.signature.scan), picture(kept_and_removed(r.signature))) for r in found
        ]
        for writer, found in references.items()
    }
    return render("enrolment.html", writers=writers)


def write_page(page: str, path: Path) -> None:
    check_report(path)
    with replacing(path) as draft:
        draft.touch(0o600)  # it shows reference signatures, as the gallery does
        draft.write_text(page, "utf-8")


def _evidence(model: Model, case: Case) -> dict[str, Any] | None:
    signature, limits = case.signature, case.thresholds
    if signature is None or limits is None:
        return None
    enrolled = Enrolled.of(model, [reference.signature for reference in case.references])
    explanation = model.explain(describe(model, [signature])[0], enrolled.profile)
    closest = enrolled.distinct[explanation.closest]
    fewer = model.calibration.at(len(enrolled.distinct) - 1)
    differences = explanation.differences
    return {
        "sha256": fingerprint(case.sample, signature),
        "scan": picture(signature.scan),
        "cleaned": picture(kept_and_removed(signature)),
        "closest": closest,
        "overlay": picture(overlay(signature, case.references[closest].signature)),
        "differing": None
        if differences is None
        else picture(differing_strokes(signature, differences.numpy(force=True))),
        "notes": explanation.notes,
        "references": [(r, picture(r.signature.scan)) for r in case.references],
        "own": [fewer.similarity(score) for score in enrolled.own_scores(model)],
        "thresholds": limits,
    }
