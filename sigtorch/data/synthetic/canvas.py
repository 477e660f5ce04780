"""A page that is being generated, which remembers where it was signed."""

from dataclasses import dataclass
from typing import SupportsIndex

import cv2
import numpy as np
from numpy.random import Generator

from sigtorch.data.synthetic import stationery
from sigtorch.data.synthetic.lettering import AMOUNTS, FIGURES, NAMES, pick, wobble
from sigtorch.data.synthetic.supplies import Supplies, trim
from sigtorch.imaging.boxes import Box, frame_of, grow, size_of, window

PENS = np.array(
    [(15, 15, 20), (25, 40, 150), (20, 25, 90), (30, 70, 200), (185, 30, 40), (90,) * 3]
)
PEN_SHARES = (0.42, 0.22, 0.16, 0.1, 0.04, 0.06)
STAMP_INKS = np.array([(90, 50, 160), (40, 70, 190), (200, 40, 50), (30, 130, 80), (30, 30, 30)])
WRITING = {"name": NAMES, "amount": AMOUNTS, "figures": FIGURES}


@dataclass(frozen=True)
class Signed:
    box: Box  # it may reach past the page
    cover: np.ndarray


def scaled(piece: np.ndarray, width: float, height: float) -> np.ndarray:
    size = (max(1, round(width)), max(1, round(height)))
    return cv2.resize(piece, size, interpolation=cv2.INTER_AREA if height < len(piece) else 1)


