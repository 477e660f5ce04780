"""Find the images under a folder, and tell writer and label from their names."""

import logging
import os
import re
from collections.abc import Iterator
from pathlib import Path

from sigtorch.data.manifest import read_manifest
from sigtorch.data.samples import Sample
from sigtorch.errors import SigtorchError

log = logging.getLogger(__name__)

SUFFIXES = (
    *(".png", ".tif", ".tiff", ".jpg", ".jpeg", ".jfif", ".bmp", ".webp", ".gif"),
    *(".pbm", ".pgm", ".ppm", ".heic", ".heif", ".pdf"),
)
PUBLISHED_NAMES = (
    re.compile(r"(?:original|(?P<forged>forgeries))_(?P<writer>\d+)_\d+\.\w+", re.I),  # CEDAR
    re.compile(r"c(?P<forged>f)?-(?P<writer>\d+)-\d+\.\w+", re.I),  # GPDS
)
BHSIG_NAME = re.compile(r"[BH]-S-(?P<writer>\d+)-(?:G|(?P<forged>F))-\d+\.\w+", re.I)
GENUINE_FOLDERS = {"genuine", "real", "original", "originals", "full_org"}
FORGED_FOLDERS = {"forged", "forgery", "forgeries", "forg", "full_forg"}
SPLIT_FOLDERS = {"train", "test", "val"}


def read_samples(data: str | Path, *, need_writers: bool = True) -> list[Sample]:
    return list(iterate_samples(data, need_writers=need_writers))


def iterate_samples(data: str | Path, *, need_writers: bool = True) -> Iterator[Sample]:
    """The samples of a folder or a CSV, in a stable order."""
    path = Path(data)
    if not path.exists():
        raise SigtorchError(f"{data} does not exist.")
    found = 0
    for sample in _walk(path) if path.is_dir() else read_manifest(path, need_writers):
        if need_writers and sample.writer is None:
            raise SigtorchError(f"Cannot tell who signed {sample.image}: use a folder per writer.")
        found += 1
        yield sample
    if not found:
        raise SigtorchError(f"There are no images in {data}.")


def _walk(root: Path) -> Iterator[Sample]:
    litter, own_name, seen = 0, root.resolve().name, set()
    for folder, subfolders, names in os.walk(root, onerror=_refuse, followlinks=True):
        real = os.path.realpath(folder)
        if real in seen:  # a link that leads back
            subfolders.clear()
            continue
        seen.add(real)
        subfolders[:] = sorted(
            name for name in subfolders if not name.startswith((".", "__MACOSX"))
        )
        parts = Path(folder).relative_to(root).parts
        folders = [part for part in parts if part.lower() not in SPLIT_FOLDERS]
        for name in sorted(names):
            if name.startswith(".") or not name.lower().endswith(SUFFIXES):
                litter += 1
                continue
            path = os.path.join(folder, name)
            group, writer, forged = _identity(folders, name)
            writer = writer and "/".join([*group, writer])
            yield Sample(path, path, writer, forged, collection="/".join(group) or own_name)
    if litter:
        log.warning("Skipped %d file(s) in %s that are not images.", litter, root)


def _refuse(error: OSError) -> None:
    raise SigtorchError(f"Cannot list {error.filename}: {error.strerror}.")


def _identity(folders: list[str], name: str) -> tuple[list[str], str | None, bool]:
    """The folders that name the collection, the writer, and whether the image is a forgery."""
    forged = any(folder.lower() in FORGED_FOLDERS for folder in folders)
    folders = [f for f in folders if f.lower() not in GENUINE_FOLDERS | FORGED_FOLDERS]
    for pattern in (*PUBLISHED_NAMES, BHSIG_NAME):
        if match := pattern.fullmatch(name):
            forged = forged or match["forged"] is not None
            in_own_folder = bool(folders) and folders[-1].lstrip("0") == match["writer"].lstrip("0")
            if not folders or (pattern is PUBLISHED_NAMES[0] and not in_own_folder):
                return folders, match["writer"], forged
    if not folders:
        return [], None, forged
    writer = folders[-1].removesuffix("_forg")
    return folders[:-1], writer, forged or writer != folders[-1]
