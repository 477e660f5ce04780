"""The one way from a file and a writer's references to a case. It stores nothing."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

import torch

from sigtorch import __version__
from sigtorch.data.samples import Sample
from sigtorch.detection.finder import Finder, why_none_is_whole
from sigtorch.errors import NotJudged, SigtorchError
from sigtorch.imaging.signature import Reference
from sigtorch.models.base import Model
from sigtorch.models.thresholds import Thresholds
from sigtorch.strictness import Strictness
from sigtorch.verification.case import Case, Finding, Found, Method
from sigtorch.verification.documents import Document, Measured, describe_all, read_documents
from sigtorch.verification.enrolled import MAX_REFERENCES, Enrolled
from sigtorch.verification.enrolment import admit, specimens
from sigtorch.verification.evidence import evidence_for
from sigtorch.verification.identification import Index, search
from sigtorch.verification.judging import Comparisons
from sigtorch.verification.mandates import judge_signers, rule_outcome
from sigtorch.verification.matcher import Matcher


@dataclass(frozen=True)
class Claim:
    """A file, with the writers who are said to have signed it."""

    sample: Sample
    signers: Sequence[Enrolled] = ()
    problem: NotJudged | None = None  # such as a writer who is not enrolled


Judge = Callable[[Sequence[Claim], bool], list[Case]]


@dataclass(frozen=True, eq=False)
class Verifier:
    model: Model
    finder: Finder

    @functools.cached_property
    def method(self) -> Method:
        calibration, finder = self.model.calibration, self.finder
        networks = {"model": self.model, "detector": finder.detector, "separator": finder.separator}
        digests = {name: str(network.digest) for name, network in networks.items()}
        return Method(
            __version__, self.model.kind, digests, calibration.targets, calibration.source
        )

    def read(self, sample: Sample, pictures: bool = False) -> Document:
        """With `pictures`, it keeps a small one of each page, for the evidence."""
        return read_documents([sample], self.finder, self.model, pictures)[0]

    def enroll(
        self,
        writer: str | None,
        references: Sequence[Reference],
        measured: Sequence[Measured] = (),
        matcher: Matcher | None = None,
    ) -> Enrolled:
        """Describe references that were admitted. The last two arguments save work done before."""
        measured = measured or [Measured.of(self.model, one.signature) for one in references]
        enrolled = (matcher or Matcher(self.model)).enroll(measured)
        profile = self.model.enroll(torch.stack([one.description for one in enrolled.measured]))
        ids = tuple(reference.id for reference in references)
        return replace(enrolled, profile=profile, measured=(), writer=writer, ids=ids)

    def verify(self, document: Document, signers: Sequence[Enrolled]) -> Case:
        """Judge whether a writer signed, or as many of several as the sample needs.

        The case has evidence for each writer that comes with its references.
        """
        matcher = Matcher(self.model)
        case = self.decide(
            document, signers, [self._compare(matcher, document, s) for s in signers]
        )
        return self.with_evidence(case, document, signers)

    def verify_claims(self, claims: Sequence[Claim], pictures: bool = False) -> list[Case]:
        """Read and verify some files. Together they take less time, and get the same cases."""
        wanted = [claim.sample for claim in claims if pictures or not claim.problem]
        describe_all(read := read_documents(wanted, self.finder, self.model, pictures))
        each = iter(read)
        documents = [
            next(each) if pictures or not c.problem else Document(c.sample) for c in claims
        ]
        return [
            self.not_judged(document, claim.problem)
            if claim.problem
            else self.verify(document, claim.signers)
            for claim, document in zip(claims, documents, strict=True)
        ]

    def decide(
        self,
        document: Document,
        signers: Sequence[Enrolled],
        comparisons: Sequence[Comparisons],
        strictness: Strictness | None = None,
        thresholds: Sequence[Thresholds] = (),
    ) -> Case:
        """The second half of `verify`, for an evaluation that compares many files at once."""
        strictness, need = strictness or document.sample.strictness, document.sample.need
        calibration = self.model.calibration
        thresholds = thresholds or [calibration.at(len(s.distinct), strictness) for s in signers]
        if document.problem:
            return self.not_judged(document, document.problem)
        findings, found = judge_signers(document, signers, comparisons, thresholds, calibration)
        outcome = rule_outcome(findings, need) if need else findings[0]
        return self._case(document, found, findings, outcome, strictness)

    def compare(self, questioned: Sample, known: Sequence[Sample], evidence: bool = False) -> Case:
        """Judge a file against the references that enrolling the known files would give."""
        if len(known) > MAX_REFERENCES:
            raise SigtorchError(f"Give at most {MAX_REFERENCES} references.")
        self.model.calibration.check(questioned.strictness)
        matcher, document = Matcher(self.model), self.read(questioned, evidence)
        files = [specimens(matcher, self.read(sample)) for sample in known]
        for file in files:
            if problem := file.problem:
                blamed = f"Reference {file.document.sample.image}: {problem.message}"
                return self.not_judged(document, NotJudged(problem.status, blamed))
        admitted = [file for file in admit(matcher, files) if file.kept]
        references = [reference for file in admitted or files for reference in file.references()]
        references = [replace(one, id=str(number)) for number, one in enumerate(references, 1)]
        measured = [one for file in admitted or files for one in file.kept]
        enrolled = self.enroll(None, references, measured, matcher)
        shown = tuple(references) if evidence else ()
        return self.verify(document, [replace(enrolled, is_mixed=not admitted, references=shown)])

    def identify(self, document: Document, index: Index) -> Case:
        """Judge a file against the writer who fits it best. If nobody fits, nobody is named."""
        matcher, strictness = Matcher(self.model), document.sample.strictness
        asked = [one for at, one in document.measured.items() if document.detections[at].is_sure]
        try:
            if not asked:
                raise document.problem or why_none_is_whole(document.detections)
            found = search(matcher, asked, index)
        except NotJudged as problem:
            return replace(self.not_judged(document, problem), candidates=())
        comparisons = [self._compare(matcher, document, found.leader)]
        thresholds = [found.thresholds(self.model, strictness)]
        case = self.decide(document, [found.leader], comparisons, strictness, thresholds)
        if case.outcome.status != "ok" or not (found.fits or "copy" in case.outcome.flags):
            nobody = replace(case.outcome, writer=None)
            signatures = tuple(replace(one, writer=None) for one in case.signatures)
            case = replace(case, signatures=signatures, findings=(nobody,), outcome=nobody)
        return replace(case, candidates=found.candidates)

    def not_judged(self, document: Document, problem: NotJudged) -> Case:
        sample = document.sample
        outcome = Finding(sample.writer, problem.status, problem.message)
        findings = [replace(outcome, writer=signer) for signer in sample.signers] or [outcome]
        return self._case(document, (), findings, outcome, sample.strictness)

    def _compare(self, matcher: Matcher, document: Document, enrolled: Enrolled) -> Comparisons:
        comparisons = matcher.compare(list(document.measured.values()), enrolled)
        return dict(zip(document.measured, comparisons, strict=True))

    def with_evidence(self, case: Case, document: Document, signers: Sequence[Enrolled]) -> Case:
        findings = tuple(
            replace(
                finding,
                evidence=evidence_for(self.model, document, finding, enrolled, case.strictness),
            )
            if enrolled.references and finding.status == "ok"
            else finding
            for finding, enrolled in zip(case.findings, signers, strict=True)
        )
        rates = self.model.calibration.measured.get(case.strictness, {})
        method = case.method.measured_with(min(len(s.distinct) for s in signers), rates)
        outcome = case.outcome if case.need else findings[0]
        return replace(case, findings=findings, outcome=outcome, method=method)

    def _case(
        self,
        document: Document,
        found: Sequence[Found],
        findings: Sequence[Finding],
        outcome: Finding,
        strictness: Strictness,
    ) -> Case:
        sample, time = document.sample, datetime.now(UTC).isoformat(timespec="seconds")
        return Case(
            sample.image,
            document.sha256,
            sample.extra,
            document.pages,
            tuple(found),
            tuple(findings),
            sample.need,
            outcome,
            strictness,
            self.method,
            time,
        )
