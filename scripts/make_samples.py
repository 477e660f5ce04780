"""Write one synthetic writer's cards, a genuine signature and a forgery: make_samples.py FOLDER."""

import sys
from pathlib import Path

from PIL import Image

from sigtorch.data.synthetic.writers import synthetic_writer

NAMES = [*(f"card-{number}" for number in range(1, 6)), "genuine", "forged"]

folder = Path(sys.argv[1])
folder.mkdir(parents=True, exist_ok=True)
for name, sample in zip(NAMES, synthetic_writer(13, genuine=6, forged=1), strict=True):
    Image.fromarray(sample.source).save(folder / f"{name}.png")
