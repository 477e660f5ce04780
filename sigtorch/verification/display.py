"""What a page shows of a case, a file or a reference. Pictures are JPEG bytes."""

from dataclasses import dataclass, field, replace

from sigtorch.detection.finder import why_none_is_whole
from sigtorch.imaging.boxes import Box
from sigtorch.imaging.signature import Signature
from sigtorch.markup import LONGEST_CROP, thumbnail
from sigtorch.verification import wording
from sigtorch.verification.case import Case, Evidence, Finding
from sigtorch.verification.documents import Document, Page
from sigtorch.verification.pictures import kept_and_removed
from sigtorch.verification.results import Recorded, Signer


@dataclass(frozen=True)
class Mark:
    """A box on a page."""

    page: int
    box: Box
    label: str
    tone: str  # a decision, or "neutral"


@dataclass(frozen=True)
class ShownFinding:
    signer: Signer
    name: str
    headline: str
    meaning: str
    likelihood: str | None
    evidence: Evidence | None

    @staticmethod
    def of(finding: Finding, case: Case) -> ShownFinding:
        signer, likelihood = Signer.of(finding), None
        if signer.log10_lr is not None and finding.thresholds:
            likelihood = wording.likelihood(signer.log10_lr, finding.thresholds.lr_bound)
        headline = wording.headline(finding)
        if case.need and signer.is_missing:
            headline = "Missing: the likeliest signature differs" if signer.decision else "Missing"
        name = finding.writer or (wording.REMOVED if case.need else "")
        evidence = finding.evidence and replace(finding.evidence, lossless=(b"", b""))
        return ShownFinding(signer, name, headline, wording.meaning(finding), likelihood, evidence)


@dataclass(frozen=True)
class ShownCase:
    verdict: Recorded
    claim: str
    headline: str
    meaning: str
    tone: str
    report_name: str
    pages: list[Page]
    marks: list[Mark]
    findings: list[ShownFinding]

    @staticmethod
    def of(case: Case) -> ShownCase:
        def tone(finding: Finding) -> str:  # a search claims nobody, so it is no pass or failure
            return "neutral" if case.kind == "search" else finding.decision or "neutral"

        tones = {(one.page, one.box): tone(one) for one in case.findings}
        marks = [
            Mark(one.page, one.box, wording.mark(one), tones.get((one.page, one.box), "neutral"))
            for one in case.signatures
        ]
        return ShownCase(
            Recorded.of(case),
            wording.claim(case),
            *wording.conclusion(case),
            tone(case.outcome),
            wording.report_name(case),
            [page for page in case.pages if page.picture],
            marks,
            [ShownFinding.of(finding, case) for finding in case.findings],
        )


@dataclass(frozen=True)
class ShownInk:
    """A signature as it was scanned, and as it is or would be stored."""

    scan: bytes = field(repr=False)
    cleaned: bytes = field(repr=False)

    @staticmethod
    def of(signature: Signature) -> ShownInk:
        images = (signature.scan, kept_and_removed(signature))
        return ShownInk(*(thumbnail(image, LONGEST_CROP) for image in images))


@dataclass(frozen=True)
class Offered:
    """A signature that was found, and not yet judged or stored."""

    index: int
    page: int
    box: Box
    flaw: str | None
    ink: ShownInk | None


@dataclass(frozen=True)
class Preview:
    image: str
    message: str | None  # why it has no signature to offer
    pages: list[Page]
    signatures: list[Offered]

    @staticmethod
    def of(document: Document) -> Preview:
        inks = {at: ShownInk.of(one.signature) for at, one in document.measured.items()}
        offered = [
            Offered(at, one.page, one.box, document.flaw(at), inks.get(at))
            for at, one in enumerate(document.detections)
            if one.is_sure
        ]
        offered.sort(key=lambda one: (one.page, one.box[1], one.box[0]))
        message = None if offered else (document.problem or why_none_is_whole([])).message
        return Preview(document.sample.image, message, list(document.pages), offered)
