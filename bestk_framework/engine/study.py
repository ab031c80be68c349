"""Ask and tell: a run whose answers arrive later, in any process."""

from __future__ import annotations

import os
import re
import threading
import time
import types
import weakref
from collections.abc import Coroutine, Generator, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain, islice
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import attrs

from ..extension.registry import Registry
from ..model.arms import Draw, checked_value
from ..model.errors import InputError
from ..model.result import Result
from ..model.settings import Settings
from ..model.vocabulary import Status
from ..sampling.backend import ArmSet
from ..sampling.desk import Desk, DeskSource
from ..sampling.streams import Place
from ..storage.journal import Answer, Journal
from ..storage.resuming import bind, in_journal_order, revision_warnings
from .preparation import prepare
from .run import Run

WEEK = 7 * 24 * 3600.0


@attrs.frozen
class Question:
    """One sample to be got: `tell` its value under `id`, which never changes."""

    id: str
    arm: str
    slot: int
    seed: int


class Study:
    """A run in a journal. Any number of processes and threads may ask and tell at once."""

    def __init__(self, path: str | os.PathLike[str], registry: Registry) -> None:
        """Use `Study.create` or `Study.open`."""
        self.path = Path(path).absolute()
        self._registry = registry
        self._lock = threading.RLock()
        self._journal: Journal | None = None
        self._replay: _Replay | None = None
        self._process = os.getpid()

    @classmethod
    def create(
        cls,
        path: str | os.PathLike[str],
        names: Iterable[str],
        k: int,
        *,
        plugins: Iterable[object] = (),
        **options: Any,
    ) -> Study:
        """Begin a study of these arms, with the statistical options of `select`.

        If the same study is already at `path`, this opens it, with the budget and ε given here.
        Another one there is refused.
        """
        settings, others = Settings.from_options({"k": k, **options})
        if others:
            raise InputError(f'A study has no option "{next(iter(others))}".')
        if isinstance(names, str):
            raise InputError("names must be a list of names, not one string.")
        study = cls(path, Registry(plugins))
        arm_set = ArmSet(names=list(names))
        prepared = prepare(settings, arm_set, study._registry)
        with Journal(path, create=True) as journal, journal.transaction():
            bind(journal, prepared, in_journal_order(journal, arm_set), "study")
            if journal.get("standings") is None:
                _Replay(journal, study._registry).advance()
        return study

    @classmethod
    def open(
        cls,
        path: str | os.PathLike[str],
        *,
        budget: int | None = None,
        epsilon: float | None = None,
        plugins: Iterable[object] = (),
    ) -> Study:
        """Open a study. A `budget` or `epsilon` replaces the stored one, for every process."""
        study = cls(path, Registry(plugins))
        given = {"budget": budget, "epsilon": epsilon}
        changes: dict[str, Any] = {name: new for name, new in given.items() if new is not None}
        with study._opened() as journal:
            if journal.get("kind") != "study":
                raise InputError(f"{path} is the journal of a run, not of a Study.")
            if changes:
                with journal.transaction():
                    settings = attrs.evolve(journal.settings(), **changes)
                    prepare(settings, ArmSet(names=journal.names), study._registry)
                    journal.put("settings", settings.to_dict())
        return study

    def ask(self, n: int = 1, *, lease: float = WEEK) -> list[Question]:
        """Up to `n` questions, the most needed first.

        None is handed out again until `lease` seconds pass without its answer. The list is
        empty when the study has ended, or must wait for what is `pending`.
        """
        if not (isinstance(n, Integral) and isinstance(lease, Real) and n >= 0 and lease >= 0):
            raise InputError(f"ask takes a count and a lease of 0 or more, not {n!r}, {lease!r}.")
        with self._advanced() as (journal, replay), journal.transaction() as db:
            places = replay.lease(int(n))
            expires = min(time.time() + lease, 1e18)
            db.executemany("REPLACE INTO asked VALUES (?, ?, ?)", [(*p, expires) for p in places])
            return [replay.question(place) for place in places]

    def tell(self, id: str, value: float, meta: Mapping[str, Any] | None = None) -> bool:
        """Store an answer, and say whether it is new. It is on disk when this returns.

        It is safe to repeat. A question's first answer counts; a different one is kept as late.
        Raises `SampleError` for a value that is off the scale.
        """
        match = re.fullmatch(r"([0-9]{1,18})-([0-9]{1,18})", str(id))
        arm, slot = map(int, match.groups()) if match else (-1, -1)
        with self._opened() as journal, journal.transaction() as db:
            counted = journal.value(arm, slot)
            asked = db.execute("DELETE FROM asked WHERE arm = ? AND slot = ?", (arm, slot)).rowcount
            if counted is None and not asked:
                raise InputError(f"This study has not asked a question with the ID {id!r}.")
            name, noise = journal.names[arm], journal.settings().noise
            assert noise is not None
            number = checked_value(name, value, noise)
            if counted is None:
                return bool(journal.append([(arm, slot, number, time.time(), meta)]))
            late = "SELECT 1 FROM answers WHERE arm = ? AND slot = ? AND value = ?"
            if number != counted and not db.execute(late, (name, slot, number)).fetchone():
                journal.note(Answer(name, slot, number, "late", meta=meta))
            return False

    def pending(self) -> list[Question]:
        """The questions that were handed out and have no answer yet."""
        with self._advanced() as (_, replay):
            return [replay.question(place) for place in replay.asked]

    def result(self) -> Result:
        """The answer so far. Its status is "running" until the study ends."""
        with self._advanced() as (_, replay):
            return replay.run.standings()

    def close(self) -> None:
        """Let go of the file. A later call opens it again."""
        with self._lock:
            if self._journal:
                self._journal.close()
            self._journal = self._replay = None

    def __enter__(self) -> Study:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @contextmanager
    def _opened(self) -> Iterator[Journal]:
        with self._lock:
            if self._process != os.getpid():  # A connection must not cross a fork.
                self.close()
                self._process = os.getpid()
            if self._journal is None:
                self._journal = Journal(self.path)
                weakref.finalize(self, self._journal.close)
            yield self._journal

    @contextmanager
    def _advanced(self) -> Iterator[tuple[Journal, _Replay]]:
        """Up to date with the journal, inside a transaction."""
        with self._opened() as journal:
            replay, self._replay = self._replay, None  # After a fault, start afresh.
            with journal.transaction():
                if replay is None or replay.is_outdated():
                    replay = _Replay(journal, self._registry)
                replay.advance()
                yield journal, replay
            self._replay = replay


