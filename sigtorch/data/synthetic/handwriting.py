"""Synthetic signatures from Plamondon's sigma-lognormal model of pen movement.

A signature is a plan of targets joined by arcs. Each arc is travelled with a lognormal speed
and starts before the last one ends, and that overlap rounds the corners as a hand does.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

# Each step of a letter is (x, y, turn): a target in x-heights, and the radians turned on the way.
SMALL_LETTERS = (
    ((0.7, 0.9, 0.8), (0.2, 1.0, 1.8), (0.5, -0.1, 2.0)),
    ((0.9, 2.4, 0.7), (0.3, 2.3, 2.0), (0.5, -0.2, 0.8)),
    ((0.4, 1.2, 0.5), (0.4, -0.1, 0.4)),
    ((0.4, 1.2, 0.3), (0.3, -0.2, 0.0), (1.0, 1.2, -1.0), (1.1, -0.1, 0.2)),
    ((0.4, 1.1, 0.4), (0.5, -0.1, 0.8), (1.0, 1.1, 0.8), (1.1, -0.1, 0.4)),
    ((0.9, 1.0, -1.0), (0.0, 0.0, 2.2), (0.9, 1.0, 1.6), (1.0, -0.1, 0.6)),
    ((0.8, 1.0, -0.8), (0.1, 0.0, 2.4), (0.8, 1.1, 2.4), (1.1, 0.7, 1.5)),
    ((0.8, 1.0, -1.0), (0.0, 0.0, 2.2), (1.1, 2.4, 1.0), (1.0, -0.1, 0.4)),
    ((0.9, 1.0, -1.0), (0.1, 0.0, 2.2), (0.9, 1.1, 1.4), (0.5, -1.8, -0.5), (-0.2, -1.2, -2.0)),
    ((0.4, 1.1, 0.4), (0.4, 0.0, 0.9), (1.0, 1.1, 0.8), (0.6, -1.9, -0.4), (0.0, -1.3, -2.0)),
    ((0.8, 2.4, 0.8), (0.2, -0.2, 0.6), (0.9, 1.1, -1.0), (1.1, -0.1, 0.2)),
    ((0.5, 1.3, 0.5), (0.8, 0.0, -0.8), (0.2, 0.1, -1.4)),
    ((0.3, 1.3, 0.3), (0.9, 1.0, 1.0), (0.8, -0.1, 0.6)),
    ((0.5, 1.2, 0.3), (0.2, -1.7, 0.0), (0.9, 1.1, -0.8), (0.5, 0.0, -2.2)),
)
CAPITALS = (
    ((0, 0, 0), (1.3, 3.2, 0.4), (1.7, -0.2, 0.2), (0.3, 1.3, 0.9), (2.0, 1.2, 0.2)),
    ((0.6, 3, 0), (0.3, -0.2, 0), (0.9, 3.2, -0.5), (0.8, 1.5, -3), (0.5, 0, -3.6), (1.8, 0.3, 0)),
    ((1.6, 2.2, 0), (1.3, 3.2, 2.0), (0.3, 0, 1.8), (1.9, 0.5, 1.2)),
    ((0.7, 2.8, 0), (0.3, -0.1, 0), (1.8, 1.6, 1.8), (-0.3, 2.7, 2.2), (1.6, 0.4, 1.2)),
    ((0.9, -0.3, 0), (0.8, 3.2, -2.0), (0.8, -1.8, -0.5), (-0.4, -0.9, -2.0), (1.5, 0.7, -0.5)),
    ((0, 0, 0), (0.8, 3.2, 0.3), (1.1, 0.5, 0.2), (2.0, 3.0, 0.3), (2.3, -0.2, 0.3)),
    ((1.7, 2.8, 0), (0.4, 1.9, 2.8), (1.2, 0.2, -1.4), (-0.3, 0.4, -1.6), (1.8, 0.6, -0.4)),
    ((0.6, 3, 0), (0.2, -0.3, 0), (0.8, 3.2, -0.6), (0.5, 1.4, -3.4), (1.9, -0.1, 0.5)),
    ((0, 2, 0), (1.5, 3.2, 1.5), (0.2, -0.2, 0.9), (-0.4, 0.4, -2.0), (2.0, -0.2, -0.3)),
    ((0, 3, 0), (0.5, -0.2, 0.4), (1.2, 2.0, 0.3), (1.6, -0.2, 0.4), (2.5, 3.0, 0.6)),
    ((-0.4, 2.6, 0), (2.0, 3.1, 0.4), (0.1, -0.1, 0.2), (2.1, 0.1, -0.4)),
)
STROKE_HEADINGS = (0.1, 0.1, -1.6, -1.6, -2.3, -0.8)  # radians
SAMPLES_PER_ARC = 14
SPEED_SPREAD = 0.3  # sigma of the lognormal


def _letter(
    steps: tuple[tuple[float, float, float], ...], left: float, rng: Generator
) -> np.ndarray:
    return np.array(steps) + np.array([left, 0, 0]) + rng.normal(0, 0.12, (len(steps), 3))


def _word(left: float, letters: int, rng: Generator) -> list[np.ndarray]:
    """The pen-down stretches of one word, each a plan of (x, y, turn) rows."""
    capital = _letter(CAPITALS[rng.integers(len(CAPITALS))], 0, rng)
    stretches = [capital * (rng.uniform(0.9, 1.5), rng.uniform(0.8, 1.3), 1) + (left, 0, 0)]
    for index in range(letters):
        left = float(stretches[-1][-3:, 0].max()) + rng.uniform(0.1, 0.45)
        steps = _letter(SMALL_LETTERS[rng.integers(len(SMALL_LETTERS))], left, rng)
        if rng.random() < (0.12 if index else 0.5):
            stretches.append(steps)
        else:
            stretches[-1] = np.vstack([stretches[-1], steps])
    tail = (stretches[-1][-1, 0] + rng.uniform(0.6, 2), rng.uniform(0.2, 1), 0.7)
    return [*stretches[:-1], np.vstack([stretches[-1], tail])]


def _character(left: float, rng: Generator) -> list[np.ndarray]:
    """Short, nearly straight strokes in a square, as in Chinese or block capitals."""
    stretches: list[np.ndarray] = []
    for _ in range(rng.integers(3, 11)):
        heading = rng.choice(STROKE_HEADINGS, rng.choice([1, 1, 2])) + rng.normal(0, 0.12)
        path = np.cumsum([0, *rng.uniform(0.5, 3, len(heading)) * np.exp(1j * heading)])
        path += complex(left + rng.uniform(0.6, 2.6), rng.uniform(0.2, 3)) - path.mean()
        plan = np.column_stack([path.real, path.imag, rng.normal(0, 0.3, len(path))])
        joined = stretches and rng.random() < 0.3
        stretches.append(np.vstack([stretches.pop(), plan]) if joined else plan)
    return stretches


def _travel(plan: np.ndarray, duration: float) -> np.ndarray:
    """Pen positions, as complex numbers, at even times. Each arc takes `duration` beats."""
    targets, turns = plan[:, 0] + 1j * plan[:, 1], plan[1:, 2:] + 1e-3
    times = np.arange(0.4 * duration, len(turns) + 1.4 * duration, 1 / SAMPLES_PER_ARC)
    age = np.maximum(times - np.arange(len(turns))[:, None], 1e-6) / duration
    progress = np.cumsum(np.exp(-((np.log(age) / SPEED_SPREAD) ** 2) / 2) / age, axis=1)
    along_arc = np.expm1(1j * turns * progress / progress[:, -1:]) / np.expm1(1j * turns)
    return targets[0] + np.diff(targets) @ along_arc


@dataclass(frozen=True)
class Hand:
    """One writer's plan and habits."""

    stretches: list[np.ndarray]
    slant: float
    width: float
    overlap: float
    variation: float
    tremor: float = 0.0

    @classmethod
    def invent(cls, rng: Generator) -> Hand:
        stretches = _word(0, int(rng.integers(0, 6)), rng)
        stretches += _word(
            stretches[-1][-1, 0] + rng.uniform(0.5, 1.5), int(rng.integers(2, 7)), rng
        )
        if rng.random() < 0.4:
            end = stretches[-1][-1, 0] * rng.uniform(0.7, 1.1)
            underline = [(rng.uniform(0, end / 3), -1, 0), (end, -0.5, rng.normal(-0.1, 0.15))]
            stretches.append(np.array(underline))
        return cls(stretches, *rng.uniform((-0.15, 0.8, 1.0, 0.06), (0.6, 1.4, 1.7, 0.1)))

    @classmethod
    def invent_characters(cls, rng: Generator) -> Hand:
        stretches = [plan for i in range(rng.integers(2, 5)) for plan in _character(3.6 * i, rng)]
        return cls(stretches, *rng.uniform((-0.1, 0.8, 0.7, 0.06), (0.3, 1.2, 1.4, 0.1)))

    def imitate(self, rng: Generator) -> Hand:
        """A skilled forger: the plan a little wrong, drawn slowly and with tremor."""
        return Hand(
            [plan + rng.normal(0, rng.uniform(0.17, 0.27), plan.shape) for plan in self.stretches],
            self.slant + rng.normal(0, 0.15),
            self.width * rng.lognormal(0, 0.1),
            self.overlap * rng.uniform(0.7, 1),
            self.variation,
            rng.uniform(0.005, 0.025),
        )

    def paths(self, rng: Generator) -> list[np.ndarray]:
        """One performance: the pen's path through each stretch, in x-heights with y up."""
        slant, width = self.slant + rng.normal(0, 0.04), self.width * rng.lognormal(0, 0.05)
        tilt, paths = np.exp(1j * rng.normal(0.04, 0.035)), []
        for plan in self.stretches:
            slips = rng.normal(0, self.variation, plan.shape)
            drift = np.cumsum(rng.normal(0, self.variation / 3, plan.shape), axis=0)
            path = _travel(plan + slips + drift, self.overlap * rng.lognormal(0, 0.05))
            shake = rng.normal(0, self.tremor, (2, len(path)))
            x, y = path.real + shake[0], path.imag + shake[1]
            paths.append((width * x + slant * y + 1j * y) * tilt)
        return paths

    def sign(self, rng: Generator) -> np.ndarray:
        """A grey scan at about 300 dpi. Pen and paper say nothing about who signed."""
        paths = self.paths(rng)
        zoom, margin, fine = rng.uniform(19, 23), 20, 16  # OpenCV draws in sixteenths of a pixel
        points = [np.stack([path.real, -path.imag], axis=1) * zoom for path in paths]
        low, high = np.vstack(points).min(0) - margin, np.vstack(points).max(0) + margin
        cover = np.zeros((2 * (high - low)).astype(int)[::-1], np.uint8)
        nib = rng.uniform(4, 7)
        for path in points:
            drawn = ((path - low) * 2 * fine).astype(np.int32)
            for start in range(0, len(path) - 1, 6):
                part = drawn[start : start + 7]
                speed = np.abs(np.diff(part, axis=0)).mean() / fine
                thickness = max(2, round(nib / (1 + speed / 30)))  # a fast pen leaves less ink
                cv2.polylines(cover, [part], False, 255, thickness, cv2.LINE_8, 4)
        ink = cv2.blur(cover, (3, 3))[::2, ::2] * np.float32(rng.uniform(0.55, 0.9) / 255)
        grain = rng.integers(-2, 3, ink.shape, np.int16)
        return (rng.uniform(225, 252) * (1 - ink) + grain).astype(np.uint8)
