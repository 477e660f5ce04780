"""Identification and copy detection through a gallery: measure_gallery.py FOLDS DATA.

For each fold of cross_validate.py, three in four of its unseen writers are enrolled with five
references, and the others are strangers.
"""

from sigtorch.parallel import use_one_thread_each

use_one_thread_each()

import json
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
from measure_robustness import pixels, turned

from sigtorch import Gallery
from sigtorch.data.layouts import read_samples
from sigtorch.data.synthetic.alterations import jpeg
from sigtorch.imaging.reading import to_grey

REFERENCES, QUESTIONED = 5, 4


def altered_copy(grey, rng):
    """Trimmed by up to a fifth, rescaled, stretched, turned, paler, and recompressed."""
    inked = np.flatnonzero((grey < 180).sum(0) > 2)
    grey = grey[:, inked[0] + int(rng.uniform(0, 0.2) * np.ptp(inked)) :]
    grey = cv2.resize(grey, None, fx=rng.uniform(0.92, 1.08), fy=1)
    return jpeg(128 + turned(grey, rng.uniform(-15, 15)) // 2, rng.uniform(0.5, 1.2), 60)


def main(folds, data):
    rng, genuine, tally = np.random.default_rng(0), defaultdict(dict), defaultdict(list)
    for sample in (sample for sample in read_samples(data) if not sample.forged):
        genuine[sample.writer].setdefault(Path(sample.source).read_bytes(), sample)
    for number, fold in enumerate(json.loads(Path(folds, "figures.json").read_text())["folds"], 1):
        samples = {name: rng.permutation([*genuine[name].values()]) for name in fold}
        strangers = fold[::4]
        with tempfile.TemporaryDirectory() as scratch:
            gallery = Gallery(Path(scratch, "g.db"), Path(folds, f"fold-{number}.safetensors"))
            for name in (name for name in fold if name not in strangers):
                results = gallery.enroll(name, [s.source for s in samples[name][:REFERENCES]])
                tally["references with a warning"] += [bool(r.warnings) for r in results]
                copy = gallery.verify(name, altered_copy(to_grey(pixels(samples[name][0])), rng))
                tally["altered copies flagged"].append(copy.flags == ["copy"])
            for name in fold:
                for sample in samples[name][REFERENCES:][:QUESTIONED]:
                    found = gallery.identify(sample.source)
                    if name in strangers:
                        tally["strangers called nobody"].append(found.writer is None)
                        continue
                    tally["right at rank 1"].append(
                        [c.writer for c in found.candidates[:1]] == [name]
                    )
                    tally["right, and named"].append(found.writer == name)
                    tally["real repeats flagged"].append(bool(found.flags))
                    if found.flags:
                        print("Flagged:", sample.image)
    for name, outcomes in tally.items():
        print(f"{name}: {sum(outcomes)} of {len(outcomes)} ({np.mean(outcomes):.1%})")


if __name__ == "__main__":
    main(*sys.argv[1:])
