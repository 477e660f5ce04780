"""The gallery file: one SQLite database, opened anew for each transaction."""

import json
import os
import re
import sqlite3
import unicodedata
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from sigtorch.errors import NotJudged, SigtorchError
from sigtorch.imaging.signature import Signature

FORMAT = 1
APPLICATION_ID = int.from_bytes(b"sigt")
WAIT_SECONDS = 120
MAX_REFERENCES = 100
# A writer's revision is its newest reference's id. Ids are never reused, so nor are revisions.
SCHEMA = (
    "CREATE TABLE writers (name TEXT PRIMARY KEY NOT NULL, revision INTEGER NOT NULL DEFAULT 0)",
    """CREATE TABLE refs (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        writer TEXT NOT NULL REFERENCES writers ON DELETE CASCADE,
        digest TEXT NOT NULL, image TEXT NOT NULL, sha256 TEXT NOT NULL, place TEXT NOT NULL,
        ink BLOB NOT NULL, scan BLOB NOT NULL,
        UNIQUE (writer, digest))""",
    """CREATE TABLE descriptions (
        writer TEXT NOT NULL REFERENCES writers ON DELETE CASCADE,
        model TEXT NOT NULL, summary BLOB NOT NULL, profile BLOB NOT NULL,
        UNIQUE (writer, model))""",
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT}",
)


@dataclass(frozen=True)
class Reference:
    image: str
    sha256: str  # of the file that it came from
    signature: Signature


def writer_id(name: object) -> str:
    """The id in one Unicode form, since systems spell a letter such as ü in two ways."""
    if not isinstance(name, str) or not name.strip() or re.search(r"[\x00\ud800-\udfff]", name):
        raise SigtorchError(
            f"A writer id must be valid Unicode text and not blank, unlike {name!a}."
        )
    return unicodedata.normalize("NFC", name.strip())


def unknown_writer(writer: str) -> NotJudged:
    return NotJudged("unknown_writer", f"No writer '{writer}' is enrolled.")


def _png(image: np.ndarray) -> bytes:
    return cv2.imencode(".png", image)[1].tobytes()


def _pixels(png: bytes) -> np.ndarray:
    image = cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_GRAYSCALE)
    if image is None:
        raise sqlite3.DatabaseError("a stored image is damaged")
    return image


