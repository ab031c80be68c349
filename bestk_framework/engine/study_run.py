"""A study's algorithm, run as far as the journal's answers take it and suspended there."""

from __future__ import annotations

import math
import time
import types
from collections import Counter, defaultdict
from collections.abc import Coroutine, Generator, Iterator
from datetime import UTC, datetime
from itertools import chain, islice
from statistics import fmean

from ..extension.registry import Registry
from ..model.slots import Place
from ..model.vocabulary import Status
from ..sampling.backend import ArmSet
from ..sampling.desk import Desk, DeskSource
from ..sampling.source import RunTerms
from ..storage.asked import Asked
from ..storage.journal import Journal
from .execution import Execution
from .opening import Opening
from .resuming import resumed


def question_id(place: Place) -> str:
    return f"{place[0]}-{place[1]}"


def stored_arms(journal: Journal) -> ArmSet:
    return ArmSet(names=journal.names, desk=Desk(duels=bool(journal.get("duels"))))


class StudyRun:
    """Call its methods inside a transaction."""

    def __init__(self, journal: Journal, registry: Registry) -> None:
        self._journal = journal
        self._stored = journal.get("settings")
        arm_set, prepared = Opening().prepare(
            journal.settings(), stored_arms(journal), registry, journal
        )
        self.run = Execution(resumed(journal, prepared), arm_set, journal, _SuspendingSource)
        assert isinstance(self.run.source, _SuspendingSource)
        self.source = self.run.source
        self.run.start()
        self._solving: Coroutine[None, None, Status] = self.run.solve()
        self._seen_row = -1
        self._unsaved, self._save_due = True, 0.0

    def is_outdated(self) -> bool:
        """Whether there are new settings, or answers that came after the end."""
        late = self.run.result is not None and self._journal.last_row() != self._seen_row
        return late or self._journal.get("settings") != self._stored

    def advance(self) -> None:
        self.source.catch_up()
        if self.run.result is None:
            try:
                self._solving.send(None)
            except StopIteration as end:
                self.run.finish(end.value)
        last_row = self._journal.last_row()
        self._unsaved = (self._unsaved or last_row != self._seen_row) and not self.run.result
        self._seen_row = last_row
        if time.monotonic() >= self._save_due:
            self.save()

    def save(self) -> None:
        """With very many arms this is slow, so `advance` gives it a twentieth of the time."""
        if self._unsaved:
            began = time.monotonic()
            self.run.save()
            self._unsaved, self._save_due = False, began + 20 * (time.monotonic() - began)

    def ask(self, n: int, lease: float) -> list[Place]:
        if self.run.result is not None:
            return []
        places = self.source.hand_out(n, lease)
        if n and not places and not self.source.is_stuck:  # So that `bestk status` says why.
            self.source.is_stuck = self._unsaved = True
            self.save()
        return places


class _SuspendingSource(DeskSource):
    """Where a run would wait, this hands control back to whoever drives the coroutine.

    A question keeps its slot and its budget when its lease ends, since its answer may still come.
    """

    #: Nobody idles here for want of an offer, so rows can be held tighter than for a crowd.
    most_lead = 2

    def __init__(self, terms: RunTerms) -> None:
        super().__init__(terms)
        self._questions = Asked(self.journal)
        #: Unanswered questions, and when each may be handed out again.
        self.asked: dict[Place, float] = {}
        self.is_stuck = False

    def catch_up(self) -> None:
        self.terms.ledger.catch_up(self.journal.calls())
        super().catch_up()
        self.asked = self._questions.unanswered()
        for place in self.asked:
            if not self.streams.is_claimed(*place):
                self.offers.lease(place)

    def hand_out(self, n: int, lease: float) -> list[Place]:
        if n > self.streams.ahead or self.streams.ahead > max(n, self.terms.settings.ahead or 0):
            self.streams.ahead = max(n, self.terms.settings.ahead or 0)
            self.offers.restart()
        again = self._overdue()[:n]
        if again:  # The first taker may be slow because of the answer that they would give.
            self.terms.ledger.repeated.update(again)
            self.terms.ledger.save()
        fresh = []
        for place in islice(self.on_offer(), n - len(again)):
            self.offers.lease(place)
            fresh.append(place)
        if self.terms.together:
            self._keep_whole_rows(fresh)
        self._questions.ask([*again, *fresh], time.time() + lease)
        self.is_stuck &= not (again or fresh)
        return again + fresh

    def is_over(self) -> bool:
        if not self.streams.missing:
            return True
        now = time.time()
        return self.streams.is_out_of_budget() and not any(
            expires > now or self.streams.is_needed(*place) for place, expires in self.asked.items()
        )

    async def fill(self) -> None:
        while not self.is_over():
            await _suspend()

    def warnings(self) -> Iterator[str]:
        if self.terms.control.ended or not self.asked:
            return
        if next(chain(self._overdue(), self.on_offer()), None) is not None:
            return
        awaited = [place for place in self.asked if self.streams.is_needed(*place)] or [*self.asked]
        first = min(awaited, key=self.asked.__getitem__)
        ends = datetime.fromtimestamp(min(self.asked[first], 2e11), UTC)
        arm = self.terms.slot_map.draw(*first).arm
        yield (
            f"The study can ask nothing more until it has the answers that it waits for: "
            f'{len(awaited):,}, such as "{question_id(first)}" of "{arm}", whose lease ends at '
            f"{ends:%Y-%m-%d %H:%M} UTC. `pending()` lists them. Tell them, or call `release(id)` "
            "to have one asked again now."
        )

    def doubts(self) -> Iterator[str]:
        if self.terms.together and self.terms.control.ended and (name := self._out_of_step()):
            yield (
                f'The answers for "{name}" came well before or after the other answers of their '
                "rows. A drift may then favour an arm, so the result is approximate. Under drift, "
                "answer the questions in about the order that they are given."
            )

    def _overdue(self) -> list[Place]:
        now, is_needed = time.time(), self.streams.is_needed
        return [place for place, ends in self.asked.items() if ends <= now and is_needed(*place)]

    def _keep_whole_rows(self, fresh: list[Place]) -> None:
        """The rest of a row that `n` cuts through might be asked for days later."""
        if not fresh or fresh[0][1] == (slot := fresh[-1][1]):
            return
        if any(self.streams.is_free(index, slot) for index in self.streams.requested):
            while fresh[-1][1] == slot:
                self.offers.release(fresh.pop())

    def _out_of_step(self) -> str | None:
        """An arm whose answers were far from their rows' on one side: always, or mostly."""
        rows: defaultdict[int, dict[int, int]] = defaultdict(dict)
        for arrival, (index, slot, _) in enumerate(self.journal.read()):
            rows[slot][index] = arrival
        far: Counter[int] = Counter()
        late: Counter[int] = Counter()
        # The more rows there are, the further an arm must lag for a shift to outweigh the noise.
        distance = max(0.7, math.sqrt(len(rows)) / 8)
        for row in rows.values():
            middle = fmean(row.values())
            for index, arrival in row.items():
                if abs(arrival - middle) > distance * len(row):
                    far[index] += 1
                    late[index] += 1 if arrival > middle else -1
        names = self.terms.slot_map.names
        # By Hoeffding's inequality, answers in random order pass this in under 1% of studies.
        limit = 2 * math.log(200 * len(names))
        for index, count in far.items():
            if late[index] ** 2 > limit * count or abs(late[index]) == count >= 3:
                return names[index]
        return None


@types.coroutine
def _suspend() -> Generator[None, None, None]:
    yield
