"""Decide which signatures may become a writer's references."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from sigtorch.detection.finder import Detection, why_none_is_whole
from sigtorch.detection.quality import flaw_in
from sigtorch.errors import NotJudged
from sigtorch.imaging.signature import Reference
from sigtorch.verification.documents import Document, Measured
from sigtorch.verification.enrolled import MAX_REFERENCES
from sigtorch.verification.matcher import Matcher

FEWEST_REPEATS = 3  # in a file with others' signatures too: two alike could be a clerk's
CORE = 6  # the most typical signatures of a first enrolment, by which the rest are judged
LEEWAY = 2  # a scan that is too poor to be rejected may still make a reference, up to this
UNLIKE_STORED = "It does not match the references that are already there, so it was not stored."
UNLIKE_MOST = "It does not match most of the other signatures, so it was not stored."
NO_MAJORITY = "No majority of these signatures match each other, so none was stored."


@dataclass(frozen=True)
class Admission:
    """What one file gives."""

    document: Document
    kept: list[Measured] = field(default_factory=list)  # turned to stand as the others do
    left_out: list[Detection] = field(default_factory=list)
    problem: NotJudged | None = None

    def references(self) -> list[Reference]:
        image, sha256 = self.document.sample.image, self.document.sha256
        return [Reference(image, sha256, one.signature) for one in self.kept]


def _fitting(
    matcher: Matcher, offered: Sequence[Measured], known: Sequence[Measured], least: float = -np.inf
) -> dict[Measured, Measured]:
    """Those that match the known references, each with itself turned as they are."""
    enrolled = matcher.enroll(known)
    least = max(least, matcher.model.calibration.at(len(enrolled.distinct)).mismatch)
    return {
        one: one.turned(comparison.rotation)
        for one, comparison in zip(offered, matcher.compare(offered, enrolled), strict=True)
        if comparison.attempt >= least or comparison.is_copy
    }


def _core(matcher: Matcher, distinct: Sequence[Measured], least: float) -> list[Measured]:
    """Of the closest bare majority, those that match most of its other members one to one."""
    attempts = np.array([matcher.assess(distinct, matcher.enroll([one])) for one in distinct])[
        ..., 1
    ]
    attempts, size = (attempts + attempts.T) / 2, len(distinct) // 2 + 1
    np.fill_diagonal(attempts, np.inf)
    group = np.argsort(-attempts[np.sort(attempts)[:, -size].argmax()])[:size]
    typical = np.sort(attempts[np.ix_(group, group)])[:, (size - 1) // 2]
    return [distinct[group[at]] for at in np.argsort(-typical)[:CORE] if typical[at] >= least]


def _majority(
    matcher: Matcher, offered: Sequence[Measured], least: float
) -> dict[Measured, Measured]:
    """Those by the person who made most of them, if anybody did. A copy has no vote."""
    distinct = matcher.enroll(offered).measured
    if len(distinct) == 1:
        return {one: one for one in offered}
    core, found = _core(matcher, distinct, least), dict[Measured, Measured]()
    if len(core) < 2:
        return {}
    for one in core:
        found |= _fitting(matcher, [one], [other for other in core if other is not one], least)
    if not found:
        return {}
    found |= _fitting(matcher, [one for one in offered if one not in core], list(found), least)
    return found if 2 * sum(one in found for one in distinct) > len(distinct) else {}


def _majority_any_way_up(
    matcher: Matcher, offered: Sequence[Measured], least: float
) -> dict[Measured, Measured]:
    """As they lie or, failing that, turned to stand as the most level one does."""
    if found := _majority(matcher, offered, least):
        return found
    level = max(offered, key=lambda one: one.outline.elongation.real)
    turned = {one: one for one in offered} | _fitting(matcher, offered, [level], least)
    found = _majority(matcher, list(turned.values()), least)
    return {one: found[own] for one, own in turned.items() if own in found}


def _with_flaw(document: Document, at: int) -> Detection:
    if (detection := document.detections[at]).flaw or not document.flaw(at):
        return detection
    return replace(detection, flaw=flaw_in(document.measured[at].signature, LEEWAY))


def specimens(matcher: Matcher, document: Document) -> Admission:
    """The repeats of one signature in a file, which must be whole and legible."""
    if document.problem:
        return Admission(document, problem=document.problem)
    sure = {
        at: _with_flaw(document, at) for at, one in enumerate(document.detections) if one.is_sure
    }
    whole = [document.measured[at] for at, detection in sure.items() if not detection.flaw]
    if not whole:
        return Admission(document, problem=why_none_is_whole(list(sure.values())))
    if len(whole) > MAX_REFERENCES:
        message = f"It holds over {MAX_REFERENCES} signatures."
        return Admission(document, problem=NotJudged("poor_quality", message))
    # Repeats in one file are from one sitting, and co-signers are to be expected.
    repeats = _majority(matcher, whole, matcher.model.calibration.at(1).clear_try)
    # A flawed signature may be the writer's, and the whole one beside it a clerk's.
    if len(repeats) < min(sum(at in document.measured for at in sure), FEWEST_REPEATS):
        message = f"It holds {len(sure)} signatures that are not all alike: give a zone."
        return Admission(document, problem=NotJudged("poor_quality", message))
    left_out = [one for at, one in sure.items() if document.measured.get(at) not in repeats]
    return Admission(document, [repeats[one] for one in whole if one in repeats], left_out)


def admit(
    matcher: Matcher, files: Sequence[Admission], stored: Sequence[Measured] = ()
) -> list[Admission]:
    """Refuse what does not match the stored references or, if there are none, the majority."""
    offered = [one for file in files for one in file.kept]
    if not offered:
        return list(files)
    least = matcher.model.calibration.at(1).mismatch
    fitting = (
        _fitting(matcher, offered, stored)
        if stored
        else _majority_any_way_up(matcher, offered, least)
    )
    cause = UNLIKE_STORED if stored else UNLIKE_MOST if fitting else NO_MAJORITY

    def checked(file: Admission) -> Admission:
        kept = [fitting[one] for one in file.kept if one in fitting]
        if file.kept and not kept:
            return Admission(file.document, problem=NotJudged("mismatch", cause))
        refused = {one.ink.box for one in file.kept if one not in fitting}
        unlike = [found for found in file.document.detections if found.box in refused]
        return replace(file, kept=kept, left_out=file.left_out + unlike)

    return [checked(file) for file in files]
