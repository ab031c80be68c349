"""Rows that are people: each comes once, and is given what is most needed then.

Invariants:

1. A row has its number before anything of it is seen.
2. Rows reach the algorithm in the order of their numbers, up to the first that is under way.
   Only a stop passes over such a row, and the result is then not proven.
3. A row that is dropped stays dropped, and its place is free again.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence, Set

import attrs
import numpy as np

from ..model.arms import checked_value
from ..model.errors import InputError
from ..model.noise import Bounded, Noise
from ..model.sampler import Batch, Row, Stopped
from ..model.vocabulary import Floats, Ints
from ..stats.person_means import PersonMeans
from ..storage.rows import StoredRows
from .source import RunTerms, Source, WaitingSource


@attrs.frozen
class FurtherQuestion:
    """One that people answer of the same things. It is analysed alike, and steers nothing."""

    text: str
    scale: Bounded
    #: Whether lower is better. None is as for the run.
    minimize: bool | None = None


class RowDesk:
    """The counter between a run and the people who each give it one `Row`.

    `people` is the most who may finish. Without `early_stop`, the run waits for them all, though
    its answer may be certified sooner.

    Call the desk from the run's event loop. What it is told
    is on disk on return or, inside `Journal.transaction`, when that ends; the run sees it then.
    """

    def __init__(
        self,
        people: int | None = None,
        duels: bool = False,
        *,
        early_stop: bool = True,
        further: Mapping[str, FurtherQuestion] = {},
    ) -> None:
        self.people, self.duels, self.early_stop, self.further = people, duels, early_stop, further
        self._source: PeopleSource | None = None

    def urgency(self) -> Floats:
        """How much the run needs each arm, in the order of `Run.names`. 0 for a settled one."""
        board = self._open.terms.board
        return np.ones(len(board.state)) if board.urgency is None else board.urgency

    def pairs(self) -> Ints:
        """The pairs of arms that the run needs in one row, the most needed first."""
        return self._open.terms.board.pairs

    @property
    def under_way(self) -> Set[int]:
        """The rows that have begun and not ended, also before a restart."""
        return frozenset(self._open.rows.under_way)

    @property
    def finished(self) -> int:
        return len(self._open.rows.finished)

    @property
    def waiting_for(self) -> int | None:
        """The row under way that holds finished ones back, if there is one."""
        return self._open.rows.blocking()

    def begin(self) -> int | None:
        """A new row's number. None if the run has ended, or every place is filled or held."""
        control = self._open.terms.control
        full = self.people is not None and self.finished + len(self.under_way) >= self.people
        return None if full or control.stopping or control.ended else self._open.rows.begin()

    def finish(self, number: int, row: Row, further: Mapping[str, Floats] = {}) -> bool:
        """False, with nothing stored, if the row is not under way. Raises `SampleError`.

        `further` has values like the row's for each of the desk's further questions.
        """
        return self._open.end(number, row, {name: further[name] for name in self.further})

    def drop(self, number: int) -> None:
        self._open.end(number, None, {})

    async def ready(self) -> None:
        """Wait until the run has acted on what it was told: it wants more, or has ended."""
        import anyio

        source = self._open
        while source.is_over() and not source.terms.control.ended:
            await anyio.sleep(0.001)

    def attach(self, source: PeopleSource) -> None:
        """The core calls this when the run is ready."""
        self._source = source

    @property
    def _open(self) -> PeopleSource:
        if self._source is None:
            raise RuntimeError("This desk belongs to no run yet.")
        return self._source


class FinishedPeople(Source):
    """What a result says of the rows, whichever of their questions it is about."""

    def __init__(self, names: Sequence[str], rows: StoredRows) -> None:
        self._names, self.rows = names, rows
        self._means = 0, PersonMeans(len(names), ())

    def answers(self, number: int) -> Row:
        return self.rows.finished[number]

    async def fetch(self, arms: Ints, counts: Ints, sums_only: bool) -> Batch:
        raise TypeError("This run's rows are people. Take them with Sampler.row.")

    def received(self) -> tuple[Ints, int]:
        return self.rows.ratings(len(self._names))

    def people(self) -> int:
        return len(self.rows.finished)

    def person_means(self) -> PersonMeans:
        if self._means[0] != self.people():
            rows = map(self.answers, sorted(self.rows.finished))
            self._means = self.people(), PersonMeans(len(self._names), rows)
        return self._means[1]

    def is_held_back(self) -> bool:
        return self.rows.blocking() is not None


class PeopleSource(FinishedPeople, WaitingSource):
    def __init__(self, terms: RunTerms, desk: RowDesk) -> None:
        if terms.journal is None:
            raise InputError("Answers that are waited for need a journal. Give --journal FILE.")
        FinishedPeople.__init__(self, terms.slot_map.names, StoredRows(terms.journal))
        WaitingSource.__init__(self, terms)
        self._journal, self._most, self.further = terms.journal, desk.people, desk.further
        #: The numbers of the rows that the algorithm was given.
        self.used: list[int] = []
        self._next = 0
        #: The rows that were under way at a stop, with finished ones after them.
        self._passed = 0
        desk.attach(self)

    def end(self, number: int, row: Row | None, further: Mapping[str, Floats]) -> bool:
        if number not in self.rows.under_way:
            return False
        if row is not None:
            self._check(row.arms, row.values, self.terms.noise)
            for name, values in further.items():
                self._check(row.arms, values, self.further[name].scale)
        with self._journal.transaction():
            self.rows.end(number, row, further)
            self._journal.on_commit(self.notify)
        return True

    def _check(self, arms: Ints, values: Floats, noise: Noise) -> None:
        for arm, value in zip(arms.tolist(), values.tolist(), strict=True):
            if not np.isnan(value):
                checked_value(self._names[arm], value, noise)

    def is_over(self) -> bool:
        """Whether the next row is there, or never will be."""
        rows = self.rows
        while self._next < rows.count and rows.is_dropped(self._next):
            self._next += 1
        spent = self._most is not None and len(rows.finished) >= self._most and not rows.under_way
        return self._next in rows.finished or spent or self.terms.control.stopping is not None

    async def row(self) -> Row:
        await self.wait(self.is_over)
        while self._next not in self.rows.finished:
            if self._next >= max(self.rows.finished, default=0):
                raise Stopped(self.terms.control.stopping or "budget")
            self._passed += self._next in self.rows.under_way
            self._next += 1
        self.used.append(self._next)
        self._next += 1
        return self.rows.finished[self._next - 1]

    def warnings(self) -> Iterator[str]:
        first = self.rows.blocking()
        if first is not None and not self.terms.control.ended:
            behind = sum(number > first for number in self.rows.finished)
            yield (
                f"The result waits for someone who is still in their session. People who began "
                f"later and have finished: {behind:,}. They are in the means and the best guess, "
                "and count towards the guarantee once that person has finished or left."
            )
        is_fixed, people = not self.terms.problem.early_stop, self.people()
        if is_fixed and self.terms.control.ended and people < (self._most or 0):
            yield (
                f"The study was to run to {self._most:,} people, and was stopped at {people:,}. "
                "Resume it for the rest."
            )

    def doubts(self) -> Iterator[str]:
        if self._passed:
            yield (
                f"Sessions that were under way at the end, and were left out so that everyone who "
                f"finished counts: {self._passed:,}. Slower people may rate differently, so the "
                "result is approximate. For a proof, let the sessions under way finish or lapse "
                "before you stop."
            )
