"""Compose handwriting onto generated stationery, and scan the result badly."""

import cv2
import numpy as np
from numpy.random import Generator

from sigtorch.data.synthetic import stationery
from sigtorch.data.synthetic.stationery import Shape

INKS = np.array([(15, 15, 20), (25, 40, 150), (20, 25, 90), (185, 30, 40), (90, 90, 95)])
STAMP_INKS = np.array([(90, 50, 160), (40, 70, 190), (200, 40, 50), (30, 130, 80), (30, 30, 30)])


def overprint(
    page: np.ndarray, cover: np.ndarray, colour: np.ndarray, strength: float = 1
) -> np.ndarray:
    """Ink absorbs light, so layers multiply."""
    absorbed = np.linspace(0, strength, 256)[:, None] * (255 - np.clip(colour, 0, 255))
    passed = cv2.LUT(cv2.merge([cover] * 3), (255 - absorbed).astype(np.uint8)[None])
    return cv2.multiply(page, passed, scale=1 / 255)


def blank_page(shape: Shape, rng: Generator) -> np.ndarray:
    """A piece of an unsigned cheque or form, in RGB."""
    tints = 255 - rng.uniform(0, rng.choice([8, 40, 80]), (2, 2, 3))
    page = cv2.resize(tints.astype(np.uint8), shape[::-1])
    if rng.random() < 0.4:
        strength = rng.uniform(0.05, rng.choice([0.3, 0.8]))
        page = overprint(page, stationery.pattern(shape, rng), rng.uniform(0, 200, 3), strength)
    print_ink = rng.uniform(0, 130, 3) if rng.random() < 0.3 else np.full(3, rng.uniform(0, 120))
    page = overprint(page, stationery.form(shape, rng), print_ink)
    if rng.random() < 0.45:
        colour = rng.choice(STAMP_INKS) + rng.normal(0, 15, 3)
        page = overprint(page, stationery.stamp(shape, rng), colour, rng.uniform(0.5, 1))
    return page


def write(ink: np.ndarray, shape: Shape, rng: Generator) -> np.ndarray:
    """A layer with the signature somewhere on it, at some size and with some pen."""
    zoom = rng.uniform(65, 330) / np.sqrt(ink.size)
    if rng.random() < 0.2:
        ink = cv2.dilate(ink, np.ones((3, 3), np.uint8))
    across, down = zoom * rng.lognormal(0, 0.12, 2)
    ink = cv2.resize(ink, None, None, across, down, cv2.INTER_AREA if zoom < 1 else 1)
    layer, tilt = np.zeros(shape, np.uint8), rng.normal(0, rng.choice([4, 4, 15, 60]))
    stationery.place(layer, ink, rng.uniform(0.25, 0.75, 2) * shape[::-1], tilt)
    return cv2.convertScaleAbs(layer, alpha=rng.uniform(1, 1.6))


def scan(page: np.ndarray, rng: Generator) -> np.ndarray:
    """The page as colour, grey or bitonal capture leaves it."""
    shape, kind = page.shape[:2], rng.random()
    if rng.random() < 0.4:
        zoom = rng.uniform(0.4, 0.9)
        page = cv2.resize(page, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    noise = rng.standard_normal(page.shape[:2], np.float32) * rng.uniform(0, 4) ** 1.3
    if kind < 0.3:
        grey = cv2.cvtColor(page, cv2.COLOR_RGB2GRAY)
        paper, darkest = np.median(grey[::4, ::4]), float(grey.min())
        cut = paper - max(20, (paper - darkest) * rng.uniform(0.2, 0.55))
        white = (grey + noise > cut) & (
            rng.random(grey.shape, np.float32) > rng.choice([0, 0, 2e-3])
        )
        page = cv2.merge([white.astype(np.uint8) * 255] * 3)
    else:
        light = rng.uniform(rng.choice([0.95, 0.95, 0.5]), 1, (3, 4)).astype(np.float32)
        light = cv2.resize(light, page.shape[1::-1])
        page = np.clip(page * light[..., None] + noise[..., None], 0, 255).astype(np.uint8)
        if kind < 0.6:
            page = cv2.merge([cv2.cvtColor(page, cv2.COLOR_RGB2GRAY)] * 3)
        if rng.random() < 0.4:
            jpeg = cv2.imencode(".jpg", page, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(45, 95))])
            page = np.asarray(cv2.imdecode(jpeg[1], cv2.IMREAD_COLOR))
    return cv2.resize(page, shape[::-1])


def signed_page(ink: np.ndarray, shape: Shape, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    """A scanned page and its handwriting layer. Some are unsigned, and some have no print."""
    kind = rng.random()
    page = np.full((*shape, 3), 250, np.uint8) if kind < 0.18 else blank_page(shape, rng)
    layer = np.zeros(shape, np.uint8) if kind > 0.88 else write(ink, shape, rng)
    strength = rng.uniform(0.25, 0.6) if rng.random() < 0.15 else rng.uniform(0.8, 1)
    page = overprint(page, layer, rng.choice(INKS) + rng.normal(0, 10, 3), strength)
    return scan(page, rng), layer
