"""A gallery's writers and references, and the cache of their descriptions."""

import json
import sqlite3
import zlib
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime

from sigtorch.errors import NotJudged
from sigtorch.gallery.database import Database, Unavailable, is_rewrite_due
from sigtorch.gallery.migrations import fold, format_of
from sigtorch.imaging.signature import Reference, Signature, from_png, to_png


def _namesake(db: sqlite3.Connection, writer: str) -> str | None:
    folded = "folded" if format_of(db) > 1 else "fold(name)"
    query = f"SELECT name FROM writers WHERE {folded} = ? AND name != ?"
    return next((name for [name] in db.execute(query, [fold(writer), writer])), None)


def _unknown(db: sqlite3.Connection, writer: str) -> NotJudged:
    hint = f" Did you mean '{namesake}'?" if (namesake := _namesake(db, writer)) else ""
    return NotJudged("unknown_writer", f"No writer '{writer:.200}' is enrolled.{hint}")


def _ids(db: sqlite3.Connection, writer: str) -> list[str]:
    """Ids are never reused, so these differ whenever the writer's references do."""
    rows = db.execute("SELECT id FROM refs WHERE writer = ? ORDER BY id", [writer])
    return [str(number) for [number] in rows]


def _row(reference: Reference) -> tuple:
    signature, name = reference.signature, reference.image.encode(errors="replace").decode()
    place = json.dumps([signature.box, signature.frame, signature.page])
    return (
        signature.digest,
        name,
        reference.sha256,
        place,
        to_png(255 - signature.dark),
        to_png(signature.scan),
    )


def _reference(
    number: int, image: str, sha256: str, place: str, ink: bytes, scan: bytes, added: str | None
) -> Reference:
    box, frame, page = json.loads(place)
    light, scanned = from_png(ink), from_png(scan)
    if light is None or scanned is None:
        raise sqlite3.DatabaseError("a stored image is damaged")
    signature = Signature(255 - light, scanned, tuple(box), tuple(frame), page)
    return Reference(image, sha256, signature, str(number), added)


class Store(Database):
    def add(
        self, writer: str, references: Sequence[Reference], beside: Sequence[str]
    ) -> list[str] | None:
        """Add references in one transaction, and give the ids of all the writer's.

        It adds nothing, and gives None, unless `beside` still lists the writer's ids.
        """
        now, rows = datetime.now(UTC).isoformat(timespec="seconds"), list(map(_row, references))
        self.create()
        with self.transaction("write") as db:
            if _ids(db, writer) != list(beside):
                return None
            db.execute("INSERT OR IGNORE INTO writers VALUES (?, ?)", [writer, fold(writer)])
            insert = "INSERT INTO refs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)"
            db.executemany(insert, [(writer, *row, now) for row in rows])
            db.execute("DELETE FROM descriptions WHERE writer = ?", [writer])
            return _ids(db, writer)

    def remove(self, writer: str) -> None:
        with self.erasing(f"The writer '{writer}'") as db:
            deleted = db.execute("DELETE FROM writers WHERE name = ?", [writer]).rowcount
            if not (deleted or is_rewrite_due(db)):
                raise _unknown(db, writer)

    def writers(self) -> dict[str, int]:
        with self.transaction() as db:
            return dict(db.execute("SELECT writer, count(*) FROM refs GROUP BY writer"))

    def namesake(self, writer: str) -> str | None:
        """Another writer whose id differs only in case or spacing."""
        with self.transaction() as db:
            return _namesake(db, writer)

    def state(self) -> tuple[int, int]:
        """A value that differs whenever the references do."""
        with self.transaction() as db:
            removals = "made FROM erasures" if format_of(db) > 1 else "-count(*) FROM writers"
            return db.execute(f"SELECT (SELECT max(id) FROM refs), {removals}").fetchone()

    def references(self, writer: str) -> list[Reference]:
        """A writer's references, oldest first."""
        with self.transaction() as db:
            columns = (
                f"id, image, sha256, place, ink, scan, {'added' if format_of(db) > 1 else 'NULL'}"
            )
            rows = db.execute(f"SELECT {columns} FROM refs WHERE writer = ? ORDER BY id", [writer])
            if not (references := [_reference(*row) for row in rows]):
                raise _unknown(db, writer)
            return references

    def profile(self, writer: str, model: str) -> bytes | None:
        with self.transaction() as db:
            query = "SELECT profile FROM descriptions WHERE writer = ? AND model = ?"
            row = db.execute(query, [writer, model]).fetchone()
            return row and zlib.decompress(row[0])

    def summaries(self, model: str) -> dict[str, bytes | None]:
        """Every writer, with its summary where this model has described it."""
        query = """SELECT name, summary FROM writers
            LEFT JOIN descriptions ON writer = name AND model = ? ORDER BY name"""
        with self.transaction() as db:
            return {
                name: data and zlib.decompress(data) for name, data in db.execute(query, [model])
            }

    def cache(
        self, writer: str, ids: Sequence[str], model: str, summary: bytes, profile: bytes
    ) -> None:
        """Keep a description, if the references are still these and the file can be written."""
        with suppress(Unavailable), self.transaction("cache") as db:
            if _ids(db, writer) == list(ids):
                # Level 0 only adds a checksum, which SQLite lacks.
                row = [writer, model, zlib.compress(summary, 0), zlib.compress(profile, 0)]
                db.execute("INSERT OR REPLACE INTO descriptions VALUES (?, ?, ?, ?)", row)
