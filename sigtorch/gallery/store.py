"""A gallery's writers and references, and the cache of their descriptions."""

import json
import sqlite3
import zlib
from collections.abc import Sequence
from contextlib import suppress

from sigtorch.errors import NotJudged
from sigtorch.gallery.database import Database, Unavailable, now, storable
from sigtorch.gallery.migrations import fold, format_of
from sigtorch.imaging.signature import Reference, Signature, from_png, to_png

HINT = " Did you mean '{}'?"


def _folded(db: sqlite3.Connection) -> str:
    return "folded" if format_of(db) > 1 else "fold(name)"


def _namesake(db: sqlite3.Connection, writer: str) -> str | None:
    query = f"SELECT name FROM writers WHERE {_folded(db)} = ? AND name != ?"
    return next((name for [name] in db.execute(query, [fold(writer), writer])), None)


def unknown_writer(db: sqlite3.Connection, writer: str) -> NotJudged:
    hint = HINT.format(namesake) if (namesake := _namesake(db, writer)) else ""
    return NotJudged("unknown_writer", f"No writer '{writer:.200}' is enrolled.{hint}")


def reference_ids(db: sqlite3.Connection, writer: str) -> list[str]:
    """Ids are never reused, so these differ whenever the writer's references do."""
    rows = db.execute("SELECT id FROM refs WHERE writer = ? ORDER BY id", [writer])
    return [str(number) for [number] in rows]


def _row(reference: Reference) -> tuple:
    signature, name = reference.signature, storable(reference.image)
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
        added, rows = now(), list(map(_row, references))
        self.create()
        with self.transaction("write") as db:
            if reference_ids(db, writer) != list(beside):
                return None
            db.execute("INSERT OR IGNORE INTO writers VALUES (?, ?)", [writer, fold(writer)])
            insert = "INSERT INTO refs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)"
            db.executemany(insert, [(writer, *row, added) for row in rows])
            db.execute("DELETE FROM descriptions WHERE writer = ?", [writer])
            return reference_ids(db, writer)

    def writers(
        self, search: str = "", after: str = "", limit: int | None = None
    ) -> dict[str, int]:
        """Those whose id holds the search, in order, each with its number of references."""
        with self.transaction() as db:
            query = f"""SELECT name, (SELECT count(*) FROM refs WHERE writer = name) FROM writers
                WHERE name > ? AND instr({_folded(db)}, ?) ORDER BY name LIMIT ?"""
            return dict(db.execute(query, [storable(after), fold(storable(search)), limit or -1]))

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
                raise unknown_writer(db, writer)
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
            if reference_ids(db, writer) == list(ids):
                # Level 0 only adds a checksum, which SQLite lacks.
                row = [writer, model, zlib.compress(summary, 0), zlib.compress(profile, 0)]
                db.execute("INSERT OR REPLACE INTO descriptions VALUES (?, ?, ?, ?)", row)
