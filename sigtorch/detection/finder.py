"""From a file to every signature in it. Training, evaluation and use all read through here."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from sigtorch.detection.cleaning import cut_out
from sigtorch.detection.detector.network import Detector, Proposal
from sigtorch.detection.quality import (
    CUT_OFF,
    OUTSIDE_ZONE,
    UNSIGNED,
    check_contrast,
    check_focus,
    check_size,
    ends_abruptly,
)
from sigtorch.detection.separator.network import Separator
from sigtorch.detection.straightening import straightening
from sigtorch.errors import NotJudged
from sigtorch.imaging.boxes import Box, Frame, Zone, frame_of, grow, share_within, size_of, window
from sigtorch.imaging.ink import darkness, find_ink, isolate
from sigtorch.imaging.marks import remove_strays
from sigtorch.imaging.reading import Source, read_pages, to_grey
from sigtorch.imaging.signature import Signature
from sigtorch.weights import PathLike

IN_ZONE, STRAYED_IN = 0.55, 0.15  # shares of a signature's box that lie in a zone
# People sign past a zone, so these shares of its size around it are read.
ZONE_MARGINS = (0.35, 1.5)
LARGEST_CROP = 1_000_000  # pixels
FAINT_GAIN = 3  # in contrast, to see writing that is too faint to judge
SAME_INK = 0.8  # the share of a box that lies in a likelier one
MOST_SIGNATURES, MOST_UNSURE = 60, 2  # on a page


@dataclass(frozen=True, eq=False)
class Detection:
    page: int
    frame: Frame
    box: Box
    confidence: float
    is_sure: bool  # if not, it counts as a signature only where it matches a writer's
    ink: Signature | None = None  # None if too little could be cut out
    flaw: str | None = None  # why it is too poor to be rejected or enrolled
    is_overprinted: bool = False  # it may be enrolled, but not rejected


class Finder:
    """The detector and the separator, from their files or by default the shipped ones."""

    def __init__(
        self,
        detector: PathLike | None = None,
        separator: PathLike | None = None,
        device: str = "cpu",
    ) -> None:
        self.detector = Detector.load(detector).for_inference(device)
        self.separator = Separator.load(separator).for_inference(device)

    def find(
        self, source: Source, page: int | None = None, zone: Zone | None = None
    ) -> list[Detection]:
        """By page, and then likeliest first. It raises NotJudged for a file that cannot be read."""
        return [
            detection
            for number, pixels in read_pages(source, page)
            for detection in self.on_page(pixels, number, zone)
        ]

    def likeliest(
        self, source: Source, page: int | None = None, zone: Zone | None = None
    ) -> Signature:
        """The surest whole signature in a file. It raises NotJudged if there is none."""
        found = self.find(source, page, zone)
        whole = [(d.confidence, d.ink) for d in found if d.is_sure and d.ink and not d.flaw]
        if not whole:
            raise why_none_is_whole(found)
        return max(whole, key=lambda pair: pair[0])[1]

    def on_page(
        self, pixels: np.ndarray, number: int = 1, zone: Zone | None = None
    ) -> list[Detection]:
        grey, frame = to_grey(pixels), frame_of(pixels)
        area = zone.on(frame) if zone else (0, 0, *frame)
        proposals = self._in_zone(grey, area) if zone else self.detector.propose(grey)
        sure = sum(p.confidence >= self.detector.settings.threshold for p in proposals)
        if not sure and not zone and (poor := _too_poor(grey, number)):
            return poor
        proposals = proposals[: min(sure + MOST_UNSURE, MOST_SIGNATURES)]
        straighten = straightening(grey, [p.box for p in proposals]) if proposals else None
        found: list[Detection] = []
        for proposal in proposals:
            one = self._detection(pixels, number, proposal, straighten)
            # Cleaning follows strokes past a box, so two boxes can lead to the same ink.
            if one and not any(share_within(one.box, other.box) > SAME_INK for other in found):
                found.append(one)
        return [
            detection
            if share_within(detection.box, area) >= IN_ZONE
            else replace(detection, ink=None, flaw=OUTSIDE_ZONE)
            for detection in found
            if detection.is_sure or detection.ink
        ]

    def _in_zone(self, grey: np.ndarray, zone: Box) -> list[Proposal]:
        frame = frame_of(grey)
        for margin in ZONE_MARGINS:
            left, top, *_ = region = grow(zone, margin * size_of(zone), frame)
            crop = grey[window(region)]
            seen = [_around_ink(p, crop) for p in self.detector.propose(crop)]
            moved = [replace(p, box=(p.box[0] + left, p.box[1] + top, *p.box[2:])) for p in seen]
            inside = [p for p in moved if share_within(p.box, zone) > STRAYED_IN]
            whole = all(share_within(grow(p.box, 3, frame), region) == 1 for p in inside)
            if whole and any(p.confidence >= self.detector.settings.threshold for p in inside):
                break
        return [_on_its_line(p, zone) for p in inside]

    def _detection(
        self, pixels: np.ndarray, number: int, proposal: Proposal, straighten: np.ndarray | None
    ) -> Detection | None:
        settings = self.detector.settings
        is_sure = proposal.confidence >= settings.threshold
        found = Detection(number, frame_of(pixels), proposal.box, proposal.confidence, is_sure)
        try:
            cut = cut_out(pixels, number, proposal, straighten, self.separator)
        except NotJudged as problem:
            return None if problem.status == "unsigned" else replace(found, flaw=problem.message)
        ink = cut.signature
        least = settings.cut_off
        if cut.at_edge and ends_abruptly(ink):
            # Whole names often start with an upright stroke, but seldom end with one.
            least = settings.abruptly_cut_off if ink.box[0] == 0 else 0
        flaw = CUT_OFF if cut.at_edge and proposal.cut_off >= least else None
        return replace(found, box=ink.box, ink=ink, flaw=flaw, is_overprinted=cut.is_overprinted)


def _around_ink(proposal: Proposal, grey: np.ndarray) -> Proposal:
    """The glance boxes a whole image, which does not tell whether its signature is in a zone."""
    if proposal.box[2:] != frame_of(grey):
        return proposal
    box = cv2.boundingRect(remove_strays(find_ink(darkness(grey))))
    return replace(proposal, box=box) if all(box[2:]) else proposal


def _on_its_line(proposal: Proposal, zone: Box) -> Proposal:
    """A box far taller than its zone may hold the signers above and below too."""
    x, y, width, height = proposal.box
    top, bottom = max(y, zone[1]), min(y + height, zone[1] + zone[3])
    if bottom - top >= IN_ZONE * height or bottom - top < zone[3] * IN_ZONE:
        return proposal
    return replace(proposal, box=(x, top, width, bottom - top), cluttered=1)


def _too_poor(grey: np.ndarray, number: int) -> list[Detection]:
    """Writing that fills a crop, but is too small, faint or blurred for the detector to tell."""
    if grey.size > LARGEST_CROP:
        return []
    ink = remove_strays(find_ink(cv2.convertScaleAbs(dark := darkness(grey), alpha=FAINT_GAIN)))
    box, frame = cv2.boundingRect(ink), frame_of(grey)
    try:
        if size_of(box) > np.sqrt(grey.size) / 3 and ink.mean() < 0.4 and min(box[2:]) > 4:
            check_contrast(dark)
            check_size(*box[2:])
            check_focus(Signature(isolate(dark, ink), grey, box, frame))
    except NotJudged as problem:
        return [Detection(number, frame, box, 0, True, None, problem.message)]
    return []


def why_none_is_whole(detections: Sequence[Detection]) -> NotJudged:
    flaws = [detection.flaw for detection in detections if detection.is_sure and detection.flaw]
    return NotJudged("poor_quality", flaws[0]) if flaws else NotJudged("unsigned", UNSIGNED)


@functools.cache
def shipped_finder(device: str) -> Finder:
    return Finder(device=device)