def turned(piece: np.ndarray, degrees: float) -> np.ndarray:
    cos, sin = np.abs([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
    height, width = (np.array([[cos, sin], [sin, cos]]) @ piece.shape).astype(int) + 2
    layer = np.zeros((height, width), np.uint8)
    stationery.place(layer, piece, (width / 2, height / 2), degrees)
    return layer


class Canvas:
    """Positions are in pixels. A piece of text is placed by its left end and its middle height."""

    def __init__(self, width: float, height: float, supplies: Supplies, rng: Generator) -> None:
        self.supplies, self.fonts, self.rng = supplies, supplies.fonts, rng
        self.width, self.height = int(width), int(height)
        tints = 255 - rng.uniform(0, rng.choice([8, 8, 40, 80]), (2, 2, 3))
        self.pixels = cv2.resize(tints.astype(np.uint8), (self.width, self.height))
        self.marks = np.zeros((self.height, self.width), np.uint8)  # the cover of all inks, summed
        self.signatures: list[Signed] = []
        self.font = self.fonts.typeface(rng)
        self.toner = rng.uniform(0, 130, 3) if self.chance(0.3) else np.full(3, rng.uniform(0, 90))
        self.change_pen()

    def chance(self, share: float) -> bool:
        return self.rng.random() < share

    def change_pen(self) -> None:
        colour = self.rng.choice(PENS, p=PEN_SHARES) + self.rng.normal(0, 10, 3)
        pressure = self.rng.uniform(0.3, 0.7) if self.chance(0.15) else self.rng.uniform(0.85, 1)
        self.pen = 255 - pressure * (255 - colour)

    def ink(self, cover: np.ndarray, x: float, y: float, colour: np.ndarray) -> Box:
        """Lay ink with its top left corner at a point. Ink absorbs light, so layers multiply."""
        whole = (round(x), round(y), *frame_of(cover))
        box = grow(whole, 0, (self.width, self.height))
        if 0 not in box[2:]:
            part = cover[window((box[0] - whole[0], box[1] - whole[1], *box[2:]))]
            absorbed = np.linspace(0, 1, 256)[:, None] * (255 - np.clip(colour, 0, 255))
            passed = cv2.LUT(cv2.merge([part] * 3), (255 - absorbed).astype(np.uint8)[None])
            area = window(box)
            self.pixels[area] = cv2.multiply(self.pixels[area], passed, scale=1 / 255)
            self.marks[area] = cv2.add(
                self.marks[area], (part * absorbed[-1].mean() / 255).astype(np.uint8)
            )
        return whole

    def print(self, strip: np.ndarray, x: float, y: float, height: float) -> float:
        """Print a line of text, and return where it ends."""
        piece = scaled(strip, strip.shape[1] * height / len(strip), height)
        self.ink(piece, x, y - height / 2, self.toner)
        return x + piece.shape[1]

    def text(
        self, x: float, y: float, height: float, width: float, lines: SupportsIndex = 1
    ) -> float:
        """Print a paragraph, and return the height of the line after it."""
        for line in range(lines):
            share = self.rng.uniform(0.3, 1) if line + 1 == lines else self.rng.uniform(0.9, 1)
            self.print(self.fonts.line(self.font, share * width / height, self.rng), x, y, height)
            y += 0.95 * height
        return y

    def caption(self, texts: tuple[str, ...], x: float, y: float, height: float) -> float:
        return self.print(self.fonts.caption(self.font, texts, self.rng), x, y, height)

    def rule(self, x: float, y: float, width: float, weight: float = 1) -> None:
        line = np.full((int(np.ceil(weight)), max(1, int(width))), 255, np.uint8)
        if self.chance(0.15):
            line[:, np.arange(line.shape[1]) // (weight * self.rng.uniform(1, 4)) % 2 == 0] = 0
        self.ink(line, x, y, self.toner + self.rng.uniform(0, 90))

    def frame(self, box: tuple[float, ...], cells: int = 1, weight: int = 1) -> None:
        x, y, width, height = box
        lines = np.zeros((int(height) + 1, int(width) + 1), np.uint8)
        for edge in np.linspace(0, width, cells + 1)[1:]:
            cv2.rectangle(lines, (0, 0), (int(edge), int(height)), 255, weight)
        self.ink(lines, x, y, self.toner + self.rng.uniform(0, 90))

    def pattern(self) -> None:
        cover = scaled(pick(self.supplies.patterns, self.rng), self.width, self.height)
        strength = self.rng.uniform(0.05, self.rng.choice([0.2, 0.3, 0.5]))
        self.ink(cover, 0, 0, 255 - strength * self.rng.uniform(55, 255, 3))

    def logo(self, x: float, y: float, height: float) -> None:
        """An emblem, a name in a script or a plain font, or both."""
        if self.chance(0.5):
            emblem = stationery.logo(self.rng, int(self.rng.integers(40, 90)))
            x = self.print(emblem, x, y, height * self.rng.uniform(0.8, 1.5))
        self.print(self.fonts.name(pick(["script", "print"], self.rng), self.rng), x, y, height)

    def _centred(self, piece: np.ndarray, centre: np.ndarray, colour: np.ndarray) -> Box:
        return self.ink(piece, centre[0] - piece.shape[1] / 2, centre[1] - len(piece) / 2, colour)

    def stamp(self, centre: np.ndarray, height: float) -> None:
        seal, rng = pick(self.supplies.stamps, self.rng), self.rng
        seal = turned(scaled(seal, seal.shape[1] * height / len(seal), height), rng.normal(0, 18))
        colour = rng.choice(STAMP_INKS) + rng.normal(0, 15, 3)
        self._centred(seal, centre, 255 - rng.uniform(0.5, 1) * (255 - colour))

    def scribble(self, centre: np.ndarray, length: float) -> None:
        mark = scaled(stationery.scribble(self.rng), length, length * self.rng.uniform(0.15, 0.4))
        self._centred(turned(mark, self.rng.normal(25, 35)), centre, self.pen)

    def write(self, kind: str, x: float, y: float, height: float, room: float, real: float) -> None:
        """Fill in a field by hand. A share `real` of fields get the ink of real signatures."""
        rng, count = self.rng, int(self.rng.integers(1, {"name": 4, "amount": 7}.get(kind, 2)))
        if kind != "figures" and self.chance(real):
            inks = [self.supplies.legible(rng) for _ in range((count + 1) // 2)]
            words = [scaled(ink, 55 * ink.shape[1] / len(ink), 55) for ink in inks]
            line = np.hstack(
                [np.pad(word, ((2, 3), (0, int(rng.integers(8, 40))))) for word in words]
            )
        else:
            line = self.fonts.handwritten(WRITING[kind], count, rng)
        width = min(room, line.shape[1] * height / len(line) * rng.uniform(0.85, 1.5))
        line = cv2.convertScaleAbs(scaled(line, width, height), alpha=rng.uniform(0.8, 1.8))
        x += rng.uniform(0, 0.4) * (room - width)
        self.ink(turned(line, rng.normal(0, 1)), x, y - height / 2, self.pen)

    def shaped(self, ink: np.ndarray, size: float, tilt: float = 5) -> np.ndarray:
        """A signature with the area of a square of side `size`, in some pen and proportions."""
        rng = self.rng
        if ink.mean() > 28 and self.chance(0.6):  # a bold pen is made finer
            ink = cv2.addWeighted(ink, 0.35, cv2.erode(ink, np.ones((3, 3), np.uint8)), 0.65, 0)
        elif self.chance(0.22):
            ink = cv2.dilate(ink, np.ones((rng.integers(2, 5),) * 2, np.uint8))
        stretch = rng.lognormal(0.05, 0.13)
        zoom = size / np.sqrt(ink.size)
        ink = np.pad(scaled(ink, ink.shape[1] * zoom * stretch, len(ink) * zoom / stretch), 3)
        if self.chance(0.3):
            ink = wobble(np.pad(ink, ((0, 0), (len(ink) // 5,) * 2)), size / 60, rng)
        ink = turned(ink, rng.normal(tilt / 3, tilt * rng.choice([1, 1, 1, 3])))
        return trim(cv2.convertScaleAbs(ink, alpha=rng.uniform(0.9, 1.7)))

    def sign(self, cover: np.ndarray, x: float, y: float) -> Box:
        """Put a shaped signature's centre at a point."""
        self.signatures.append(Signed(self._centred(cover, np.array([x, y]), self.pen), cover))
        return self.signatures[-1].box

    def sign_within(self, x: float, y: float, width: float, height: float) -> Box:
        """Sign at a size that suits a space with this centre."""
        ink = self.supplies.signature(self.rng)
        zoom = min(width / ink.shape[1], height / len(ink)) * self.rng.uniform(0.6, 1.1)
        return self.sign(self.shaped(ink, zoom * np.sqrt(ink.size)), x, y)

    def layer(self, signed: Signed) -> np.ndarray:
        """The cover of one signature alone, over the whole page."""
        shift = np.array([[1, 0, signed.box[0]], [0, 1, signed.box[1]]], float)
        return cv2.warpAffine(signed.cover, shift, (self.width, self.height))

    def is_cluttered(self, signed: Signed, reach: float = 0.15) -> bool:
        """Whether any other ink lies within a share of its size from a signature's box."""
        near = window(grow(signed.box, reach * size_of(signed.box), (self.width, self.height)))
        others = (self.marks[near] > 25) & (self.layer(signed)[near] == 0)
        return bool(others.sum() > 0.01 * np.count_nonzero(signed.cover))
