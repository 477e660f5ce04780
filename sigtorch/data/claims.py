"""What a batch asks: who is said to have signed each image."""

import os
from pathlib import Path

from sigtorch.data.layouts import read_samples
from sigtorch.data.manifest import read_manifest
from sigtorch.data.samples import Sample


def read_claims(data: str | os.PathLike[str]) -> list[Sample]:
    """The images of a folder or a spreadsheet, each with its writer or its signing rule."""
    path = Path(data)
    rows = list(read_manifest(path, need_writers=True, rules=True)) if path.is_file() else []
    return rows or read_samples(path)
