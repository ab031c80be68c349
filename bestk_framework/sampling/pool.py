"""The scheduler: a pool of workers that call the arms. A single call is a batch of one.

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
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from typing import Any

import anyio
import anyio.lowlevel
from anyio.abc import TaskGroup

from ..model.arms import CURSOR, Arm, Cursor, Sample, checked_value
from ..model.errors import Exhausted, InputError, LoadError, MiscountError, RetryAfter, SampleError
from ..model.events import describe
from ..model.noise import sample_range
from ..model.prices import checked_price
from ..model.slots import Place
from ..storage.journal import Answer, Record
from .attempts import Attempts, as_failure, backoff
from .batches import batch_size, needs_loading, sample_batch
from .control import LAST_CALL, LONGEST_CALL
from .failures import OWN_SCORE, FailedSlots
from .loading import Loader
from .source import RunTerms, StreamSource

#: An arm that never yields would starve the loop, so a worker commits and yields this often.
YIELD_SECONDS = 0.02
#: In place of an answer: the slot is to be tried again, or no call was made for it.
AGAIN, CLOSED = object(), object()


class Pool(StreamSource):
    """Each stream is drawn by itself. `RowPool` keeps rows together."""

    def __init__(self, terms: RunTerms, arm_of: Callable[[int], Arm], tasks: TaskGroup) -> None:
        super().__init__(terms)
        self._arm_of, self._tasks = arm_of, tasks
        self._control, self._ledger, self._budget = terms.control, terms.ledger, terms.budget
        self._attempts = Attempts(terms.settings, terms.together)
        self._failed = FailedSlots(self.streams, self._ledger.scored)
        self._loader: Loader | None = None
        self._unborn = terms.settings.concurrency or 1
        self._idle: list[anyio.Event] = []
        self._order: Iterator[Place] = iter(())
        self._running: set[Place] = set()
        #: The failed attempts that count against each slot's retries.
        self._tries: Counter[Place] = Counter()
        self._uncommitted: list[Record] = []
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

    def warnings(self) -> Iterator[str]:
        return iter(self._loader.warnings if self._loader else ())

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

    def _is_closing(self) -> bool:
        return self._control.stopping is not None or self._control.ended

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

    async def _draw(self, places: list[Place], cursor: Cursor) -> None:
        """See claimed slots of one stream through to their end, with the arm loaded."""
        arm, problem = self._arm_of(places[0][0]), self.terms.problem
        if not (problem.resident or needs_loading(arm)):
            return await self._retry(places, cursor, await self._attempt(places, cursor))
        if self._loader is None:
            index = self.terms.slot_map.index
            self._loader = Loader(
                self._tasks,
                problem.resident,
                lambda name: self._is_open(index[name]),
                self._is_closing,
            )
        try:
            async with self._loader.holding(arm):
                await self._retry(places, cursor, await self._attempt(places, cursor))
        except LoadError as error:
            self._settle(places, error)

    async def _attempt(self, places: list[Place], cursor: Cursor) -> Any:
        """A list of answers, or one that stands for them all: an exception, `AGAIN` or `CLOSED`."""
        cursor.stream, cursor.slot = first = places[0]
        arm = self._arm_of(first[0])
        await self._attempts.turn(arm)
        if (refusal := self._refusal(first)) is not None:
            return refusal
        self._running.update(places)
        alone = len(places) == 1 and (self.terms.together or first in self._tries)
        if alone or not hasattr(arm, "sample_batch"):
            outcome = await self._attempts.call(_sample_one, arm)
        else:
            draws = [cursor.draw(*place) for place in places]
            outcome = await self._attempts.call(sample_batch, arm, draws)
        self._running.difference_update(places)  # If it is cancelled, they are unfinished calls.
        return outcome

    def _refusal(self, first: Place) -> Any:
        """What stands for the answer, if a call whose turn has come is not to be made."""
        return CLOSED if self._is_closing() else None

    async def _retry(
        self, places: list[Place], cursor: Cursor, outcome: Any, again: bool = False
    ) -> None:
        """Ask again in the slots that failed, so that a failure cannot reorder the stream.

        One bad case may be why a batch fails whole. So from the second time it goes in halves, and
        such a failure uses up no case's retries.
        """
        while True:
            shared = len(places) > 1 and is_failure(outcome) and not isinstance(outcome, RetryAfter)
            if not (places := self._settle(places, outcome, shared)):
                return
            if shared and (again or not self.terms.settings.retries):
                middle = len(places) // 2
                for half in filter(None, [places[:middle], places[middle:]]):
                    await self._retry(half, cursor, await self._attempt(half, cursor), True)
                return
            if not await self._pause(places):
                return
            outcome, again = await self._attempt(places, cursor), shared

    async def _pause(self, places: list[Place]) -> bool:
        """Wait before these slots are tried again. False if they are not to be."""
        await anyio.sleep(backoff(max(self._tries[places[0]], 1)))
        return True

    def _settle(self, places: list[Place], outcome: Any, shared: bool = False) -> list[Place]:
        """Take in an attempt's answers, and say which slots are to be tried again."""
        if isinstance(outcome, MiscountError):  # It casts no doubt on the scores that are stored.
            self._control.fail(outcome)
        elif isinstance(outcome, LoadError):
            self._control.fail(str(outcome))
            outcome = CLOSED
        answers = outcome if isinstance(outcome, list) else [outcome] * len(places)
        failed = []
        for place, answer in zip(places, answers, strict=True):
            if answer is AGAIN or is_failure(answer):
                failed.append((place, answer))
            else:
                self._receive(place, answer)
        journal = self.terms.journal
        with journal.transaction() if journal and failed else nullcontext():
            return [p for p, x in failed if x is AGAIN or self._may_retry(p, x, shared)]

    def _may_retry(self, place: Place, failure: Exception, shared: bool) -> bool:
        """Count a failed attempt. If it was the slot's last, see to what becomes of the slot."""
        settings, is_rest = self.terms.settings, isinstance(failure, RetryAfter)
        self._tries[place] += not shared
        self._ledger.count_failure(place, failure)
        self._attempts.heed(self._arm_of(place[0]), failure)
        if self._control.stopping == "interrupted":  # The signal may have reached the call too.
            self._ledger.repeated.add(place)
        if self._is_closing() or self._budget.is_overdrawn:
            self._give_up(place)
        elif self._tries[place] <= settings.retries:
            return True
        elif settings.failure_score is None or is_rest:
            index = self.terms.slot_map.draw(*place).case_index
            on_case = "" if index is None else f" on case {index + 1}"
            way_out = "" if index is None or is_rest else f". {OWN_SCORE}"
            label = self.terms.slot_map.label(place[0])
            self.terms.fail(f"{label} keeps failing{on_case}: {describe(failure)}{way_out}")
            self._give_up(place)
        elif self._failed.is_outage(place):
            self.terms.fail(
                f"{self.terms.slot_map.label(place[0])} seems to be down: it kept failing on "
                f"{len(self._failed.string(place))} cases in a row, with {describe(failure)}. "
                f"An outage gets no --failure-score: resume once the arm is up. {OWN_SCORE}"
            )
            self._give_up(place)
        else:
            self._hold(place, Sample(settings.failure_score, {"failed": describe(failure)}))
        return False

    def _hold(self, place: Place, score: Sample) -> None:
        self._failed.waiting[place] = score

    def _review_failed(self) -> Place | None:
        """Score the failed slots that are no outage, or claim the slot that will tell."""
        for place, after in () if self._is_closing() else self._failed.due():
            if self.streams.is_free(place[0], after) and self.streams.can_spare(place[0]):
                self.streams.claim(place[0], after)
                return place[0], after
            self._score(place, self._failed.waiting.pop(place))
        return None

    def _score(self, place: Place, score: Sample) -> None:
        self._ledger.count_scored(place)
        self._store(place, score.value, score.meta)

    def _receive(self, place: Place, answer: Any) -> None:
        """Take in any answer but a failure."""
        journal = self.terms.journal
        if answer is CLOSED:
            return self._give_up(place)
        if isinstance(answer, Exhausted):
            self.streams.exhaust(*place)
            if journal:
                journal.put("ends", self.streams.ends())
            return self._after_release(place)
        sample = answer if isinstance(answer, Sample) else Sample(answer)
        draw = self.terms.slot_map.draw(*place)
        name = draw.arm
        self._take_cost(place[0], name, sample.cost)
        try:
            number = checked_value(name, sample.value, self.terms.noise)
        except SampleError as error:
            self.streams.release(*place)
            self._ledger.count_failure(place, error)
            if journal and isinstance(sample.value, int | float) and abs(sample.value) < math.inf:
                journal.note(Answer(name, draw.slot, sample.value, "excluded", meta=sample.meta))
            self.terms.fail(error)
            return self._after_release(place)
        if sample.repeats:
            self._ledger.repeated.add(place)
            self._ledger.count_unfinished(place[0], sample.repeats)
        self._store(place, number, sample.meta)

    def _needs_reports(self) -> bool:
        return self._budget.limits_money and not self._budget.has_prices

    def _take_cost(self, stream: int, name: str, cost: Any) -> None:
        if cost is not None:
            try:
                self._budget.report(stream, checked_price(cost, f'The cost that "{name}" reports'))
            except InputError as error:
                self.terms.fail(str(error))
        elif self._needs_reports():
            self.terms.fail(
                f'--max-cost cannot be kept: a call of "{name}" has no price, and reported none. '
                "Give --cost, or return Sample(value, cost=X)."
            )

    def _store(self, place: Place, value: float, meta: Any) -> None:
        if self.terms.journal:
            self._uncommitted.append((*place, value, time.time(), meta))
        self._hand_on(place, value)

    def _hand_on(self, place: Place, value: float) -> None:
        self.streams.fill(*place, value)

    def _give_up(self, place: Place) -> None:
        self.streams.release(*place)
        self._after_release(place)

    def _after_release(self, place: Place) -> None:
        if not self._is_closing():
            self._reorder()  # The slot's budget is free for one that was passed over.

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


async def _sample_one(arm: Arm) -> list[Any]:
    return [await arm.sample()]


def is_failure(answer: Any) -> bool:
    return isinstance(answer, Exception) and not isinstance(answer, Exhausted)
