"""Self-contained pages that show what a verdict or an enrolment rests on."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from sigtorch.files import check_report, replacing
from sigtorch.imaging.signature import Reference
from sigtorch.markup import LONGEST_CROP, render, thumbnail
from sigtorch.verification.case import Case
from sigtorch.verification.pictures import kept_and_removed
from sigtorch.verification.results import Verdict
from sigtorch.weights import PathLike


def evidence_page(cases: Sequence[Case]) -> str:
    return render("evidence.html", cases=[(case, Verdict.of(case)) for case in cases])


def enrolment_page(references: Mapping[str, Sequence[Reference]]) -> str:
    def pictures(reference: Reference) -> list[bytes]:
        images = (reference.signature.scan, kept_and_removed(reference.signature))
        return [thumbnail(image, LONGEST_CROP) for image in images]

    writers = {name: [(one, *pictures(one)) for one in own] for name, own in references.items()}
    return render("enrolment.html", writers=writers)


def write_page(page: str, path: Path) -> None:
    check_report(path)
    with replacing(path) as draft:
        draft.touch(0o600)  # it shows reference signatures, as the gallery does
        draft.write_text(page, "utf-8")


def reported(case: Case, report: PathLike | None) -> Verdict:
    """The case's verdict, once its evidence is written to the report, if one is named."""
    if report is not None:
        write_page(evidence_page([case]), Path(report))
    return Verdict.of(case)
