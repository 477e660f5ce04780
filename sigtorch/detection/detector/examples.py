"""What the detector learns from: real and generated pages, as it would see them in use."""

from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from torch.utils.data import IterableDataset

from sigtorch.data.boxed import BoxedPage
from sigtorch.data.synthetic import capture, crops, documents
from sigtorch.data.synthetic.canvas import Canvas
from sigtorch.data.synthetic.lettering import pick
from sigtorch.data.synthetic.supplies import Supplies
from sigtorch.detection.detector.glance import glimpse
from sigtorch.detection.detector.views import Inked, Settings, padded
from sigtorch.imaging.boxes import Box, frame_of, grow, rim_of, share_within, size_of, window
from sigtorch.imaging.ink import resize
from sigtorch.imaging.reading import to_grey

# How often each kind of page is generated. Close-ups are many, because they cost little.
DOCUMENTS = {
    documents.cheque: 10,
    documents.form: 10,
    documents.sheet: 7,
    documents.identity_card: 1.5,
}
CLOSE_UPS = {crops.bare: 19, crops.cut_off: 7, crops.cluttered: 13, crops.typed: 10, crops.pair: 2}
REAL_SHARE, SIGNED_ANEW_SHARE = 0.4, 0.5
TURNED_SHARE = 0.15
REAL_SIZE = 800  # real pages are kept with the area of a square of this side
BATCH_PIXELS, STEP_PIXELS = 130_000, 600_000
# In a step, and kept to draw from: they cost more to make than to use.
GLIMPSES, GLIMPSES_KEPT = 96, 20_000


@dataclass(frozen=True)
class Labelled:
    grey: np.ndarray
    outlines: list[np.ndarray]  # points around each signature
    marks: list[tuple[bool, bool]]  # whether each is cluttered, and whether it is cut off
    is_bare: bool = False  # it holds one signature and no other ink

    @classmethod
    def real(cls, page: BoxedPage) -> "Labelled":
        pixels, boxes = page.read()
        grey = to_grey(pixels)
        zoom = min(1, REAL_SIZE / np.sqrt(grey.size))
        return cls(
            resize(grey, zoom), [zoom * rim_of(box) for box in boxes], [(True, False)] * len(boxes)
        )

    def moved(self, grey: np.ndarray, motion: np.ndarray) -> "Labelled":
        outlines = [cv2.perspectiveTransform(points[None], motion)[0] for points in self.outlines]
        return replace(self, grey=grey, outlines=outlines)

    def cropped(self, box: Box) -> "Labelled":
        return Labelled(self.grey[window(box)], [p - box[:2] for p in self.outlines], self.marks)

    def turned(self, degrees: float) -> "Labelled":
        frame = np.array(frame_of(self.grey))
        size = frame[::-1] if round(degrees / 90) % 2 else frame
        motion = np.vstack([cv2.getRotationMatrix2D((frame - 1) / 2, degrees, 1), (0, 0, 1)])
        motion[:2, 2] += (size - frame) / 2
        grey = cv2.warpAffine(self.grey, motion[:2], size, borderMode=cv2.BORDER_REPLICATE)
        return self.moved(grey, motion)

    def boxes(self) -> list[Box]:
        return [cv2.boundingRect(points.astype(np.float32)) for points in self.outlines]


def _handled(page: Labelled, rng: Generator) -> Labelled:
    """Perhaps photographed, or scanned askew."""
    chance = rng.random()
    if chance < 0.15:
        return page.moved(*capture.on_a_desk(page.grey, rng))
    return page.turned(rng.normal(0, 2.5)) if chance < 0.4 else page


def generated(supplies: Supplies, rng: Generator) -> Labelled:
    kinds = DOCUMENTS | CLOSE_UPS
    draw = [*kinds][rng.choice(len(kinds), p=np.divide([*kinds.values()], sum(kinds.values())))]
    canvas = draw(supplies, rng)
    signed = [one for one in canvas.signatures if np.any(one.cover > 30)]
    outlines = [
        cv2.convexHull(cv2.findNonZero((one.cover > 30).view(np.uint8))).reshape(-1, 2)
        + np.array(one.box[:2], float)
        for one in signed
    ]
    marks = [(canvas.is_cluttered(one), draw is crops.cut_off) for one in signed]
    is_bare = draw in CLOSE_UPS and len(signed) == 1 and not canvas.is_cluttered(signed[0], 9)
    page = Labelled(to_grey(canvas.pixels), outlines, marks, is_bare)
    page = _handled(page, rng) if draw in DOCUMENTS else page
    if draw in DOCUMENTS and rng.random() < 0.5:  # it is drawn at about the size that it is seen at
        return page
    return replace(page, grey=capture.scanned(page.grey, 0.1 if draw in DOCUMENTS else 0.3, rng))


def signed_anew(
    page: Labelled, real: list[Labelled], supplies: Supplies, rng: Generator
) -> Labelled:
    """A real page with others' signatures, since its own are few enough to learn by heart."""
    grey, outlines = page.grey.copy(), []
    paper, shaper = np.median(grey[::8, ::8]), Canvas(1, 1, supplies, rng)
    for box in page.boxes():
        grey[window(grow(box, 2, frame_of(grey)))] = paper
    for x, y, width, height in page.boxes():
        size = size_of((x, y, width, height)) * rng.lognormal(-0.1, 0.2)
        for _ in range(pick([1, 1, 1, 2, 3], rng)):  # further signers stand in a close column
            if (other := pick(real, rng)).outlines and rng.random() < 0.5:
                cut = window(grow(pick(other.boxes(), rng), 0, frame_of(other.grey)))
                cover = resize(ink := 255 - other.grey[cut], size / np.sqrt(ink.size))
            else:
                cover = shaper.shaped(supplies.signature(rng), size)
            box = (max(0, x + int(rng.normal(0, size / 6))), max(0, y), *frame_of(cover))
            if (area := grey[window(box)]).shape == cover.shape:
                np.minimum(area, 255 - cover, out=area)
                outlines.append(rim_of(box))
            y += int(len(cover) * rng.uniform(0.85, 1.5))
    return Labelled(grey, outlines, [(True, False)] * len(outlines))


