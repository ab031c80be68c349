"""The scheduler: a pool of workers that call the arms.

`streams` holds the invariants of slots and budget. The pool adds these:

1. At most `concurrency` calls are under way, in long-lived workers: a task per sample costs ten
   times as much.
2. A value is on disk before the algorithm sees it, and within moments of its arrival. The same
   commit lists the calls under way, so a run that dies knows which were cut off.
3. Every call ends as a value, a failure, the end of its stream or an unfinished call.
4. A worker draws ahead only while the request waits for another worker's sample.
5. No worker outlives the run.
"""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import anyio
import anyio.lowlevel
from anyio.abc import TaskGroup

from ..model.arms import CURSOR, Arm, Cursor
from ..model.noise import sample_range
from ..model.slots import Place
from .attempts import as_failure
from .batches import batch_size
from .caller import Caller
from .control import LAST_CALL, LONGEST_CALL
from .source import RunTerms

#: An arm that never yields would starve the loop, so a worker commits and yields this often.
YIELD_SECONDS = 0.02


class Pool(Caller):
    """Each stream is drawn by itself. `RowPool` keeps rows together."""

    def __init__(self, terms: RunTerms, arm_of: Callable[[int], Arm], tasks: TaskGroup) -> None:
        super().__init__(terms, arm_of, tasks)
        self._unborn = terms.settings.concurrency or 1
        self._idle: list[anyio.Event] = []
        self._order: Iterator[Place] = iter(())
        self._yielded = 0.0
        self._began = anyio.current_time()
        self._stopped_at: float | None = None
        if terms.journal and terms.journal.get("calls") is None:  # The first release kept no list.
            self._ledger.repeated.update(self.streams.gaps())

    def commit(self) -> None:
        if journal := self.terms.journal:
            with journal.transaction():
                journal.append(self._uncommitted)
                self._ledger.save(self._running, self._exposed())
            self._uncommitted.clear()

    def close(self) -> None:
        self._ledger.repeated.update(self._exposed())
        for place in self._running:
            self.streams.release(*place)
            self._ledger.count_unfinished(place[0])
        self._running.clear()
        self.commit()

    def under_way(self) -> int:
        return len(self._running)

    async def fill(self) -> None:
        self._reorder()
        self._wake_worker()
        try:
            await self.wait(self.is_over)
        finally:
            self._order = iter(())
        if self._control.stopping:
            await self.wind_down()

    async def wind_down(self) -> None:
        if self._stopped_at is None:
            self._stopped_at = anyio.current_time()
        since, control = self._stopped_at, self._control
        # With no journal and no stop, nothing could use what arrives.
        longest = LAST_CALL * (self.terms.journal is not None)
        if control.stopping == "failed":  # Nobody may be there to end the wait for a hung call.
            longest = self.terms.settings.timeout or max(LONGEST_CALL, since - self._began)
        elif control.stopping:
            longest = math.inf

        def done() -> bool:
            waited = anyio.current_time() - since
            return not self._is_busy() or waited >= min(control.patience, longest)

        await self.wait(done)

    def _exposed(self) -> Iterable[Place]:
        """The slots that would be drawn again, unfairly, if the process died now."""
        return self._running

    def _is_busy(self) -> bool:
        return bool(self._running)

    def _reorder(self) -> None:
        if self.terms.problem.resident is None:
            self._order = self.streams.order()
            return
        # The arm that is asked for most goes last, since it is the likeliest to be asked again.
        loaded, counts = self._loader or (), self.streams.requested
        turns = sorted(counts, key=lambda s: (self._arm_of(s).name not in loaded, counts[s]))
        self._order = self.streams.one_by_one(turns)

    def _wake_worker(self) -> None:
        """Workers wake each other in a chain, so arms that never wait cost one or two wakings."""
        if self._idle:
            self._idle.pop().set()
        elif self._unborn:
            self._unborn -= 1
            self._tasks.start_soon(self._work)

    async def _work(self) -> None:
        cursor = Cursor(self.terms.slot_map.draw)
        CURSOR.set(cursor)
        while True:
            if place := self._claim():
                self._wake_worker()
                await self._draw_from(place, cursor)
            if self.is_over() or self._control.ended:
                self.notify()
            waking = anyio.Event()
            self._idle.append(waking)
            await waking.wait()

    def _claim(self) -> Place | None:
        streams = self.streams
        if self._failed.waiting and (place := self._review_failed()):
            return place
        if not streams.missing or self._control.stopping:
            return None
        place, repeated = streams.claim_next(self._order), self._ledger.repeated
        if repeated and place and place in repeated:
            self._before_repeating([place])
        return place

    async def _draw_from(self, place: Place | None, cursor: Cursor) -> None:
        """Draw until nothing is left to claim. This loop is the cost of a sample.

        So it makes the usual call itself, and hands `_draw` any answer but a plain number.
        """
        streams, attempts, running = self.streams, self._attempts, self._running
        low, high = sample_range(self.terms.noise)
        journaled = self.terms.journal is not None
        careful = self.terms.problem.resident or self._needs_reports()
        while place:
            cursor.stream, cursor.slot = index, slot = place
            arm = self._arm_of(index)
            if careful or attempts.guarded or hasattr(arm, "sample_batch"):
                await self._draw(self._batch_from(place), cursor)
            else:
                running.add(place)
                answer: Any
                try:
                    answer = await arm.sample()
                except (Exception, SystemExit) as error:
                    answer = as_failure(error)
                running.remove(place)
                if type(answer) is float and low <= answer <= high:
                    streams.fill(index, slot, answer)
                    if journaled:
                        self._uncommitted.append((index, slot, answer, time.time(), None))
                elif isinstance(answer, Exception):
                    await self._retry([place], cursor, answer)
                else:
                    self._receive(place, answer)
            if time.monotonic() > self._yielded + YIELD_SECONDS:
                await self._yield()
            place = self._claim()

    async def _yield(self) -> None:
        self.commit()
        self._yielded = time.monotonic()
        await anyio.lowlevel.checkpoint()

    def _batch_from(self, first: Place) -> list[Place]:
        """Claim the rest of a batch. Only a size that was declared is worth rounding up to."""
        if (size := batch_size(self._arm_of(first[0]))) <= 1:
            return [first]
        declared = self.terms.problem.batch_sizes
        rest = self.streams.claim_after(
            first, size - 1, declared is not None and declared[first[0]] > 1
        )
        self._before_repeating([place for place in rest if place in self._ledger.repeated][:1])
        return [first, *rest]

    def _before_repeating(self, places: Iterable[Place]) -> None:
        """What an earlier process stored after a call that it cut off is there for being fast."""
        if (
            self.terms.stand_ins.policy == "set aside"
            and places
            and (later := self.streams.forget(places))
        ):
            self._set_aside(later, "it overtook a call that was cut off")
            self._reorder()

    def _set_aside(self, places: list[Place], reason: str) -> None:
        self._ledger.set_aside.update(stream for stream, _ in places)
        self._ledger.scored.difference_update(places)
        if journal := self.terms.journal:
            with journal.transaction():
                self.commit()
                journal.set_aside(places, reason)
