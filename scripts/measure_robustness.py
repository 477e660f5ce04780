"""What other pens, scanners and cheques cost.

    measure_robustness.py FOLDS DATA CHEQUES [CONDITION ...]

FOLDS is the output of cross_validate.py, and CHEQUES a CSV of blank cheques with their zones.
References stay clean, and each writer is scored by the fold that never saw it.
"""

from sigtorch.parallel import use_one_thread_each

use_one_thread_each()

import json
import sys
import zlib
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from sigtorch.data.synthetic.pages import INKS, STAMP_INKS, overprint
from sigtorch.gallery.enrolled import Enrolled
from sigtorch.gallery.judging import judge
from sigtorch.training.separator import EVERY_NTH_WRITER

from sigtorch import load_model
from sigtorch.data.layouts import read_samples
from sigtorch.data.synthetic import stationery
from sigtorch.data.synthetic.alterations import bitonal, jpeg, thicken
from sigtorch.errors import NotJudged
from sigtorch.evaluation.metrics import eer
from sigtorch.imaging.ink import darkness, resize
from sigtorch.imaging.reading import read_pages, to_grey
from sigtorch.parallel import ordered_map

WRITERS, QUESTIONED, REFERENCES = 24, 7, 5  # for each collection, writer and label
NOT_JUDGED = -99


def pixels(sample):
    return next(read_pages(sample.source))[1]


def turned(grey, degrees):
    return np.asarray(
        Image.fromarray(grey).rotate(degrees, Image.BICUBIC, True, fillcolor=int(np.median(grey)))
    )


def other_paper(sample):
    """CEDAR's genuine signatures are on darker paper than its forgeries: this swaps the two."""
    grey = to_grey(pixels(sample))
    return cv2.convertScaleAbs(grey, alpha=(239 if sample.forged else 253) / np.median(grey))


def on_cheque(sample, blank, rng, stamped=False):
    """The signature in a cheque's zone, in colour, in grey, or bitonal at 200 dpi."""
    page, (x, y, width, height) = pixels(blank), blank.zone
    zoom = 1800 / page.shape[1]  # a six-inch cheque at 300 dpi
    page, zone = resize(page, zoom), np.array([x, y, width, height]) * zoom
    left, top, width, height = sample.signatures()[0].box
    ink = darkness(to_grey(pixels(sample)))[top : top + height, left : left + width]
    ink = resize(ink, min(zone[2] / width, zone[3] / height) * rng.uniform(0.9, 1.15))
    layer, centre = (
        np.zeros(page.shape[:2], np.uint8),
        zone[:2] + zone[2:] * rng.uniform(0.45, 0.6, 2),
    )
    stationery.place(layer, cv2.normalize(ink, None, 0, 255, cv2.NORM_MINMAX), centre)
    page = overprint(page, layer, rng.choice(INKS[:3]))
    if stamped:
        layer[:] = 0
        stationery.place(layer, stationery.stamp((330, 400), rng), centre)
        page = overprint(page, layer, rng.choice(STAMP_INKS[:4]), 0.7)
    match rng.integers(3):
        case 1:
            page = to_grey(page)
        case 2:
            flat, zone = 255 - darkness(resize(to_grey(page), 2 / 3)), zone * 2 / 3
            page = cv2.threshold(flat, 195, 255, cv2.THRESH_BINARY)[1]
    return replace(sample, source=page, zone=tuple(zone.astype(int).tolist()))


def conditions(blanks):
    def altered(change):
        return lambda sample, rng: replace(sample, source=change(to_grey(pixels(sample)), rng))

    def cheque(sample, rng, **options):
        return on_cheque(sample, blanks[rng.integers(len(blanks))], rng, **options)

    return {
        "clean": lambda sample, rng: sample,
        "thickened": altered(lambda grey, rng: thicken(grey, 2)),
        "bitonal-200": altered(lambda grey, rng: bitonal(grey, 2 / 3)),
        "jpeg-100": altered(lambda grey, rng: jpeg(grey, 1 / 3)),
        "tilted-10": altered(lambda grey, rng: turned(grey, rng.choice([-10, 10]))),
        "paper": lambda sample, rng: replace(sample, source=other_paper(sample)),
        "cheque-zone": cheque,
        "cheque-page": lambda sample, rng: replace(cheque(sample, rng), zone=None),
        "cheque-stamp": lambda sample, rng: cheque(sample, rng, stamped=True),
    }


def prepare(model, samples):
    """A writer's enrolment, and the genuine and forged samples to question."""
    rng, distinct = np.random.default_rng(0), {}
    shuffled = [samples[index] for index in rng.permutation(len(samples))]
    for sample in (sample for sample in shuffled if not sample.forged):
        if len(distinct) < REFERENCES + QUESTIONED:
            try:
                signature = sample.signatures()[0]
            except NotJudged:
                continue
            distinct.setdefault(signature.digest, (sample, signature))
    genuine, signatures = zip(*distinct.values(), strict=True)
    forged = [sample for sample in shuffled if sample.forged][:QUESTIONED]
    return model, Enrolled.of(model, signatures[:REFERENCES]), [*genuine[REFERENCES:], *forged]


def measure(writers, alter):
    def one(case):
        model, enrolled, sample = case
        rng = np.random.default_rng(zlib.crc32(Path(sample.image).name.encode()))
        return sample.forged, judge(model, alter(sample, rng), enrolled).verdict

    cases = [
        (model, enrolled, sample) for model, enrolled, samples in writers for sample in samples
    ]
    labels, verdicts = zip(*ordered_map(one, cases), strict=True)
    forged, accepted = np.array(labels), np.array(list(map(bool, verdicts)))
    scores = np.array([NOT_JUDGED if v.score is None else v.score for v in verdicts])
    return (
        f"EER {eer(scores[~forged], scores[forged]):6.1%}, "
        f"accepted {accepted[~forged].mean():.1%} genuine, {accepted[forged].mean():.1%} forged; "
        f"{sum(scores == NOT_JUDGED)} of {len(scores)} not judged"
    )


def main(folds, data, cheques, *chosen):
    samples, models = read_samples(data), {}
    for number, fold in enumerate(json.loads(Path(folds, "figures.json").read_text())["folds"], 1):
        models |= dict.fromkeys(fold, load_model(Path(folds, f"fold-{number}.safetensors")))
    seen_by_separator = sorted({sample.writer for sample in samples})[::EVERY_NTH_WRITER]
    everything = conditions(read_samples(cheques, need_writers=False))
    for collection in ("cedar", "Bengali", "Hindi"):
        names = sorted(
            {s.writer for s in samples if s.collection == collection} - set(seen_by_separator)
        )
        writers = [
            prepare(models[name], [s for s in samples if s.writer == name])
            for name in names[:WRITERS]
        ]
        for condition in chosen or everything:
            if collection == "cedar" or condition not in ("paper", "cheque-stamp"):
                print(
                    f"{collection:8}{condition:13}{measure(writers, everything[condition])}",
                    flush=True,
                )


if __name__ == "__main__":
    main(*sys.argv[1:])
