"""The scheduler: a pool of workers over `await arm.sample()`.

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
from itertools import count
from typing import Any

import anyio
import anyio.lowlevel
from anyio.abc import TaskGroup

from ..model.arms import CURSOR, Arm, Cursor, Sample, checked_value
from ..model.errors import Exhausted, RetryAfter, SampleError
from ..model.events import describe
from ..model.noise import sample_range
from ..model.slots import Place
from ..storage.journal import Answer, Record
from .attempts import Attempts, as_failure, backoff
from .control import LAST_CALL
from .source import RunTerms, StreamSource

#: An arm that never yields would starve the loop, so a worker commits and yields this often.
YIELD_SECONDS = 0.02


class Pool(StreamSource):
    """Each slot is drawn by itself. `RowPool` keeps rows together."""

    def __init__(self, terms: RunTerms, arm_of: Callable[[int], Arm], tasks: TaskGroup) -> None:
        super().__init__(terms)
        self._arm_of, self._tasks = arm_of, tasks
        self._control, self._ledger = terms.control, terms.ledger
        self._attempts = Attempts(terms.settings, terms.together)
        self._unborn = terms.settings.concurrency or 1
        self._idle: list[anyio.Event] = []
        self._order: Iterator[Place] = iter(())
        self._running: set[Place] = set()
        self._uncommitted: list[Record] = []
        self._yielded = 0.0
        self._stopped_at: float | None = None
        if terms.journal and terms.journal.get("calls") is None:  # The first release kept no list.
            self._ledger.repeated.update(self.streams.gaps())

    def commit(self) -> None:
        if journal := self.terms.journal:
            with journal.transaction():
                journal.append(self._uncommitted)
                self._ledger.save(len(self._running), self._exposed())
            self._uncommitted.clear()

    def close(self) -> None:
        self._ledger.unfinished += len(self._running)
        self._ledger.repeated.update(self._exposed())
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

        def done() -> bool:
            # With no journal and no stop, nothing could use what arrives.
            patience = control.patience if control.stopping else LAST_CALL * journaled
            return not self._is_busy() or anyio.current_time() >= since + patience

        journaled = self.terms.journal is not None
        await self.wait(done)

    def _exposed(self) -> Iterable[Place]:
        """The slots that would be drawn again, unfairly, if the process died now."""
        return self._running

    def _is_busy(self) -> bool:
        return bool(self._running)

    def _is_closing(self) -> bool:
        return self._control.stopping is not None or self._control.ended

    def _reorder(self) -> None:
        self._order = self.streams.order()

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
        if not streams.missing or streams.room <= 0 or self._control.stopping:
            return None
        place, repeated = streams.claim_next(self._order), self._ledger.repeated
        if repeated and place and place in repeated:
            self._before_repeating([place])
        return place

    async def _draw_from(self, place: Place | None, cursor: Cursor) -> None:
        """Draw until nothing is left to claim. This loop is the cost of a sample."""
        streams, attempts, running = self.streams, self._attempts, self._running
        low, high = sample_range(self.terms.noise)
        journaled = self.terms.journal is not None
        while place:
            cursor.stream, cursor.slot = index, slot = place
            arm = self._arm_of(index)
            if attempts.guarded:
                await self._settle(place, await self._attempt(place))
            elif hasattr(arm, "sample_batch"):
                await self._draw_batch(index, slot, cursor)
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
                else:
                    await self._settle(place, answer)
            if time.monotonic() > self._yielded + YIELD_SECONDS:
                await self._yield()
            place = self._claim()

    async def _yield(self) -> None:
        self.commit()
        self._yielded = time.monotonic()
        await anyio.lowlevel.checkpoint()

    async def _draw_batch(self, index: int, first: int, cursor: Cursor) -> None:
        arm: Any = self._arm_of(index)
        places = [(index, first)]
        needed = self.streams.is_needed(index, first)
        for slot in range(first + 1, first + arm.batch_size):
            if self.streams.is_needed(index, slot) != needed:
                break
            if not self.streams.may_claim(index, slot):
                break
            self.streams.claim(index, slot)
            places.append((index, slot))
        self._running.update(places)
        try:
            answers = await arm.sample_batch([cursor.draw(*place) for place in places])
            pairs = list(zip(places, answers, strict=True))
        except (Exception, SystemExit) as error:
            pairs = [(place, as_failure(error)) for place in places]
        self._running.difference_update(places)
        for place, answer in sorted(pairs, key=lambda pair: isinstance(pair[1], Exception)):
            cursor.slot = place[1]
            await self._settle(place, answer)

    async def _attempt(self, place: Place) -> Any:
        """`CLOSED` if the run is ending by the time that the call's turn has come."""
        await self._attempts.turn(self._arm_of(place[0]))
        return CLOSED if self._is_closing() else await self._call(place)

    async def _call(self, place: Place) -> Any:
        self._running.add(place)
        answer = await self._attempts.call(self._arm_of(place[0]))
        self._running.remove(place)  # Not if it is cancelled: it is then an unfinished call.
        return answer

    async def _settle(self, place: Place, answer: Any) -> None:
        """After a failure, ask again in the same slot, so that it cannot reorder the stream."""
        for failures in count(1):
            if not is_failure(answer):
                break
            answer = self._after_failure(place, answer, failures)
            if answer is AGAIN:
                await anyio.sleep(backoff(failures))
                answer = await self._attempt(place)
        if (value := self._receive(place, answer)) is not None:
            self.streams.fill(*place, value)

    def _after_failure(self, place: Place, failure: Exception, failures: int) -> Any:
        """What stands for the slot's answer: `AGAIN`, `CLOSED` or the declared score."""
        settings = self.terms.settings
        self._ledger.count_failure(place, failure)
        self._attempts.heed(self._arm_of(place[0]), failure)
        if self._control.stopping == "interrupted":  # The signal may have reached the call too.
            self._ledger.repeated.add(place)
        if self._is_closing():
            return CLOSED
        if failures <= settings.retries:
            return AGAIN
        if settings.failure_score is not None and not isinstance(failure, RetryAfter):
            self._ledger.failure_scores += 1
            return Sample(settings.failure_score, {"failed": describe(failure)})
        index = self.terms.slot_map.draw(*place).case_index
        on_case = "" if index is None else f" on case {index + 1}"
        way_out = "" if index is None else ". Mend it, or declare a --failure-score for such cases."
        label = self.terms.slot_map.label(place[0])
        self.terms.fail(f"{label} keeps failing{on_case}: {describe(failure)}{way_out}")
        return CLOSED

    def _receive(self, place: Place, answer: Any) -> float | None:
        """The value, on its way to the disk. None if there is none, and the claim is given up."""
        journal = self.terms.journal
        if answer is CLOSED:
            self.streams.release(*place)
            return None
        if isinstance(answer, Exhausted):
            self.streams.exhaust(*place)
            if journal:
                journal.put("ends", self.streams.ends())
            self._reorder()  # The slot's budget is free for one that was passed over.
            return None
        sample = answer if isinstance(answer, Sample) else Sample(answer)
        name = self.terms.slot_map.draw(*place).arm
        try:
            number = checked_value(name, sample.value, self.terms.noise)
        except SampleError as error:
            self.streams.release(*place)
            self._ledger.count_failure(place, error)
            if journal and isinstance(sample.value, int | float) and abs(sample.value) < math.inf:
                journal.note(Answer(name, place[1], sample.value, "excluded", meta=sample.meta))
            self.terms.fail(error)
            return None
        if sample.repeats:
            self._ledger.repeated.add(place)
            self._ledger.unfinished += sample.repeats
            self.streams.room -= sample.repeats
        if journal:
            self._uncommitted.append((*place, number, time.time(), sample.meta))
        return number

    def _before_repeating(self, places: Iterable[Place]) -> None:
        """What an earlier process stored after a call that it cut off is there for being fast."""
        if self.terms.repeat_policy == "set aside" and (later := self.streams.forget(places)):
            self._set_aside(later, "it overtook a call that was cut off")
            self._reorder()

    def _set_aside(self, places: list[Place], reason: str) -> None:
        self._ledger.set_aside.update(stream for stream, _ in places)
        if journal := self.terms.journal:
            with journal.transaction():
                self.commit()
                journal.set_aside(places, reason)


#: In place of an answer: the slot is to be tried again, or is given up.
AGAIN, CLOSED = object(), object()


def is_failure(answer: Any) -> bool:
    return isinstance(answer, Exception) and not isinstance(answer, Exhausted)
