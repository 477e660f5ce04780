"""From the comparisons of a file's signatures with one writer to a finding."""

from collections.abc import Mapping

from sigtorch.detection.quality import UNSIGNED
from sigtorch.models.thresholds import Thresholds, Tries
from sigtorch.verification.case import Finding, Flag, Found, Outcome
from sigtorch.verification.documents import Document
from sigtorch.verification.enrolled import Enrolled
from sigtorch.verification.matcher import Comparison

Comparisons = Mapping[int, Comparison]  # by the index of the detection

MESSAGES: dict[Flag, str] = {
    "copy": "It lies exactly on a reference, as a pasted copy would.",
    "conflict": "The file holds another try at this signature, which would not be accepted alone.",
    "endorsement": "It matches only on the back of the cheque: name that page if it counts.",
    "simple": "The references are so plain that anybody could redraw them.",
    "mismatch": "The references do not look like one person's.",
}
PARTIAL = "It looks like only a part of this writer's signature."
UNSURE = "It matches, but it may be other handwriting and not a signature."


def is_try(document: Document, at: int, comparison: Comparison, thresholds: Thresholds) -> bool:
    """Whether it is a try at this signature. What may be no signature must match more clearly."""
    least = thresholds.attempt if document.detections[at].is_sure else thresholds.clear_try
    return comparison.attempt >= least or comparison.is_copy


def counted(document: Document, comparisons: Comparisons, thresholds: Thresholds) -> Comparisons:
    """Doubtful detections, and those on the back of a cheque, count only if they match."""
    return {
        at: comparison
        for at, comparison in comparisons.items()
        if is_try(document, at, comparison, thresholds) or _always_counts(document, at)
    }


def _always_counts(document: Document, at: int) -> bool:
    return document.detections[at].is_sure and not document.is_on_back(document.detections[at])


def _first_flaw(document: Document, taken: set[int]) -> str | None:
    free = (at for at in range(len(document.detections)) if at not in taken)
    return next(
        filter(None, (document.flaw(at) for at in free if _always_counts(document, at))), None
    )


def _outcome(
    document: Document, at: int, comparison: Comparison, thresholds: Thresholds
) -> Outcome:
    """Of a signature that is not the judged one."""
    if not is_try(document, at, comparison, thresholds):
        return "other"
    is_sound = not (comparison.is_copy or document.detections[at].flaw)
    return "repeat" if is_sound and comparison.score >= thresholds.accept else "conflict"


def judge(
    document: Document,
    enrolled: Enrolled,
    comparisons: Comparisons,
    alone: Thresholds,
    tries: Tries,
    taken: set[int],
) -> tuple[Finding, dict[int, Outcome]]:
    """The finding from the counted comparisons, and what became of each.

    `alone` holds the thresholds for a single try. `taken` holds the signatures of other signers.
    """

    def not_judged(flaw: str | None) -> tuple[Finding, dict[int, Outcome]]:
        if flaw:
            return Finding(enrolled.writer, "poor_quality", flaw, references=enrolled.ids), {}
        return Finding(enrolled.writer, "unsigned", UNSIGNED, references=enrolled.ids), {}

    if not comparisons:
        return not_judged(_first_flaw(document, taken))

    def rank(at: int) -> tuple[bool, bool, float]:
        score, is_copy = comparisons[at].score, comparisons[at].is_copy
        return is_copy, score >= alone.accept and _always_counts(document, at), score

    best = max(comparisons, key=rank)
    comparison, detection = comparisons[best], document.detections[best]
    thresholds = tries.raised(alone, bool(comparison.rotation))
    decision = "review" if comparison.is_copy else thresholds.decide(comparison.score)
    if detection.flaw and decision != "accept" and not comparison.is_copy:
        return not_judged(detection.flaw)
    if decision == "reject" and (flaw := _first_flaw(document, taken)):
        return not_judged(flaw)

    outcomes = {at: _outcome(document, at, other, alone) for at, other in comparisons.items()}
    outcomes[best] = "judged"
    raised: dict[Flag, bool] = {
        "copy": comparison.is_copy,
        "conflict": decision != "reject" and "conflict" in outcomes.values(),
        "endorsement": document.is_on_back(detection),
        "simple": enrolled.is_simple,
        "mismatch": enrolled.is_mixed,
    }
    flags = tuple(flag for flag, is_raised in raised.items() if is_raised)
    doubt = None if document.is_in_a_signers_place(detection) else UNSURE
    message = MESSAGES[flags[0]] if flags else detection.flaw or doubt
    if decision == "reject" and any(other.is_partial for other in comparisons.values()):
        decision, message = "review", PARTIAL
    elif decision == "accept" and message:
        decision = "review"
    elif decision == "reject" and not any(_always_counts(document, at) for at in comparisons):
        return not_judged(None)
    finding = Finding(
        *(enrolled.writer, "ok", message, decision, flags, comparison.score, comparison.attempt),
        *(thresholds, detection.page, detection.box, comparison.rotation, enrolled.ids),
    )
    return finding, outcomes


def describe_found(
    document: Document, at: int, outcome: Outcome | None, writer: str | None, score: float | None
) -> Found:
    detection = document.detections[at]
    flaw = None if outcome in ("judged", "repeat", "conflict") else document.flaw(at)
    outcome = "poor_quality" if flaw else outcome or "other"
    writer = None if outcome in ("other", "poor_quality") else writer
    score = None if flaw or score is None else round(score, 4)
    confidence = round(detection.confidence, 3)
    return Found(detection.page, detection.box, confidence, outcome, writer, score, flaw)
