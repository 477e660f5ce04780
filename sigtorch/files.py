"""Write files that are either whole or absent, and that never replace the user's own."""

import csv
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sigtorch.errors import SigtorchError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft path that takes the place of `path` once the block ends without an error."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.draft")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def check_output(
    path: Path, is_earlier_output: Callable[[Path], bool], inputs: Iterable[str | Path] = ()
) -> None:
    """Refuse an output path that holds an input, or anything but an earlier output of its kind.

    `is_earlier_output` may raise ValueError or csv.Error at a file of another kind.
    """
    if not path.exists():
        return
    if any(os.path.exists(source) and path.samefile(source) for source in inputs):
        raise SigtorchError(f"The output would overwrite the input {path}: choose another name.")
    with suppress(ValueError, csv.Error):
        if path.is_file() and (path.stat().st_size == 0 or is_earlier_output(path)):
            return
    raise SigtorchError(
        f"{path} is not an earlier output of this command: move it, or choose another name."
    )


def csv_header(path: Path) -> list[str]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return next(csv.reader(file), [])


def as_cell(text: str) -> str:
    """Text for a CSV that a spreadsheet will not run as a formula."""
    return "'" + text if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text


def check_report(report: Path | None) -> None:
    """A forgotten file name must not let the report take the place of an image or the gallery."""
    if report and report.suffix.lower() not in (".html", ".htm"):
        raise SigtorchError(f"The report's name must end in .html, unlike {report}.")