class Store:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).absolute()
        self._found_sound = False

    def create(self) -> None:
        """An empty file is a gallery with no writers, so this cannot be left half done."""
        try:
            self.path.touch(0o600, exist_ok=False)
        except FileExistsError:
            if self.path.is_file() and not self.path.stat().st_size:
                self.path.chmod(0o600)
        except OSError as error:
            raise SigtorchError(f"Cannot create {self.path}: {error.strerror}.") from error

    def check(self) -> None:
        with self._transaction():
            pass

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        if not self.path.is_file():
            raise SigtorchError(f"There is no gallery at {self.path}; enroll creates one.")
        address = f"{self.path.as_uri()}?mode=rw"
        try:
            with closing(
                sqlite3.connect(address, timeout=WAIT_SECONDS, isolation_level=None, uri=True)
            ) as db:
                db.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON")
                yield db
        except sqlite3.OperationalError as error:
            raise SigtorchError(f"Cannot use the gallery {self.path}: {error}.") from error
        except (sqlite3.DatabaseError, zlib.error, json.JSONDecodeError) as error:
            raise SigtorchError(f"{self.path} is damaged, or is not a gallery: {error}.") from error

    @contextmanager
    def _transaction(self, write: bool = False) -> Iterator[sqlite3.Connection]:
        with self._connection() as db:
            db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            is_new = self._is_new(db)
            if write and not self._found_sound:
                if db.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                    raise sqlite3.DatabaseError("it fails SQLite's check")
                self._found_sound = True
            if is_new and not write:  # a read must not write, so it gets empty tables elsewhere
                db = sqlite3.connect(":memory:")
            for statement in SCHEMA if is_new else ():
                db.execute(statement)
            with closing(db):
                yield db
                db.commit()

    def _is_new(self, db: sqlite3.Connection) -> bool:
        [application], [version], [changes] = (
            db.execute(f"PRAGMA {name}").fetchone()
            for name in ("application_id", "user_version", "schema_version")
        )
        if not (application or version or changes) and self.path.stat().st_size == 0:
            return True
        if application != APPLICATION_ID:
            raise SigtorchError(f"{self.path} is not a sigtorch gallery.")
        if version > FORMAT:
            raise SigtorchError(f"{self.path} was written by a newer sigtorch: upgrade to open it.")
        return False

    def add(self, writer: str, references: Sequence[Reference]) -> list[bool]:
        """Add the references in one transaction, and say which of them were new."""
        rows = [
            (
                *(
                    writer,
                    ref.signature.digest,
                    ref.image.encode(errors="replace").decode(),
                    ref.sha256,
                ),
                json.dumps([ref.signature.box, ref.signature.frame, ref.signature.page]),
                *(_png(255 - ref.signature.dark), _png(ref.signature.scan)),
            )
            for ref in references
        ]
        self.create()
        with self._transaction(write=True) as db:
            db.execute("INSERT OR IGNORE INTO writers (name) VALUES (?)", [writer])
            insert = "INSERT OR IGNORE INTO refs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)"
            added = [db.execute(insert, row).rowcount == 1 for row in rows]
            totals = "SELECT count(*), max(id) FROM refs WHERE writer = ?"
            count, revision = db.execute(totals, [writer]).fetchone()
            if count > MAX_REFERENCES:
                raise NotJudged(
                    "unreadable", f"A writer can have at most {MAX_REFERENCES} references."
                )
            if any(added):
                db.execute("UPDATE writers SET revision = ? WHERE name = ?", [revision, writer])
                db.execute("DELETE FROM descriptions WHERE writer = ?", [writer])
        return added

    def remove(self, writer: str) -> None:
        with self._transaction(write=True) as db:
            if not db.execute("DELETE FROM writers WHERE name = ?", [writer]).rowcount:
                raise unknown_writer(writer)
        with self._connection() as db:
            db.execute("VACUUM")  # a page that was once split can keep stale copies of keys

    def writers(self) -> dict[str, int]:
        with self._transaction() as db:
            return dict(db.execute("SELECT writer, count(*) FROM refs GROUP BY writer"))

    def state(self) -> tuple[int, int]:
        """A value that differs whenever the references do."""
        with self._transaction() as db:
            return db.execute("SELECT (SELECT max(id) FROM refs), count(*) FROM writers").fetchone()

    def references(self, writer: str) -> tuple[list[Reference], int]:
        """A writer's references, oldest first, and their revision."""
        query = "SELECT id, image, sha256, place, ink, scan FROM refs WHERE writer = ? ORDER BY id"
        references, revision = [], 0
        with self._transaction() as db:
            for revision, image, sha256, place, ink, scan in db.execute(query, [writer]):  # noqa: B007
                box, frame, page = json.loads(place)
                signature = Signature(
                    255 - _pixels(ink), _pixels(scan), tuple(box), tuple(frame), page
                )
                references.append(Reference(image, sha256, signature))
        if not references:
            raise unknown_writer(writer)
        return references, revision

    def profile(self, writer: str, model: str) -> bytes | None:
        with self._transaction() as db:
            query = "SELECT profile FROM descriptions WHERE writer = ? AND model = ?"
            row = db.execute(query, [writer, model]).fetchone()
            return row and zlib.decompress(row[0])

    def summaries(self, model: str) -> dict[str, bytes | None]:
        """Every writer, with its summary where this model has described it."""
        query = """SELECT name, summary FROM writers
            LEFT JOIN descriptions ON writer = name AND model = ? ORDER BY name"""
        with self._transaction() as db:
            return {
                name: data and zlib.decompress(data) for name, data in db.execute(query, [model])
            }

    def cache(self, writer: str, revision: int, model: str, summary: bytes, profile: bytes) -> None:
        """Keep a description, unless the references have changed since or the file is read-only."""
        if os.access(self.path, os.W_OK) and os.access(self.path.parent, os.W_OK):
            with self._transaction(write=True) as db:
                db.execute(
                    "INSERT OR REPLACE INTO descriptions "
                    "SELECT name, ?, ?, ? FROM writers WHERE name = ? AND revision = ?",
                    # Level 0 only adds a checksum, which SQLite lacks.
                    [model, zlib.compress(summary, 0), zlib.compress(profile, 0), writer, revision],
                )
