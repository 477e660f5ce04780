"""Read the cells of an .xlsx workbook as text, without losing a digit of an id."""

import re
import zlib
from collections.abc import Iterator
from datetime import datetime, time
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from openpyxl import load_workbook

from sigtorch.errors import SigtorchError

LITERAL = r'"[^"]*"|\\.'  # in a number format, text that is shown as it stands
DIGIT_MASK = re.compile(rf"({LITERAL}|[-/() ])*0({LITERAL}|[-/() 0])*")  # 00000, "C-"000-000
EXACT_DIGITS = 15  # a spreadsheet keeps no more of a number


def read_sheets(path: Path) -> dict[str, list[tuple[int, list[str]]]]:
    """The numbered rows of each visible sheet, by its title. A sheet's rows are equally wide."""
    try:
        with path.open("rb") as file:
            # openpyxl gives either the formulas and merged cells, or the formulas' results.
            typed = load_workbook(file)
            computed = load_workbook(file, read_only=True, data_only=True)
            return {
                sheet.title: list(_rows(sheet, computed[sheet.title]))
                for sheet in typed.worksheets
                if sheet.sheet_state == "visible"
            }
    except (BadZipFile, KeyError, SyntaxError, TypeError, ValueError, zlib.error) as error:
        raise SigtorchError(
            f"{path} is damaged, has a password, or is not an .xlsx workbook."
        ) from error


def _rows(typed: Any, computed: Any) -> Iterator[tuple[int, list[str]]]:
    computed.reset_dimensions()  # some programs state too small a size
    texts = {
        (line, column): text
        for line, cells in enumerate(computed.iter_rows(), 1)
        for column, cell in enumerate(cells, 1)
        if (text := _text(cell) or _uncomputed(cell, typed.cell(line, column)))
    }
    lines = sorted({line for line, _ in texts})
    columns = range(1, max((column for _, column in texts), default=0) + 1)
    for merged in typed.merged_cells:  # its value stands for every row that it spans
        for line in range(merged.min_row + 1, merged.max_row + 1):
            texts[line, merged.min_col] = texts.get((merged.min_row, merged.min_col), "")
    for line in lines:
        yield line, [texts.get((line, column), "") for column in columns]


def _uncomputed(computed: Any, typed: Any) -> str:
    """An error value for a formula that was saved with no result, lest it pass for a blank."""
    return "#UNCALCULATED!" if typed.data_type == "f" and computed.data_type == "n" else ""


def _text(cell: Any) -> str:
    match cell.value:
        case None:
            return ""
        case bool(value):
            return str(value).upper()
        case int(value) | float(value):
            return _number(value, cell.number_format.split(";")[0])
        case datetime() as moment if moment.time() == time():
            return moment.date().isoformat()
        case value:
            return str(value)


def _number(value: float, number_format: str) -> str:
    """A number past the exact digits comes out as 1.2E+15, which shows that it was rounded."""
    if "%" in re.sub(LITERAL, "", number_format):
        return f"{100 * value:.{EXACT_DIGITS}G}%"
    text = f"{value:.{EXACT_DIGITS}G}"
    if not (text.isdigit() and DIGIT_MASK.fullmatch(number_format)):
        return text
    parts = re.findall(f"{LITERAL}|.", number_format)
    places = parts.count("0")
    text = text.zfill(places)
    first = len(text) - places + 1  # the first place takes the digits that have none
    digits = iter([text[:first], *text[first:]])
    return "".join(next(digits) if part == "0" else part.strip('"\\') for part in parts)
