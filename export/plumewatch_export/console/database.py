"""The console's folder: one SQLite file, held by one console at a time."""

import secrets
import sqlite3
from contextlib import closing
from pathlib import Path

from plumewatch.errors import BadInput, PlumewatchError

FORMAT = 1
FILE = "history.sqlite"

_TABLES = f"""
BEGIN;
CREATE TABLE secrets (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE alarms (
    number INTEGER PRIMARY KEY AUTOINCREMENT, node TEXT NOT NULL, camera TEXT NOT NULL, id TEXT NOT NULL,
    first TEXT NOT NULL, step INTEGER NOT NULL, drill INTEGER NOT NULL, started REAL NOT NULL, ended REAL,
    later_scores TEXT NOT NULL DEFAULT '[]', acknowledged REAL, verdict TEXT,
    UNIQUE (node, camera, id)
);
CREATE INDEX alarms_by_time ON alarms (started);
CREATE INDEX alarms_waiting ON alarms (node, camera) WHERE acknowledged IS NULL;
CREATE TABLE attachments (
    number INTEGER PRIMARY KEY AUTOINCREMENT, node TEXT NOT NULL, camera TEXT NOT NULL, purpose TEXT NOT NULL,
    series TEXT NOT NULL, position INTEGER NOT NULL, count INTEGER NOT NULL, time REAL,
    seconds_before REAL NOT NULL, size INTEGER NOT NULL, paint TEXT, content BLOB NOT NULL,
    UNIQUE (node, camera, purpose, series, position)
);
PRAGMA user_version = {FORMAT};
COMMIT;
"""


def open_database(folder: Path) -> sqlite3.Connection:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    path = folder / FILE
    path.touch(mode=0o600)
    database = sqlite3.connect(path, timeout=0, isolation_level=None)
    try:
        # Two consoles on one folder would also share an MQTT session, and take it from each other for ever.
        database.execute("PRAGMA locking_mode = EXCLUSIVE")
        database.execute("PRAGMA journal_mode = WAL")
        version = database.execute("PRAGMA user_version").fetchone()[0]
        if version == 0:
            database.executescript(_TABLES)
    except sqlite3.Error as error:
        with closing(database):
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                raise PlumewatchError(
                    f"{folder}: another console is using this folder; stop it, or give this one a --state-dir"
                ) from None
            raise BadInput(f"{path}: {error}; move it away to start a new history") from None
    if version > FORMAT:
        database.close()
        raise BadInput(f"{path}: written by a later Plumewatch (format {version}); upgrade this one")
    database.row_factory = sqlite3.Row
    return database


def lasting_secret(database: sqlite3.Connection, name: str, *, renew: bool = False) -> str:
    """A random word that stays the same from one start to the next."""
    conflict = "REPLACE" if renew else "IGNORE"
    database.execute(f"INSERT OR {conflict} INTO secrets VALUES (?, ?)", (name, secrets.token_hex(16)))
    return str(database.execute("SELECT value FROM secrets WHERE name = ?", (name,)).fetchone()[0])
