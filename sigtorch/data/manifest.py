"""Turn the rows of a CSV or a workbook into samples."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from sigtorch.data.labels import LabelColumn
from sigtorch.data.samples import Sample
from sigtorch.data.tables import Table, read_table
from sigtorch.errors import SigtorchError
from sigtorch.imaging.boxes import Zone, parse_zone
from sigtorch.strictness import parse_strictness

SIDES = ("x", "y", "width", "height")
FIELDS = ("image", "writer", "page", "zone", *SIDES, "strictness")
RULE = ("signers", "need")

ROUNDED = re.compile(r"\d([.,]\d+E\+?|E\+)\d+", re.I)  # 1.23457E+11
ERROR_VALUE = re.compile(r"#(\D+[!?]|\w+/0!|\D/\D|NV|#+)|Err:\d{3}")  # #REF!, #N/A, #NV, ####
FOUR_NUMBERS = re.compile(r"[(\[]?([\d.]+%?, ?){3}[\d.]+%?[)\]]?")
THOUSANDS = re.compile(r"\d{1,3}(,\d{3})+(\.\d+)?")
BOX_HEADER = re.compile(r"box|zone|region|area|roi|crop|rect", re.I)
CORNER_HEADERS = ({"x1", "y1", "x2", "y2"}, {"xmin", "ymin", "xmax", "ymax"})


@dataclass(frozen=True)
class Columns:
    """What each column is for, with its position in a row."""

    fields: dict[str, int]
    labels: dict[int, LabelColumn]
    extra: dict[str, int]


def read_manifest(path: Path, need_writers: bool, rules: bool = False) -> Iterator[Sample]:
    """With `rules`, a row may name signers in place of the writer that it needs."""
    table = read_table(path)
    try:
        columns = _columns(table, need_writers, rules)
    except ValueError as error:
        raise SigtorchError(f"{path} {error}.") from error
    first_seen: dict[tuple, tuple[int, bool]] = {}
    for line, row in table.rows:
        try:
            sample = _sample(row, columns, path, need_writers)
            if columns.labels:
                place = (os.path.abspath(str(sample.source)), sample.page or 1, sample.zone)
                other_line, forged = first_seen.setdefault(place, (line, sample.forged))
                if forged != sample.forged:
                    raise ValueError(f"{sample.image} has a conflicting label on line {other_line}")
        except (ValueError, SigtorchError) as error:
            raise SigtorchError(f"{path}, line {line}: {str(error).rstrip('.')}.") from error
        yield sample


def _columns(table: Table, need_writers: bool, rules: bool) -> Columns:
    columns = Columns({}, {}, {})
    has_rules = rules and "signers" in map(str.lower, table.header)
    for position, header in enumerate(table.header):
        name, values = header.lower(), table.values(position)
        if name in columns.fields:
            raise ValueError(f"has two columns named '{name}'")
        if name in FIELDS or (has_rules and name in RULE):
            columns.fields[name] = position
            continue
        if not header or header in columns.extra:
            if not values:
                continue
            header = f"{header} (column {position + 1})".lstrip()
        if (label := LabelColumn(header)).holds_labels(values):
            columns.labels[position] = label
        else:
            columns.extra[header] = position
    if need_writers and "writer" not in columns.fields and not has_rules:
        raise ValueError("has no column named 'writer'")
    if not columns.fields.keys() & {"zone", "x"}:
        _refuse_unnamed_zone({name: table.values(at) for name, at in columns.extra.items()})
    return columns


def _refuse_unnamed_zone(extra: dict[str, set[str]]) -> None:
    """To ignore a zone would judge another place, and its numbers may be sizes or corners."""
    advice = "give x,y,width,height in one column named 'zone', or in four"
    names = {re.sub(r"[_ ]", "", header.lower()) for header in extra}
    if any(corners <= names for corners in CORNER_HEADERS):
        raise ValueError(f"gives zones by their corners: {advice}")
    for header, values in extra.items():
        may_be_amounts = all(map(THOUSANDS.fullmatch, values)) and not BOX_HEADER.search(header)
        if values and all(map(FOUR_NUMBERS.fullmatch, values)) and not may_be_amounts:
            raise ValueError(f"seems to hold zones in the column '{header}': {advice}")


def _sample(row: list[str], columns: Columns, manifest: Path, need_writers: bool) -> Sample:
    cells = dict.fromkeys(FIELDS + RULE, "") | {
        name: row[at].strip() for name, at in columns.fields.items()
    }
    for column in ("image", "writer") if need_writers and not cells["signers"] else ("image",):
        if not cells[column]:
            raise ValueError(f"the {column} is empty")
    for column in ("image", "writer"):
        _check_id(column, cells[column])
    for signer in cells["signers"].split("|"):
        _check_id("signer", signer.strip())
    if not re.fullmatch(r"(\d{1,9}([.,]0)?)?", cells["need"]):
        raise ValueError(f"the need '{cells['need']}' is not a whole number")
    labels = {label.is_forged(row[at]) for at, label in columns.labels.items()}
    if labels >= {True, False}:
        headers = " and ".join(f"'{label.header}'" for label in columns.labels.values())
        raise ValueError(f"the columns {headers} hold conflicting labels")
    return Sample(
        cells["image"],
        manifest.parent / cells["image"].replace("\\", "/"),
        cells["writer"] or None,
        True in labels,
        _whole("page", cells["page"]) if cells["page"] else None,
        _zone(cells),
        manifest.stem,
        {header: row[at] for header, at in columns.extra.items()},
        parse_strictness(cells["strictness"]) if cells["strictness"] else None,
    ).signed_by(cells["signers"], _whole("need", cells["need"]) if cells["need"] else None)


def _check_id(column: str, text: str) -> None:
    """What a spreadsheet puts in place of an id is the same for many people."""
    if ROUNDED.fullmatch(text):
        raise ValueError(
            f"the {column} '{text}' is a number that a spreadsheet rounded; "
            "format the column as text and fill it in again"
        )
    if ERROR_VALUE.fullmatch(text):
        raise ValueError(f"the {column} '{text}' is a spreadsheet's error value")


def _zone(cells: dict[str, str]) -> Zone | None:
    in_one_cell = parse_zone(cells["zone"] or None)
    if not any(cells[side] for side in SIDES):
        return in_one_cell
    in_four = parse_zone(",".join(_side(side, cells[side]) for side in SIDES))
    if in_one_cell not in (None, in_four):
        raise ValueError(f"the zone is {in_one_cell}, but x, y, width and height say {in_four}")
    return in_four


def _side(column: str, text: str) -> str:
    if share := re.fullmatch(r"([-+]?\d+([.,]\d+)?)\s?%", text):
        return share[1].replace(",", ".") + "%"
    return str(_whole(column, text))


def _whole(column: str, text: str) -> int:
    # Three digits after a mark may be thousands or decimals, so they are refused.
    if not re.fullmatch(r"[-+]?\d+([.,](\d\d?|\d{4,}))?", text):
        raise ValueError(f"the {column} '{text}' is not a plain number such as 1250")
    return round(float(text.replace(",", ".")))
