"""The SQLite file that holds a run: its settings, samples, events and latest standings."""

from __future__ import annotations

import json
import os
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import attrs

from ..model.errors import InputError
from ..model.events import Event, plain
from ..model.result import Result
from ..model.settings import Settings

FORMAT = 1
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

#: A sample: the arm's index, the slot, the value, the Unix time and any notes.
Record = tuple[int, int, float, float, Mapping[str, Any] | None]


@attrs.frozen
class Answer:
    """A row of the export."""

    arm: str
    slot: int | None
    value: float | None
    status: Literal["counted", "late", "check", "excluded"]
    rater: str | None = None
    stimulus: str | None = None
    time: float = attrs.Factory(time.time)
    meta: Mapping[str, Any] | None = None


class Journal:
    """An open journal, as a context manager. Any number may be open on one file."""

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
                raise InputError(
                    f"{path} is not a bestk journal, or is damaged ({error}). It is left untouched."
                ) from error
            raise

    def __enter__(self) -> Journal:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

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
        self._db.execute("PRAGMA synchronous = FULL")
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
            db.execute(f"PRAGMA user_version = {FORMAT}")
            for table in _TABLES:
                db.execute(table)

    def get(self, key: str) -> Any:
        """The JSON value under `key`, or None."""
        row = self._db.execute("SELECT json FROM meta WHERE key = ?", (key,)).fetchone()
        return json.loads(row[0]) if row else None

    def put(self, key: str, value: Any) -> None:
        with self.transaction() as db:
            db.execute("REPLACE INTO meta VALUES (?, ?)", (key, json.dumps(value)))

    @cached_property
    def names(self) -> Sequence[str]:
        """The arms, in the order that their indices refer to."""
        names: Sequence[str] = self.get("arms")
        return names

    def settings(self) -> Settings:
        return Settings.from_dict(self.get("settings"))

    def append(self, records: Iterable[Record]) -> int:
        """Store samples, and say how many were new. A slot's first value stands."""
        with self.transaction() as db:
            return db.executemany(
                "INSERT INTO samples VALUES (NULL, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
                (row if row[4] is None else (*row[:4], _dump(row[4])) for row in records),
            ).rowcount

    def read(self, after: int = 0) -> Iterator[tuple[int, int, float]]:
        """The arm, slot and value of each sample that was stored after `last_row()` was `after`."""
        return self._db.execute("SELECT arm, slot, value FROM samples WHERE id > ?", (after,))

    def last_row(self) -> int:
        return self._db.execute("SELECT max(id) FROM samples").fetchone()[0] or 0

    def value(self, arm: int, slot: int) -> float | None:
        query = "SELECT value FROM samples WHERE arm = ? AND slot = ?"
        row = self._db.execute(query, (arm, slot)).fetchone()
        return row[0] if row else None

    def note(self, answer: Answer) -> None:
        """Add a row to the export. `counted` rows stand there in place of their slot's sample."""
        with self.transaction() as db:
            db.execute(
                "INSERT INTO answers VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
                (*attrs.astuple(answer, recurse=False)[:-1], _dump(answer.meta)),
            )

    def answers(self) -> Iterator[Answer]:
        """Every answer, counted or not, by time."""
        rows = self._db.execute(
            """
            WITH names AS MATERIALIZED (
                SELECT key AS arm, value AS name
                FROM json_each((SELECT json FROM meta WHERE key = 'arms')))
            SELECT arm, slot, value, status, rater, stimulus, time, meta FROM answers
            UNION ALL
            SELECT name, slot, value, 'counted', json_extract(meta, '$.rater'),
                   json_extract(meta, '$.stimulus'), time, meta
            FROM samples JOIN names USING (arm)
            WHERE NOT EXISTS (SELECT 1 FROM answers WHERE answers.arm = name
                              AND answers.slot = samples.slot AND status = 'counted')
            ORDER BY time
            """
        )
        for row in rows:
            yield Answer(*(*row[:-1], row[-1] and json.loads(row[-1])))

    def add_failure(self, arm: int, slot: int, cause: str) -> None:
        cause = cause.encode(errors="backslashreplace").decode()
        with self.transaction() as db:
            db.execute("INSERT INTO failures VALUES (?, ?, ?, ?)", (arm, slot, time.time(), cause))

    def failures(self) -> dict[int, int]:
        return dict(self._db.execute("SELECT arm, count(*) FROM failures GROUP BY arm"))

    def save(self, standings: Result, events: Sequence[Event], first: int) -> None:
        """Store the standings, and the events from number `first` on in place of any there."""
        with self.transaction() as db:
            self.put("standings", standings.to_dict())
            db.execute("DELETE FROM events WHERE id >= ?", (first,))
            db.executemany(
                "INSERT INTO events VALUES (?, ?, ?)",
                (
                    (i, event.name, json.dumps(event.fields))
                    for i, event in enumerate(events, first)
                ),
            )

    def events(self) -> list[Event]:
        rows = self._db.execute("SELECT name, json FROM events ORDER BY id")
        return [Event(name, json.loads(fields)) for name, fields in rows]

    def result(self) -> Result:
        """The latest standings, with every stored sample counted. Nothing is replayed."""
        alive = self.get("kind") == "study" or self._is_locked()
        result = Result.from_dict(self.get("standings"))
        if result.status == "running" and not alive:
            result = attrs.evolve(result, status="interrupted")
        counts = dict(self._db.execute("SELECT arm, count(*) FROM samples GROUP BY arm"))
        if not counts:
            return result
        samples = sum(counts.values())
        return attrs.evolve(
            result,
            samples=samples,
            samples_unused=result.samples_unused + samples - result.samples,
            arms=[attrs.evolve(arm, samples=counts.get(i, 0)) for i, arm in enumerate(result.arms)],
        )


def _dump(meta: Mapping[str, Any] | None) -> str | None:
    return None if meta is None else json.dumps(plain(meta))
