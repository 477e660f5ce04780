"""Generated close-ups: one signature, with or without the marks that surround it on a page."""

import numpy as np
from numpy.random import Generator

from sigtorch.data.synthetic.canvas import Canvas, scaled, turned
from sigtorch.data.synthetic.documents import CLOSINGS, SIGN_HERE
from sigtorch.data.synthetic.lettering import pick
from sigtorch.data.synthetic.supplies import Supplies, trim
from sigtorch.imaging.boxes import Box, frame_of, size_of


def _real_print(page: Canvas, box: Box) -> None:
    """Part of a real page, with a gap left where the signature is more often than not."""
    rng = page.rng
    source, zoom = pick(page.supplies.printed, rng), size_of(box) / rng.uniform(100, 240)
    height, width = min(len(source), int(page.height / zoom)), int(page.width / zoom)
    top, left = (rng.integers(max(1, room)) for room in np.subtract(source.shape, (height, width)))
    cover = scaled(source[top : top + height, left : left + width], page.width, page.height)
    if page.chance(0.6):
        start, end = (box[1] + box[3] * rng.uniform((0, 0.5), (0.4, 1))).clip(0).astype(int)
        cover[start:end] = 0
    page.ink(cover, 0, 0, page.toner)


def _neighbour(page: Canvas, box: Box) -> None:
    rng, (x, y, width, height) = page.rng, box
    cover = page.shaped(page.supplies.signature(rng), size_of(box) * rng.lognormal(0, 0.2))
    side, reach = int(rng.choice([-1, 1])), rng.uniform(0.8, 1.15)
    if page.chance(0.65):
        shift = (rng.normal(0, width / 4), side * reach * (height + len(cover)) / 2)
    else:
        shift = (side * (reach + 0.12) * (width + cover.shape[1]) / 2, rng.normal(0, height / 3))
    corner = (x + (width - cover.shape[1]) / 2, y + (height - len(cover)) / 2)
    page.ink(cover, corner[0] + shift[0], corner[1] + shift[1], page.pen)


def surround(page: Canvas, box: Box, neighbours: bool = False) -> None:
    """Add what lies around and across a signature: print, rules, stamps and other writing."""
    rng, (x, y, width, height), size = page.rng, box, size_of(box)
    text, weight = (
        size * np.exp(rng.uniform(np.log(0.09), np.log(0.36))),
        size / rng.uniform(50, 220),
    )
    if page.supplies.printed and page.chance(0.3):
        _real_print(page, box)
    if page.chance(0.25):
        page.pattern()
    if page.chance(0.55):
        page.caption(CLOSINGS, x + rng.normal(0, width / 4), y + rng.normal(0, height / 6), text)
    if page.chance(0.65):
        at = (x + rng.normal(0, width / 4), y + height * rng.uniform(0.55, 1.15))
        page.text(*at, text, 1.5 * width, rng.integers(1, 4))
    if page.chance(0.3):
        page.caption(
            SIGN_HERE, x + rng.normal(0, width / 2), y + height * rng.uniform(0.3, 1.2), text
        )
    for _ in range(pick([0, 0, 1, 1, 2], rng)):
        start, length = x - rng.uniform(-0.2, 1) * width, width * rng.uniform(1, 3)
        page.rule(start, y + height * rng.normal(0.75, 0.3), length, weight)
    if page.chance(0.25):
        corner = (x + rng.normal(-0.05, 0.15) * width, y + rng.normal(0, 0.2) * height)
        sides = (width, height) * rng.uniform(0.7, 1.8, 2)
        page.frame((*corner, *sides), pick([1, 1, 2, 8], rng), int(np.ceil(weight)))
    if page.chance(0.3):
        page.stamp(rng.uniform((x, y), (x + width, y + height)), size * rng.uniform(0.7, 2))
    if page.chance(0.08):
        page.logo(x + rng.normal(0, width), y + float(rng.choice([-0.2, 1.2])) * height, size / 2)
    if page.chance(0.5):
        page.change_pen()
    if neighbours and page.chance(0.25):
        _neighbour(page, box)
    if page.chance(0.15):
        at = pick(
            [(x + 1.02 * width, y + height / 2), (x, y - size / 6), (x, y + height + size / 6)], rng
        )
        page.write(pick(["figures", "name"], rng), *at, size * rng.uniform(0.3, 0.6), width, 0)
    if page.chance(0.08):
        page.scribble(rng.uniform((x, y), (x + width, y + height)), size * rng.uniform(3, 6))


