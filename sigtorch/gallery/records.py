"""The record: each case as it was judged, and what people decided."""

import hashlib
import json
import re
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import astuple, replace
from typing import cast, get_args

from sigtorch.data.samples import Sample, writer_id
from sigtorch.errors import NotJudged, SigtorchError
from sigtorch.gallery.database import Database, NotFound, Unconfirmed, now, storable
from sigtorch.gallery.encoding import decode, encode
from sigtorch.gallery.migrations import format_of
from sigtorch.gallery.query import Query, words_of
from sigtorch.gallery.store import reference_ids
from sigtorch.imaging.reading import read_bytes
from sigtorch.verification.case import Case, Review, Ruling

LONGEST_NAME, LONGEST_REASON = 200, 2000
AT_A_TIME = 500  # cases read in one transaction, so that a long list keeps no writer waiting


def _key(case: Case, sample: Sample) -> str:
    """The same only for the same file name, bytes, claim and row."""
    content = case.sha256
    with suppress(NotJudged):  # a file that could not be decoded has no digest yet
        content = content or hashlib.sha256(read_bytes(sample.source) or b"").hexdigest()
    evidence = case.outcome.evidence if case.kind == "comparison" else None
    known = sorted(one.sha256 for one in evidence.references) if evidence else []
    # Only a check is presented for a decision. The rest may be asked anew of other weights.
    weights = [] if case.kind == "check" else sorted(case.method.digests.values())
    claim = (case.kind, sorted(map(writer_id, case.writers)), case.need, known, weights)
    row = (sample.page, str(sample.zone), case.strictness, sorted(case.extra.items()))
    return hashlib.sha256(json.dumps([case.image, content, claim, row]).encode()).hexdigest()


def _text(what: str, text: str, longest: int) -> str:
    if not isinstance(text, str) or not 0 < len(text.strip()) <= longest:
        raise SigtorchError(f"A decision needs {what}, of at most {longest} characters.")
    return storable(text.strip())


def load(db: sqlite3.Connection, number: object, with_pictures: bool = True) -> Case:
    """Without its pictures, each is empty."""

    def picture(digest: str) -> bytes:
        row = db.execute("SELECT picture FROM pictures WHERE digest = ?", [digest]).fetchone()
        if not row or hashlib.sha256(row[0]).hexdigest() != digest:
            raise sqlite3.DatabaseError("a recorded picture is damaged")
        return row[0]

    may_exist = format_of(db) > 1 and re.fullmatch("[1-9][0-9]{0,17}", str(number))
    query = "SELECT body FROM case_bodies WHERE case_id = ?"
    if not (row := may_exist and db.execute(query, [number]).fetchone()):
        raise NotFound(f"There is no case {number!s:.40}.")
    query = "SELECT decision, reviewer, reason, time FROM reviews WHERE case_id = ? ORDER BY id"
    reviews = tuple(Review(*review) for review in db.execute(query, [number]))
    case = decode(row[0], picture if with_pictures else lambda _: b"")
    return replace(case, id=str(number), reviews=reviews)


def save(db: sqlite3.Connection, case: Case) -> None:
    """Write all that hangs on the case's row, but for its reviews."""
    # A search's runners-up have nothing to do with the case, so the record does not name them.
    body, pictures = encode(replace(case, reviews=(), candidates=case.candidates and ()))
    for table in ("case_bodies", "case_writers", "case_pictures"):
        db.execute(f"DELETE FROM {table} WHERE case_id = ?", [case.id])
    db.execute("INSERT INTO case_bodies VALUES (?, ?)", [case.id, body])
    writers = [(case.id, writer_id(writer)) for writer in case.writers]
    db.executemany("INSERT INTO case_writers VALUES (?, ?)", writers)
    db.executemany("INSERT OR IGNORE INTO pictures VALUES (?, ?)", pictures.items())
    db.executemany("INSERT INTO case_pictures VALUES (?, ?)", [(case.id, one) for one in pictures])
    _index(db, case)


