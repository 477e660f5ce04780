"""What the detector learns from: batches of pages, as it would see them in use."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from sigtorch.data.synthetic.lettering import pick
from sigtorch.data.synthetic.supplies import Supplies
from sigtorch.detection.detector.pages import Labelled, altered, generated, signed_anew
from sigtorch.detection.detector.views import MULTIPLE, Inked, Settings, padded
from sigtorch.imaging.boxes import frame_of, grow, share_within, size_of

REAL_SHARE, SIGNED_ANEW_SHARE, TURNED_SHARE = 0.4, 0.7, 0.15
BATCHES = 4  # in a step. Each holds views of one shape
MOST_BOXES = 32
NO_BOX = (-1e4, -1e4, -9e3, -9e3, 0, 0)  # far from every cell


class Example(NamedTuple):
    view: np.ndarray
    boxes: np.ndarray  # (MOST_BOXES, 6): the corners and marks of each signature, and then NO_BOX
    turns: np.ndarray


def seen(page: Labelled, turns: int, settings: Settings, rng: Generator) -> Example | None:
    """The detector's view of a page, unless that is blank."""
    if (inked := Inked.of(page.grey, settings)) is None:
        return None
    size, smallest = inked.usual_size(settings), min(map(size_of, page.boxes()), default=np.inf)
    if smallest * size / size_of(inked.region) < 0.85 * settings.smallest_seen:
        size = settings.largest_view
    view = inked.view(min(size, 1.2 * size_of(inked.region)) * rng.lognormal(0, 0.12), settings)
    page = Labelled(view.dark, [view.from_page(points) for points in page.outlines], page.marks)
    rows, whole = [], (0, 0, *frame_of(page.grey))
    for box, (cluttered, cut_off) in zip(page.boxes(), page.marks, strict=True):
        if (shown := share_within(box, whole)) > 0.25:
            x, y, width, height = grow(box, 0.03 * size_of(box), whole[2:])
            rows.append((x, y, x + width, y + height, cluttered, cut_off or shown < 0.75))
    boxes = np.array([*rows, *[NO_BOX] * MOST_BOXES][:MOST_BOXES], np.float32)
    # Large views are padded further, since a GPU plans its work anew for each shape.
    return Example(padded(page.grey, MULTIPLE * (1 + (size > 200))), boxes, np.array(turns))


def _real_page(real: list[Labelled], supplies: Supplies, rng: Generator) -> Labelled:
    page = pick(real, rng)
    if rng.random() < SIGNED_ANEW_SHARE:
        page = signed_anew(page, real, supplies, rng)
    return altered(page, rng)


def steps(
    supplies: Supplies, real: list[Labelled], settings: Settings, pixels: float, rng: Generator
) -> Iterator[list[Example]]:
    """Steps without end, each with views of about that many pixels."""
    waiting, batches = defaultdict[tuple, list[Example]](list), []
    while True:
        is_real = bool(real) and rng.random() < REAL_SHARE
        page = _real_page(real, supplies, rng) if is_real else generated(supplies, rng)
        turns = int(rng.integers(1, 4)) if rng.random() < TURNED_SHARE else 0
        page = page.turned(90 * turns) if turns else page
        if not (one := seen(page, turns, settings, rng)):
            continue
        waiting[one.view.shape].append(one)
        if len(waiting[one.view.shape]) * max(one.view.size, 50_000) >= pixels / BATCHES:
            batches.append(Example(*map(np.stack, zip(*waiting.pop(one.view.shape), strict=True))))
        if len(batches) >= BATCHES:
            yield batches
            batches = []
