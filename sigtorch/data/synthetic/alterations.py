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


def rescanned(signature: Signature, seed: int) -> Signature:
    """One of the three alterations, at a random strength that the signature's own ink seeds."""
    rng = np.random.default_rng([int(signature.digest[:8], 16), seed])
    grey, size = (
        np.pad(255 - signature.dark, 12, constant_values=255),
        np.hypot(*signature.dark.shape),
    )
    match rng.integers(3):
        case 0:
            grey = thicken(grey, 2 * max(1, round(size / 600)))
        case 1:
            grey = bitonal(grey, min(1, rng.uniform(280, 450) / size))
        case _:
            grey = jpeg(grey, min(1, rng.uniform(140, 280) / size))
    dark = darkness(grey)
    ink = find_ink(dark)
    return replace(signature, dark=isolate(dark, ink)) if ink.any() else signature
