"""Random pieces of printed pages: patterns, rules, captions, logos and stamps.

Each layer is a uint8 map of how much of every pixel its ink covers.
"""

import contextlib
import functools
import re
import string
from collections.abc import Sequence

import cv2
import numpy as np
from matplotlib import font_manager
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFont

Shape = tuple[int, int]
WORDS = re.findall(
    r"\w+",
    "signature authorised signatory sign above here date pay to the order of bank name account "
    "holder for and on behalf memo amount branch received approved paid limited director office "
    "customer witness only street city specimen unterschrift firma please within box",
)
LONE_SIGNS = "$$$$££€¥&§@#%XxSB*"
NOT_PRINT = ("sym", "cmex", "cmsy", "cmmi", "nonuni", "display", "z003", "d05", "resort", "emoji")


@functools.cache
def _font_files() -> list[str]:
    files = sorted({font.fname for font in font_manager.fontManager.ttflist})
    return [file for file in files if not any(part in file.lower() for part in NOT_PRINT)]


def caption(rng: Generator, size: float, words: int) -> np.ndarray:
    text = " ".join(rng.choice(WORDS, words))
    figures = "".join(rng.choice(list(string.digits * 3 + " -/.:$#(),X"), 6 * words))
    text = (text.upper(), text.upper(), text.title() + ":", text, figures, "  ".join(text.upper()))[
        rng.integers(6)
    ]
    return _lettering(text, size, rng)


def _lettering(text: str, size: float, rng: Generator) -> np.ndarray:
    font = ImageFont.truetype(rng.choice(_font_files()), size, layout_engine=ImageFont.Layout.BASIC)
    strip = Image.new("L", (int(font.getlength(text)) + 8, int(size * 1.5)))
    with contextlib.suppress(OSError):  # some installed fonts lack Latin letters
        ImageDraw.Draw(strip).text((3, 0), text, 255, font, stroke_width=int(rng.random() < 0.1))
    return cv2.resize(np.asarray(strip), None, fx=rng.uniform(0.8, 1.25), fy=1)


def place(
    layer: np.ndarray, piece: np.ndarray, at: Sequence[float] | np.ndarray, degrees: float = 0
) -> None:
    """Add a piece to a layer, with its centre at a point."""
    centre = (piece.shape[1] / 2, piece.shape[0] / 2)
    motion = cv2.getRotationMatrix2D(centre, degrees, 1)
    motion[:, 2] += np.subtract(at, centre)
    np.maximum(layer, cv2.warpAffine(piece, motion, layer.shape[::-1]), out=layer)


def _curve(layer: np.ndarray, points: np.ndarray, thickness: int) -> None:
    fine = (np.stack([points.real, points.imag], axis=-1) * 16).astype(np.int32)
    cv2.polylines(layer, list(fine.reshape(-1, *fine.shape[-2:])), False, 255, thickness, 16, 4)


