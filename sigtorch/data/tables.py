"""Read a list of images as rows of text, from a CSV as spreadsheets save it or from a workbook."""

import csv
import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from sigtorch.errors import SigtorchError

Row = tuple[int, list[str]]  # a line's number, and its cells
NAMES_IMAGE = re.compile(r"(^|[,;\t|])[\s\"]*image[\s\"]*($|[,;\t|])", re.I)


@dataclass(frozen=True)
class Table:
    header: list[str]
    rows: list[Row]  # none is empty, and each is as wide as the header

    def values(self, column: int) -> set[str]:
        """The different things that a column holds, blanks aside."""
        return {cells[column].strip() for _, cells in self.rows} - {""}


def read_table(path: Path) -> Table:
    """The header, which is the first row that names `image`, and the rows under it."""
    rows = _read_workbook(path) if path.suffix.lower() in (".xlsx", ".xlsm") else _read_csv(path)
    if not rows:
        raise SigtorchError(f"{path} has no header row with a column named 'image'.")
    (_, header), *body = rows
    names, width = _plain(header), len(header)
    filled = [(line, (cells + [""] * width)[:width]) for line, cells in body if any(_plain(cells))]
    return Table(
        [name.strip() for name in header],
        [(line, cells) for line, cells in filled if _plain(cells) != names],
    )


def _plain(cells: Iterable[str]) -> list[str]:
    return [cell.strip().lower() for cell in cells]


def _read_workbook(path: Path) -> list[Row]:
    from sigtorch.data.workbook import read_sheets  # openpyxl is slow to import

    lists = {
        title: from_header
        for title, rows in read_sheets(path).items()
        if (from_header := list(itertools.dropwhile(lambda r: "image" not in _plain(r[1]), rows)))
    }
    if len(lists) > 1:
        sheets = ", ".join(f"'{title}'" for title in lists)
        raise SigtorchError(f"{path} lists images on the sheets {sheets}: keep or show only one.")
    return next(iter(lists.values()), [])


def _read_csv(path: Path) -> list[Row]:
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            return list(_csv_rows(file, path))
    except UnicodeDecodeError as error:
        raise SigtorchError(
            f"{path} is not UTF-8 text: save it as 'CSV UTF-8' or as .xlsx."
        ) from error
    except csv.Error as error:
        raise SigtorchError(f"{path} is not a valid CSV: {error}.") from error


def _csv_rows(lines: Iterator[str], path: Path) -> Iterator[Row]:
    headers = ((number, line) for number, line in enumerate(lines) if NAMES_IMAGE.search(line))
    above, header = next(headers, (0, ""))
    if not header:
        return
    beside = "".join(NAMES_IMAGE.findall(header)[0])  # other headings may hold other separators
    separator = csv.Sniffer().sniff(header, beside).delimiter if beside else ","
    rows = csv.reader(
        itertools.chain([header], lines), delimiter=separator, skipinitialspace=True, strict=True
    )
    names = next(rows)
    yield above + 1, names
    for cells in rows:
        line = above + rows.line_num
        if any(_plain(cells[len(names) :])):
            raise SigtorchError(
                f"{path}, line {line}: it has more cells than the header; quote any '{separator}'."
            )
        yield line, cells
