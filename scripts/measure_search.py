"""Identification among many synthetic writers: measure_search.py GALLERY [WRITERS].

Each writer has one reference. An interrupted run goes on from what the gallery already holds.
"""

from sigtorch.parallel import process_map, use_one_thread_each

use_one_thread_each()

import resource
import statistics
import sys
import time
from pathlib import Path

import numpy as np

from sigtorch import Gallery
from sigtorch.console import track
from sigtorch.data.samples import Sample
from sigtorch.data.synthetic.writers import synthetic_writer
from sigtorch.models.search import shortlist

SEED, ASKED = 5, 1000  # no network has trained on this seed's writers

gallery, count = Gallery(sys.argv[1]), int([*sys.argv[2:], 100_000][0])


def signature(writer, number):
    return synthetic_writer(writer, number + 1, seed=SEED)[number].source


def enroll(writer):
    gallery.enroll(str(writer), signature(writer, 0), force=True)


present = set(gallery.writers()) if Path(sys.argv[1]).exists() else set()
lacking = [writer for writer in range(count) if str(writer) not in present]
list(track(process_map(enroll, lacking), "Enrolling", len(lacking)))
names, index = list(gallery.writers()), gallery.index()
listed, named, strangers_named, seconds = [], [], [], []
for at in np.random.default_rng(0).permutation(len(names))[:ASKED]:
    image = signature(int(names[at]), 1)
    described = [
        one.description for one in gallery.verifier.read(Sample.of(image)).measured.values()
    ]
    listed.append(
        any(at in shortlist(gallery.model, one[None], index.summaries) for one in described)
    )
    start = time.perf_counter()
    named.append(gallery.identify(image).writer == names[at])
    seconds.append(time.perf_counter() - start)
    strangers_named.append(gallery.identify(signature(count + at, 0)).writer is not None)
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
print(
    f"{len(names):,} synthetic writers, {len(named):,} asked: "
    f"on the shortlist {np.mean(listed):.1%}, named {np.mean(named):.1%}, "
    f"strangers named {np.mean(strangers_named):.1%}; "
    f"median {statistics.median(seconds):.3f} s, peak {peak:.2f} GB"
)
