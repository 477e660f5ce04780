"""Write files that are either whole or absent."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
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


def as_cell(text: str) -> str:
    """Text for a CSV that a spreadsheet will not run as a formula."""
    return "'" + text if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text


def check_report(report: Path | None) -> None:
    """A forgotten file name must not let the report take the place of an image or the gallery."""
    if report and report.suffix.lower() not in (".html", ".htm"):
        raise SigtorchError(f"The report's name must end in .html, unlike {report}.")
