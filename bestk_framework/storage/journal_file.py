"""The journal as a file: opening it, its format, its lock and its transactions."""

from __future__ import annotations

import json
import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Self

from ..model.errors import InputError

#: The newest format. A journal has the oldest that can hold it.
FORMAT = 3
APPLICATION_ID = int.from_bytes(b"bstk")

_TABLES = (
    "CREATE TABLE meta (key TEXT PRIMARY KEY, json TEXT NOT NULL)",
    "CREATE TABLE samples (id INTEGER PRIMARY KEY, arm INTEGER NOT NULL, slot INTEGER NOT NULL,"
    " value REAL NOT NULL, time REAL NOT NULL, meta TEXT, UNIQUE (arm, slot))",
    "CREATE TABLE answers (id INTEGER PRIMARY KEY, arm TEXT NOT NULL, slot INTEGER, value REAL,"
    " status TEXT NOT NULL, rater TEXT, stimulus TEXT, time REAL NOT NULL, meta TEXT)",
    "CREATE INDEX answers_by_slot ON answers (arm, slot)",
    "CREATE TABLE failures (arm INTEGER NOT NULL, slot INTEGER NOT NULL, time REAL NOT NULL,"
    " cause TEXT NOT NULL)",
    "CREATE TABLE asked (arm INTEGER NOT NULL, slot INTEGER NOT NULL, expires REAL NOT NULL,"
    " PRIMARY KEY (arm, slot))",
    "CREATE TABLE events (id INTEGER PRIMARY KEY, name TEXT NOT NULL, json TEXT NOT NULL)",
)


def is_database(path: str | os.PathLike[str]) -> bool:
    """Whether this is an SQLite file, as a journal is."""
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return False
    with open(path, "rb") as file:
        return file.read(16) == b"SQLite format 3\0"


class _Unreadable(sqlite3.DatabaseError):
    """Damage that SQLite does not notice."""


class JournalFile:
    """An open file, as a context manager. Any number may be open on one file."""

    def __init__(self, path: str | os.PathLike[str], *, create: bool = False) -> None:
        self.path = Path(path).absolute()
        self._closing = ExitStack()
        self._committed: list[Callable[[], object]] = []
        if not create and not self.path.exists():
            raise InputError(f"{path}: there is no such journal.")
        try:
            self._connect(create)
        except BaseException as error:
            self.close()
            if isinstance(error, sqlite3.OperationalError):
                raise InputError(f"{path} cannot be opened as a journal: {error}.") from error
            if isinstance(error, sqlite3.DatabaseError):
                raise self._damaged(error) from error
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
        self.blame(exception[1] if exception else None)

    def blame(self, error: object) -> None:
        """Raise `InputError` if this error says that the file is damaged."""
        if type(error) is sqlite3.DatabaseError or isinstance(error, _Unreadable):
            raise self._damaged(error) from None

    def _damaged(self, cause: object) -> InputError:
        return InputError(
            f"{self.path} is not a bestk journal, or is damaged ({cause}). It is left untouched. "
            "If it is a copy, copy it again, with its -wal file if it has one."
        )

    def close(self) -> None:
        self._closing.close()

    def _connect(self, create: bool) -> None:
        mode = "rwc" if create else "rw"
        if not os.access(self.path.parent, os.W_OK) and not Path(f"{self.path}-wal").exists():
            mode = "ro&immutable=1"  # Otherwise even a reader makes files beside the journal.
        self._db = sqlite3.connect(
            f"{self.path.as_uri()}?mode={mode}",
            uri=True,
            timeout=60,
            isolation_level=None,
            check_same_thread=False,
        )
        self._closing.callback(self._db.close)
        owner, version, tables = self._db.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master)"
            " FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        blank = not (owner or version or tables)
        if owner != APPLICATION_ID and not (blank and create):
            raise InputError(f"{self.path} is not a bestk journal. It is left untouched.")
        if version > FORMAT:
            raise InputError(
                f"{self.path} is a journal of format {version}, from a newer version of bestk; "
                f"this one reads format {FORMAT}. Upgrade bestk. The file is left untouched."
            )
        # SQLite reads the missing end of a page as zeros.
        if self.path.stat().st_size % self._db.execute("PRAGMA page_size").fetchone()[0]:
            raise _Unreadable("its end is cut off")
        if not blank and None in (self.get("kind"), self.get("settings"), self.get("arms")):
            raise _Unreadable("its settings are missing")
        self._db.execute("PRAGMA synchronous = FULL")
        self._db.execute("PRAGMA fullfsync = ON")  # On macOS, fsync stops at the drive's cache.
        if blank:
            self._db.execute("PRAGMA journal_mode = WAL")

    def lock(self) -> None:
        """Be the only run on this journal until it is closed, or the process ends."""
        import filelock

        try:
            self._closing.enter_context(filelock.FileLock(self._lock_path, timeout=0.5))
        except filelock.Timeout:
            raise InputError(
                f"{self.path} is in use: another run is already writing to it. "
                "Wait for that run, or watch it with `bestk status`."
            ) from None
        except OSError as error:
            raise InputError(f"{self.path} cannot be written: {error.strerror}.") from error

    @property
    def _lock_path(self) -> str:
        return f"{self.path.resolve()}.lock"

    def _is_locked(self) -> bool:
        import filelock

        if not os.path.exists(self._lock_path):
            return False
        try:
            with filelock.FileLock(self._lock_path, timeout=0):
                return False
        except OSError:  # Held, or not ours to ask about.
            return True

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """All or nothing, and on disk at the end. It nests. Never await inside it.

        A plugin may keep tables of its own here, with names that begin with the plugin's.
        """
        if self._db.in_transaction:
            yield self._db
            return
        self._db.execute("BEGIN IMMEDIATE")
        try:
            with self._db:
                yield self._db
        finally:
            committed, self._committed = self._committed, []
        for callback in committed:
            callback()

    def on_commit(self, callback: Callable[[], object]) -> None:
        """Call this if, and when, the transaction that is under way reaches the disk."""
        self._committed.append(callback)

    @property
    def is_blank(self) -> bool:
        return not self._db.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]

    def lay_out(self) -> None:
        """Make a blank file a journal, in the transaction that stores its settings."""
        with self.transaction() as db:
            db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            db.execute("PRAGMA user_version = 1")
            for table in _TABLES:
                db.execute(table)

    def need_format(self, version: int) -> None:
        """From now on, a release that knows only older formats must not open this journal."""
        with self.transaction() as db:
            if db.execute("PRAGMA user_version").fetchone()[0] < version:
                db.execute(f"PRAGMA user_version = {version:d}")

    def query(self, select: str, *values: object) -> list[Any]:
        """Read a plugin's own tables. It takes no lock, so it works on any journal."""
        return self._db.execute(select, values).fetchall()

    def get(self, key: str) -> Any:
        """The JSON value under `key`, or None."""
        row = self._db.execute("SELECT json FROM meta WHERE key = ?", (key,)).fetchone()
        try:
            return json.loads(row[0]) if row else None
        except (TypeError, ValueError):
            raise _Unreadable(f'its "{key}" cannot be read') from None

    def put(self, key: str, value: Any) -> None:
        with self.transaction() as db:
            db.execute("REPLACE INTO meta VALUES (?, ?)", (key, json.dumps(value)))
