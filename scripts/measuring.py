"""What the measuring scripts share. They reach the product only through its public API."""

from sigtorch.parallel import process_map, use_one_thread_each

use_one_thread_each()

import argparse
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from sigtorch import Gallery
from sigtorch.data.layouts import read_samples
from sigtorch.evaluation.metrics import eer

SCRATCH = tempfile.TemporaryDirectory()


@dataclass
class Writer:
    name: str
    collection: str
    genuine: list[str]  # paths, shuffled, without exact duplicates
    forged: list[str]


def arguments(description, *more):
    parser = argparse.ArgumentParser(description=description)
    for name in ("data", *more):
        parser.add_argument(name, type=Path)
    parser.add_argument("only", nargs="*", help="the rows to measure; by default all")
    parser.add_argument("--model", type=Path)
    parser.add_argument("--writers", type=int, default=12, help="the most from each collection")
    return parser.parse_args()


def read_writers(folder, most, least=9):
    """Writers with forgeries and at least `least` genuine files."""
    rng, files, found = np.random.default_rng(0), defaultdict(dict), defaultdict(list)
    for sample in read_samples(folder):
        files[sample.collection, sample.writer].setdefault(Path(sample.source).read_bytes(), sample)
    for (collection, name), own in files.items():
        shuffled = rng.permutation([*own.values()])
        genuine, forged = ([s.source for s in shuffled if s.forged == label] for label in (0, 1))
        if len(genuine) >= least and forged:
            found[collection].append(Writer(name, collection, genuine, forged))
    return [writer for own in found.values() for writer in own[:most]]


def on_all_cores(work, items):
    items = list(items)
    return list(process_map(lambda at: work(items[at]), range(len(items))))


def new_gallery(model):
    return Gallery(Path(tempfile.mkdtemp(dir=SCRATCH.name), "gallery.db"), model)


def enrolled(writers, model, references=5):
    gallery = new_gallery(model)
    list(on_all_cores(lambda one: gallery.enroll(one.name, one.genuine[:references]), writers))
    return gallery


def grey(path):
    return cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)


def share(verdicts, *outcomes):
    """Of those with any of these decisions. None stands for no decision."""
    return f"{np.mean([verdict.decision in outcomes for verdict in verdicts]):6.1%}"


def equal_error(genuine, impostors):
    """A file that is not judged has the lowest score."""
    scores = (
        [-np.inf if v.score is None else v.score for v in own] for own in (genuine, impostors)
    )
    return eer(*map(np.array, scores))
