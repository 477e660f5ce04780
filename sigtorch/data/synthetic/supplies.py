"""What generated pages are made from: signatures, fonts, and pieces that are slow to draw."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np
from numpy.random import Generator

from sigtorch.console import track
from sigtorch.data.samples import Sample
from sigtorch.data.synthetic import stationery
from sigtorch.data.synthetic.handwriting import Hand
from sigtorch.data.synthetic.lettering import Fonts, pick
from sigtorch.errors import NotJudged
from sigtorch.imaging.boxes import window
from sigtorch.imaging.ink import darkness, find_ink, isolate, resize
from sigtorch.imaging.marks import remove_strays
from sigtorch.imaging.reading import read_pages, to_grey

INK_SIZE = 230  # signatures are kept with the area of a square of this side
PER_WRITER = 10
LONG = 3  # signatures this many times wider than high tend to be names that can be read
PATTERN_SHAPE = (480, 640)

Inks = list[np.ndarray]  # one writer's


def trim(cover: np.ndarray) -> np.ndarray:
    box = cv2.boundingRect((cover > 30).view(np.uint8))
    return cover[window(box)] if box[2] else cover


def ink_of(grey: np.ndarray, size: float | None = INK_SIZE) -> np.ndarray:
    """The strokes of a clean crop, without its paper and margins."""
    dark = darkness(grey)
    ink = trim(isolate(dark, remove_strays(find_ink(dark))))
    return resize(ink, size / np.sqrt(ink.size)) if size else ink


def read_inks(samples: Sequence[Sample], rng: Generator) -> list[list[Inks]]:
    """Some of each writer's signatures, by collection and then by writer."""
    chosen: dict[tuple, list[Sample]] = defaultdict(list)
    for index in rng.permutation(len(samples)):
        chosen[samples[index].collection, samples[index].writer].append(samples[index])
    collections = defaultdict(list)
    for (collection, _), own in track(chosen.items(), "Reading signatures"):
        try:
            pages = [next(read_pages(s.source, s.page))[1] for s in own[:PER_WRITER]]
        except NotJudged:
            continue
        collections[collection].append([ink_of(to_grey(page)) for page in pages])
    return list(collections.values())


@dataclass
class Supplies:
    fonts: Fonts
    collections: list[list[Inks]]
    stamps: list[np.ndarray]
    patterns: list[np.ndarray]
    printed: list[np.ndarray] = field(default_factory=list)  # darkness maps of real unsigned pages

    @classmethod
    def of(cls, samples: Sequence[Sample], fonts: Fonts, count: int, rng: Generator) -> Supplies:
        """With `count` synthetic writers, stamps and patterns besides the real signatures."""
        hands = [pick([Hand.invent] * 4 + [Hand.invent_characters], rng)(rng) for _ in range(count)]
        return cls(
            fonts,
            [[[ink_of(hand.sign(rng))] for hand in hands], *read_inks(samples, rng)],
            [stationery.stamp(fonts, rng) for _ in range(2 * count)],
            [stationery.pattern(PATTERN_SHAPE, fonts, rng) for _ in range(count)],
        )

    def writer(self, rng: Generator) -> Inks:
        return pick(pick(self.collections, rng), rng)

    def signature(self, rng: Generator) -> np.ndarray:
        return pick(self.writer(rng), rng)

    def legible(self, rng: Generator) -> np.ndarray:
        """A signature that could as well be a name written out."""
        tried = [self.signature(rng) for _ in range(5)]
        return next((ink for ink in tried if ink.shape[1] > LONG * len(ink)), tried[0])
