"""Time each feature beside a baseline: benchmark.py SIGNATURES [GROUP ...].

SIGNATURES holds cedar/, bhsig260/ and ssbi/. It prints the rows of a Markdown table.
"""

from sigtorch.parallel import use_one_thread_each

use_one_thread_each()

import contextlib
import functools
import itertools
import os
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

import cv2
import httpx
import numpy as np
import psutil
import torch
import torchvision
from baseline_extract import count_masks
from skimage import measure, morphology

import sigtorch
from sigtorch.bulk.extractor import cropped_ink
from sigtorch.data.samples import Sample
from sigtorch.data.synthetic.writers import synthetic_writer
from sigtorch.features.fused import count_windows
from sigtorch.features.sets import Features
from sigtorch.imaging.ink import darkness, find_ink, isolate
from sigtorch.imaging.reading import read_pages
from sigtorch.imaging.signature import Signature
from sigtorch.imaging.thinning import thin
from sigtorch.models.rules3ext.induction import induce
from sigtorch.models.search import shortlist_size
from sigtorch.parallel import ordered_map

DATA, HERE = Path(sys.argv[1]).resolve(), Path(__file__).resolve().parent
SIGTORCH = [sys.executable, "-m", "sigtorch"]


def files(pattern):
    return sorted(map(str, DATA.glob(pattern)))


def each(work, items):
    """Seconds an item in this process, at the best of three passes."""
    work(items[0])
    return min(timeit.repeat(lambda: list(map(work, items)), number=1, repeat=3)) / len(items), None


