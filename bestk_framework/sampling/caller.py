"""The one path of a call, on which a single call is a batch of one.

Claimed slots of one stream come in. The arm is loaded, waits its turn, is called and is retried.
Each slot goes out as a value, a failure score, the end of its stream, or free to be claimed again.
"""

from __future__ import annotations

import abc
import math
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from typing import Any

import anyio
import anyio.lowlevel
from anyio.abc import TaskGroup

from ..model.arms import Arm, Cursor, Sample, checked_value
from ..model.errors import Exhausted, InputError, LoadError, MiscountError, RetryAfter, SampleError
from ..model.events import describe
from ..model.prices import checked_price
from ..model.slots import Place
from ..storage.journal import Answer, Record
from .attempts import Attempts, backoff
from .batches import needs_loading, sample_batch
from .failures import OWN_SCORE, FailedSlots
from .loading import Loader
from .source import RunTerms, StreamSource

#: In place of an answer: the slot is to be tried again, or no call was made for it.
AGAIN, CLOSED = object(), object()


class Caller(StreamSource):
    """A pool says which slots are drawn, and when."""

    def __init__(self, terms: RunTerms, arm_of: Callable[[int], Arm], tasks: TaskGroup) -> None:
        super().__init__(terms)
        self._arm_of, self._tasks = arm_of, tasks
        self._control, self._ledger, self._budget = terms.control, terms.ledger, terms.budget
        self._attempts = Attempts(terms.settings, terms.together)
        self._failed = FailedSlots(self.streams, self._ledger.scored)
        self._loader: Loader | None = None
        self._running: set[Place] = set()
        #: The failed attempts that count against each slot's retries.
        self._tries: Counter[Place] = Counter()
        self._uncommitted: list[Record] = []

    @abc.abstractmethod
    def _reorder(self) -> None:
        """Work out afresh which slots are next."""

    def warnings(self) -> Iterator[str]:
        return iter(self._loader.warnings if self._loader else ())

    def _is_closing(self) -> bool:
        return self._control.stopping is not None or self._control.ended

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
        if isinstance(failure, TimeoutError):
            self._note_timeout()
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

    def _note_timeout(self) -> None:
        """Buy time with calls, unless the budget may run out: those are then the dearer."""
        prefetch, is_known = self._prefetch, not self._needs_reports()
        if prefetch and is_known and self._budget.affords((), 4 * prefetch.allowance):
            prefetch.note_timeout()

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


async def _sample_one(arm: Arm) -> list[Any]:
    return [await arm.sample()]


def is_failure(answer: Any) -> bool:
    return isinstance(answer, Exception) and not isinstance(answer, Exhausted)
