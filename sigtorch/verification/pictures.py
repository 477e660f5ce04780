"""Pictures of the evidence, in RGB."""

import cv2
import numpy as np

from sigtorch.imaging.ink import darkness, resize
from sigtorch.imaging.signature import Signature
from sigtorch.verification.alignment import settle
from sigtorch.verification.outline import Outline

BLUE, ORANGE, RED, GREY = (20, 90, 220), (240, 130, 0), (215, 25, 25), (170, 170, 170)
WIDTH = 700
MARKED_SHARE = 0.2


def _paint(*layers: tuple[np.ndarray, tuple[int, int, int]]) -> np.ndarray:
    light = np.prod(
        [1 - dark[..., None] / 255 * (1 - np.array(colour) / 255) for dark, colour in layers], 0
    )
    return (255 * light).astype(np.uint8)


def kept_and_removed(signature: Signature) -> np.ndarray:
    removed = darkness(signature.scan) * (signature.dark == 0)
    return _paint((signature.dark, (0, 0, 0)), (removed, RED))


def overlay(questioned: Signature, reference: Signature) -> np.ndarray:
    """The two inks, moved, turned and scaled onto each other, and not otherwise bent."""
    start, target = Outline.of(questioned.trace).line[0], Outline.of(reference.trace).line
    settled = settle(start - start.mean() + target[0].mean(), target, (20, 15, 10, 6, 4, 2))[0]
    zoom = 0.85 * WIDTH / max(np.ptp(np.append(settled, target[0]).real), 1)
    both = np.append(settled, target[0]) * zoom
    corner = complex(both.real.min(), both.imag.min()) - 0.075 * WIDTH * (1 + 0.4j)
    size = (WIDTH, min(int(np.ptp(both.imag) + 0.06 * WIDTH), 4 * WIDTH))

    def moved(signature: Signature, points: np.ndarray) -> np.ndarray:
        turn, shift = np.polyfit(signature.trace.points, points * zoom - corner, 1)
        dark, turn = resize(signature.dark, abs(turn)), turn / abs(turn)
        motion = np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])
        return cv2.warpAffine(dark, motion, size)

    return _paint((moved(reference, target[0]), BLUE), (moved(questioned, settled), ORANGE))


def differing_strokes(signature: Signature, differences: np.ndarray) -> np.ndarray:
    """The ink in grey, with the parts that match the references worst in red."""
    zoom = WIDTH / max(signature.dark.shape)
    dark = resize(signature.dark, zoom)
    marked, reach = np.zeros_like(dark), max(3, round(5 * zoom / signature.trace.zoom))
    worst = differences > np.quantile(differences, 1 - MARKED_SHARE)
    for point in signature.trace.points[worst] * zoom:
        cv2.circle(marked, (round(point.real), round(point.imag)), reach, 1, -1)
    return _paint((dark * (1 - marked), GREY), (dark * marked, RED))
