"""Pages whose signatures are known: generated ones, and real ones in many guises."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator

from sigtorch.data.boxed import BoxedPage
from sigtorch.data.synthetic import capture, crops, documents
from sigtorch.data.synthetic.canvas import Canvas, Signed
from sigtorch.data.synthetic.lettering import pick
from sigtorch.data.synthetic.supplies import Supplies
from sigtorch.imaging.boxes import Box, frame_of, grow, rim_of, share_within, size_of, window
from sigtorch.imaging.ink import darkness, resize
from sigtorch.imaging.reading import to_grey

# How often each kind of page is generated. Close-ups are many, because they cost little.
DOCUMENTS = {
    documents.cheque: 10,
    documents.form: 10,
    documents.sheet: 14,
    documents.identity_card: 1.5,
}
CLOSE_UPS = {crops.bare: 19, crops.cut_off: 7, crops.cluttered: 13, crops.typed: 10, crops.pair: 4}
REAL_SIZE = 800  # real pages are kept with the area of a square of this side


@dataclass(frozen=True)
class Labelled:
    grey: np.ndarray
    outlines: list[np.ndarray]  # points around each signature
    marks: list[tuple[bool, bool]]  # whether each is cluttered, and whether it is cut off
    is_bare: bool = False  # it holds one signature and no other ink

    @classmethod
    def real(cls, page: BoxedPage) -> Labelled:
        pixels, boxes = page.read()
        grey = to_grey(pixels)
        zoom = min(1, REAL_SIZE / np.sqrt(grey.size))
        return cls(
            resize(grey, zoom), [zoom * rim_of(box) for box in boxes], [(True, False)] * len(boxes)
        )

    def moved(self, grey: np.ndarray, motion: np.ndarray) -> Labelled:
        outlines = [cv2.perspectiveTransform(points[None], motion)[0] for points in self.outlines]
        return replace(self, grey=grey, outlines=outlines)

    def cropped(self, box: Box) -> Labelled:
        return Labelled(self.grey[window(box)], [p - box[:2] for p in self.outlines], self.marks)

    def turned(self, degrees: float) -> Labelled:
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


def _outlined(canvas: Canvas) -> tuple[list[Signed], list[np.ndarray]]:
    signed = [one for one in canvas.signatures if np.any(one.cover > 30)]
    return signed, [
        cv2.convexHull(cv2.findNonZero((one.cover > 30).view(np.uint8))).reshape(-1, 2)
        + np.array(one.box[:2], float)
        for one in signed
    ]


def generated(supplies: Supplies, rng: Generator, kinds: dict = DOCUMENTS | CLOSE_UPS) -> Labelled:
    draw = [*kinds][rng.choice(len(kinds), p=np.divide([*kinds.values()], sum(kinds.values())))]
    canvas = draw(supplies, rng)
    signed, outlines = _outlined(canvas)
    marks = [(canvas.is_cluttered(one), draw is crops.cut_off) for one in signed]
    is_bare = draw in CLOSE_UPS and len(signed) == 1 and not canvas.is_cluttered(signed[0], 9)
    page = Labelled(to_grey(canvas.pixels), outlines, marks, is_bare)
    page = _handled(page, rng) if draw in DOCUMENTS else page
    if draw in DOCUMENTS and rng.random() < 0.5:  # it is drawn at about the size that it is seen at
        return page
    return replace(page, grey=capture.scanned(page.grey, 0.1 if draw in DOCUMENTS else 0.3, rng))


def _some_ink(real: list[Labelled], supplies: Supplies, rng: Generator) -> np.ndarray:
    """A signature from a real page, perhaps mirrored, or else from a collection."""
    page = next((one for one in (pick(real, rng) for _ in range(4)) if one.outlines), None)
    if page is None or rng.random() < 0.5:
        return supplies.signature(rng)
    ink = darkness(page.grey[window(grow(pick(page.boxes(), rng), 0, frame_of(page.grey)))])
    return resize(cv2.flip(ink, 1) if rng.random() < 0.3 else ink, 2)


def _free_place(grey: np.ndarray, rng: Generator) -> Box:
    """The emptiest of a few places for a signature, below the letterhead."""
    frame = np.array(frame_of(grey))
    sides = (REAL_SIZE * rng.lognormal(-1.7, 0.3) * np.array([1, 0.35])).astype(int)
    corners = (rng.uniform((0.1, 0.25), (0.7, 0.88), (4, 2)) * frame).astype(int)
    places = [grow((x, y, *sides), 0, frame_of(grey)) for x, y in corners]
    return max(places, key=lambda box: grey[window(box)].mean())


def signed_anew(
    page: Labelled, real: list[Labelled], supplies: Supplies, rng: Generator
) -> Labelled:
    """A real page with other signatures and notes, since its own are soon learned by heart."""
    grey, places = page.grey.copy(), page.boxes()
    for box in places:
        grey[window(grow(box, 2, frame_of(grey)))] = np.median(grey[::8, ::8])
    canvas = Canvas(*frame_of(grey), supplies, rng)
    canvas.pixels = cv2.merge([grey] * 3)
    canvas.pen *= canvas.chance(0.3)  # mostly black, as on a bitonal page
    if canvas.chance(0.15 if places else 0.4):
        places.append(_free_place(grey, rng))
    for x, y, width, height in [box for box in places if canvas.chance(0.85)]:
        size = np.sqrt(width * height) * rng.lognormal(-0.1, 0.22)
        top = y + rng.normal(0, height / 8)
        for _ in range(pick([1, 1, 1, 1, 2, 3], rng) if len(places) == 1 else 1):  # a close column
            cover = canvas.shaped(_some_ink(real, supplies, rng), size, 2.5)
            canvas.sign(cover, x + width / 2 + rng.normal(0, size / 6), top + len(cover) / 2)
            top += len(cover) * rng.uniform(0.8, 1.4)
    for _ in range(pick([0, 0, 0, 1, 2], rng)):
        x, y, width, height = _free_place(grey, rng)
        kind = pick(["amount", "figures"], rng)
        canvas.write(kind, x, y, height * rng.uniform(0.5, 1), 2 * width, 0)
    if canvas.chance(0.1):
        canvas.stamp(rng.uniform(0, frame_of(grey)), rng.uniform(50, 150))
    outlines = _outlined(canvas)[1]
    return Labelled(to_grey(canvas.pixels), outlines, [(True, False)] * len(outlines))


def altered(page: Labelled, rng: Generator) -> Labelled:
    """A real page: whole, in part, or as a zone around one."""
    whole, chance = (0, 0, *frame_of(page.grey)), rng.random()
    boxes = [box for box in page.boxes() if share_within(box, whole) > 0.5]
    if boxes and chance < 0.2:
        box = pick(boxes, rng)
        return page.cropped(grow(box, rng.uniform(0.05, 1.3) * size_of(box), frame_of(page.grey)))
    grey = page.grey
    if chance < 0.45:  # it begins or ends elsewhere
        top, bottom = (rng.uniform((0, 0.6), (0.4, 1)) * len(grey)).astype(int)
        page = page.cropped((0, top, grey.shape[1], bottom - top + 1))
        grey = page.grey
    if rng.random() < 0.4:  # bolder or fainter
        grey = cv2.LUT(
            grey, (255 * np.linspace(0, 1, 256) ** rng.lognormal(0, 0.7)).astype(np.uint8)
        )
    stretch = np.diag([*rng.uniform(0.7, 0.9) * rng.lognormal(0, 0.07, 2), 1])
    size = np.ceil(stretch[:2, :2] @ frame_of(grey)).astype(int)
    return _handled(page.moved(cv2.resize(grey, size, interpolation=cv2.INTER_AREA), stretch), rng)