def altered(page: Labelled, rng: Generator) -> Labelled:
    """A real page: whole, with a signature erased, or as a zone around one."""
    boxes, chance = page.boxes(), rng.random()
    if boxes and chance < 0.2:
        box = pick(boxes, rng)
        return page.cropped(grow(box, rng.uniform(0.05, 1.3) * size_of(box), frame_of(page.grey)))
    grey = page.grey
    if boxes and chance < 0.27:
        grey = grey.copy()
        grey[window(grow(boxes[0], 4, frame_of(grey)))] = np.median(grey[::8, ::8])
        page = Labelled(grey, page.outlines[1:], page.marks[1:])
    if rng.random() < 0.4:  # bolder or fainter
        grey = cv2.LUT(
            grey, (255 * np.linspace(0, 1, 256) ** rng.lognormal(0, 0.7)).astype(np.uint8)
        )
    stretch = np.diag([*rng.uniform(0.7, 0.9) * rng.lognormal(0, 0.07, 2), 1])
    size = np.ceil(stretch[:2, :2] @ frame_of(grey)).astype(int)
    return _handled(page.moved(cv2.resize(grey, size, interpolation=cv2.INTER_AREA), stretch), rng)


class Example(NamedTuple):
    view: np.ndarray
    rows: np.ndarray  # the corners and marks of each signature
    turns: int


class Step(NamedTuple):
    batches: list[tuple[np.ndarray, list[np.ndarray], np.ndarray]]  # Examples of one shape
    glimpses: np.ndarray
    answers: np.ndarray  # whether each glimpse is bare, and whether it is also cut off


def seen(
    page: Labelled, turns: int, settings: Settings, windowed: bool, rng: Generator
) -> Example | None:
    """The detector's view of a page, or a window of it, which is cheaper to learn from."""
    if (inked := Inked.of(page.grey, settings)) is None:
        return None
    size, smallest = inked.usual_size(settings), min(map(size_of, page.boxes()), default=np.inf)
    if smallest * size / size_of(inked.region) < 0.85 * settings.smallest_seen:
        size = settings.largest_view
    view = inked.view(min(size, 1.2 * size_of(inked.region)) * rng.lognormal(0, 0.12), settings)
    page = Labelled(view.dark, [view.from_page(points) for points in page.outlines], page.marks)
    if windowed and min(view.dark.shape) > 300:
        frame, sides = np.array(frame_of(view.dark)), np.array([rng.choice([256, 288]), 224])
        near = page.outlines and rng.random() < 0.55
        centre = rng.normal(pick(page.outlines, rng).mean(0), 40) if near else rng.uniform(0, frame)
        page = page.cropped((*(centre - sides / 2).clip(0, frame - sides).astype(int), *sides))
    rows, whole = [], (0, 0, *frame_of(page.grey))
    for box, (cluttered, cut_off) in zip(page.boxes(), page.marks, strict=True):
        if (shown := share_within(box, whole)) > 0.25:
            x, y, width, height = grow(box, 0.03 * size_of(box), whole[2:])
            rows.append((x, y, x + width, y + height, cluttered, cut_off or shown < 0.75))
    return Example(padded(page.grey), np.array(rows, np.float32).reshape(-1, 6), turns)


@dataclass
class Steps(IterableDataset):
    supplies: Supplies
    real: list[Labelled]
    settings: Settings
    rng: Generator

    def _real_page(self) -> Labelled:
        page = pick(self.real, self.rng)
        if self.rng.random() < SIGNED_ANEW_SHARE:
            page = signed_anew(page, self.real, self.supplies, self.rng)
        return altered(page, self.rng)

    def __iter__(self) -> Iterator[Step]:
        rng, settings, batches = self.rng, self.settings, []
        waiting: dict[tuple, list[Example]] = defaultdict(list)
        glimpsed: deque[tuple[np.ndarray, tuple[bool, bool]]] = deque(maxlen=GLIMPSES_KEPT)
        while True:
            is_real = bool(self.real) and rng.random() < REAL_SHARE
            page = self._real_page() if is_real else generated(self.supplies, rng)
            turns = int(rng.integers(1, 4)) if rng.random() < TURNED_SHARE else 0
            page = page.turned(90 * turns) if turns else page
            if not is_real or rng.random() < 0.3:  # most real pages are plainly not bare
                answers = (page.is_bare, page.is_bare and page.marks[0][1])
                glimpsed.append((glimpse(page.grey, settings.most_gain), answers))
            if not (one := seen(page, turns, settings, is_real and rng.random() < 0.8, rng)):
                continue
            waiting[one.view.shape].append(one)
            if len(waiting[one.view.shape]) * one.view.size >= BATCH_PIXELS:
                views, rows, all_turns = zip(*waiting.pop(one.view.shape), strict=True)
                batches.append((np.stack(views), list(rows), np.array(all_turns)))
            if glimpsed and sum(views.size for views, *_ in batches) >= STEP_PIXELS:
                drawn = (glimpsed[at] for at in rng.integers(len(glimpsed), size=GLIMPSES))
                yield Step(batches, *map(np.stack, zip(*drawn, strict=True)))
                batches = []
