"""Lay the research collections out as training and test data, which share no writer.

    python scripts/split_signatures.py SIGNATURES DATA

DATA gets train/ and test/, each with a folder for each collection, and letters-train.csv and
letters-test.csv for Tobacco800. Every fourth writer and letter is for testing, on every run.
DATA/pages holds a small copy of the training part, for the detector and the separator.
"""

import csv
import re
import shutil
import sys
from collections import Counter, defaultdict
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from sigtorch.data.layouts import read_samples
from sigtorch.data.synthetic.supplies import PER_WRITER, ink_of

TEST_EVERY = 4
NAMESAKES = 5
FOLDERS = {
    "cedar": "cedar",
    "bhsig260/Bengali": "bengali",
    "bhsig260/Hindi": "hindi",
    "sigcomp2009": "dutch",  # two parts of one competition
    "nisdcc": "dutch",
    "utsig": "utsig",
    "crossmedia": "crossmedia",
}


def in_order(paths):
    """By the numbers in their names, which is the order in which they were signed."""
    return sorted(paths, key=lambda path: [int(n) for n in re.findall(r"\d+", path.name)] or [0])


def add_namesakes(files, parts):
    """Nobody imitated anybody here, so others' writing of the same name stands for forgeries."""
    groups = defaultdict(list)
    for writer in files:
        groups[parts[writer], writer.split("-")[1]].append(writer)
    for group in groups.values():
        for at, writer in enumerate(group):
            others = (group[at + 1 :] + group[:at])[:NAMESAKES]
            files[writer]["forged"] = [
                files[other]["genuine"][(at + step) % len(files[other]["genuine"])]
                for step, other in enumerate(others)
            ]


def link_collection(source, name, out):
    files = defaultdict(lambda: defaultdict(list))
    for sample in read_samples(source):
        files[sample.writer]["forged" if sample.forged else "genuine"].append(Path(sample.source))
    # In the cross-media set, the folder 003-01 is person 003 writing name 01.
    person = {writer: ("forged" in files[writer], writer.split("-")[0]) for writer in files}
    tested = sorted(set(person.values()))[TEST_EVERY - 1 :: TEST_EVERY]
    parts = {writer: "test" if person[writer] in tested else "train" for writer in files}
    if name == "crossmedia":
        add_namesakes(files, parts)
    for writer, labels in files.items():
        part = parts[writer]
        for label, paths in labels.items():
            folder = out / part / name / f"{source.name.lower()}-{writer}" / label
            folder.mkdir(parents=True)
            for number, path in enumerate(in_order(paths), 1):
                (folder / f"{number:02}-{path.name}").symlink_to(path.resolve())


def draw_pen_path(path):
    """An SVC2004 file as a pad would export it."""
    x, y, down = np.loadtxt(path, skiprows=1, usecols=(0, 1, 3)).T
    points = np.column_stack([x - x.min(), y.max() - y])
    points = points * 600 / np.hypot(*points.max(0)) + 20
    image = np.full((points.max(0) + 20).astype(int)[::-1], 255, np.uint8)
    for stroke in np.split((16 * points).astype(np.int32), np.flatnonzero(down == 0)[1:]):
        cv2.polylines(image, [stroke], False, 0, 3, cv2.LINE_AA, 4)
    return image


def draw_svc(source, out):
    """Its two tasks may share people, so none of it is for testing."""
    for folder in sorted(source.glob("*/*")):
        target = out / "train" / "svc2004" / folder.relative_to(source)
        target.mkdir(parents=True)
        for number, path in enumerate(in_order(folder.iterdir()), 1):
            cv2.imwrite(str(target / f"{number:02}.png"), draw_pen_path(path))


def split_letters(source, out):
    """Pages stay together if they share a document or a signer."""
    rows = [
        row
        for name in ("signatures.csv", "unsigned.csv")
        for row in csv.DictReader((source / name).read_text().splitlines())
    ]
    groups = []
    for row in rows:
        row["document"] = Path(row["image"]).name[:32]
        keys = {row["document"], row.get("writer") or row["document"]}
        joined = keys.union(*(group for group in groups if group & keys))
        groups = [group for group in groups if not group & keys] + [joined]
    groups.sort(key=lambda group: (len(group), sorted(group)))
    tested = set().union(*groups[1::TEST_EVERY])
    for part in ("train", "test"):
        with (out / f"letters-{part}.csv").open("w", newline="") as file:
            table = csv.DictWriter(file, list(rows[0]))
            table.writeheader()
            table.writerows(
                row | {"image": (source / row["image"]).resolve()}
                for row in sorted(rows, key=lambda row: row["image"])
                if (row["document"] in tested) == (part == "test")
            )


def pack_for_pages(data):
    """What the detector and the separator learn from, small enough to send to a rented GPU."""
    out, rng, written = data / "pages", np.random.default_rng(0), Counter()
    for sample in rng.permutation(read_samples(data / "train")):
        folder = out / "inks" / sample.collection / Path(sample.writer).name / "genuine"
        written[folder] += 1
        if written[folder] <= (1 if sample.collection == "crossmedia" else PER_WRITER):
            folder.mkdir(parents=True, exist_ok=True)
            ink = ink_of(cv2.imread(sample.source, cv2.IMREAD_GRAYSCALE))
            paper = Image.fromarray(np.pad(255 - ink // 32 * 36, 4, constant_values=255))
            paper.save(folder / f"{written[folder]}.png", optimize=True)
    letters = (data / "letters-train.csv").read_text()
    for path in {Path(row["image"]) for row in csv.DictReader(letters.splitlines())}:
        shutil.copy(path, out)
        letters = letters.replace(str(path), path.name)
    (out / "letters.csv").write_text(letters)


if __name__ == "__main__":
    signatures, data = map(Path, sys.argv[1:])
    for folder, collection in FOLDERS.items():
        link_collection(signatures / folder, collection, data)
    draw_svc(signatures / "svc2004", data)
    split_letters(signatures / "tobacco800", data)
    pack_for_pages(data)
