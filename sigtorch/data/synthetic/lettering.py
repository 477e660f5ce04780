"""Printed and hand-like text for generated pages. Each piece is a uint8 map of ink cover."""

import functools
import string
from collections.abc import Sequence
from pathlib import Path

import cv2
import matplotlib
import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFont

from sigtorch.imaging.thinning import thin

SIZE = 40  # pixels; text is drawn once at this size, and then scaled
WORDS = [
    "we",
    "thank",
    "you",
    "for",
    "your",
    "letter",
    "of",
    "the",
    "and",
    "to",
    "enclose",
    "a",
    "copy",
    "our",
    "report",
    "which",
    "will",
    "be",
    "sent",
    "in",
    "account",
    "office",
    "meeting",
    "with",
    "please",
    "let",
    "me",
    "know",
    "if",
    "there",
    "is",
    "anything",
    "that",
    "can",
    "do",
    "agreement",
    "between",
    "parties",
    "shall",
    "payment",
    "received",
    "branch",
    "limited",
    "director",
    "customer",
    "street",
    "city",
    "terms",
]
NAMES = [
    "Maria",
    "John",
    "Wei",
    "Ahmed",
    "Priya",
    "Olga",
    "Smith",
    "Kumar",
    "Garcia",
    "Lee",
    "Brown",
    "Novak",
    "Traders",
    "Stores",
    "Company",
    "Ltd",
    "Self",
    "Cash",
    "Rent",
    "Insurance",
    "Gas",
    "Elizabeth",
    "Thompson",
    "Quigley",
    "Yusuf",
    "Zhang",
    "Harbour",
    "Valley",
    "Fund",
    "R.",
    "J.",
]
AMOUNTS = [
    "One",
    "Two",
    "Three",
    "Four",
    "Five",
    "Six",
    "Seven",
    "Eight",
    "Nine",
    "Ten",
    "Twelve",
    "Twenty",
    "Forty",
    "Fifty",
    "Sixty",
    "Ninety",
    "hundred",
    "thousand",
    "lakh",
    "and",
    "only",
    "dollars",
    "pounds",
    "euros",
    "00/100",
    "xx/100",
]
FIGURES = [
    "12/03/2019",
    "4-11-98",
    "2021",
    "7",
    "25",
    "08",
    "1,250.00",
    "500/-",
    "73.40",
    "18,000",
    "6.2.24",
    "9300",
    "May",
    "Jan.",
    "150.75",
    "46",
]
ALPHABETS = {
    "devanagari": [chr(c) + v for c in range(0x915, 0x939) for v in ("", "ा", "ि", "ी", "े", "ु")],
    "bengali": [chr(c) + v for c in range(0x995, 0x9A8) for v in ("", "া", "ি", "ী", "ে", "ু")],
    "arabic": [chr(c) for c in (*range(0x627, 0x63B), *range(0x641, 0x64B))],
    "chinese": list("中国银行支票日期人民币公司合同签名地址电话年月金额收款单位经理张王李刘陈"),
}


def pick[Item](items: Sequence[Item], rng: Generator) -> Item:
    return items[int(rng.integers(len(items)))]


@functools.cache
def _font(file: Path) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(file, SIZE)


