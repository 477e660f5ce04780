"""Time each feature beside its baseline: benchmark.py SIGNATURES [GROUP ...].

It prints the rows of the table in docs/speed.md. Each time is the median of alternating runs.
"""

from sigtorch.parallel import CORES, use_one_thread_each

use_one_thread_each()

import contextlib
import csv
import functools
import http.client
import itertools
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import httpx
import numpy as np
import psutil
import torch
import torchvision
from baseline_extract import count_masks
from skimage import measure

from sigtorch.bulk.extractor import cropped_ink
from sigtorch.data.layouts import read_samples
from sigtorch.data.samples import Sample
from sigtorch.features.fused import count_windows
from sigtorch.features.sets import Features

DATA, HERE = Path(sys.argv[1]).resolve(), Path(__file__).resolve().parent
SIGTORCH = [sys.executable, "-m", "sigtorch"]
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
RUNS, CROPS, LETTERS, CLIENTS = 3, 3000, 400, 8
CROP, PAGE = (16, 3, 96, 336), (1, 3, 640, 640)
peaks = []  # of the commands since the last row


def files(pattern):
    return sorted(map(str, DATA.glob(pattern)))


def timed(work, *arguments):
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def each(work, items):
    """What gives the seconds for an item, warm and in this process."""
    work(items[0])
    return lambda: timed(lambda: list(map(work, items))) / len(items)


def run(*arguments):
    """Run a command, and note its peak memory with its children's. Shared pages count once."""
    process, peak = psutil.Popen(list(map(str, arguments)), **QUIET), 0
    for tick in itertools.count(1):
        if process.poll() is not None:
            break
        with contextlib.suppress(psutil.Error):
            if tick % 100 == 0:
                family = [process, *process.children(True)]
                peak = max(peak, sum(one.memory_full_info().pss for one in family))
        time.sleep(0.01)
    assert process.returncode == 0 or {"verify", "enroll"} & set(arguments), arguments
    peaks.append(peak)


def command(*arguments):
    return lambda: timed(run, *SIGTORCH, *arguments)


def script(*arguments):
    """A baseline's command, whose memory is not reported."""
    return lambda: timed(subprocess.check_call, [sys.executable, *map(str, arguments)])


def resnet(shape, images):
    """What gives the seconds of a bare ResNet-18 on every core, from a sample of the batches."""
    network, batch = torchvision.models.resnet18().eval(), torch.rand(shape)

    @torch.inference_mode()
    def seconds():
        torch.set_num_threads(CORES)
        taken = each(network, [batch] * 12)()
        torch.set_num_threads(1)
        return taken * images / len(batch)

    return seconds


def row(work, ours, baseline, theirs, runs=RUNS):
    def show(seconds):
        return f"{seconds:.3g} s" if seconds >= 1 else f"{1000 * seconds:.3g} ms"

    peaks.clear()
    own, other = map(
        statistics.median, zip(*((ours(), theirs()) for _ in range(runs)), strict=True)
    )
    memory = f"{max(peaks) / 1e6:.0f} MB" if own > 2 and peaks else ""
    cells = (work, show(own), baseline, show(other), f"{other / own:.2f}", memory)
    print("|", " | ".join(cells), "|", flush=True)


def listing(name, samples):
    with open(name, "w", newline="") as file:
        rows = [(s.source, s.writer, "forged" if s.forged else "genuine") for s in samples]
        csv.writer(file).writerows([("image", "writer", "label"), *rows])
    return name


def linked(name, paths, count):
    Path(name).mkdir()
    for number, path in zip(range(count), itertools.cycle(paths)):
        Path(f"{name}/{number}{Path(path).suffix}").symlink_to(path)
    return name


@functools.cache
def signed():
    """The crops of CEDAR and BHSig260, by writer."""
    writers = defaultdict(list)
    for folder in ("cedar", "bhsig260/Bengali", "bhsig260/Hindi"):
        for one in read_samples(DATA / folder):
            name = f"{folder}-{one.writer}"
            writers[name].append(Sample(one.image, one.source, name, one.forged))
    return [[*writers.values()][at] for at in np.random.default_rng(0).permutation(len(writers))]


def genuine(own):
    return [one for one in own if not one.forged]


@functools.cache
def day():
    """Crops in random order, of writers who each have five other references in bank.db."""
    known = [one for own in signed() for one in genuine(own)[:5]]
    run(*SIGTORCH, "enroll", "bank.db", "--from", listing("known.csv", known))
    rest = sorted({one for own in signed() for one in own} - set(known), key=str)
    return [rest[at] for at in np.random.default_rng(0).permutation(len(rest))[:CROPS]]


def verifying(samples, name="day.csv"):
    return command("verify", "bank.db", "--from", listing(name, samples), "--json")


