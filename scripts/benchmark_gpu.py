"""Time commands on a GPU beside all of the same machine's cores: benchmark_gpu.py DATA/pages."""

from benchmark import DATA, SIGTORCH, command, files, linked, listing, row, run  # isort: skip

import contextlib
import itertools
import tempfile
from collections import defaultdict

from sigtorch.data.layouts import read_samples
from sigtorch.data.samples import Sample

CROPS, EXTRACTED = 1500, 20_000


def both(work, *arguments):
    on_gpu, on_cpu = (command(*arguments, "--device", device) for device in ("cuda", "cpu"))
    row(work, on_gpu, "`--device cpu`", on_cpu, 1)


if __name__ == "__main__":
    writers = defaultdict(list)
    for one in read_samples(DATA / "inks"):
        writers[one.writer].append(one)
    signed = [own for own in writers.values() if len(own) > 5]
    crops = [one for own in signed for one in own[5:]][:CROPS]
    pages = zip(files("*.tif"), itertools.cycle(crops))
    letters = [Sample(path, path, one.writer) for path, one in pages]
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        known = listing("known.csv", [one for own in signed for one in own[:5]])
        run(*SIGTORCH, "enroll", "bank.db", "--from", known, "--force")
        for name, samples in {"crops": crops, "letters": letters}.items():
            day = listing("day.csv", samples)
            both(f"`verify --from`, {len(samples):,} {name}", "verify", "bank.db", "--from", day)
        folder = linked("many", [one.source for one in crops], EXTRACTED)
        both(f"`extract --features all`, {EXTRACTED:,} crops", "extract", folder, "--features=all")
