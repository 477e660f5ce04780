"""The figures behind the checks that need no network: fit_checks.py DATA/train DATA/fonts."""

from measuring import arguments, grey, read_writers  # isort: skip


import numpy as np
from measure_robustness import halved
from PIL import Image, ImageDraw, ImageFont

from sigtorch import load_model
from sigtorch.data.synthetic.supplies import ink_of
from sigtorch.detection.quality import blur_of
from sigtorch.imaging.signature import Signature
from sigtorch.verification.documents import Measured
from sigtorch.verification.matcher import PIECE_LIKENESS, PLAIN, intricacy, piece_likeness

options, rng = arguments(__doc__, "fonts"), np.random.default_rng(0)
model, fonts = load_model(options.model), sorted((options.fonts / "hand").iterdir())


def measured(image):
    dark = np.pad(ink_of(image, None), 8)
    return Measured.of(model, Signature(dark, dark, (0, 0, 0, 0), (0, 0)))


def initials():
    image, font = Image.new("L", (500, 300), 255), ImageFont.truetype(rng.choice(fonts), 150)
    ImageDraw.Draw(image).text((50, 30), "".join(rng.choice([*"ABCDEFGHJKLMNPRSTVW"], 2)), 0, font)
    return measured(np.asarray(image))


def show(name, values, *shares):
    print(f"{name}:", ", ".join(f"{s:.1%} under {np.quantile(values, s):.3f}" for s in shares))


writers = read_writers(options.data, options.writers)
signed = [[measured(grey(path)) for path in writer.genuine[:6]] for writer in writers]
every = [one for own in signed for one in own]
show("Blur", [blur_of(one.signature) for one in every], 0.99, 0.999)
show(
    "Pieces for each radius",
    [one.signature.trace.pieces / one.length for one in every],
    0.99,
    0.999,
)
show("Writers' intricacy", [np.median([*map(intricacy, own)]) for own in signed], 0.03)
plain = np.mean([intricacy(initials()) < PLAIN for _ in range(300)])
print(f"Initials in handwriting fonts that are called simple: {plain:.0%}")
outlines = [[one.outline for one in own] for own in signed]
own_likeness = [own[0].layouts[0] @ one.layouts[0] for own in outlines for one in own[1:]]
show("Layout likeness to one own reference", own_likeness, 0.005)
halves = [[measured(halved(grey(w.genuine[5]), rng, 60)).outline] for w in writers]
for name, asked in {"Halves": halves, "Strangers": outlines[1:]}.items():
    likeness = [
        piece_likeness(
            one.layouts[0],
            np.array([known.layouts[0] for known in own[:5]]),
            np.array([known.piece_layouts for known in own[:5]]),
        )
        for own, others in zip(outlines, asked, strict=False)
        for one in others
    ]
    print(f"{name} that are taken for a piece: {np.mean(np.array(likeness) > PIECE_LIKENESS):.1%}")