class _Replay:
    """The algorithm, run as far as the journal's samples take it and suspended there."""

    def __init__(self, journal: Journal, registry: Registry) -> None:
        self._journal = journal
        self._stored = journal.get("settings")
        arm_set = ArmSet(names=journal.names)
        prepared = prepare(journal.settings(), arm_set, registry)
        self.run = Run(prepared, arm_set, journal, (), revision_warnings(journal, prepared))
        self._desk = Desk()
        self.run.source = self._source = _SuspendingSource(self.run, self._desk)
        self.run.start()
        self._solving: Coroutine[None, None, Status] = self.run.solve()
        self._saved_row = -1
        #: Unanswered questions, and when each may be handed out again.
        self.asked: dict[Place, float] = {}

    def is_outdated(self) -> bool:
        """Whether there are new settings, or answers that came after the end."""
        late = self.run.result is not None and self._journal.last_row() != self._saved_row
        return late or self._journal.get("settings") != self._stored

    def advance(self) -> None:
        source, streams = self._source, self._source.streams
        source.catch_up()
        with self._journal.transaction() as db:
            self.asked = {(a, s): expires for a, s, expires in db.execute("SELECT * FROM asked")}
        # A question keeps its budget when its lease ends, since its answer may still come.
        for place in self.asked:
            if not streams.is_claimed(*place):
                streams.claim(*place)
        source.asked = self.asked
        if self.run.result is None:
            try:
                self._solving.send(None)
            except StopIteration as end:
                self.run.finish(end.value)
            else:
                if self._saved_row != self._journal.last_row():
                    self.run.save()
        self._saved_row = self._journal.last_row()

    def lease(self, n: int) -> list[Place]:
        if self.run.result is not None:
            return []
        source, now = self._source, time.time()
        source.streams.ahead = max(self.run.settings.ahead or 0, n)
        overdue = [place for place, expires in self.asked.items() if expires <= now]
        needed = [place for place in overdue if source.streams.is_needed(*place)]
        fresh = (source.place(draw) for draw in self._desk.offers() if self._desk.lease(draw))
        return list(islice(chain(needed, fresh), n))

    def question(self, place: Place) -> Question:
        draw = Draw(self.run.names[place[0]], place[1], self.run.settings.seed)
        return Question(f"{place[0]}-{place[1]}", draw.arm, draw.slot, draw.seed)


class _SuspendingSource(DeskSource):
    """Where a run would wait, this hands control back to whoever drives the coroutine."""

    asked: Mapping[Place, float] = types.MappingProxyType({})

    def is_over(self) -> bool:
        if not self.streams.missing:
            return True
        now = time.time()
        return self.streams.room <= 0 and not any(
            expires > now or self.streams.is_needed(*place) for place, expires in self.asked.items()
        )

    async def fill(self) -> None:
        while not self.is_over():
            await _suspend()


@types.coroutine
def _suspend() -> Generator[None, None, None]:
    yield
