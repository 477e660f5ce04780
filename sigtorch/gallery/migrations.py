"""The gallery's tables. Each step takes a file from one format to the next, and never changes."""

import sqlite3
import unicodedata

APPLICATION_ID = int.from_bytes(b"sigt")

FORMAT_1 = (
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
)
FORMAT_2 = (
    "ALTER TABLE writers DROP COLUMN revision",
    "ALTER TABLE writers ADD COLUMN folded TEXT NOT NULL DEFAULT ''",
    "UPDATE writers SET folded = fold(name)",
    "CREATE INDEX writers_by_folded ON writers (folded)",
    "ALTER TABLE refs ADD COLUMN added TEXT",
    # How many erasures there have been, and after how many of them the file was last rewritten.
    "CREATE TABLE erasures (made INTEGER NOT NULL, rewritten INTEGER NOT NULL)",
    "INSERT INTO erasures VALUES (0, 0)",
)
STEPS = (FORMAT_1, FORMAT_2)
FORMAT = len(STEPS)


def fold(name: str) -> str:
    """The same for ids that differ only in case or spacing."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().split())


def format_of(db: sqlite3.Connection) -> int:
    return db.execute("PRAGMA user_version").fetchone()[0]


def migrate(db: sqlite3.Connection) -> None:
    """Bring the file up to date, within the caller's transaction."""
    for version in range(format_of(db), FORMAT):
        for statement in (*STEPS[version], f"PRAGMA user_version = {version + 1}"):
            db.execute(statement)