def pattern(shape: Shape, rng: Generator) -> np.ndarray:
    """Security printing: waves, zigzags, rosettes, or a repeated tile."""
    layer, kind, pitch = np.zeros(shape, np.uint8), rng.integers(6), int(rng.integers(7, 45))
    side = max(shape)
    centre = complex(*rng.uniform(0, shape[::-1]))
    if kind < 2:
        along = np.linspace(-side, side, 240)
        wave = np.sin(along / rng.uniform(3, 50))
        wave = (np.arcsin(wave) if kind else wave) * rng.uniform(0, 14)
        rows = along + 1j * (wave + np.arange(-side, side, pitch)[:, None])
        for _ in range(rng.integers(1, 3)):
            turn = np.exp(1j * rng.choice([0, rng.uniform(0, 3)]))
            _curve(layer, centre + rows * turn, int(rng.integers(1, 2 + pitch // 8)))
    elif kind < 4:
        angle, radius = np.linspace(0, 2 * np.pi, 120), rng.uniform(40, 400)
        petal = radius * (
            rng.uniform(0.5, 1.5) + np.cos(angle) + rng.uniform(0.2, 1) * 1j * np.sin(angle)
        )
        turns = np.exp(2j * np.pi * np.linspace(0, 1, rng.integers(12, 70)))
        # Often only the rim is in view, where the loops turn as a flourish does.
        centre += rng.choice([0, np.abs(petal).max()]) * rng.choice(turns)
        _curve(layer, centre + turns[:, None] * petal, int(rng.choice([1, 1, 2])))
    else:
        tile = logo(rng, pitch + 6) if kind == 4 else caption(rng, rng.uniform(5, 14), 2)
        if rng.random() < 0.25:
            tile = np.pad(np.full((2, 2), 255, np.uint8), rng.integers(1, 5))  # halftone dots
        repeats = (2 * side // tile.shape[0], 2 * side // tile.shape[1] + 1)
        place(
            layer, np.tile(tile, repeats), (shape[1] / 2, shape[0] / 2), rng.choice([0, 0, 30, 45])
        )
    return layer


def logo(rng: Generator, size: int) -> np.ndarray:
    mark = np.zeros((size, size), np.uint8)
    for _ in range(rng.integers(1, 5)):
        corners = rng.integers(1, size - 1, (rng.integers(3, 5), 2)).astype(np.int32)
        weight, kind = int(rng.choice([-1, -1, 1, 2, 4])), rng.integers(5)
        if kind == 0:
            cv2.fillPoly(mark, [corners], 255, cv2.LINE_AA)
        elif kind == 1:
            cv2.rectangle(mark, corners[0].tolist(), corners[1].tolist(), 255, weight)
        elif kind == 2:
            gable = np.array([(size // 2, 3), (3, corners[0, 1]), (size - 4, corners[0, 1])])
            outline = corners if rng.random() < 0.5 else gable.astype(np.int32)
            cv2.polylines(mark, [outline], True, 255, int(rng.integers(2, 7)), cv2.LINE_AA)
        elif kind == 3:
            (left, top), (right, bottom), gap = *np.sort(corners[:2], 0), int(rng.integers(4, 14))
            mark[top:bottom, left:right][np.arange(bottom - top) % gap < 0.6 * gap] = 255
            mark = np.ascontiguousarray(np.rot90(mark, int(rng.integers(2))))
        else:
            radius = int(rng.integers(2, size // 2))
            cv2.circle(mark, (size // 2, size // 2), radius, 255, weight, cv2.LINE_AA)
    return np.maximum(mark, mark[:, ::-1]) if rng.random() < 0.6 else mark


def form(shape: Shape, rng: Generator) -> np.ndarray:
    """Rules, boxes, captions and logos, a little askew as if scanned."""
    height, width = shape
    layer = np.zeros(shape, np.uint8)
    for _ in range(rng.integers(0, 4)):
        left, top = int(rng.uniform(-0.4, 0.5) * width), int(rng.uniform(0.05, 0.95) * height)
        right, weight = (
            left + int(rng.uniform(0.4, 1.6) * width),
            int(rng.choice([1, 1, 2, 2, 3, 5])),
        )
        kind = rng.random()
        if kind < 0.5:
            layer[top : top + weight, max(left, 0) : right] = 255
        elif kind < 0.62:
            gap = int(rng.integers(4, 16))
            dashes = np.arange(width) % gap < rng.uniform(0.3, 0.8) * gap
            layer[top : top + min(weight, 3), dashes & (np.arange(width) > left)] = 255
        else:
            bottom = top + int(rng.choice([-1, 1]) * rng.uniform(0.15, 1.2) * height)
            for edge in np.linspace(left, right, rng.choice([2, 2, 3, 8]))[1:]:
                cv2.rectangle(layer, (left, top), (int(edge), bottom), 255, weight)
    for _ in range(rng.integers(0, 4)):
        size, (x, y) = np.exp(rng.uniform(np.log(10), np.log(72))), rng.uniform(0, (width, height))
        for row in range(rng.choice([1, 1, 2, 3])):
            place(layer, caption(rng, size, int(rng.integers(1, 5))), (x, y + 1.25 * size * row))
    if rng.random() < 0.45:
        place(layer, logo(rng, int(rng.integers(20, 150))), rng.uniform(0, (width, height)))
    if rng.random() < 0.4:
        sign = _lettering(rng.choice(list(LONE_SIGNS)), rng.uniform(25, 130), rng)
        place(layer, sign, rng.uniform(0, (width, height)))
    askew = np.zeros_like(layer)
    place(askew, layer, (width / 2, height / 2 + rng.random()), rng.choice([0, rng.normal(0, 1.5)]))
    return askew


def stamp(shape: Shape, rng: Generator) -> np.ndarray:
    """A round, oval or oblong rubber stamp, unevenly inked."""
    radius, weight = int(rng.integers(55, 150)), int(rng.integers(1, 6))
    side = 2 * radius + 10
    seal = np.zeros((side, side), np.uint8)
    if rng.random() < 0.6:
        for ring in (1, 0.93, 0.62)[:: rng.integers(1, 3)]:
            cv2.circle(seal, (side // 2, side // 2), int(radius * ring), 255, weight, cv2.LINE_AA)
        if rng.random() < 0.7:
            band = cv2.resize(caption(rng, radius / 4, 5), (5 * radius, radius // 3))
            polar = np.pad(band.T[:, ::-1], ((0, 0), (int(0.6 * radius), radius // 14)))
            centre, flags = (side / 2, side / 2), cv2.WARP_INVERSE_MAP | cv2.WARP_FILL_OUTLIERS | 1
            seal |= cv2.warpPolar(polar, (side, side), centre, radius, flags, np.zeros_like(seal))
    elif rng.random() < 0.8:
        cv2.rectangle(seal, (4, radius // 2), (side - 5, side - radius // 2), 255, weight)
    for row in (-1, 0, 1)[rng.integers(2) : rng.integers(2, 4)]:
        words = caption(rng, radius / rng.uniform(3, 6), int(rng.integers(1, 3)))
        place(seal, words, (side / 2, side / 2 + row * radius / 3.3))
    seal = cv2.resize(seal, None, fx=rng.choice([1, rng.uniform(1, 1.5)]), fy=1)
    layer = np.zeros(shape, np.uint8)
    place(layer, seal, rng.uniform(0.15, 0.85, 2) * shape[::-1], rng.normal(0, 18))
    pressure = cv2.resize(rng.uniform(rng.uniform(0.2, 1), 1, rng.integers(4, 60, 2)), shape[::-1])
    return (layer * pressure).astype(np.uint8)
