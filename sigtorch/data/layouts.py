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
    re.compile(r"[BH]-S-(?P<writer>\d+)-(?:G|(?P<forged>F))-\d+\.\w+", re.I),  # BHSig260
)
CEDAR_FOLDERS = {"full_org", "full_forg"}
FORGED_FOLDERS = {"forged", "forgery", "forgeries", "forg", "fake", "full_forg"}
LABEL_FOLDERS = {"genuine", *FORGED_FOLDERS, *CEDAR_FOLDERS}
SPLIT_FOLDERS = {"train", "test", "val"}
FORGED_SUFFIX = re.compile(r"_forg(ed|ery|eries)?$", re.I)


def read_samples(data: str | Path, *, need_writers: bool = True) -> list[Sample]:
    return list(iterate_samples(data, need_writers=need_writers))


def iterate_samples(data: str | Path, *, need_writers: bool = True) -> Iterator[Sample]:
    """The samples of a folder, a CSV or a workbook, in a stable order."""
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
        folders = Path(folder).relative_to(root).parts
        for name in sorted(names):
            if name.startswith(".") or not name.lower().endswith(SUFFIXES):
                litter += 1
                continue
            path = os.path.join(folder, name)
            group, writer, forged = _identity(folders, name)
            group = [part for part in group if part.lower() not in SPLIT_FOLDERS]
            writer = writer and "/".join([*group, writer])
            yield Sample(path, path, writer, forged, collection="/".join(group) or own_name)
    if litter:
        log.warning("Skipped %d file(s) in %s that are not images.", litter, root)


def _refuse(error: OSError) -> None:
    raise SigtorchError(f"Cannot list {error.filename}: {error.strerror}.")


def _identity(folders: tuple[str, ...], name: str) -> tuple[list[str], str | None, bool]:
    """The folders above the writer, the writer, and whether the image is a forgery."""
    lowered = {folder.lower() for folder in folders}
    named = [folder for folder in folders if folder.lower() not in LABEL_FOLDERS]
    match = next(filter(None, (pattern.fullmatch(name) for pattern in PUBLISHED_NAMES)), None)
    forged = bool(lowered & FORGED_FOLDERS or (match and match["forged"]))
    if match and (lowered & CEDAR_FOLDERS or lowered <= SPLIT_FOLDERS | LABEL_FOLDERS):
        return named, match["writer"], forged
    if not named:
        return [], None, forged
    writer = FORGED_SUFFIX.sub("", named[-1])
    return named[:-1], writer, forged or writer != named[-1]
