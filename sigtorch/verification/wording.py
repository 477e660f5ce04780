"""A case in plain words, the same on the page and in the reports."""

import re

from sigtorch.verification.case import Case, Finding, Found

REMOVED = "(removed)"
HEADLINES = {
    "accept": "Accept",
    "review": "Review",
    "reject": "Reject",
    "unreadable": "Not judged: unreadable file",
    "unsigned": "Not judged: unsigned",
    "poor_quality": "Not judged: poor image",
    "unknown_writer": "Not judged: unknown writer",
}
MEANINGS = {
    "accept": "It is as close to the references as this writer's genuine signatures usually are.",
    "review": "The comparison does not settle it. A person should look.",
    "reject": "It differs from the references more than genuine signatures usually do.",
}
MARKS = {
    "judged": "Judged",
    "repeat": "Repeat",
    "conflict": "Conflicting try",
    "other": "Another signature",
    "poor_quality": "Poor image",
}
# The verbal scale that is usual in forensic reporting, by the least log10 of the ratio.
SUPPORT = {4: "very strong", 3: "strong", 2: "moderately strong", 1: "moderate", 0.3: "weak"}


def counted(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'' if number == 1 else 's'}"


def claim(case: Case) -> str:
    """What was asked about the file."""
    if case.kind != "check":
        return (
            "searched among all writers"
            if case.kind == "search"
            else "compared with known signatures"
        )
    names = ", ".join(finding.writer or REMOVED for finding in case.findings)
    return f"checked for {case.need} of {names}" if case.need else f"checked against {names}"


def headline(finding: Finding) -> str:
    return HEADLINES[finding.decision or finding.status]


def meaning(finding: Finding) -> str:
    return finding.message or MEANINGS[str(finding.decision)]


def conclusion(case: Case) -> tuple[str, str]:
    """The headline of a whole case, and a sentence or two under it."""
    outcome = case.outcome
    if case.kind == "search" and outcome.status == "ok":
        if outcome.writer is None:
            return "No match", "No enrolled writer fits this signature."
        as_theirs = f"Nobody was claimed. Checked as theirs, it gets '{outcome.decision}'."
        return f"Best match: {outcome.writer}", f"{as_theirs} {outcome.message or ''}".strip()
    if case.need and outcome.decision == "accept":
        signed = (one.writer or REMOVED for one in case.findings if one.decision == "accept")
        return headline(outcome), f"Signed by {' and '.join(signed)}."
    return headline(outcome), meaning(outcome)


def mark(found: Found) -> str:
    """The label of a signature's box."""
    if found.outcome == "judged" and found.writer:
        return f"Judged for {found.writer}"
    return MARKS[found.outcome]


def likelihood(log10_lr: float, bound: float) -> str:
    """The ratio as a statement about the findings, and never about who signed."""
    size, (likelier, other) = abs(log10_lr), ("H1", "H2") if log10_lr > 0 else ("H2", "H1")
    support = next((words for least, words in SUPPORT.items() if size >= least), None)
    if support is None:
        return "The findings are about equally probable under H1 and H2, and support neither."
    times = f"{float(f'{10**size:.2g}'):,.10g}"
    limit = " The method states no larger ratio." if size >= round(bound, 2) else ""
    return (
        f"The findings are about {times} times more probable if {likelier} is true than if "
        f"{other} is. That is {support} support for {likelier} over {other}.{limit}"
    )


def report_name(case: Case) -> str:
    """A file name that tells saved reports apart, and sorts them by day."""
    stem = re.split(r"[/\\]", case.image)[-1].rsplit(".", 1)[0]
    words = re.findall(r"[^\W_]+", f"{case.time[:10]} case {case.id or ''} {stem:.60}")
    return "-".join(words) + ".html"
