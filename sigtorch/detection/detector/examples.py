"""What the detector learns from: real and generated pages, as it would see them in use."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from torch.utils.data import IterableDataset

from sigtorch.data.boxed import BoxedPage
from sigtorch.data.synthetic import capture, crops, documents
from sigtorch.data.synthetic.lettering import pick
from sigtorch.data.synthetic.supplies import Supplies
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
CLOSE_UPS = {crops.bare: 22, crops.cut_off: 6, crops.cluttered: 13, crops.typed: 7}
REAL_SHARE = 0.33
REAL_SIZE = 800  # real pages are kept with the area of a square of this side
BATCH_PIXELS, STEP_PIXELS = 130_000, 600_000


@dataclass(frozen=True)
class Labelled:
    grey: np.ndarray
    outlines: list[np.ndarray]  # points around each signature
    marks: list[tuple[bool, bool]]  # whether each is cluttered, and whether it is cut off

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
        return Labelled(grey, outlines, self.marks)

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
    page = Labelled(to_grey(canvas.pixels), outlines, marks)
    page = _handled(page, rng) if draw in DOCUMENTS else page
    if draw in DOCUMENTS and rng.random() < 0.5:  # it is drawn at about the size that it is seen at
        return page
    grey = capture.scanned(page.grey, 0.1 if draw in DOCUMENTS else 0.3, rng)
    return Labelled(grey, page.outlines, page.marks)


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


Example = tuple[np.ndarray, np.ndarray]  # a view, and a row of corners and marks for each signature


def seen(page: Labelled, settings: Settings, windowed: bool, rng: Generator) -> Example | None:
    """The detector's view of a page, or a window of it, which is cheaper to learn from."""
    page = page.turned(90 * int(rng.integers(1, 4))) if rng.random() < 0.15 else page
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
    return padded(page.grey), np.array(rows, np.float32).reshape(-1, 6)


@dataclass
class Steps(IterableDataset):
    """For each step, a few batches. The views within a batch have one shape."""

    supplies: Supplies
    real: list[Labelled]
    settings: Settings
    rng: Generator

    def _example(self) -> Example | None:
        rng = self.rng
        if self.real and rng.random() < REAL_SHARE:
            return seen(altered(pick(self.real, rng), rng), self.settings, rng.random() < 0.8, rng)
        return seen(generated(self.supplies, rng), self.settings, False, rng)

    def __iter__(self) -> Iterator[list[tuple[np.ndarray, list[np.ndarray]]]]:
        waiting: dict[tuple, list[Example]] = defaultdict(list)
        step = []
        for view, rows in filter(None, iter(self._example, "never")):
            waiting[view.shape].append((view, rows))
            if len(waiting[view.shape]) * view.size >= BATCH_PIXELS:
                views, labels = zip(*waiting.pop(view.shape), strict=True)
                step.append((np.stack(views), list(labels)))
            if sum(batch.size for batch, _ in step) >= STEP_PIXELS:
                yield step
                step = []
