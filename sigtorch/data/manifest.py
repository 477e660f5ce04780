"""Read a list of images from a CSV, as spreadsheets save it."""

import csv
import itertools
import re
from collections.abc import Iterator
from pathlib import Path

from sigtorch.data.samples import Sample
from sigtorch.errors import SigtorchError
from sigtorch.imaging.boxes import Zone

ZONE = ("x", "y", "width", "height")
COLUMNS = ("image", "writer", "label", "page", *ZONE)
LABELS = {"": False, "genuine": False, "forged": True, "forgery": True}
NAMES_IMAGE = re.compile(r"(^|[,;\t|])[\s\"]*image[\s\"]*($|[,;\t|])", re.I)


def read_manifest(path: Path, need_writers: bool) -> Iterator[Sample]:
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            yield from _rows(file, path, need_writers)
    except UnicodeDecodeError as error:
        raise SigtorchError(f"{path} is not UTF-8 text: save it as 'CSV UTF-8'.") from error
    except csv.Error as error:
        raise SigtorchError(f"{path} is not a valid CSV: {error}.") from error


def _rows(lines: Iterator[str], path: Path, need_writers: bool) -> Iterator[Sample]:
    headers = ((number, line) for number, line in enumerate(lines) if NAMES_IMAGE.search(line))
    above, header = next(headers, (0, ""))
    if not header:
        raise SigtorchError(f"{path} has no header row with a column named 'image'.")
    beside = "".join(NAMES_IMAGE.findall(header)[0])  # other headings may hold other separators
    separator = csv.Sniffer().sniff(header, beside).delimiter if beside else ","
    rows = csv.reader(
        itertools.chain([header], lines), delimiter=separator, skipinitialspace=True, strict=True
    )
    names = [name.strip().lower() for name in next(rows)]
    if need_writers and "writer" not in names:
        raise SigtorchError(f"{path} has no column named 'writer'.")
    if repeated := [name for name in COLUMNS if names.count(name) > 1]:
        raise SigtorchError(f"{path} has two columns named '{repeated[0]}'.")
    for row in rows:
        cells = [cell.strip() for cell in row]
        if not any(cells) or [cell.lower() for cell in cells] == names:
            continue
        try:
            if any(cells[len(names) :]):
                raise ValueError(f"it has more cells than the header; quote any '{separator}'")
            given = dict.fromkeys(COLUMNS, "") | dict(zip(names, cells, strict=False))
            yield _sample(given, path, need_writers)
        except ValueError as error:
            raise SigtorchError(f"{path}, line {above + rows.line_num}: {error}.") from error


def _sample(cells: dict[str, str], manifest: Path, need_writers: bool) -> Sample:
    for column in ("image", "writer") if need_writers else ("image",):
        if not cells[column]:
            raise ValueError(f"the {column} is empty")
    if cells["label"].lower() not in LABELS:
        raise ValueError(f"the label '{cells['label']}' is neither genuine nor forged")
    zone = None
    if any(cells[side] for side in ZONE):
        x, y, width, height = (_whole(cells, side) for side in ZONE)
        zone = Zone((x, y, width, height))
    return Sample(
        cells["image"],
        manifest.parent / cells["image"].replace("\\", "/"),
        cells["writer"] or None,
        LABELS[cells["label"].lower()],
        _whole(cells, "page") if cells["page"] else None,
        zone,
        manifest.stem,
    )


def _whole(cells: dict[str, str], column: str) -> int:
    # Three digits after a mark may be thousands or decimals, so they are refused.
    if not re.fullmatch(r"[-+]?\d+([.,](\d\d?|\d{4,}))?", cells[column]):
        raise ValueError(f"the {column} '{cells[column]}' is not a plain number such as 1250")
    return round(float(cells[column].replace(",", ".")))
