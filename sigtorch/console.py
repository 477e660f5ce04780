"""Progress bars, warnings and tables in a terminal. Users' text is never read as markup."""

import logging
import re
from collections.abc import Iterable, Iterator, Sequence

from rich import box
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from rich.table import Table

errors = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)


def printable(value: object) -> str:
    """Text with its control characters spelt out, so that it cannot steer the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", lambda m: ascii(m[0])[1:-1], str(value))


def track[Item](items: Iterable[Item], doing: str, total: int | None = None) -> Iterator[Item]:
    """A progress bar on standard error, where that is a terminal."""
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(
        *columns,
        console=errors,
        transient=True,
        redirect_stdout=False,
        disable=not errors.is_terminal,
    ) as progress:
        yield from progress.track(items, total, description=doing)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], note: str = "") -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for name in header:
        table.add_column(name, overflow="fold")
    for row in rows:
        table.add_row(*("" if cell is None else printable(cell) for cell in row))
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 1000  # a file or a pipe gets one line a row
    console.print(table)
    if note:
        console.print(note)


class Warnings(logging.StreamHandler):
    """Prints log messages above any progress bar."""

    def emit(self, record: logging.LogRecord) -> None:
        errors.print(printable(record.getMessage()))
