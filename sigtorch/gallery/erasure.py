"""Erase a writer, a reference or old cases, so that nothing of them stays in the file."""

import json
import re
import sqlite3
import unicodedata
from dataclasses import dataclass, replace
from datetime import date

from sigtorch.data.samples import writer_id
from sigtorch.errors import SigtorchError
from sigtorch.gallery.database import Database, NotFound, Unconfirmed, is_rewrite_due
from sigtorch.gallery.query import parse_day
from sigtorch.gallery.records import load, save
from sigtorch.gallery.store import HINT, reference_ids, unknown_writer
from sigtorch.verification.case import Case, Finding
from sigtorch.verification.wording import REMOVED, counted

FINISHED = "An earlier erasure has now been finished."
THEIR_CASES = "SELECT case_id FROM case_writers WHERE writer = :writer"
# Such as 1,250.00 or 12.03.2026. An id that is a part of one is chance, and stays.
AMOUNT = r"\d+(?:[.,]\d{1,3})+(?:\.\d{4})?"


@dataclass(frozen=True)
class Removal:
    writer: str
    message: str
    reference: str | None = None  # if only that was removed
    cases: int = 0  # that were erased
    joint_cases: int = 0  # that stay, without this writer
    status: str = "ok"


def remove(database: Database, writer: str, reference: str | None, force: bool) -> Removal:
    if reference is None:
        return _remove_writer(database, writer_id(writer), force)
    return _remove_reference(database, writer_id(writer), str(reference))


def purge(database: Database, before: date | str, force: bool) -> int:
    day = parse_day(before)
    with database.erasing(f"Every case from before {day}") as db:
        query = "SELECT count(*) FROM cases WHERE time < ? AND is_open"
        if (waiting := db.execute(query, [day]).fetchone()[0]) and not force:
            raise Unconfirmed(f"That would erase {counted(waiting, 'open case')} as well.")
        return db.execute("DELETE FROM cases WHERE time < ?", [day]).rowcount


def _remove_reference(database: Database, writer: str, reference: str) -> Removal:
    with database.erasing(f"Reference {reference}") as db:
        if not (ids := reference_ids(db, writer)):
            raise unknown_writer(db, writer)
        if ids == [reference]:
            raise SigtorchError(
                f"That is the only reference of '{writer}': add another, or remove the writer."
            )
        if reference in ids:
            db.execute("DELETE FROM refs WHERE id = ?", [reference])
            db.execute("DELETE FROM descriptions WHERE writer = ?", [writer])
        elif not is_rewrite_due(db):
            raise NotFound(f"'{writer}' has no reference {reference:.40}.")
    if reference not in ids:
        return Removal(writer, f"'{writer}' has no reference {reference:.40}. {FINISHED}")
    return Removal(writer, f"Removed reference {reference} of {writer}.", reference)


def _remove_writer(database: Database, writer: str, force: bool) -> Removal:
    named = {"writer": writer}
    with database.erasing(f"The writer '{writer}'") as db:
        query = f"SELECT count(DISTINCT case_id) FROM reviews WHERE case_id IN ({THEIR_CASES})"
        if (decided := db.execute(query, named).fetchone()[0]) and not force:
            raise Unconfirmed(
                f"People have decided {counted(decided, 'case')} of '{writer}', which would be "
                "erased too or, if joint, lose this signer."
            )
        query = f"""SELECT DISTINCT case_id FROM case_writers
            WHERE writer != :writer AND case_id IN ({THEIR_CASES})"""
        joint = db.execute(query, named).fetchall()
        for [number] in joint:
            _strike_out(db, load(db, number), writer)
        cases = db.execute(f"DELETE FROM cases WHERE id IN ({THEIR_CASES})", named).rowcount
        enrolled = db.execute("DELETE FROM writers WHERE name = :writer", named).rowcount
        if not (enrolled or cases or joint or is_rewrite_due(db)):
            raise unknown_writer(db, writer)
        db.execute(  # the case of a mistyped id suggests this one
            """UPDATE case_bodies SET body = replace(body, ?, '')
            WHERE case_id IN (SELECT id FROM cases WHERE outcome = 'unknown_writer')""",
            [json.dumps(HINT.format(writer))[1:-1]],
        )
    if not (enrolled or cases or joint):
        return Removal(writer, f"There is no writer '{writer}'. {FINISHED}")
    kept = f", and struck them out of {counted(len(joint), 'joint case')}" if joint else ""
    message = f"Removed {writer} and {counted(cases, 'case')}{kept}."
    return Removal(writer, message, None, cases, len(joint))


def _strike_out(db: sqlite3.Connection, case: Case, writer: str) -> None:
    """Take a signer out of a joint case. Its pages go too: they show that signature and name."""
    name = re.compile(rf"(?<![^\W_])(?:({AMOUNT})|{re.escape(writer)})(?![^\W_])", re.I)

    def text(said: str) -> str:
        def struck(found: re.Match[str]) -> str:
            return found[0] if found[1] and found[1] != writer else REMOVED

        return name.sub(struck, unicodedata.normalize("NFC", said))

    def finding(one: Finding) -> Finding:
        one = replace(one, message=one.message and text(one.message))
        if one.writer == writer:
            return replace(one, writer=None, references=(), evidence=None)
        return one

    reasons = db.execute("SELECT reason, id FROM reviews WHERE case_id = ?", [case.id]).fetchall()
    db.executemany("UPDATE reviews SET reason = ? WHERE id = ?", [(text(r), n) for r, n in reasons])
    without = replace(
        case,
        image=text(case.image),
        extra={text(header): text(value) for header, value in case.extra.items()},
        pages=tuple(replace(page, picture=None) for page in case.pages),
        signatures=tuple(
            replace(one, writer=None) if one.writer == writer else one for one in case.signatures
        ),
        findings=tuple(map(finding, case.findings)),
        outcome=finding(case.outcome),
        reviews=tuple(replace(one, reason=text(one.reason)) for one in case.reviews),
    )
    save(db, without)
