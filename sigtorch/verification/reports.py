"""Self-contained pages that show what a verdict or an enrolment rests on."""

from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import TypedDict

from sigtorch.errors import SigtorchError
from sigtorch.files import check_report, replacing
from sigtorch.imaging.signature import Reference
from sigtorch.markup import render
from sigtorch.verification.case import Case
from sigtorch.verification.display import ShownCase, ShownInk
from sigtorch.verification.results import Verdict
from sigtorch.verification.summary import Summary
from sigtorch.weights import PathLike


class Heading(TypedDict, total=False):
    """With any of these, a report is an examiner's: it weighs the findings, and decides nothing."""

    case_number: str | None
    examiner: str | None
    notes: str | None


def check_heading(heading: Heading, report: PathLike | None) -> None:
    if unknown := heading.keys() - Heading.__optional_keys__:
        raise TypeError(f"unexpected keyword argument '{unknown.pop()}'")
    if report is None and any(heading.values()):
        raise SigtorchError("A case number, an examiner and notes go into a report: name one.")
    check_report(None if report is None else Path(report))


def evidence_page(cases: Sequence[Case], heading: Heading | None = None) -> str:
    """The whole evidence of one case, or of an examiner's several. A batch gets the gist."""
    shown, given = [(case, ShownCase.of(case)) for case in cases], heading or {}
    values = {"cases": shown, "today": date.today().isoformat()}
    if len(cases) > 1 and not any(given.values()):
        return render("batch.html", summary=Summary.of(one.verdict for _, one in shown), **values)
    return render("evidence.html", heading=given, neutral=any(given.values()), **values)


def references_page(references: Mapping[str, Sequence[Reference]]) -> str:
    writers = {
        name: [(one, ShownInk.of(one.signature)) for one in own] for name, own in references.items()
    }
    return render("references.html", writers=writers)


def write_page(page: str, path: Path) -> None:
    check_report(path)
    with replacing(path) as draft:
        draft.touch(0o600)  # it shows reference signatures, as the gallery does
        draft.write_text(page, "utf-8")


def reported(case: Case, report: PathLike | None, heading: Heading) -> Verdict:
    """The case's verdict, once its evidence is written to the report, if one is named."""
    if report is not None:
        write_page(evidence_page([case], heading), Path(report))
    return Verdict.of(case)
