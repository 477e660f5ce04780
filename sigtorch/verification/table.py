"""Verdicts as a table that joins back to the user's own, in CSV or Parquet."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from sigtorch.errors import SigtorchError
from sigtorch.files import as_cell, check_output, csv_header, replacing
from sigtorch.verification.results import Recorded, Verdict

# The user's own columns stand between these.
CLAIM = ("row", "image", "writer", "signers", "need")
VERDICT = (
    *("status", "decision", "similarity", "score", "log10_lr", "flags", "signed", "missing"),
    *("page", "box", "strictness", "case", "message"),
)
REVIEW = ("time", "reviewer", "reviewer_decision", "reason", "reviewed")
NUMBERS = dict.fromkeys(("row", "need", "page"), "int64") | dict.fromkeys(
    ("similarity", "score", "log10_lr"), "float64"
)


def _cells(row: int, verdict: Verdict) -> dict[str, Any]:
    def joined(names: Iterable[str | None]) -> str | None:
        return "|".join(filter(None, names)) or None

    cells = vars(verdict) | {
        "row": row,
        "signers": joined(one.writer for one in verdict.signers),
        "signed": joined(one.writer for one in verdict.signers if one.decision == "accept"),
        "missing": joined(verdict.missing),
        "flags": joined(verdict.flags),
        "box": verdict.box and ",".join(map(str, verdict.box)),
    }
    if isinstance(verdict, Recorded) and verdict.reviews:
        last = verdict.reviews[-1]
        cells |= {"reviewer": last.reviewer, "reviewer_decision": last.decision}
        cells |= {"reason": last.reason, "reviewed": last.time}
    return cells


def _columns(verdicts: Sequence[Verdict]) -> dict[str, list[Any]]:
    rows = [_cells(row, verdict) for row, verdict in enumerate(verdicts, 1)]
    results = VERDICT + REVIEW if any(isinstance(one, Recorded) for one in verdicts) else VERDICT
    columns = {name: [row.get(name) for row in rows] for name in CLAIM}
    for header in dict.fromkeys(header for verdict in verdicts for header in verdict.extra):
        name = header
        while name.lower() in (*CLAIM, *results) or name in columns:
            name += " (input)"
        columns[name] = [verdict.extra.get(header) for verdict in verdicts]
    return columns | {name: [row.get(name) for row in rows] for name in results}


def as_csv(verdicts: Sequence[Verdict]) -> bytes:
    """With a byte order mark, without which Excel misreads every letter outside ASCII."""
    columns, text = _columns(verdicts), io.StringIO()
    csv.writer(text).writerows(
        [as_cell(cell) if isinstance(cell, str) else cell for cell in row]
        for row in (columns, *zip(*columns.values(), strict=True))
    )
    return text.getvalue().encode("utf-8-sig", "replace")


def as_parquet(verdicts: Sequence[Verdict]) -> bytes:
    import pyarrow as pa
    import pyarrow.parquet

    def array(name: str, cells: list[Any]) -> pa.Array:
        if name in NUMBERS:
            return pa.array(cells, NUMBERS[name])
        return pa.array([cell and cell.encode(errors="replace") for cell in cells], "string")

    table = pa.table({name: array(name, cells) for name, cells in _columns(verdicts).items()})
    pyarrow.parquet.write_table(table, file := io.BytesIO())
    return file.getvalue()


FORMATS = {".csv": as_csv, ".parquet": as_parquet}


def _holds_verdicts(path: Path) -> bool:
    """Whether it is such a table, to which nobody has added a last column of their own."""
    if path.suffix.lower() == ".csv":
        names = tuple(csv_header(path))
    else:
        import pyarrow.parquet

        with path.open("rb") as file:
            names = tuple(pyarrow.parquet.read_schema(file).names)
    return names[: len(CLAIM)] == CLAIM and any(names[-len(e) :] == e for e in (VERDICT, REVIEW))


def check_table(path: Path, inputs: Iterable[str | Path]) -> None:
    if path.suffix.lower() not in FORMATS:
        raise SigtorchError(f"The output must end in .csv or .parquet, unlike {path}.")
    check_output(path, _holds_verdicts, inputs)


def write_table(verdicts: Sequence[Verdict], path: Path) -> None:
    with replacing(path) as draft:
        draft.write_bytes(FORMATS[path.suffix.lower()](verdicts))
