"""The preprocessing steps of the two papers, each a switch."""

from dataclasses import dataclass

import cv2
import numpy as np

from sigtorch.imaging.ink import find_ink, resize
from sigtorch.imaging.signature import Signature
from sigtorch.imaging.specks import remove_specks
from sigtorch.imaging.thinning import thin

BLOCK = 32
GAIN_POWER = 0.45


def enhance(dark: np.ndarray) -> np.ndarray:
    """Strengthen each block's own dominant strokes: |IFFT(F |F|^k)|."""
    height, width = dark.shape
    padded = np.pad(dark, ((0, -height % BLOCK), (0, -width % BLOCK)))
    blocks = padded.reshape(len(padded) // BLOCK, BLOCK, -1, BLOCK).astype(np.float32)
    spectrum = np.fft.rfft2(blocks, axes=(1, 3))
    boosted = np.abs(np.fft.irfft2(spectrum * np.abs(spectrum) ** GAIN_POWER, axes=(1, 3)))
    # One scale for the whole image: a scale per block would turn blank paper into noise.
    boosted *= 255 / max(boosted.max(), 1)
    return boosted.reshape(padded.shape)[:height, :width].astype(np.uint8)


@dataclass(frozen=True)
class Preprocessing:
    segment: bool = True
    resize: int | None = None  # the longer side, in pixels
    enhance: bool = False
    binarise: bool = True
    denoise: bool = True
    thin: bool = False

    def stages(self, signature: Signature) -> dict[str, np.ndarray]:
        """The darkness map after each step that is switched on."""
        dark = signature.dark if self.segment else signature.uncropped()
        stages = {"segment" if self.segment else "flatten": dark}
        if self.resize:
            stages["resize"] = dark = resize(dark, self.resize / max(dark.shape))
        if self.enhance:
            stages["enhance"] = dark = enhance(dark)
        if self.binarise:
            stages["binarise"] = dark = find_ink(dark) * 255
        if self.denoise:
            ink = (dark > 0).view(np.uint8)
            stages["denoise"] = dark = cv2.multiply(dark, remove_specks(ink))
        if self.thin:
            stages["thin"] = thin(find_ink(dark)) * 255
        return stages

    def __call__(self, signature: Signature) -> np.ndarray:
        return self.stages(signature).popitem()[1]
