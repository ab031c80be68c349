"""The scheduler: a pool of workers over `await arm.sample()`.

`streams` holds the invariants of slots and budget. The pool adds these:

1. At most `concurrency` calls are under way, in long-lived workers: a task per sample costs ten
   times as much.
2. A value is on disk before the algorithm sees it, and within moments of its arrival.
3. A worker draws ahead only while the request waits for another worker's sample.
4. No worker outlives the run.
"""

from __future__ import annotations

import math
import time
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import anyio
import anyio.lowlevel
from anyio.abc import TaskGroup

from ..model.arms import CURSOR, Arm, Cursor, Sample, checked_value
from ..model.errors import Exhausted, SampleError
from ..model.events import describe
from ..model.lineup import Lineup
from ..model.noise import sample_range
from ..storage.journal import Answer, Record
from .attempts import Attempts
from .source import StreamSource
from .streams import Place

if TYPE_CHECKING:
    from ..engine.run import Run

#: An arm that never yields would starve the loop, so a worker commits and yields this often.
BREATH = 0.02
#: When an arm has failed for good, the samples in flight get this long to arrive.
LAST_CALL = 2.0


class Pool(StreamSource):
    def __init__(self, run: Run, arms: Sequence[Arm], tasks: TaskGroup) -> None:
        super().__init__(run)
        self._arms = arms
        self._tasks = tasks
        self._attempts = Attempts(run.settings, lambda: run.stopping is not None)
        self._unborn = run.settings.concurrency or 1
        self._idle: list[anyio.Event] = []
        self._order: Iterator[Place] = iter(())
        self._uncommitted: list[Record] = []
        self._breathed = 0.0

    def commit(self) -> None:
        if self._uncommitted and self.run.journal:
            self.run.journal.append(self._uncommitted)
            self._uncommitted.clear()

    async def fill(self) -> None:
        self._order = self.streams.order()
        self._wake_worker()
        try:
            await self.wait(self.is_over)
        finally:
            self._order = iter(())
        if self.run.stopping == "failed":
            with anyio.move_on_after(LAST_CALL):
                await self.wait(lambda: not self.streams.in_flight)

    def _wake_worker(self) -> None:
        """Workers wake each other in a chain, so arms that never wait cost one or two wakings."""
        if self._idle:
            self._idle.pop().set()
        elif self._unborn:
            self._unborn -= 1
            self._tasks.start_soon(self._work)

    def _claim(self) -> Place | None:
        streams = self.streams
        if streams.missing and streams.room > 0 and not self.run.stopping:
            for place in self._order:
                if streams.may_claim(*place):
                    streams.claim(*place)
                    return place
        return None

    async def _work(self) -> None:
        cursor = Cursor(Lineup(self.run.names, self.run.settings.seed).draw)
        CURSOR.set(cursor)
        while True:
            if place := self._claim():
                self._wake_worker()
                await self._draw_from(place, cursor)
            self.notify()
            waking = anyio.Event()
            self._idle.append(waking)
            await waking.wait()

    async def _draw_from(self, place: Place | None, cursor: Cursor) -> None:
        """Draw until nothing is left to claim. This loop is the cost of a sample."""
        streams, attempts = self.streams, self._attempts
        low, high = sample_range(self.run.noise)
        journaled = self.run.journal is not None
        interleaved = self.run.settings.drift  # A batch would put one arm ahead of the rest.
        while place:
            index, slot = place
            arm = self._arms[index]
            cursor.stream, cursor.slot = index, slot
            if not (attempts.guarded or interleaved) and hasattr(arm, "sample_batch"):
                await self._draw_batch(index, slot, cursor)
            else:
                try:
                    answer = await (attempts.once(arm) if attempts.guarded else arm.sample())
                except Exception as error:
                    await self._recover(index, slot, error)
                else:
                    if type(answer) is float and low <= answer <= high:
                        streams.fill(index, slot, answer)
                        if journaled:
                            self._uncommitted.append((index, slot, answer, time.time(), None))
                    else:
                        self._receive(index, slot, answer)
            if time.monotonic() > self._breathed + BREATH:
                self.commit()
                self._breathed = time.monotonic()
                await anyio.lowlevel.checkpoint()
            place = self._claim()

    async def _draw_batch(self, index: int, first: int, cursor: Cursor) -> None:
        arm: Any = self._arms[index]
        slots = [first]
        needed = self.streams.is_needed(index, first)
        for slot in range(first + 1, first + arm.batch_size):
            if self.streams.is_needed(index, slot) != needed:
                break
            if not self.streams.may_claim(index, slot):
                break
            self.streams.claim(index, slot)
            slots.append(slot)
        try:
            answers = await arm.sample_batch([cursor.draw(index, s) for s in slots])
            pairs = list(zip(slots, answers, strict=True))
        except Exception as error:
            pairs = [(slot, error) for slot in slots]
        for slot, answer in pairs:
            if not isinstance(answer, Exception):
                self._receive(index, slot, answer)
        for slot, answer in pairs:
            if isinstance(answer, Exception):
                cursor.slot = slot
                await self._recover(index, slot, answer)

    async def _recover(self, index: int, slot: int, error: Exception) -> None:
        """Ask again in the same slot, so that a failure cannot reorder the stream."""
        run = self.run
        try:
            answer = await self._attempts.again(
                self._arms[index], error, lambda failure: run.count_failure(index, slot, failure)
            )
        except Exhausted:
            self.streams.exhaust(index, slot)
            if run.journal:
                run.journal.put("ends", self.streams.ends())
            self._order = self.streams.order()  # The slot's budget is free for one passed over.
        except Exception as last:
            self.streams.release(index, slot)
            run.fail(f'Arm "{run.names[index]}" keeps failing: {describe(last)}')
        else:
            self._receive(index, slot, answer)

    def _receive(self, index: int, slot: int, answer: Any) -> None:
        run = self.run
        value, meta = (answer.value, answer.meta) if isinstance(answer, Sample) else (answer, None)
        try:
            number = checked_value(run.names[index], value, run.noise)
        except SampleError as error:
            self.streams.release(index, slot)
            run.count_failure(index, slot, error)
            if run.journal and isinstance(value, int | float) and abs(value) < math.inf:
                run.journal.note(Answer(run.names[index], slot, value, "excluded", meta=meta))
            run.fail(error)
            return
        self.streams.fill(index, slot, number)
        if run.journal:
            self._uncommitted.append((index, slot, number, time.time(), meta))