def _in_margins(
    cover: np.ndarray, widest: float, supplies: Supplies, rng: Generator
) -> tuple[Canvas, Box]:
    """A page that holds a piece, and the box to put it in."""
    left, right, top, bottom = (rng.uniform(0, widest, 4) * np.sqrt(cover.size)).astype(int)
    height, width = cover.shape
    page = Canvas(left + width + right, top + height + bottom, supplies, rng)
    return page, (left, top, width, height)


def _sign_in(page: Canvas, cover: np.ndarray, box: Box) -> None:
    page.sign(cover, box[0] + box[2] / 2, box[1] + box[3] / 2)


def _some_signature(supplies: Supplies, rng: Generator, size: float) -> np.ndarray:
    return Canvas(1, 1, supplies, rng).shaped(supplies.signature(rng), size, 4)


def bare(supplies: Supplies, rng: Generator) -> Canvas:
    """One signature and nothing else, tightly cropped or not."""
    cover = _some_signature(supplies, rng, rng.uniform(70, 190))
    page, box = _in_margins(cover, pick([0, 0.05, 0.2, 0.6, 1], rng), supplies, rng)
    _sign_in(page, cover, _past_edge(page, box, rng.uniform(0, 0.04)) if page.chance(0.12) else box)
    return page


def _past_edge(page: Canvas, box: Box, lost: float) -> Box:
    """The box, moved until a share of it lies past one edge. Tops and tails hold less ink."""
    x, y, width, height = box
    across, down = lost * width, min(0.7, 1.5 * lost) * height
    places = [
        (-across, y),
        (page.width - width + across, y),
        (x, -down),
        (x, page.height - height + down),
    ]
    left, top = places[page.rng.choice(4, p=[0.3, 0.4, 0.12, 0.18])]
    return int(left), int(top), width, height


def cut_off(supplies: Supplies, rng: Generator) -> Canvas:
    """A signature of which a sixth or more lies past an edge."""
    cover = _some_signature(supplies, rng, rng.uniform(100, 190))
    page, box = _in_margins(cover, pick([0.1, 0.3, 0.6], rng), supplies, rng)
    box = _past_edge(page, box, rng.uniform(0.15, 0.55))
    _sign_in(page, cover, box)
    if page.chance(0.25):
        surround(page, box)
    return page


def cluttered(supplies: Supplies, rng: Generator) -> Canvas:
    """A loose crop or a zone of a page, which now and then nobody has signed."""
    cover = _some_signature(supplies, rng, rng.uniform(70, 150))
    page, box = _in_margins(cover, pick([0.15, 0.6, 1.2], rng), supplies, rng)
    if page.chance(0.8):
        _sign_in(page, cover, box)
    surround(page, box)
    return page


def pair(supplies: Supplies, rng: Generator) -> Canvas:
    """Two signatures and nothing else, side by side or one above the other."""
    first, second = (_some_signature(supplies, rng, rng.uniform(70, 120)) for _ in range(2))
    is_stacked = rng.random() < 0.55
    gap = rng.uniform(*((0.05, 0.6) if is_stacked else (0.6, 1.6))) * np.sqrt(first.size)
    x, y = (0, len(first) + gap) if is_stacked else (first.shape[1] + gap, 0)
    both = np.zeros(np.maximum(first.shape, np.add(second.shape, (int(y), int(x)))))
    page, (left, top, *_) = _in_margins(both, pick([0.05, 0.3], rng), supplies, rng)
    _sign_in(page, first, (left, top, *frame_of(first)))
    _sign_in(page, second, (left + int(x), top + int(y), *frame_of(second)))
    return page


def typed(supplies: Supplies, rng: Generator) -> Canvas:
    """Something that might be handed in as a signature: a typed name, a stamp, a line of print."""
    fonts = supplies.fonts
    kind = pick(["script"] * 6 + ["print", "print", "line", "line", "stamp"], rng)
    if kind == "stamp":
        piece = pick(supplies.stamps, rng)
    elif kind == "line":
        piece = fonts.line(fonts.typeface(rng), rng.uniform(2, 7), rng)
    else:
        piece = fonts.name(kind, rng)
    cover = trim(turned(piece, rng.normal(0, 2)))
    page, box = _in_margins(cover, pick([0.05, 0.3, 0.6], rng), supplies, rng)
    page.ink(cover, *box[:2], page.pen)
    if page.chance(0.2):
        surround(page, box)
    return page
