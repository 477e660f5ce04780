"""Cut one boxed signature out of a page, and leave everything else behind."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from sigtorch.detection.detector.network import Proposal
from sigtorch.detection.quality import check_contrast, check_shape, is_overprinted
from sigtorch.detection.separator.network import Separator, Settings
from sigtorch.imaging.boxes import Box, Frame, around, frame_of, grow, rim_of, size_of, window
from sigtorch.imaging.ink import NEIGHBOURS, darkness, find_ink, isolate
from sigtorch.imaging.marks import Marks
from sigtorch.imaging.reading import to_grey
from sigtorch.imaging.signature import Signature

MARGIN = 0.06  # of the crop around the ink, as a share of its size
NEAR = 0.15  # on clean paper, marks that come within this share of a box's size belong to it


class Cut(NamedTuple):
    signature: Signature
    at_edge: bool  # of the page
    is_overprinted: bool


def _moved(points: np.ndarray, motion: np.ndarray) -> np.ndarray:
    return cv2.perspectiveTransform(points.reshape(1, -1, 2).astype(float), motion)[0]


@dataclass(frozen=True)
class Crop:
    """The straightened surroundings of a box."""

    pixels: np.ndarray
    box: Box  # in the crop
    to_page: np.ndarray  # a homography

    @classmethod
    def of(cls, page: np.ndarray, box: Box, margin: float, straighten: np.ndarray | None) -> Crop:
        region = grow(box, margin * size_of(box), frame_of(page))
        pixels, to_page = page[window(region)], np.eye(3)
        to_page[:2, 2] = region[:2]
        if straighten is None:
            return cls(pixels, (box[0] - region[0], box[1] - region[1], *box[2:]), to_page)
        outer = around(_moved(rim_of(region), straighten))
        to_page[:2, 2] = outer[:2]
        to_page = np.linalg.inv(straighten) @ to_page
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        pixels = cv2.warpPerspective(page, to_page, outer[2:], None, flags, cv2.BORDER_REPLICATE)
        return cls(pixels, around(_moved(rim_of(box), np.linalg.inv(to_page))), to_page)

    def on_page(self, points: np.ndarray, frame: Frame) -> Box:
        return grow(around(_moved(points, self.to_page)), 0, frame)


def _without_others(dark: np.ndarray, logits: np.ndarray, settings: Settings) -> np.ndarray:
    """The darkness that is left once the separator's verdicts are applied, mark by mark."""
    count, labels = cv2.connectedComponents(ink := find_ink(dark))
    inked = np.flatnonzero(ink.view(bool))
    marks, beliefs = labels.ravel()[inked], logits.ravel()[inked]
    own = beliefs > 0
    shares = np.bincount(marks, own, count) / np.bincount(marks, minlength=count).clip(1)
    own |= (shares[marks] >= settings.mostly_own) & (beliefs > settings.surely_other)
    if own.all():
        return dark
    removed = np.zeros_like(ink)
    ink.ravel()[inked[~own]], removed.ravel()[inked[~own]] = 0, 1
    kept = (cv2.dilate(ink, NEIGHBOURS) & ~removed) | (logits > 0)
    # Where a pale pen crosses dark print, the crossing must not outshine the stroke.
    crossed = ink.any() and own.mean() < settings.mostly_own
    return cv2.min(dark * kept, float(np.quantile(dark[ink.view(bool)], 0.9)) if crossed else 255)


def _by_one_pen(dark: np.ndarray, box: Box, settings: Settings) -> np.ndarray:
    """Without loose marks that its pen cannot have made, such as an icon or part of a rule."""
    count, labels = cv2.connectedComponents(ink := find_ink(dark))
    rim = labels * (ink > cv2.erode(ink, NEIGHBOURS))
    length = np.bincount(rim[window(grow(box, 0, frame_of(dark)))].ravel(), minlength=count)
    if not length[1:].any():
        return dark
    inked = ink.view(bool)
    area = np.bincount(labels[inked], minlength=count)
    width = area / np.bincount(rim[inked], minlength=count).clip(1)
    shade = np.bincount(labels[inked], dark[inked], count) / area.clip(1)
    pen_width, pen_shade = (
        np.quantile(own[1:], 0.5, weights=length[1:], method="inverted_cdf")
        for own in (width, shade)
    )
    is_other = width > settings.widest * pen_width
    is_other |= (shade > settings.darkest * pen_shade) & (length == 0)
    return dark * (cv2.dilate(is_other[labels].view(np.uint8), NEIGHBOURS) == 0)


def _own_ink(crop: Crop, cluttered: bool, separator: Separator) -> tuple[np.ndarray, Marks]:
    """The signature's darkness, and its marks."""
    dark = darkness(to_grey(crop.pixels))
    check_contrast(dark[window(grow(crop.box, 0, frame_of(dark)))])
    if cluttered:
        dark = _without_others(dark, separator.own_ink(crop.pixels, crop.box), separator.settings)
        dark = _by_one_pen(dark, crop.box, separator.settings)
    near = grow(crop.box, NEAR * size_of(crop.box), frame_of(dark))
    return dark, Marks.of(find_ink(dark)).touching(near).without_strays()


def cut_out(
    page: np.ndarray,
    number: int,
    proposal: Proposal,
    straighten: np.ndarray | None,
    separator: Separator,
) -> Cut:
    """It raises NotJudged if there is too little to judge."""
    settings, frame = separator.settings, frame_of(page)
    # Ink that leaves the crop is a rule that the detector missed, or else a long stroke.
    attempts = [(settings.margin, False), (settings.margin, True), (3 * settings.margin, True)]
    for margin, separating in attempts[proposal.cluttered >= settings.cluttered :]:
        crop = Crop.of(page, proposal.box, margin, straighten)
        dark, marks = _own_ink(crop, separating, separator)
        check_shape(marks)
        inked, on_page = around(rim := marks.rim()), crop.on_page(rim, frame)
        room, room_on_page = grow(inked, 2, frame_of(dark)), grow(on_page, 2, frame)
        if room[2] + room[3] - inked[2] - inked[3] >= sum(room_on_page[2:]) - sum(on_page[2:]):
            break
    tight = window(grow(inked, MARGIN * size_of(inked), frame_of(dark)))
    scan = to_grey(crop.pixels[tight]).copy()
    at_edge = sum(room_on_page[2:]) - sum(on_page[2:]) < 8
    ink = isolate(dark[tight], marks.mask()[tight])
    signature = Signature(ink, scan, room_on_page, frame, number)
    return Cut(signature, at_edge, separating and is_overprinted(signature))