@functools.lru_cache(20_000)
def typeset(text: str, file: Path) -> np.ndarray:
    """One line, with room above and below for the tails of letters."""
    font = _font(file)
    strip = Image.new("L", (int(font.getlength(text)) + SIZE // 3, int(1.5 * SIZE)))
    ImageDraw.Draw(strip).text((SIZE // 6, 1.05 * SIZE), text, 255, font, "ls")
    return np.asarray(strip)


@functools.cache
def _penned(word: str, file: Path) -> np.ndarray:
    """The word with strokes of even width, as a ballpoint leaves them."""
    large = cv2.resize(typeset(word, file), None, fx=2, fy=2)
    line = cv2.dilate(thin((large > 90).view(np.uint8)) * 255, np.ones((3, 3), np.uint8))
    return cv2.resize(line, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


@functools.cache
def _sentence(alphabet: str, number: int) -> str:
    rng = np.random.default_rng(number)
    if alphabet in ALPHABETS:
        words = ("".join(rng.choice(ALPHABETS[alphabet], n)) for n in rng.integers(2, 6, 18))
        return " ".join(words)
    if number % 6 == 5:
        return "".join(rng.choice(list(string.digits * 3 + "    -/.:$#(),X"), 90))
    text = " ".join(rng.choice(WORDS + NAMES[:12], 20))
    return (text.upper(), text.title(), text, text, text)[number % 6]


def wobble(piece: np.ndarray, reach: float, rng: Generator) -> np.ndarray:
    """Slanted and bent at random, so that no two letters come out alike."""
    height, width = piece.shape
    knots = rng.normal(0, reach, (3, 2 + 3 * width // height, 2)).astype(np.float32)
    places = cv2.resize(knots, (width, height), interpolation=cv2.INTER_CUBIC)
    rows = np.arange(height, dtype=np.float32)[:, None]
    places[..., 0] += np.arange(width) + rng.uniform(-0.15, 0.4) * (rows - height / 2)
    places[..., 1] += rows
    return cv2.remap(piece, places, None, cv2.INTER_LINEAR)


class Fonts:
    """Fonts by kind: print, script, hand, and each of ALPHABETS. A folder has a subfolder a kind.

    Matplotlib's own fonts stand in for a kind that is missing.
    """

    def __init__(self, folder: Path | None = None) -> None:
        bundled = sorted(Path(matplotlib.get_data_path()).glob("fonts/ttf/*"))
        plain = [file for file in bundled if file.match("DejaVuS*") and "Display" not in file.name]
        slanted = [file for file in bundled if file.match("STIXGeneral*Ita*")]
        self.files = {"print": plain, "script": slanted, "hand": slanted}
        if folder:
            self.files |= {kind.name: sorted(kind.iterdir()) for kind in sorted(folder.iterdir())}

    def typeface(self, rng: Generator) -> Path:
        """A font for running text, which one time in five is not in Latin letters."""
        others = [kind for kind in ALPHABETS if kind in self.files]
        return pick(
            self.files[pick(others, rng) if others and rng.random() < 0.2 else "print"], rng
        )

    def line(self, font: Path, aspect: float, rng: Generator) -> np.ndarray:
        """Running text, up to `aspect` times as wide as it is high."""
        strip = typeset(_sentence(font.parent.name, int(rng.integers(18))), font)
        width = max(SIZE, int(aspect * len(strip)))
        start = rng.integers(max(1, strip.shape[1] - width))
        return strip[:, start : start + width]

    def caption(self, font: Path, texts: tuple[str, ...], rng: Generator) -> np.ndarray:
        if font.parent.name in ALPHABETS:
            return self.line(font, rng.uniform(1.5, 4), rng)
        text = pick(texts, rng)
        return typeset(text.upper() if rng.random() < 0.4 else text, font)

    def name(self, kind: str, rng: Generator) -> np.ndarray:
        """A name, typed in one kind of font."""
        font = pick(self.files[kind], rng)
        return np.hstack([typeset(pick(NAMES, rng), font) for _ in range(rng.integers(1, 4))])

    def handwritten(self, words: list[str], count: int, rng: Generator) -> np.ndarray:
        """Legible writing, as in the fields of a form."""
        font = pick(self.files["hand" if rng.random() < 0.65 else "script"], rng)
        draw = _penned if rng.random() < 0.7 else typeset
        case = str.upper if font.parent.name == "hand" and rng.random() < 0.2 else str
        line = np.hstack([draw(case(pick(words, rng)), font) for _ in range(count)])
        return wobble(line, rng.uniform(0, 2), rng)
