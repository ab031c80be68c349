"""The pool for rows that are one moment. No arm gets ahead of its row.

1. A row is claimed whole, and its calls start one after another in seeded random order.
2. Its values reach the streams only once it is whole.
3. All arms rest while one does.
4. A row that a failure or a rest falls into is drawn again whole. Its values so far are set aside.
"""

from __future__ import annotations

import random
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import anyio
import attrs
from anyio.abc import TaskGroup

from ..model.arms import Arm, Cursor, Sample
from ..model.slots import Place
from .attempts import backoff
from .caller import AGAIN, CLOSED
from .pool import YIELD_SECONDS, Pool
from .source import RunTerms

#: A wide row of unreliable arms may never be whole. After this many tries, failed calls are made
#: again by themselves, in this row and all later ones, and the result is no longer proven.
MOST_TRIES = 10


@attrs.define(eq=False)
class _OpenRow:
    #: The slots that it holds a claim on.
    places: list[Place]
    values: dict[Place, float] = attrs.Factory(dict)
    #: Slots that workers have taken up and not yet done with.
    at_work: int = 0
    #: `Attempts.rests` when this try's first call started, or None before that.
    rests: int | None = None
    broken: bool = False
    tries: int = 1
    #: The declared score, for the slots that have used up their retries.
    scored: dict[Place, Sample] = attrs.Factory(dict)


class RowPool(Pool):
    def __init__(self, terms: RunTerms, arm_of: Callable[[int], Arm], tasks: TaskGroup) -> None:
        super().__init__(terms, arm_of, tasks)
        self._rows: dict[Place, _OpenRow] = {}
        self._queue: deque[Place] = deque()
        self._coming: Iterator[list[Place]] = iter(())
        self._unaffordable = False

    def is_over(self) -> bool:
        return super().is_over() or (self._unaffordable and not self.streams.in_flight)

    def _values(self) -> list[Mapping[int, int]]:
        waiting = Counter(place[0] for place, row in self._rows.items() if place in row.values)
        return [*super()._values(), waiting]

    def _exposed(self) -> Iterable[Place]:
        return [
            place
            for place, row in self._rows.items()
            if row.rests is not None and place not in row.values
        ]

    def _is_busy(self) -> bool:
        begun = any(row.rests is not None for row in self._rows.values())
        return bool(self._running) or (begun and not self._attempts.is_resting())

    def _reorder(self) -> None:
        self._coming = self.streams.rows()
        self._unaffordable = False

    def _claim(self) -> Place | None:
        streams = self.streams
        while not self._queue and streams.missing and not self._is_closing():
            if (places := next(self._coming, None)) is None:
                return None
            if not (free := [place for place in places if streams.is_free(*place)]):
                continue
            if self._is_torn(places):
                self._ledger.repeated.update(free)
            if not self._ledger.repeated.isdisjoint(free):
                self._before_repeating(places)
                free = [place for place in places if streams.is_free(*place)]
            if not streams.may_claim_all(free, self.terms.settings.retries):
                self._unaffordable |= streams.is_needed(*free[0])
                self._coming = iter(())
                return None
            for place in free:
                streams.claim(*place)
            self._enqueue(_OpenRow(free))
        return self._queue.popleft() if self._queue else None

    def _is_torn(self, places: list[Place]) -> bool:
        """Whether part of this row was drawn at another time, as when an arm had run out."""
        one_row = len({slot for _, slot in places}) == 1
        return one_row and not all(self.streams.value_is_missing(*place) for place in places)

    def _enqueue(self, row: _OpenRow) -> None:
        key = f"{self.terms.settings.seed}:{min(row.places)}:{row.tries}"
        random.Random(key).shuffle(row.places)
        self._rows |= dict.fromkeys(row.places, row)
        self._queue += row.places

    async def _draw_from(self, place: Place | None, cursor: Cursor) -> None:
        while place:
            row = self._rows[place]
            row.at_work += 1
            if place in row.scored:
                self._score(place, row.scored[place])
            else:
                await self._draw([place], cursor)
            row.at_work -= 1
            if not row.at_work:
                await self._review(row)
            if time.monotonic() > self._yielded + YIELD_SECONDS:
                await self._yield()
            if place := self._claim():
                self._wake_worker()

    def _refusal(self, first: Place) -> Any:
        row, rests = self._rows[first], self._attempts.rests
        if row.broken or (row.rests is None and self._is_closing()):
            return CLOSED
        if row.rests is None:
            row.rests = rests
        return AGAIN if row.rests != rests and not self._ledger.split_rows else None

    async def _pause(self, places: list[Place]) -> bool:
        if not self._ledger.split_rows and self._rows[places[0]].tries < MOST_TRIES:
            self._give_up(places[0])
            return False
        self._ledger.split_rows += 1
        return await super()._pause(places)

    def _hold(self, place: Place, score: Sample) -> None:
        """A row cannot wait to see how the arm does on the next one."""
        self._rows[place].scored[place] = score
        self._score(place, score)

    def _hand_on(self, place: Place, value: float) -> None:
        self._rows[place].values[place] = value

    def _after_release(self, place: Place) -> None:
        """Its stream has ended, or the run."""
        self._rows.pop(place).places.remove(place)
        super()._after_release(place)

    def _give_up(self, place: Place) -> None:
        if not (row := self._rows[place]).broken:
            row.broken = True
            self._queue = deque(other for other in self._queue if self._rows[other] is not row)

    async def _review(self, row: _OpenRow) -> None:
        """Hand the row on if it is whole, and start it over if it is broken."""
        streams = self.streams
        if not row.broken:
            if len(row.values) == len(row.places):
                for place, value in row.values.items():
                    streams.fill(*place, value)
                    del self._rows[place]
                if self._unaffordable and self._budget.limits_money:  # It may have cost less.
                    self._reorder()
            return
        stored, row.values, row.rests, row.broken = list(row.values), {}, None, False
        self._set_aside(stored, "another call of its row failed")
        for stream, _ in stored:
            self._budget.reserve(stream)
        failures = max((self._tries[place] for place in row.places), default=0)
        if failures and not self._is_closing():
            await anyio.sleep(backoff(failures))
        if self._budget.is_overdrawn or self._is_closing():
            for place in row.places:
                streams.release(*place)
                del self._rows[place]
            if not self._is_closing():
                self._reorder()
        else:
            row.tries += 1
            self._enqueue(row)
