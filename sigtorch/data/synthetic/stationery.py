"""Random pieces of printed pages: patterns, logos, stamps and stray marks.

Each is a uint8 map of how much of every pixel its ink covers.
"""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from sigtorch.data.synthetic.lettering import Fonts, pick
from sigtorch.imaging.ink import resize

Shape = tuple[int, int]  # height and width


def _words(fonts: Fonts, size: float, count: float, rng: Generator) -> np.ndarray:
    strip = fonts.line(fonts.typeface(rng), 2.3 * count, rng)
    return resize(strip, 1.5 * size / len(strip))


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


def pattern(shape: Shape, fonts: Fonts, rng: Generator) -> np.ndarray:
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
        tile = logo(rng, pitch + 6) if kind == 4 else _words(fonts, rng.uniform(5, 14), 2, rng)
        if rng.random() < 0.25:
            tile = np.pad(np.full((2, 2), 255, np.uint8), rng.integers(1, 5))  # halftone dots
        repeats = (2 * side // tile.shape[0], 2 * side // tile.shape[1] + 1)
        place(
            layer,
            np.tile(tile, repeats),
            (shape[1] / 2, shape[0] / 2),
            float(rng.choice([0, 0, 30, 45])),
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
            (left, top), (right, bottom) = np.sort(corners[:2], 0).tolist()
            gap = int(rng.integers(4, 14))
            mark[top:bottom, left:right][np.arange(bottom - top) % gap < 0.6 * gap] = 255
            mark = np.ascontiguousarray(np.rot90(mark, int(rng.integers(2))))
        else:
            radius = int(rng.integers(2, size // 2))
            cv2.circle(mark, (size // 2, size // 2), radius, 255, weight, cv2.LINE_AA)
    return np.maximum(mark, mark[:, ::-1]) if rng.random() < 0.6 else mark


def stamp(fonts: Fonts, rng: Generator) -> np.ndarray:
    """A round, oval or oblong rubber stamp, unevenly inked."""
    radius, weight = int(rng.integers(55, 150)), int(rng.integers(1, 6))
    side = 2 * radius + 10
    seal = np.zeros((side, side), np.uint8)
    if rng.random() < 0.6:
        for ring in (1, 0.93, 0.62)[:: rng.integers(1, 3)]:
            cv2.circle(seal, (side // 2, side // 2), int(radius * ring), 255, weight, cv2.LINE_AA)
        if rng.random() < 0.7:
            band = cv2.resize(_words(fonts, radius / 4, 5, rng), (5 * radius, radius // 3))
            polar = np.pad(band.T[:, ::-1], ((0, 0), (int(0.6 * radius), radius // 14)))
            centre, flags = (side / 2, side / 2), cv2.WARP_INVERSE_MAP | cv2.WARP_FILL_OUTLIERS | 1
            seal |= cv2.warpPolar(polar, (side, side), centre, radius, flags, np.zeros_like(seal))
    elif rng.random() < 0.8:
        cv2.rectangle(seal, (4, radius // 2), (side - 5, side - radius // 2), 255, weight)
    for row in (-1, 0, 1)[rng.integers(2) : rng.integers(2, 4)]:
        words = _words(fonts, radius / rng.uniform(3, 6), rng.uniform(1, 2.5), rng)
        place(seal, words, (side / 2, side / 2 + row * radius / 3.3))
    seal = cv2.resize(seal, None, fx=rng.choice([1, rng.uniform(1, 1.5)]), fy=1)
    pressure = rng.uniform(rng.uniform(0.2, 1), 1, rng.integers(4, 60, 2))
    return (seal * cv2.resize(pressure, seal.shape[::-1])).astype(np.uint8)


def portrait(rng: Generator) -> np.ndarray:
    """Blotches in the outline of a head and shoulders, as on an identity card."""
    shades = cv2.resize(rng.uniform(0, 120, (9, 7)), (72, 92), interpolation=cv2.INTER_CUBIC)
    figure = cv2.ellipse(np.zeros_like(shades), (36, 38), (20, 27), 0, 0, 360, 1, -1)
    figure = cv2.ellipse(figure, (36, 95), (36, 28), 0, 0, 360, 1, -1)
    detail = cv2.resize(rng.uniform(40, 255, (23, 18)), (72, 92))
    return np.where(figure, detail, shades).clip(0, 255).astype(np.uint8)


def scribble(rng: Generator) -> np.ndarray:
    """A pen mark that is not writing: a stroke, a tick, a cross or a ring."""
    along = np.linspace(0, 1, 40)
    stroke = 10 + 380 * along + 1j * (60 + rng.normal(0, 20) * np.sin(np.pi * along))
    tick = np.append(10 + 50j + along * (25 + 50j), stroke[4:] + 40j * (1 - along[4:] * 3))
    cross = np.stack([20 + 10j + along * (80 + 100j), 110 + 15j + along * (95j - 90)])
    turn = along * rng.uniform(5.5, 7.5)
    ring = 200 + 60j + (150 + 5 * turn) * np.cos(turn) + 50j * np.sin(turn)
    layer = np.zeros((120, 400), np.uint8)
    _curve(layer, pick([stroke, stroke, tick, cross, ring], rng), int(rng.integers(1, 4)))
    return layer
