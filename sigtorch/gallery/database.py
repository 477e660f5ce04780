"""The gallery file: one SQLite database, opened anew for each transaction."""

import json
import os
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from sigtorch.errors import SigtorchError
from sigtorch.gallery.migrations import APPLICATION_ID, FORMAT, fold, format_of, migrate

WAIT_SECONDS = 120
CACHE_WAIT_SECONDS = 1
CHECKED_TABLES = ("writers", "refs", "descriptions", "cases", "reviews")


class Unavailable(SigtorchError):
    """The file is locked or read-only, or its disk is full. The transaction changed nothing."""

    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(path, cause)
        self.path, self.cause = path, cause

    def __str__(self) -> str:
        return f"Cannot use the gallery {self.path}: {self.cause}."


class NotFound(SigtorchError):
    """The gallery has no such case or reference."""


class Unconfirmed(SigtorchError):
    """Nothing was changed, because it would go over work that the caller may not know of."""


class Database:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).absolute()
        self.is_new = False  # if so, a file that is not there yet counts as empty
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
        with self.transaction():
            pass

    @contextmanager
    def _connection(self, wait: float = WAIT_SECONDS) -> Iterator[sqlite3.Connection]:
        if not self.path.is_file():
            raise SigtorchError(f"There is no gallery at {self.path}; enroll creates one.")
        # SQLite takes no host in a URI, so a Windows share's name goes into the path.
        address = (
            f"file://{'//' * self.path.as_posix().startswith('//')}{self.path.as_uri()[7:]}?mode=rw"
        )
        try:
            with closing(
                sqlite3.connect(address, timeout=wait, isolation_level=None, uri=True)
            ) as db:
                db.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON")
                db.create_function("fold", 1, fold, deterministic=True)
                yield db
        except sqlite3.OperationalError as error:
            raise Unavailable(self.path, str(error)) from error
        except (sqlite3.DatabaseError, zlib.error, json.JSONDecodeError) as error:
            raise SigtorchError(f"{self.path} is damaged, or is not a gallery: {error}.") from error

    @contextmanager
    def transaction(
        self, mode: Literal["read", "write", "cache"] = "read"
    ) -> Iterator[sqlite3.Connection]:
        """Only a write brings an older file up to date. A cache's write does not wait long."""
        if self.is_new and not self.path.exists():
            with closing(_empty_gallery()) as db:
                yield db
            return
        with self._connection(CACHE_WAIT_SECONDS if mode == "cache" else WAIT_SECONDS) as db:
            db.execute("BEGIN" if mode == "read" else "BEGIN IMMEDIATE")
            is_empty = self._is_empty(db)
            if mode != "read" and not self._found_sound:
                _check_tables(db)
                self._found_sound = True
            if is_empty and mode != "write":  # a read must not write, so its tables are elsewhere
                db = _empty_gallery()
            if mode == "write":
                migrate(db)
            with closing(db):
                yield db
                db.commit()

    def _is_empty(self, db: sqlite3.Connection) -> bool:
        [application], [changes] = (
            db.execute(f"PRAGMA {name}").fetchone() for name in ("application_id", "schema_version")
        )
        if not (application or changes or format_of(db)) and self.path.stat().st_size == 0:
            return True
        if application != APPLICATION_ID:
            raise SigtorchError(f"{self.path} is not a sigtorch gallery.")
        if format_of(db) > FORMAT:
            raise SigtorchError(f"{self.path} was written by a newer sigtorch: upgrade to open it.")
        return False

    @contextmanager
    def erasing(self, what: str) -> Iterator[sqlite3.Connection]:
        """A write, after which the file is rewritten: split pages can keep stale copies of keys.

        If the block deletes nothing, only an earlier erasure's rewrite is made up for.
        """
        with self.transaction("write") as db:
            before = db.total_changes
            yield db
            db.execute("UPDATE erasures SET made = made + 1 WHERE ?", [db.total_changes > before])
            made, rewritten = db.execute("SELECT made, rewritten FROM erasures").fetchone()
        try:
            if made > rewritten:
                with self._connection() as db:
                    db.execute("VACUUM")
                    db.execute("UPDATE erasures SET rewritten = max(rewritten, ?)", [made])
        except Unavailable as error:
            raise SigtorchError(
                f"{what} is removed, but traces may stay in the file, which could not be "
                f"rewritten: {error.cause}. Repeat the command to finish."
            ) from error


def _empty_gallery() -> sqlite3.Connection:
    db = sqlite3.connect(":memory:")
    db.create_function("fold", 1, fold)
    migrate(db)
    return db


def _check_tables(db: sqlite3.Connection) -> None:
    """All but the bulk of the record, which can take minutes to read."""
    present = {name for [name] in db.execute("SELECT name FROM sqlite_schema")}
    for table in present.intersection(CHECKED_TABLES):
        if db.execute(f"PRAGMA quick_check({table})").fetchone() != ("ok",):
            raise sqlite3.DatabaseError("it fails SQLite's check")


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def storable(text: str) -> str:
    """SQLite refuses the surrogates that stand for a file name's undecodable bytes."""
    return text.encode(errors="replace").decode()


def is_rewrite_due(db: sqlite3.Connection) -> bool:
    return db.execute("SELECT made > rewritten FROM erasures").fetchone()[0]
