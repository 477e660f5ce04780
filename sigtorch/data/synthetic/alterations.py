"""The same signature, as another pen or another scanner would have left it."""

from dataclasses import replace

import cv2
import numpy as np

from sigtorch.imaging.ink import darkness, find_ink, isolate, resize
from sigtorch.imaging.signature import Signature


def thicken(grey: np.ndarray, pixels: int) -> np.ndarray:
    return cv2.erode(grey, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (pixels + 1,) * 2))


def bitonal(grey: np.ndarray, zoom: float) -> np.ndarray:
    return cv2.threshold(resize(grey, zoom), 0, 255, cv2.THRESH_OTSU)[1]


def jpeg(grey: np.ndarray, zoom: float, quality: int = 70) -> np.ndarray:
    encoded = cv2.imencode(".jpg", resize(grey, zoom), [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_UNCHANGED))


def broken_up(grey: np.ndarray, lost: float, rng: np.random.Generator) -> np.ndarray:
    """Black and white, with gaps in the strokes, as too light a threshold leaves them."""
    cells = np.ceil(np.multiply(grey.shape, 110 / np.hypot(*grey.shape))).astype(int)
    luck = cv2.resize(rng.random(cells, np.float32), grey.shape[::-1])
    return 255 - 255 * (find_ink(darkness(grey)) & (luck > np.quantile(luck[::5, ::5], lost)))


def badly_cleaned(grey: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """With a few strokes nicked, and a few stubs of rules and print left on them."""
    inked, size, grey = np.argwhere(grey < 128)[:, ::-1], np.hypot(*grey.shape), grey.copy()
    for point in rng.choice(inked, rng.integers(2, 9)) if len(inked) else ():
        if rng.random() < 0.4:
            cv2.circle(grey, point, round(size * rng.uniform(0.005, 0.02)), 255, -1)
        else:
            reach = (
                size
                * rng.uniform(0.01, 0.05)
                * rng.normal((1, 0), (0.5, float(rng.choice([0, 0.7]))))
            )
            cv2.line(grey, point, (point + reach).astype(int), 40, max(1, round(size / 250)))
    return grey


def rescanned(signature: Signature, seed: int) -> Signature:
    """One of these alterations, at a random strength that the signature's own ink seeds."""
    rng = np.random.default_rng([int(signature.digest[:8], 16), seed])
    grey, size = (
        np.pad(255 - signature.dark, 12, constant_values=255),
        np.hypot(*signature.dark.shape),
    )
    match rng.integers(5):
        case 0:
            grey = thicken(grey, 2 * max(1, round(size / 600)))
        case 1:
            grey = bitonal(grey, min(1, rng.uniform(280, 450) / size))
        case 2:
            grey = broken_up(bitonal(grey, min(1, 450 / size)), rng.uniform(0.03, 0.2), rng)
        case 3:
            grey = badly_cleaned(grey, rng)
        case _:
            grey = jpeg(grey, min(1, rng.uniform(140, 280) / size))
    dark = darkness(grey)
    ink = find_ink(dark)
    return replace(signature, dark=isolate(dark, ink)) if ink.any() else signature
