"""Show results as a table or as JSON lines, and turn them into an exit status."""

import json
import logging
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import redirect_stdout
from typing import TYPE_CHECKING, Any

from sigtorch.console import print_table, track

if TYPE_CHECKING:
    from sigtorch.verification.results import Enrolment, Result

log = logging.getLogger(__name__)


def _cell(value: Any) -> Any:
    if isinstance(value, dict) and "reviewer" in value:
        return f"{value['decision']} ({value['reviewer']})"
    if isinstance(value, dict) and "decision" in value:
        place = f" on page {value['page']} at {_cell(value['box'])}" if value["box"] else ""
        return f"{value['writer'] or '(removed)'} ({value['decision'] or value['status']}{place})"
    if isinstance(value, dict):
        return f"{value['writer']} ({value['score']:.2f})"
    if isinstance(value, tuple):
        return ",".join(map(str, value))
    return (
        "  ".join(str(_cell(item)) for item in value) or None if isinstance(value, list) else value
    )


def _undisturbed(results: Iterable[Result]) -> Iterator[Result]:
    """Whatever else is printed meanwhile, such as Ray's notices, goes to standard error."""
    with redirect_stdout(sys.stderr):
        yield from results


def show(
    results: Iterable[Result], total: int | None, columns: Sequence[str], as_json: bool
) -> int:
    """Print the results, and return the worst exit status among them."""
    status, rows, output = 0, [], sys.stdout
    for result in _undisturbed(track(results, "Working", total)):
        status, fields = max(status, result.exit_status), result.to_dict()
        if as_json:
            print(json.dumps(fields), file=output, flush=True)
            continue
        if result.status == "ok":
            fields |= {
                "status": None,
                "writer": result.writer or ("(nobody)" if "candidates" in fields else None),
            }
        rows.append(
            {name: _cell(fields[name]) for name in ("image", *columns, "status", "message")}
        )
    if rows:
        used = [name for name in rows[0] if any(row[name] is not None for row in rows)]
        print_table(used, ([row[name] for name in used] for row in rows))
    return status


def show_enrolments(results: Sequence[Enrolment], as_json: bool) -> int:
    for warning in (warning for result in results for warning in result.warnings):
        log.warning("Warning: %s", warning)
    return show(results, len(results), ("writer", "added", "references", "flags"), as_json)