def command(*arguments):
    """Seconds, and the peak memory of the process with its children."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(
        list(map(str, arguments)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    for tick in itertools.count():
        if process.poll() is not None:
            break
        with contextlib.suppress(psutil.Error):
            if tick % 25 == 0:
                peak = max(
                    peak, sum(p.memory_info().rss for p in [process, *process.children(True)])
                )
        time.sleep(0.01)
    assert process.returncode in (0, 1) or "verify" in arguments, arguments
    return time.perf_counter() - start, peak


def row(work, ours, baseline, theirs):
    def show(seconds):
        return f"{seconds:.3g} s" if seconds >= 1 else f"{1000 * seconds:.3g} ms"

    memory = f"{ours[1] / 1e6:.0f} MB" if ours[1] and ours[0] > 1 else ""  # too brief to sample
    cells = (work, show(ours[0]), baseline, show(theirs[0]), f"{theirs[0] / ours[0]:.2f}", memory)
    print("|", " | ".join(cells), "|", flush=True)


@functools.cache
def resnet(images=1):
    """A bare ResNet-18 at 96x336, in batches, on two cores."""
    if images > 1:
        return resnet()[0] * images, None
    network, batch = torchvision.models.resnet18().eval(), torch.rand(16, 3, 96, 336)
    torch.set_num_threads(2)
    with torch.inference_mode():
        seconds = each(network, [batch])[0] / len(batch)
    torch.set_num_threads(1)
    return seconds, None


def steps():
    for name, paths in (("crop", files("cedar/*/*")[::30]), ("page", files("ssbi/sheets/*")[:2])):
        decoding = each(lambda path: cv2.imread(path, cv2.IMREAD_UNCHANGED), paths)
        row(
            f"Read a {name}",
            each(lambda path: list(read_pages(path)), paths),
            "`cv2.imread`",
            decoding,
        )
        row(
            f"Locate and clean, {name}",
            each(sigtorch.locate, paths),
            "ResNet-18, one crop",
            resnet(),
        )
        inks = [cropped_ink(Sample.of(path)) for path in paths]
        row(
            f"Thin a {name}",
            each(thin, inks),
            "`skimage` `skeletonize`",
            each(morphology.skeletonize, inks),
        )
        opencv, darks = each(count_masks, inks), [[255 * ink] for ink in inks]
        row(f"Masks, fused, {name}", each(count_windows, inks), "`filter2D`, `calcHist`", opencv)
        row(f"Masks, conv2d, {name}", each(Features(["masks"]).of, darks), "the same", opencv)
        ellipse = each(lambda ink: measure.regionprops(ink)[0].eccentricity, inks)
        for features in ("moments", "block_orientation"):
            row(
                f"`{features}`, {name}",
                each(Features([features]).of, darks),
                "`regionprops` ellipse",
                ellipse,
            )


def rules():
    rng = np.random.default_rng(0)
    for examples, writers, target in ((144, 9, 0.1), (5000, 200, 5)):
        classes = np.arange(examples) % writers
        levels = rng.normal(rng.normal(4, 1.3, (writers, 15))[classes], 0.7).clip(0, 8).astype(int)
        slowest = max(
            each(functools.partial(induce, levels, classes), [least]) for least in (1, 10)
        )
        row(f"Induce rules, {examples:,} synthetic examples", slowest, "the target", (target,))


def linked(name, paths, count):
    Path(name).mkdir()
    for number, path in zip(range(count), itertools.cycle(paths)):
        os.symlink(path, f"{name}/{number}{Path(path).suffix}")
    return name


def extract():
    tiffs, pngs = files("bhsig260/Hindi/*/*"), files("cedar/*/*")
    for kind, paths, count in (
        ("TIFFs", tiffs, 5000),
        ("TIFFs", tiffs, 50_000),
        ("PNGs", pngs, 10_000),
    ):
        folder = linked(f"{kind}-{count}", paths, count)
        ours = command(*SIGTORCH, "extract", folder)
        for work in ("masks", "decode")[: 1 + (kind == "PNGs")]:
            theirs = command(sys.executable, HERE / "baseline_extract.py", folder, "out.csv", work)
            row(f"`extract`, {count:,} {kind}", ours, f"OpenCV script, {work}", theirs)


def listing(name, paths):
    rows = (f"{path},{Path(path).name.split('_')[1]}" for path in paths)
    Path(name).write_text("\n".join(["image,writer", *rows]))
    return name


@functools.cache
def enrolled():
    """A gallery of the CEDAR writers, the signatures left to question, and what enrolling took."""
    known = files("cedar/full_org/*_[1-5].png")
    took = command(*SIGTORCH, "enroll", "bank.db", "--from", listing("known.csv", known))
    rest = np.random.default_rng(0).permutation(sorted(set(files("cedar/*/*")) - set(known)))
    return rest.tolist(), len(known), took


def verify():
    rest, count, took = enrolled()
    row(f"`enroll --from`, {count} crops", took, "ResNet-18 on as many", resnet(count))
    for count in (len(rest) // 10, len(rest)):
        took = command(*SIGTORCH, "verify", "bank.db", "--from", listing("day.csv", rest[:count]))
        row(f"`verify --from`, {count:,} crops", took, "ResNet-18 on as many", resnet(count))

    def best(*arguments):
        return min(command(*arguments) for _ in range(3))

    torch_alone = best(sys.executable, "-c", "import torch")
    row(
        "`verify`, one image, cold",
        best(*SIGTORCH, "verify", "bank.db", "10", rest[0]),
        "`import torch`",
        torch_alone,
    )
    row("`--help`", best(*SIGTORCH, "--help"), "`import torch`", torch_alone)


def serve():
    paths = enrolled()[0][:40]
    direct = each(functools.partial(sigtorch.Gallery("bank.db").verify, "10"), paths)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    server = subprocess.Popen([*SIGTORCH, "serve", "bank.db", "--port", str(port)], **quiet)
    try:
        client = httpx.Client(
            base_url=f"http://127.0.0.1:{port}", transport=httpx.HTTPTransport(retries=8)
        )

        def post(path):
            client.post(
                "/verify", data={"writer": "10"}, files={"image": Path(path).read_bytes()}
            ).raise_for_status()

        row("HTTP `/verify`", each(post, paths), "`Gallery.verify`", direct)
    finally:
        server.terminate()


def identify():
    """Timed on copies of the CEDAR writers. What the shortlist loses is measured apart."""
    paths, gallery = enrolled()[0][:20], sigtorch.Gallery("large.db")
    with contextlib.closing(sqlite3.connect("bank.db")) as db:
        db.execute("VACUUM INTO 'large.db'")
    verifying = functools.partial(gallery.verify, "10")
    small, exhaustive = each(verifying, paths), each(gallery.identify, paths)
    row("`identify`, 30 writers", exhaustive, "the target", (0.2,))
    with contextlib.closing(sqlite3.connect("large.db")) as db, db:
        for copy in range(333):
            query = "SELECT writer || '-' || ?, model, summary, profile FROM descriptions LIMIT 30"
            rows = db.execute(query, [copy]).fetchall()
            db.executemany("INSERT INTO writers (name) VALUES (?)", [values[:1] for values in rows])
            db.executemany("INSERT INTO descriptions VALUES (?, ?, ?, ?)", rows)
    row("`identify`, 10,020 writers", each(gallery.identify, paths), "the target", (0.2,))
    row("`Gallery.verify`, 10,020 writers", each(verifying, paths), "30 writers", small)


def shortlist(writers=10_000, asked=1000):
    model = sigtorch.load_model()

    def summaries(number):
        signatures = []
        for sample in synthetic_writer(number, 1 + (number < asked), seed=5):
            dark = darkness(sample.source)
            signatures.append(
                Signature(isolate(dark, find_ink(dark)), sample.source, (0, 0, 0, 0), (0, 0))
            )
        return model.summarise(model.describe(model.measure(signatures)))

    rows = list(ordered_map(summaries, range(writers)))
    distances = torch.cdist(
        torch.stack([r[1] for r in rows[:asked]]), torch.stack([r[0] for r in rows])
    )
    missed = (distances < distances.diag()[:, None]).sum(1) >= shortlist_size(writers)
    print(
        f"The shortlist of {writers:,} synthetic writers missed {int(missed.sum())} of {asked:,}."
    )


def research():
    cedar = DATA / "cedar"
    baseline = resnet(len(files("cedar/*/*")))
    row(
        "`evaluate`, CEDAR",
        command(*SIGTORCH, "evaluate", cedar),
        "ResNet-18 on its images",
        baseline,
    )
    for model in ("mlp", "rules3ext"):
        for name, root in (("synthetic", "null"), ("CEDAR", cedar)):
            took = command(*SIGTORCH, "train", f"model={model}", f"data.root={root}")
            row(f"`train model={model}`, {name}", took, "the target", (90,))


GROUPS = (steps, rules, extract, verify, serve, identify, shortlist, research)

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        print(
            "| Work | Time | Baseline | Its time | Speed ratio | Peak memory |\n" + "|---" * 6 + "|"
        )
        for group in GROUPS:
            if group.__name__ in sys.argv[2:] or not sys.argv[2:]:
                group()
