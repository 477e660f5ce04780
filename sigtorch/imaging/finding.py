"""From a file to the signatures in it. Training, evaluation and use all read through here."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np

from sigtorch.errors import NotJudged
from sigtorch.imaging.boxes import Box, frame_of, grow, window
from sigtorch.imaging.cleaning import CROP, PAGE, ZONE, Look, Separation, separate
from sigtorch.imaging.grouping import group_handwriting
from sigtorch.imaging.ink import darkness, find_ink, isolate, remove_strays
from sigtorch.imaging.quality import CUT_OFF, UNSIGNED, check_contrast, check_shape, check_size
from sigtorch.imaging.reading import Source, read_pages, to_grey
from sigtorch.imaging.signature import Signature

OVERFLOWS = (0.3, 1.5)  # people sign past a box, so these shares of its height around it are read
IN_ZONE, STRAYED_IN = 0.55, 0.15  # shares of a signature's box that lie in a zone
CLEAN_SHARE = 0.96  # of handwriting: with less, the thorough separator has a look
MARGIN = 0.06  # around the ink, as a share of its size


@dataclass(frozen=True, eq=False)
class _View:
    """A region of a page, with its handwriting told from the rest."""

    page: np.ndarray
    number: int
    region: Box
    grey: np.ndarray
    dark: np.ndarray
    separation: Separation

    @classmethod
    def of(cls, page: np.ndarray, number: int, region: Box, look: Look) -> "_View":
        pixels = page[window(region)]
        dark = darkness(grey := to_grey(pixels))
        return cls(page, number, region, grey, dark, separate(pixels, dark, look))

    @classmethod
    def around(cls, page: np.ndarray, number: int, zone: Box, margin: float) -> "_View":
        view = cls.of(page, number, grow(zone, margin, _frame(page)), ZONE)
        inner = (zone[0] - view.region[0], zone[1] - view.region[1], *zone[2:])
        return replace(view, separation=view.separation.without_intruders(inner))

    def cut_out(self, box: Box | None = None) -> Signature:
        """The signature in a box of the region, or in all of it."""
        size = self.region[2:]
        area = grow(box, 0.2 * np.sqrt(box[2] * box[3]), size) if box else (0, 0, *size)
        check_contrast(self.dark[window(area)])
        kept = self.separation.keep(self.dark, area)
        ink = remove_strays(find_ink(kept))
        check_shape(ink)
        inked = cv2.boundingRect(ink)
        tight = grow(inked, MARGIN * np.sqrt(inked[2] * inked[3]), area[2:])
        in_region = _moved(tight, area)
        return Signature(
            isolate(kept[window(tight)], ink[window(tight)]),
            self.grey[window(in_region)].copy(),
            _moved(in_region, self.region),
            _frame(self.page),
            self.number,
        )


def _frame(page: np.ndarray) -> tuple[int, int]:
    return page.shape[1], page.shape[0]


def _moved(box: Box, origin: Box) -> Box:
    return box[0] + origin[0], box[1] + origin[1], box[2], box[3]


def _share_within(box: Box, zone: Box) -> float:
    width, height = grow((box[0] - zone[0], box[1] - zone[1], *box[2:]), 0, zone[2:])[2:]
    return width * height / (box[2] * box[3])


def find_signatures(
    source: Source, page: int | None = None, zone: Box | None = None
) -> list[Signature]:
    """Every signature, by page and then likeliest first. It raises NotJudged if there is none."""
    results = [
        result
        for number, pixels in read_pages(source, page)
        for result in _on_page(pixels, number, zone)
    ]
    if found := [result for result in results if isinstance(result, Signature)]:
        return found
    status, message = next((r for r in results if isinstance(r, tuple)), ("unsigned", UNSIGNED))
    raise NotJudged(status, message)


def _on_page(page: np.ndarray, number: int, zone: Box | None) -> Iterator[Signature | tuple]:
    """Each signature, or the status and message of one that cannot be judged."""
    whole = (0, 0, *_frame(page))
    try:
        places = (
            _in_zone(page, number, zone.on(frame_of(page)))
            if zone
            else _anywhere(page, number, whole)
        )
    except NotJudged as problem:
        places = []
        yield problem.args
    for view, box in places:
        try:
            yield view.cut_out(box)
        except NotJudged as problem:
            yield problem.args


Places = list[tuple[_View, Box | None]]


def _anywhere(page: np.ndarray, number: int, whole: Box) -> Places:
    view = _View.of(page, number, whole, CROP)
    boxes = group_handwriting(view.separation) if view.separation.share > CLEAN_SHARE else []
    if not boxes:
        view = replace(view, separation=separate(page, view.dark, PAGE))
        boxes = group_handwriting(view.separation)
    if not boxes and view.separation.marks.any():
        check_size(*whole[2:])  # a thumbnail may hold writing that no longer looks like it
    if view.separation.is_plain:
        return [(view, box if len(boxes) > 1 else None) for box in boxes]
    places: Places = []
    for box in boxes:  # each is cleaned again, at its own best scale
        near = _View.around(page, number, box, 0.3 * np.sqrt(box[2] * box[3]))
        found = group_handwriting(near.separation)
        places += [(near, found[0])] if found else []
    return places


def _in_zone(page: np.ndarray, number: int, zone: Box) -> Places:
    for overflow in OVERFLOWS:
        view = _View.around(page, number, zone, overflow * min(zone[2:]))
        boxes = group_handwriting(view.separation)
        shares = {box: _share_within(_moved(box, view.region), zone) for box in boxes}
        boxes = [box for box in boxes if shares[box] > STRAYED_IN]
        padded = [
            grow(_moved(box, view.region), 3 / view.separation.zoom, _frame(page)) for box in boxes
        ]
        whole = [
            box
            for box, outer in zip(boxes, padded, strict=True)
            if _share_within(outer, view.region) == 1
        ]
        if len(whole) == len(boxes):
            break
    inside = [box for box in whole if shares[box] >= IN_ZONE]
    if boxes and not inside:
        raise NotJudged("poor_quality", CUT_OFF)
    return [(view, box) for box in inside]
