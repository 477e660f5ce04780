"""From a questioned image and a writer's references to a verdict."""

import hashlib
import math
import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from torch import Tensor

from sigtorch.data.samples import Sample
from sigtorch.errors import NotJudged, SigtorchError
from sigtorch.gallery.enrolled import Enrolled, describe, specimens
from sigtorch.gallery.results import Location, Verdict
from sigtorch.gallery.store import MAX_REFERENCES, Reference
from sigtorch.imaging.quality import CUT_OFF, is_cut_off
from sigtorch.imaging.signature import Signature
from sigtorch.models.base import Model
from sigtorch.models.thresholds import Thresholds
from sigtorch.verification.copies import is_copy, outline

COPY_MESSAGE = "It lies exactly on a reference, as a pasted copy would."


@dataclass(frozen=True)
class Case:
    """A verdict, with what it rests on."""

    sample: Sample
    verdict: Verdict
    signature: Signature | None = None
    thresholds: Thresholds | None = None
    references: Sequence[Reference] = field(default_factory=list)


def fingerprint(sample: Sample, signature: Signature) -> str:
    """The SHA-256 of the file, or of the ink for an image that was never a file."""
    if isinstance(sample.source, str | os.PathLike):
        with open(sample.source, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    return (
        hashlib.sha256(sample.source).hexdigest()
        if isinstance(sample.source, bytes)
        else signature.digest
    )


def references_in(model: Model, sample: Sample) -> tuple[list[Reference], list[Signature]]:
    """The references in a file, and any other handwriting that was left out."""
    found = sample.signatures()
    kept, sha256 = specimens(model, found), fingerprint(sample, found[0])
    references = [Reference(sample.image, sha256, signature) for signature in kept]
    return references, [signature for signature in found if signature not in kept]


def decide(
    sample: Sample, signature: Signature, score: float, limits: Thresholds, enrolled: Enrolled
) -> Case:
    copied = is_copy(outline(signature.trace), enrolled.outlines)
    if not copied and score < limits.even and is_cut_off(signature, enrolled.outlines[:, 0]):
        return Case(sample, Verdict.not_judged(sample, NotJudged("poor_quality", CUT_OFF)))
    verdict = Verdict(
        sample.image,
        message=COPY_MESSAGE if copied else None,
        writer=sample.writer,
        decision="review" if copied else limits.decide(score),
        score=round(score, 4),
        similarity=math.floor(10 * limits.similarity(score)) / 10,  # never rounded up into a band
        flags=["copy"] if copied else [],
        page=signature.page,
        box=signature.box,
    )
    return Case(sample, verdict, signature, limits)


def judge(model: Model, sample: Sample, enrolled: Enrolled) -> Case:
    """Judge the best-fitting signature in the image."""
    try:
        found = sample.signatures()
    except NotJudged as problem:
        return Case(sample, Verdict.not_judged(sample, problem))
    scores = model.score(describe(model, found), enrolled.profile)
    limits = model.calibration.at(len(enrolled.distinct)).for_tries(len(found))
    return decide(sample, found[int(scores.argmax())], float(scores.max()), limits, enrolled)


def name_or_nobody(
    model: Model,
    sample: Sample,
    signature: Signature,
    described: Tensor,
    leaders: Sequence[Enrolled],
    writers: int,
    tries: int,
) -> Case:
    """Judge against the best writer of a search, whom the sample names. The next is its rival."""
    count = len(leaders[0].distinct)
    score, *rivals = (float(model.score(described, leader.profile)) for leader in leaders)
    lead, search = score - max(rivals, default=-math.inf), (count, writers * tries)
    fits = model.calibration.names(score, lead, *search)
    naming = model.calibration.naming_threshold(*search)
    limits = model.calibration.at(count).for_tries(tries)
    limits = replace(limits, accept=max(limits.accept, naming)) if fits else limits.at_least(naming)
    case = decide(sample, signature, score, limits, leaders[0])
    named = case.verdict.status == "ok" and (fits or case.verdict.flags)
    return case if named else replace(case, verdict=replace(case.verdict, writer=None))


def compare_samples(model: Model, questioned: Sample, known: Sequence[Sample]) -> Case:
    if len(known) > MAX_REFERENCES:
        raise SigtorchError(f"Give at most {MAX_REFERENCES} references.")
    references = []
    for sample in known:
        try:
            references += references_in(model, sample)[0]
        except NotJudged as problem:
            blamed = NotJudged(problem.status, f"Reference {sample.image}: {problem.message}")
            return Case(questioned, Verdict.not_judged(questioned, blamed))
    enrolled = Enrolled.of(model, [reference.signature for reference in references])
    return replace(judge(model, questioned, enrolled), references=references)


def locate_sample(sample: Sample) -> Location:
    try:
        found = sample.signatures()
    except NotJudged as problem:
        return Location.not_judged(sample, problem)
    pages = [signature.page for signature in found]
    return Location(sample.image, boxes=[s.box for s in found], pages=pages, page=pages[0])
