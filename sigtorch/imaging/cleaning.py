"""Run the separator on a page: which of its marks are handwriting?"""

import functools
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch
from safetensors.torch import load_file

from sigtorch.imaging.boxes import Box, grow, window
from sigtorch.imaging.ink import (
    FAINT_SHARE,
    FAINTEST_INK,
    NEIGHBOURS,
    darkness,
    find_ink,
    pen_darkness,
    resize,
)
from sigtorch.imaging.separator import STRIDE, Block, separators

WEIGHTS = Path(__file__).parents[1] / "weights" / "separator.safetensors"
LARGEST_EXTENT = 1200  # the root of a page's area, once scaled
PALE = 110  # a page with nothing darker than this has its contrast raised
SURELY_WRITTEN, SURELY_PRINTED, NOT_WRITTEN = 1.5, -3, -9  # logits
SURELY_WHOLE = 2.7  # the mean logit of a mark that is handwriting even though it is cut
MOSTLY = 0.88  # a mark with this share of handwriting keeps its doubtful pixels


class Look(NamedTuple):
    """How a page is scaled for the separator, in pixels, and how much print is expected."""

    stroke: float  # the mean width of its lines
    extent: float  # the least root of the area that they span
    doubt: float  # the odds of handwriting to print above which doubtful marks are kept
    network: str = "thorough"


# Print is bolder than a pen and spans more than the signature, so it calls for a closer look.
CROP, ZONE, PAGE = Look(1.6, 135, 1, "quick"), Look(2.2, 250, 12), Look(3.3, 250, 1.5)


@functools.cache
def _separators() -> torch.nn.ModuleDict:
    networks = separators().requires_grad_(False).eval()
    networks.load_state_dict(load_file(WEIGHTS))
    for block in [module for module in networks.modules() if isinstance(module, Block)]:
        block.fuse()
    return networks.requires_grad_(False).to(memory_format=torch.channels_last)


@dataclass(frozen=True, eq=False)
class Separation:
    """A page at the separator's scale."""

    logits: np.ndarray  # above 0 on handwriting
    marks: np.ndarray  # 0/1: anything darker than the paper
    zoom: float
    share: float  # of handwriting, among the marks that are sure

    @property
    def is_plain(self) -> bool:
        """Whether there is little or no print."""
        return self.share > 0.8

    @property
    def handwriting(self) -> np.ndarray:
        return self.marks & (self.logits > 0)

    def without_intruders(self, zone: Box) -> "Separation":
        """Less the doubtful marks that reach in from the edge but not into the zone.

        Seen only in part, a border or a word of print can pass for handwriting.
        """
        labels = cv2.connectedComponents(self.handwriting)[1]
        x, y, width, height = (round(side * self.zoom) for side in zone)
        rim = np.concatenate([labels[:3], labels[-3:], labels[:, :3], labels[:, -3:]], axis=None)
        inside = np.bincount(
            labels[window((x, y, width, height))].ravel(), minlength=labels.max() + 1
        )
        outside = [label for label in np.unique(rim) if label and not inside[label]]
        intruders = [
            label for label in outside if self.logits[labels == label].mean() < SURELY_WHOLE
        ]
        gone = cv2.dilate(np.isin(labels, intruders).view(np.uint8), NEIGHBOURS)
        return replace(self, logits=np.where(gone, np.float32(NOT_WRITTEN), self.logits))

    def keep(self, dark: np.ndarray, box: Box) -> np.ndarray:
        """The full-size darkness within a box, less all that is not handwriting."""
        x, y, width, height = box
        shift = (np.array([x, y]) + 0.5) * self.zoom - 0.5
        motion = np.column_stack([np.eye(2) * self.zoom, shift])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        logits = cv2.warpAffine(
            self.logits, motion, (width, height), None, flags, cv2.BORDER_REPLICATE
        )
        dark = dark[window(box)]
        count, labels = cv2.connectedComponents(ink := find_ink(dark))
        inked = np.flatnonzero(ink.view(bool))
        marks, beliefs = labels.ravel()[inked], logits.ravel()[inked]
        written = beliefs > 0
        shares = np.bincount(marks, written, count) / np.bincount(marks, minlength=count).clip(1)
        written |= (shares[marks] >= MOSTLY) & (beliefs > SURELY_PRINTED)
        if written.all():
            return dark
        ink.ravel()[inked[~written]] = 0
        removed = np.zeros_like(ink)
        removed.ravel()[inked[~written]] = 1
        kept = (cv2.dilate(ink, NEIGHBOURS) & ~removed) | (logits > 0)
        # Where a pale pen crosses dark print, the crossing must not outshine the stroke.
        pen = (
            np.quantile(dark[ink.view(bool)], 0.9) if ink.any() and written.mean() < MOSTLY else 255
        )
        return cv2.min(dark * kept, float(pen))


def separate(pixels: np.ndarray, dark: np.ndarray, look: Look) -> Separation:
    """Judge a page, grey or RGB, whose darkness map is known."""
    zoom = _working_zoom(dark, look)
    small = resize(dark, zoom)
    colours = cv2.merge([small] * 3) if pixels.ndim == 2 else darkness(resize(pixels, zoom))
    gain = np.clip(PALE / max(int(small.max()), 1), 1, 12)
    small, colours = (cv2.convertScaleAbs(image, alpha=gain) for image in (small, colours))
    marks = (small > max(FAINTEST_INK, FAINT_SHARE * pen_darkness(small))).view(np.uint8)
    logits, share = np.full(small.shape, NOT_WRITTEN, np.float32), 0.0
    if marks.any():
        inked = window(grow(cv2.boundingRect(marks), 12, small.shape[::-1]))
        logits[inked] = _logits(colours[inked], look.network)
        marks |= (logits > 0) & (small > FAINTEST_INK)
        darks, beliefs = small[marks.view(bool)], logits[marks.view(bool)]
        written, printed = (
            darks[beliefs > SURELY_WRITTEN].sum(),
            darks[beliefs < SURELY_PRINTED].sum(),
        )
        share = float(written / (written + printed + 0.005 * darks.sum()))
    # Where nothing is surely print, a doubtful mark is handwriting too.
    prior = 1.5 * np.log(max(share / (1 - share) / look.doubt, 1))
    return Separation(logits + np.float32(prior), marks, zoom, share)


def _logits(colours: np.ndarray, network: str) -> np.ndarray:
    height, width, _ = colours.shape
    padded = cv2.copyMakeBorder(
        colours, 0, -height % STRIDE, 0, -width % STRIDE, cv2.BORDER_CONSTANT
    )
    return _separators()[network](torch.from_numpy(padded)[None])[0, :height, :width].numpy()


def _working_zoom(dark: np.ndarray, look: Look) -> float:
    ink = cv2.threshold(dark, 0, 1, cv2.THRESH_OTSU)[1]
    crossings = cv2.countNonZero(ink[1:] ^ ink[:-1]) + cv2.countNonZero(ink[:, 1:] ^ ink[:, :-1])
    width = 2.5 * (cv2.countNonZero(ink) + 1) / (crossings + 1)
    extent = np.sqrt(np.prod(cv2.boundingRect(ink)[2:])) + 1
    zoom = max(min(look.stroke / width, 1.2), min(look.extent / extent, 4))
    return float(
        min(zoom, LARGEST_EXTENT / np.sqrt(dark.size), 4 * LARGEST_EXTENT / max(dark.shape))
    )
