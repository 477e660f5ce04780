"""Which recorded cases to list."""

from dataclasses import dataclass
from datetime import date
from typing import Any, get_args

from sigtorch.data.samples import writer_id
from sigtorch.errors import SigtorchError, Status
from sigtorch.gallery.database import storable
from sigtorch.gallery.migrations import fold
from sigtorch.models.thresholds import Decision
from sigtorch.verification.case import Case

OUTCOMES = (*get_args(Decision), *(s for s in get_args(Status) if s not in ("ok", "mismatch")))
MOST_TERMS = 20


def parse_day(day: date | str) -> str:
    try:
        return date.fromisoformat(str(day)).isoformat()
    except ValueError:
        raise SigtorchError(f"A day is written as 2026-01-31, unlike '{day!s:.40}'.") from None


def words_of(case: Case) -> str:
    """What a search looks in. A column is `header=value`, so that a search can name it."""
    columns = (f"{header}={value}" for header, value in case.extra.items())
    reviews = (text for review in case.reviews for text in (review.reviewer, review.reason))
    texts = (f"#{case.id}#", case.image, *case.writers, *columns, *reviews)
    return storable("\n".join(map(fold, texts)))


@dataclass(frozen=True)
class Query:
    search: str = ""  # words that must all occur; #12 is case 12
    writer: str | None = None
    open: bool = False  # only those that wait for a person
    outcome: str | None = None  # the model's decision, or the status of what it did not judge
    since: date | str | None = None  # days are in UTC
    before: date | str | None = None
    newest_first: bool = False
    after: int | None = None  # the last case of the previous page
    limit: int | None = None

    def where(self) -> tuple[str, list[Any]]:
        """The condition in SQL, and its values."""
        if self.outcome not in (None, *OUTCOMES):
            raise SigtorchError(f"The outcome is one of {', '.join(OUTCOMES)}.")
        terms = [fold(term) for term in storable(self.search).split()]
        if len(terms) > MOST_TERMS:
            raise SigtorchError(f"A search has at most {MOST_TERMS} words.")
        whole = [f"{term}#" if term[:1] == "#" and term[1:].isdigit() else term for term in terms]
        whole = [f"\n{term}" if "=" in term else term for term in whole]  # a header starts a line
        conditions = [
            *(("instr(words, ?)", term) for term in whole),
            (
                "id IN (SELECT case_id FROM case_writers WHERE writer = ?)",
                self.writer and writer_id(self.writer),
            ),
            ("outcome = ?", self.outcome),
            ("time >= ?", self.since and parse_day(self.since)),
            ("time < ?", self.before and parse_day(self.before)),
            ("id < ?" if self.newest_first else "id > ?", self.after),
        ]
        used = [(sql, value) for sql, value in conditions if value]
        clauses = ["is_open" if self.open else "TRUE", *(sql for sql, _ in used)]
        return " AND ".join(clauses), [value for _, value in used]