def crops():
    for count in (CROPS // 10, CROPS):
        ours = verifying(day()[:count])
        row(f"`verify --from`, {count:,} crops", ours, "ResNet-18, crop", resnet(CROP, count))


def fine():
    """CEDAR's crops, redrawn at 400 dpi in blue ink on grainy paper."""
    rng, scans = np.random.default_rng(0), []
    Path("fine").mkdir()
    for number, one in enumerate(one for one in day() if one.writer.startswith("cedar")):
        grey = cv2.resize(cv2.imread(one.source, 0), None, fx=4 / 3, fy=4 / 3)
        tinted = 255 - (255 - grey)[..., None] * (0.5, 0.9, 1) + rng.normal(0, 2, (*grey.shape, 3))
        cv2.imwrite(path := f"fine/{number}.png", tinted.clip(0, 255).astype(np.uint8))
        scans.append(Sample(path, str(Path(path).resolve()), one.writer))
    scans = list(itertools.islice(itertools.cycle(scans), CROPS))
    ours, paths = verifying(scans), linked("fine-links", [one.source for one in scans], CROPS)
    decoding = script(HERE / "baseline_extract.py", paths, "out.csv", "decode")
    work = f"`verify --from`, {CROPS:,} colour scans, less their decoding"
    row(work, lambda: ours() - decoding(), "ResNet-18, crop", resnet(CROP, CROPS))


def letters():
    pages = zip(files("tobacco800/pages/*")[:LETTERS], day(), strict=False)
    ours = verifying([Sample(path, path, one.writer) for path, one in pages])
    row(f"`verify --from`, {LETTERS} letters", ours, "ResNet-18, page", resnet(PAGE, LETTERS))


def enroll():
    fives = (genuine(own)[at : at + 5] for at in range(0, 20, 5) for own in signed())
    known = [
        Sample(one.image, one.source, str(number))
        for number, five in zip(range(CROPS // 5), fives, strict=False)
        for one in five
    ]
    enrolling = command("enroll", "new.db", "--from", listing("new.csv", known))

    def anew():
        Path("new.db").unlink(missing_ok=True)
        return enrolling()

    row(f"`enroll --from`, {len(known):,} crops", anew, "ResNet-18, crop", resnet(CROP, len(known)))


def evaluate():
    samples = [one for own in signed() for one in own][:CROPS]
    ours = command("evaluate", listing("labelled.csv", samples), "--out", "results")
    row(f"`evaluate`, {CROPS:,} crops", ours, "ResNet-18, crop", resnet(CROP, CROPS))


def cold():
    one, torch_alone = day()[0], script("-c", "import torch")
    ours = command("verify", "bank.db", one.writer, one.source)
    row("`verify`, one crop, cold", ours, "`import torch`", torch_alone, 5)


def serve():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    requests = [
        httpx.Request(
            "POST",
            f"http://127.0.0.1:{port}/verify",
            data={"writer": one.writer},
            files={"image": Path(one.source).read_bytes()},
        )
        for one in day()
    ]
    bodies = [(request.read(), request.headers) for request in requests]

    def client(number):  # lighter than httpx, since it shares the service's cores
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
            for body, headers in bodies[number::CLIENTS]:
                connection.request("POST", "/verify", body, headers)
                reply = connection.getresponse()
                assert reply.read() and reply.status == 200

    server = subprocess.Popen([*SIGTORCH, "serve", "bank.db", "--port", str(port)], **QUIET)
    try:
        httpx.Client(transport=httpx.HTTPTransport(retries=8)).send(requests[0])
        with ThreadPoolExecutor(CLIENTS) as pool:
            ours = functools.partial(timed, lambda: list(pool.map(client, range(CLIENTS))))
            batch = verifying(day())
            work = f"HTTP `/verify`, {CROPS:,} crops, {CLIENTS} clients"
            row(work, ours, "`verify --from`", lambda: (batch(), peaks.clear())[0])
    finally:
        server.terminate()


def features():
    for name, paths in (("crop", files("cedar/*/*")[::30]), ("page", files("ssbi/sheets/*")[:4])):
        inks = [cropped_ink(Sample.of(path)) for path in paths]
        opencv, darks = each(count_masks, inks), [[255 * ink] for ink in inks]
        ellipse = each(lambda ink: measure.regionprops(ink)[0].eccentricity, inks)
        for work, ours, baseline, theirs in (
            ("Masks, compiled", each(count_windows, inks), "OpenCV", opencv),
            ("Masks by `conv2d`", each(Features(["masks"]).of, darks), "OpenCV", opencv),
            *(
                (f"`{chosen}`", each(Features([chosen]).of, darks), "`regionprops`", ellipse)
                for chosen in ("moments", "block_orientation")
            ),
        ):
            row(f"{work}, one {name}", ours, baseline, theirs, 7)


def extract():
    tiffs, pngs = files("bhsig260/Hindi/*/*"), files("cedar/*/*")
    for kind, paths, count, work in (
        ("TIFFs", tiffs, 2000, "masks"),
        ("TIFFs", tiffs, 20_000, "masks"),
        ("grey PNGs", pngs, 20_000, "decode"),
    ):
        folder = linked(f"{kind}-{count}", paths, count)
        theirs = script(HERE / "baseline_extract.py", folder, "out.csv", work)
        baseline = {"masks": "OpenCV script", "decode": "Decoding alone"}[work]
        row(f"`extract`, {count:,} {kind}", command("extract", folder), baseline, theirs)


GROUPS = (crops, fine, letters, enroll, evaluate, cold, serve, features, extract)

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        print("| Work | Time | Baseline | Its time | Speed ratio | Peak memory |")
        print("|---" * 6 + "|")
        for group in GROUPS:
            if group.__name__ in sys.argv[2:] or not sys.argv[2:]:
                group()