def _index(db: sqlite3.Connection, case: Case) -> None:
    outcome = case.outcome.decision or case.outcome.status
    db.execute(
        "UPDATE cases SET time = ?, outcome = ?, is_open = ?, words = ? WHERE id = ?",
        [case.time, outcome, case.is_open, words_of(case), case.id],
    )


def _check_still_enrolled(db: sqlite3.Connection, case: Case) -> None:
    """Or the case would bring a removed writer's signatures back into the file."""
    for finding in case.findings:
        writer, used = finding.writer, set(finding.references)
        if writer and used and used.isdisjoint(reference_ids(db, writer)):
            raise SigtorchError(f"'{writer}' was removed while {case.image} was being checked.")


class Records:
    def __init__(self, database: Database) -> None:
        self.database = database

    def add(self, case: Case, sample: Sample) -> Case:
        """The case with its id or, if it is already in the record, as it was judged then.

        Only one that could not be judged then, and that nobody has decided, is judged anew.
        """
        key = _key(case, sample)
        if self.database.is_new:
            self.database.create()
        with self.database.transaction("write") as db:
            if row := db.execute("SELECT id FROM cases WHERE key = ?", [key]).fetchone():
                earlier = load(db, number := row[0])
                was_judged = earlier.outcome.status == "ok" or earlier.reviews
                if was_judged or earlier.outcome == case.outcome:
                    return replace(earlier, candidates=case.candidates, is_earlier=True)
            else:
                insert = "INSERT INTO cases VALUES (NULL, ?, '', '', 0, '')"
                number = db.execute(insert, [key]).lastrowid
            _check_still_enrolled(db, case)
            save(db, case := replace(case, id=str(number)))
            return case

    def get(self, number: str) -> Case:
        with self.database.transaction() as db:
            return load(db, number)

    def find(self, query: Query) -> Iterator[Case]:
        """The cases without their pictures."""
        left = query.limit
        while size := AT_A_TIME if left is None else min(left, AT_A_TIME):
            yield from (cases := self._page(query, size))
            if len(cases) < size:
                return
            query, left = replace(query, after=int(str(cases[-1].id))), left and left - size

    def count(self, query: Query) -> int:
        where, values = query.where()
        with self.database.transaction() as db:
            select = f"SELECT count(*) FROM cases WHERE {where}"
            return db.execute(select, values).fetchone()[0] if format_of(db) > 1 else 0

    def decide(self, number: str, decision: str, reviewer: str, reason: str, after: int) -> Case:
        """Add a decision, unless the case has others than the `after` that its maker has seen."""
        if decision not in get_args(Ruling):
            raise SigtorchError(f"A person's decision is accept or reject, not '{decision!s:.40}'.")
        reviewer = _text("the reviewer's name", reviewer, LONGEST_NAME)
        reason = _text("a reason", reason, LONGEST_REASON)
        with self.database.transaction("write") as db:
            case = load(db, number, with_pictures=False)
            if not case.reviews and after:
                raise SigtorchError(f"Nobody has decided case {number} yet.")
            if len(case.reviews) != after:
                last = case.reviews[-1]
                raise Unconfirmed(
                    f"{last.reviewer} has already decided to {last.decision} case {number}, "
                    "so this decision was not added."
                )
            review = Review(cast(Ruling, decision), reviewer, reason, now())
            db.execute(
                "INSERT INTO reviews VALUES (NULL, ?, ?, ?, ?, ?)", [number, *astuple(review)]
            )
            _index(db, case := replace(case, reviews=(*case.reviews, review)))
            return case

    def _page(self, query: Query, size: int) -> list[Case]:
        where, values = query.where()
        order = "DESC" if query.newest_first else "ASC"
        with self.database.transaction() as db:
            select = f"SELECT id FROM cases WHERE {where} ORDER BY id {order} LIMIT ?"
            rows = db.execute(select, [*values, size]).fetchall() if format_of(db) > 1 else []
            return [load(db, number, with_pictures=False) for [number] in rows]
