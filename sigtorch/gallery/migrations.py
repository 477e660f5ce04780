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
    # Only what lists filter by, so that a search reads few pages. The rest is in case_bodies.
    """CREATE TABLE cases (
        id INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT NOT NULL UNIQUE, time TEXT NOT NULL,
        outcome TEXT NOT NULL, is_open INTEGER NOT NULL, words TEXT NOT NULL)""",
    "CREATE INDEX open_cases ON cases (id) WHERE is_open",
    """CREATE TABLE case_bodies (
        case_id INTEGER PRIMARY KEY REFERENCES cases ON DELETE CASCADE, body TEXT NOT NULL)""",
    """CREATE TABLE case_writers (
        case_id INTEGER NOT NULL REFERENCES cases ON DELETE CASCADE, writer TEXT NOT NULL,
        PRIMARY KEY (case_id, writer)) WITHOUT ROWID""",
    "CREATE INDEX cases_by_writer ON case_writers (writer)",
    "CREATE TABLE pictures (digest TEXT PRIMARY KEY NOT NULL, picture BLOB NOT NULL)",
    """CREATE TABLE case_pictures (
        case_id INTEGER NOT NULL REFERENCES cases ON DELETE CASCADE, digest TEXT NOT NULL,
        PRIMARY KEY (case_id, digest)) WITHOUT ROWID""",
    "CREATE INDEX cases_by_picture ON case_pictures (digest)",
    """CREATE TRIGGER drop_unused_picture AFTER DELETE ON case_pictures
        WHEN NOT EXISTS (SELECT 1 FROM case_pictures WHERE digest = old.digest)
        BEGIN DELETE FROM pictures WHERE digest = old.digest; END""",
    """CREATE TABLE reviews (
        id INTEGER PRIMARY KEY, case_id INTEGER NOT NULL REFERENCES cases ON DELETE CASCADE,
        decision TEXT NOT NULL, reviewer TEXT NOT NULL, reason TEXT NOT NULL,
        time TEXT NOT NULL)""",
    "CREATE INDEX reviews_by_case ON reviews (case_id)",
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
