"""How often altered copies and real repeats are flagged as copies of five references.

Every second writer of each collection is for tuning. The tables count the others.
"""

from sigtorch.parallel import use_one_thread_each

use_one_thread_each()

import argparse
import time
import zlib
from collections import defaultdict
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from sigtorch.data.layouts import read_samples
from sigtorch.data.synthetic.alterations import bitonal, jpeg
from sigtorch.data.synthetic.bending import curl, perspective, warp
from sigtorch.data.synthetic.writers import synthetic_samples
from sigtorch.imaging.ink import darkness, find_ink, isolate, resize
from sigtorch.imaging.marks import remove_strays
from sigtorch.imaging.tracing import trace
from sigtorch.verification.copies import THRESHOLD, CopyCheck
from sigtorch.verification.outline import Outline

COLLECTIONS = ("cedar", "bhsig260/Bengali", "bhsig260/Hindi", "sigcomp2009", "nisdcc", "utsig")
REFERENCES = 5


def turned(grey, rng):
    paper = int(np.median(grey))
    image = Image.fromarray(grey).rotate(rng.uniform(0, 360), Image.BICUBIC, True, fillcolor=paper)
    return np.asarray(image)


def stretched_and_trimmed(grey, rng):
    inked = np.flatnonzero(remove_strays(find_ink(darkness(grey))).any(0))
    trimmed = grey[:, inked[0] + np.ptp(inked) // 5 :]
    return cv2.resize(trimmed, None, fx=rng.uniform(0.88, 1.12), fy=1)


def crossed(grey, rng):
    """With a straight stroke, half as long as the signature, drawn from its middle."""
    inked = np.argwhere(remove_strays(find_ink(darkness(grey))))[:, ::-1]
    start, angle = inked.mean(0), rng.uniform(0, 2 * np.pi)
    end = start + np.ptp(inked[:, 0]) / 2 * np.array([np.cos(angle), np.sin(angle)])
    return cv2.line(grey.copy(), start.astype(int), end.astype(int), int(grey.min()), 3)


ALTERATIONS = {
    "turned": turned,
    "shrunk to 0.6, turned": lambda grey, rng: turned(resize(grey, 0.6), rng),
    "crossed by a stroke": crossed,
    "stretched, trimmed by a fifth": stretched_and_trimmed,
    "perspective 10%": partial(perspective, share=0.1),
    "curl 10%": partial(curl, share=0.1),
    **{
        f"warp 4 px {name}, sigma {sigma}": partial(warp, pixels=4, smoothness=sigma, peak=peak)
        for name, peak in (("peak", True), ("RMS", False))
        for sigma in (15, 30, 60)
    },
}
LOSSES = {
    "JPEG": partial(jpeg, zoom=1, quality=30),
    "rescaled": partial(resize, zoom=0.6),
    "thresholded": partial(bitonal, zoom=0.8),
}


def outline_of(grey):
    dark = darkness(grey)
    return Outline.of(trace(isolate(dark, remove_strays(find_ink(dark)))))


def genuine_images(samples):
    """Each writer's genuine images by name, without exact duplicates."""
    writers = defaultdict(list)
    for sample in (sample for sample in samples if not sample.forged):
        writers[sample.writer].append(sample)
    for own in writers.values():
        distinct = {}
        for sample in own:
            source = sample.source
            grey = cv2.imread(source, cv2.IMREAD_GRAYSCALE) if isinstance(source, str) else source
            distinct.setdefault(grey.tobytes(), (sample.image, grey))
        yield dict(distinct.values())


def writer_trials(collection, images, loss, rng):
    """Yield (row, column, image name, questioned outline, reference outlines) for one writer."""
    names = rng.permutation(list(images))
    outlines = [outline_of(images[name]) for name in names]
    for index, name in enumerate(names):
        # Each genuine image meets the five before it, so that no pair is counted twice.
        references = outlines[max(0, index - REFERENCES) : index]
        if len(references) == REFERENCES:
            yield collection, "repeats", name, outlines[index], references
        elif len(names) <= REFERENCES:  # too few for that, so it meets all the others
            yield (
                collection,
                "repeats",
                name,
                outlines[index],
                outlines[:index] + outlines[index + 1 :],
            )

    def copies(row, name, copy, references):
        yield row, "alone", name, outline_of(copy), references
        yield row, loss, name, outline_of(LOSSES[loss](copy)), references

    for row, alter in ALTERATIONS.items():
        name = rng.choice(names[:REFERENCES])
        yield from copies(row, name, alter(images[name], rng=rng), outlines[:REFERENCES])
    first, second = (perspective(images[names[0]], 0.1, rng) for _ in range(2))
    references = [outline_of(first), *outlines[1:REFERENCES]]
    yield from copies("two photos, each at 10%", names[0], second, references)


def make_trials(folder, tuning):
    collections = {name: read_samples(folder / name) for name in COLLECTIONS}
    collections["synthetic"] = synthetic_samples(60, 20, 0)
    for collection, samples in collections.items():
        for number, images in enumerate(genuine_images(samples)):
            if (number % 2 == 0) == tuning and len(images) > 1:
                rng = np.random.default_rng([zlib.crc32(collection.encode()), number])
                loss = list(LOSSES)[number % len(LOSSES)]
                yield from writer_trials(collection, images, loss, rng)


def report(trials):
    scores, seconds, flagged = defaultdict(lambda: defaultdict(list)), defaultdict(list), []
    for row, column, name, questioned, references in trials:
        start = time.process_time()
        score = CopyCheck().score(questioned, references)
        seconds[row].append(time.process_time() - start)
        scores[row][column].append(score)
        if column == "repeats" and score >= THRESHOLD:
            flagged.append(f"{score:.2f} {name}")

    def cell(values):
        hits = np.array(values) >= THRESHOLD
        return f"{hits.mean():.1%} of {len(hits)}"

    def line(row, *cells):
        print(f"{row:32}" + "".join(f"{text:>16}" for text in cells))

    columns = ["alone", *LOSSES]
    line("Copies flagged", *columns, "mean ms")
    for row in (row for row in scores if "alone" in scores[row]):
        cells = [cell(scores[row][column]) for column in columns]
        line(row, *cells, f"{1000 * np.mean(seconds[row]):.1f}")
    line("\nReal repeats", "flagged", "99.5% score", "mean ms")
    for row in (row for row in scores if "repeats" in scores[row]):
        own = scores[row]["repeats"]
        line(
            row, cell(own), f"{np.quantile(own, 0.995):.3f}", f"{1000 * np.mean(seconds[row]):.1f}"
        )
    print(f"\nRepeats that scored {THRESHOLD} or more:", *flagged, sep="\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder of collections")
    parser.add_argument("--tuning", action="store_true", help="count the tuning writers instead")
    options = parser.parse_args()
    report(make_trials(options.folder, options.tuning))


if __name__ == "__main__":
    main()
