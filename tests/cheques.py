"""Synthetic cheques for the back office's tests."""

import functools

import cv2
import numpy as np
from PIL import Image

from sigtorch.imaging.ink import darkness


def signed_cheque(*signatures):
    """The pixels of a cheque that the signatures' files sign from right to left."""
    page = np.full((900, 2000), 250, np.uint8)
    for row, text in enumerate(["FIRST COUNTY BANK", "Pay to the order of", "The sum of"]):
        cv2.putText(page, text, (60, 90 + 120 * row), cv2.FONT_HERSHEY_DUPLEX, 1.3, 40, 2, 16)
    for place, signature in enumerate(signatures):
        dark, left = darkness(np.asarray(Image.open(signature))), 1300 - 800 * place
        area = page[560 : 560 + dark.shape[0], left : left + dark.shape[1]]
        area[:] = area * (1 - dark / 255)
    return page


def cheque(path, *signatures):
    Image.fromarray(signed_cheque(*signatures)).save(path)
    return path


@functools.cache
def accepted(enrolled, signed, writer):
    """A writer's best signature that is not a reference."""
    best = max(signed(writer)[5:], key=lambda path: enrolled.verify(f"{writer:03}", path).score)
    assert enrolled.verify(f"{writer:03}", best)
    return best
