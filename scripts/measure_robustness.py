"""What other pens, scanners, turns and cheques cost: measure_robustness.py DATA/test SIGNATURES.

Each writer has five clean references. Only the questioned images are altered.
"""

from measuring import arguments, enrolled, equal_error, grey, on_all_cores, read_writers, share  # isort: skip

import io
import zlib
from functools import partial

import cv2
import numpy as np
from PIL import Image

from sigtorch.data.layouts import read_samples
from sigtorch.data.synthetic.alterations import bitonal, broken_up, jpeg, thicken
from sigtorch.data.synthetic.canvas import Canvas
from sigtorch.data.synthetic.lettering import Fonts
from sigtorch.data.synthetic.supplies import Supplies, ink_of
from sigtorch.imaging.boxes import frame_of
from sigtorch.imaging.ink import darkness, find_ink, resize

QUESTIONED = 6  # genuine images of each writer, and as many forgeries


def tilted(image, rng):
    paper = int(np.median(image))
    return Image.fromarray(image).rotate(rng.choice([-8, 8]), Image.BICUBIC, True, fillcolor=paper)


def shadowed(image, rng):
    edge = (np.arange(image.shape[1]) / image.shape[1] - rng.uniform(0.3, 0.7)) * 20
    return (image * (0.75 + 0.25 * np.tanh(edge))).astype(np.uint8)


def transparent(image, rng):
    return Image.fromarray(np.dstack([np.zeros_like(image)] * 3 + [darkness(image)]))


def blurred(image, rng):
    return cv2.GaussianBlur(image, (0, 0), np.hypot(*image.shape) / 120)


def halved(image, rng, margin):
    columns = np.nonzero(find_ink(darkness(image)))[1]
    cut, paper = int(np.quantile(columns, rng.uniform(0.45, 0.6))), int(np.median(image))
    return np.pad(
        image[:, :cut] if rng.random() < 0.5 else image[:, cut:], margin, constant_values=paper
    )


class Cheques:
    """SSBI's blanks, which no network has seen, filled in and scanned in one of three ways."""

    def __init__(self, signatures, test):
        rng, blanks = np.random.default_rng(0), signatures / "ssbi" / "cheque-zones.csv"
        self.blanks = read_samples(blanks, need_writers=False)
        self.supplies = Supplies.of(read_samples(test / "hindi"), Fonts(None), 10, rng)

    def __call__(self, image, rng, stamped=False):
        blank = self.blanks[rng.integers(len(self.blanks))]
        pixels = cv2.imread(str(blank.source))[..., ::-1]
        zoom = 1800 / pixels.shape[1]  # six inches at 300 dpi
        x, y, width, height = np.multiply(blank.zone.on(frame_of(pixels)), zoom)
        page = Canvas(*frame_of(pixels := resize(pixels, zoom)), self.supplies, rng)
        page.pixels, page.pen = pixels, rng.choice([(15, 15, 20), (25, 40, 150)])
        for kind, left, top, room in [
            ("name", 330, 0.33, 800),
            ("amount", 250, 0.46, 900),
            ("figures", 1430, 0.4, 280),
        ]:
            page.write(kind, left, top * page.height, 70, room, 0.3)
        ink = ink_of(image, None)
        ink = resize(
            ink, min(width / ink.shape[1], 1.2 * height / len(ink)) * rng.uniform(0.9, 1.15)
        )
        centre = rng.uniform(0.45, 0.6, 2) * (width, height) + (x, y)
        page.sign(ink, *centre)
        if stamped:
            page.stamp(centre, 300)
        flat = cv2.cvtColor(page.pixels, cv2.COLOR_RGB2GRAY)
        black = cv2.threshold(255 - darkness(resize(flat, 2 / 3)), 195, 255, cv2.THRESH_BINARY)[1]
        return [page.pixels, flat, black][rng.integers(3)]


def conditions(cheques):
    return {
        "clean": lambda image, rng: image,
        "another-pen": lambda image, rng: thicken(image, 2),
        "bitonal-200": lambda image, rng: bitonal(image, 2 / 3),
        "jpeg-100": lambda image, rng: jpeg(image, 1 / 3),
        "tilted-8": tilted,
        "shadow": shadowed,
        "transparent": transparent,
        "turned": lambda image, rng: np.rot90(image, rng.integers(1, 4)),
        "cheque": cheques,
        "cheque-stamp": partial(cheques, stamped=True),
        "blurred": blurred,
        "broken-up": lambda image, rng: broken_up(image, 0.5, rng),
        "cut-off": partial(halved, margin=0),
        "partial": partial(halved, margin=60),
    }


def two_pages(*paths):
    first, second = (Image.fromarray(grey(path)) for path in paths)
    first.save(file := io.BytesIO(), "TIFF", save_all=True, append_images=[second])
    return file.getvalue()


def verdicts(gallery, trials, alter):
    def judge(trial):
        writer, path = trial
        rng = np.random.default_rng(zlib.crc32(f"{writer.name}{path[-12:]}".encode()))
        return gallery.verify(writer.name, alter(grey(path), rng))

    return list(on_all_cores(judge, trials))


def main():
    options = arguments(__doc__, "signatures")
    writers = read_writers(options.data, options.writers)
    gallery, alterations = (
        enrolled(writers, options.model),
        conditions(Cheques(options.signatures, options.data)),
    )
    genuine = [(one, path) for one in writers for path in one.genuine[5:][:QUESTIONED]]
    forged = [(one, path) for one in writers for path in one.forged[:QUESTIONED]]
    clean = verdicts(gallery, genuine, alterations["clean"])
    print(f"{len(writers)} writers. EER is the mean of the collections. Genuine files:")
    for name in (name for name in alterations if name in (options.only or alterations)):
        own, others = (verdicts(gallery, trials, alterations[name]) for trials in (genuine, forged))
        rates = [
            equal_error(
                *(
                    [v for v, (w, _) in zip(*side, strict=True) if w.collection == collection]
                    for side in ((own, genuine), (others, forged))
                )
            )
            for collection in sorted({one.collection for one in writers})
        ]
        moved = [
            abs(a.similarity - b.similarity)
            for a, b in zip(own, clean, strict=True)
            if a.decision and b.decision
        ]
        print(
            f"{name:13} EER {np.mean(rates):5.1%}; accepted {share(own, 'accept')}, rejected "
            f"{share(own, 'reject')}, not judged {share(own, None)}; 95% of similarities "
            f"moved under {np.quantile(moved or [np.nan], 0.95):4.1f}; "
            f"forgeries accepted {share(others, 'accept')}",
            flush=True,
        )
    if "two-pages" in (options.only or ["two-pages"]):
        rng = np.random.default_rng(0)
        for name, second in {
            "a forgery": lambda one: rng.choice(one.forged),
            "a co-signer": lambda one: rng.choice(
                [w.genuine[0] for w in writers if w.collection == one.collection and w is not one]
            ),
        }.items():
            files = [(one.name, two_pages(path, second(one))) for one, path in genuine]
            found = list(on_all_cores(lambda file: gallery.verify(*file), files))
            print(f"With {name} on a second page: accepted {share(found, 'accept')}")


if __name__ == "__main__":
    main()
