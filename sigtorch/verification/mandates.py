"""Signing rules: share a file's signatures out among its signers, and count who signed."""

from collections.abc import Sequence
from dataclasses import replace

from sigtorch.imaging.boxes import share_within
from sigtorch.models.thresholds import Calibration, Thresholds, Tries
from sigtorch.verification.case import Finding, Found, Outcome
from sigtorch.verification.documents import Document
from sigtorch.verification.enrolled import Enrolled
from sigtorch.verification.judging import Comparisons, counted, describe_found, is_try, judge

ONE_PERSON = "It would also pass as another signer's, so the two may be one person."
SAME_INK = "It lies mostly on another signer's, so the two may be parts of one signature."
MOST_OVERLAP = 0.5  # of the smaller box


def _share_ink(first: Finding, second: Finding) -> bool:
    if not (first.box and second.box) or first.page != second.page:
        return False
    shares = share_within(first.box, second.box), share_within(second.box, first.box)
    return max(shares) > MOST_OVERLAP


def judge_signers(
    document: Document,
    signers: Sequence[Enrolled],
    comparisons: Sequence[Comparisons],
    thresholds: Sequence[Thresholds],
    calibration: Calibration,
) -> tuple[list[Finding], list[Found]]:
    """A finding for each signer, and every signature. Each goes to the signer that it fits best."""
    each = [counted(document, *pair) for pair in zip(comparisons, thresholds, strict=True)]
    owners: dict[int, int] = {}
    for signer, own in enumerate(each):
        for at, comparison in own.items():
            rival = each[owners.setdefault(at, signer)][at]
            if (comparison.is_copy, comparison.attempt) > (rival.is_copy, rival.attempt):
                owners[at] = signer

    alike = {at for at, s in owners.items() if is_try(document, at, each[s][at], thresholds[s])}
    # An impostor does best where all but one of the needed signers have really signed.
    helpers = (document.sample.need or 1) - 1
    counts = [
        max(len(inks) - helpers, 1) * max(len(signers) - helpers, 1) for inks in (alike, owners)
    ]
    findings, outcomes = [], dict[int, Outcome]()
    for signer, enrolled in enumerate(signers):
        own = {at: each[signer][at] for at, owner in owners.items() if owner == signer}
        # Ink that is too poor to match anybody may be any signer's.
        taken = {at for at in owners.keys() - own.keys() if at in alike or not document.flaw(at)}
        tries = Tries(counts[0], counts[1], calibration.loosest(len(enrolled.distinct)))
        finding, its_outcomes = judge(document, enrolled, own, thresholds[signer], tries, taken)
        findings.append(finding)
        outcomes |= its_outcomes

    judged = [at for at, outcome in outcomes.items() if outcome == "judged"]
    for at in judged if len(judged) > 1 else ():
        owner = owners[at]
        others = [s for s, one in enumerate(findings) if s != owner and one.decision == "accept"]
        doubts = {
            ONE_PERSON: any(comparisons[s][at].score >= thresholds[s].accept for s in others),
            SAME_INK: any(_share_ink(findings[owner], findings[s]) for s in others),
        }
        doubt = next(filter(doubts.get, doubts), None)
        if doubt and findings[owner].decision == "accept":
            findings[owner] = replace(findings[owner], decision="review", message=doubt)

    found = [
        describe_found(
            document, at, outcomes.get(at), signers[owners[at]].writer, each[owners[at]][at].score
        )
        if at in owners
        else describe_found(document, at, None, None, None)
        for at, detection in enumerate(document.detections)
        if detection.is_sure or at in outcomes
    ]
    return findings, found


def rule_outcome(findings: Sequence[Finding], need: int) -> Finding:
    """A rule is as well met as its weakest needed signature, whose figures stand for it."""

    def strength(finding: Finding) -> tuple[int, float]:
        order = ("unsigned", "reject", "poor_quality", "review", "accept")
        margin = (
            finding.score - finding.thresholds.accept
            if finding.score is not None and finding.thresholds
            else 0
        )
        return order.index(finding.decision or finding.status), margin

    ranked = sorted(findings, key=strength, reverse=True)
    weakest = replace(ranked[need - 1], writer=None, references=(), evidence=None)
    if weakest.status == "unsigned" and ranked[0].status != "unsigned":
        weakest = Finding(None, decision="reject")
    if weakest.status != "ok":
        return weakest
    # Somebody who pasted or forged one signature may have made the others too.
    alarms = [f for f in ranked if {"copy", "conflict"} & set(f.flags)]
    flags = tuple(dict.fromkeys(flag for f in (*alarms, *ranked[:need]) for flag in f.flags))
    if alarms and weakest.decision != "reject":
        return replace(
            weakest,
            decision="review",
            flags=flags,
            message=f"{alarms[0].writer}: {alarms[0].message}",
        )
    signed = sum(finding.decision == "accept" for finding in findings)
    doubtful = sum(finding.decision == "review" for finding in findings)
    counts = f"{signed} can be accepted" + (f", with {doubtful} more in doubt" if doubtful else "")
    message = None if signed >= need else f"It needs {need} signers, and {counts}."
    return replace(weakest, flags=flags, message=message)
