"""Pages on which somebody has boxed the signatures."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sigtorch.data.layouts import read_samples
from sigtorch.data.samples import Sample
from sigtorch.errors import NotJudged, SigtorchError
from sigtorch.imaging.boxes import Box, frame_of
from sigtorch.imaging.reading import read_pages


@dataclass(frozen=True)
class BoxedPage:
    rows: list[Sample]  # one for each signature, with its box as the zone; or one with no zone

    def read(self) -> tuple[np.ndarray, list[Box]]:
        first = self.rows[0]
        try:
            _, pixels = next(read_pages(first.source, first.page or 1))
            return pixels, [row.zone.on(frame_of(pixels)) for row in self.rows if row.zone]
        except NotJudged as problem:
            raise SigtorchError(f"{first.image}: {problem}") from problem


def read_boxed(table: str | Path) -> list[BoxedPage]:
    """From a CSV with a row for each signature, and a row with no box for each unsigned page."""
    pages = defaultdict(list)
    for row in read_samples(table, need_writers=False):
        pages[row.source, row.page or 1].append(row)
    if not any(row.zone for rows in pages.values() for row in rows):
        raise SigtorchError(f"{table} has no boxes: add the columns x, y, width and height.")
    return [BoxedPage(rows) for rows in pages.values()]


def lists_only_boxes(data: str | Path) -> bool:
    """Whether a spreadsheet has boxes, but lacks the writers that a test of verdicts needs."""
    rows = read_samples(data, need_writers=False) if Path(data).is_file() else []
    return any(row.zone for row in rows) and not all(row.writer for row in rows)
