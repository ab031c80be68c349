"""Slots as offers: whoever comes by takes one, and answers in their own time."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterator, Mapping, Set
from itertools import count, islice
from typing import TYPE_CHECKING, Any

import attrs

from ..model.arms import Draw, checked_value, current_draw
from ..model.errors import InputError
from ..model.sampler import Batch
from ..model.vocabulary import Ints
from ..storage.journal import Journal
from .source import StreamSource
from .streams import Place, Streams

if TYPE_CHECKING:
    from ..engine.run import Run

#: Drift cancels only between samples that are taken at about the same time. So under drift, no arm
#: is drawn more than this many samples ahead of a slot that is still waiting for its first taker.
MOST_LEAD = 8
#: A request can be far too long to read to its end. Its arms all come up well within this.
_MOST_PASSED = 10_000


class Desk:
    """The counter between a run and the people or jobs that answer it.

    An offer costs nothing, and concurrency, timeout and retries do not apply to it. Only a lease
    reserves budget. Leases live in memory: a backend that keeps them renews them on a restart,
    in `ArmSet.attend`. Call the desk from the run's event loop. The run must have a journal.
    """

    def __init__(self) -> None:
        self._source: DeskSource | None = None

    def offers(self) -> Iterator[Draw]:
        """The slots that can be leased now: those that the run waits for, then those ahead."""
        source = self._open
        if source.run.stopping is None:
            for arm, slot in source.streams.order():
                if source.streams.may_claim(arm, slot):
                    yield Draw(source.run.names[arm], slot, source.run.settings.seed)

    def offer(self, barred: Set[str]) -> Draw | None:
        """The most needed slot for a taker who may not answer for the arms in `barred`.

        Within the draw-ahead limit every active arm has an offer, even one that the run is not
        asking for now. Under drift, an arm that has got ahead of the others has none.
        """
        source = self._open
        run, wanted = source.run, self.active() - barred
        if not wanted or run.stopping or run.result or source.streams.room <= 0:
            return None
        arms = {source.index[name] for name in wanted}
        place = source.first_requested(arms)
        if place is None and not run.settings.drift:
            place = source.first_unrequested(arms)
        return place and Draw(run.names[place[0]], place[1], run.settings.seed)

    def active(self) -> Set[str]:
        """The arms of which the run may still want samples."""
        return self._open.active()

    async def ready(self) -> None:
        """Wait until the run has acted on what it was told: it has new offers, or has ended."""
        import anyio

        source = self._open
        while source.is_over() and source.run.result is None:
            await anyio.sleep(0.001)

    def is_offered(self, draw: Draw) -> bool:
        """Whether this slot is free, within the budget and within the draw-ahead limit."""
        return self._open.streams.may_claim(*self._open.place(draw))

    def is_needed(self, draw: Draw) -> bool:
        """Whether the run cannot take its next step without this slot."""
        return self._open.streams.is_needed(*self._open.place(draw))

    def lease(self, draw: Draw) -> bool:
        """Reserve a slot and its budget. False if it is taken or answered, or no budget is left."""
        streams, place = self._open.streams, self._open.place(draw)
        if _is_free(streams, *place) and streams.room > 0:
            streams.claim(*place)
            self._open.reach(*place)
            return True
        return False

    def release(self, draw: Draw) -> None:
        """End a lease, so that the slot is offered again."""
        streams, place = self._open.streams, self._open.place(draw)
        if streams.is_claimed(*place):
            streams.release(*place)
            self._open.queue.rewind()

    def tell(self, draw: Draw, value: float, meta: Mapping[str, Any] | None = None) -> bool:
        """Store a leased slot's value. False, with nothing stored, if the slot is not leased.

        The value is on disk on return or, inside `Journal.transaction`, when that ends; the run
        sees it only then. Raises `SampleError` for a value that is off the scale.
        """
        source, place = self._open, self._open.place(draw)
        number = checked_value(draw.arm, value, source.run.noise)
        if not source.streams.is_claimed(*place):
            return False
        with source.journal.transaction():
            stored = source.journal.append([(*place, number, time.time(), meta)])
            source.journal.on_commit(source.catch_up)
        return bool(stored)

    def attach(self, source: DeskSource) -> None:
        """The core calls this when the run is ready."""
        self._source = source

    @property
    def _open(self) -> DeskSource:
        if self._source is None:
            raise RuntimeError("This desk belongs to no run yet.")
        return self._source


class DeskSource(StreamSource):
    """Awaits `sample()` for each slot in turn. All of them are on offer meanwhile."""

    def __init__(self, run: Run, desk: Desk) -> None:
        if run.journal is None:
            raise InputError("Answers that are waited for need a journal. Give --journal FILE.")
        self.journal: Journal = run.journal
        self._last_row = self.journal.last_row()
        super().__init__(run)
        self.index = {name: arm for arm, name in enumerate(run.names)}
        self.queue = _Queue(self.streams)
        self._requested: list[int] = []
        self._active: frozenset[str] | None = None
        # For each arm: how many slots the run has used, and the first that was never leased.
        self._used = [0] * len(run.names)
        self._reached = [0] * len(run.names)
        for arm, slot, _ in self.journal.read():
            self.reach(arm, slot)
        self._arms = [OfferedArm(name, self) for name in run.names]
        desk.attach(self)

    def place(self, draw: Draw) -> Place:
        return self.index[draw.arm], draw.slot

    def reach(self, arm: int, slot: int) -> None:
        self._reached[arm] = max(self._reached[arm], slot + 1)

    def active(self) -> frozenset[str]:
        if self._active is None:  # Arms are settled only between requests.
            unsettled = [arm.name for arm in self.run.standings().arms if arm.state == "open"]
            self._active = frozenset([*unsettled, *(self.run.names[a] for a in self._requested)])
        return self._active

    def first_requested(self, arms: Set[int]) -> Place | None:
        """The first free slot of one of these arms, in the request or ahead of it."""
        streams, candidates, overtaking = self.streams, set(arms), False
        lead: Counter[int] = Counter()
        for arm, slot in islice(self.queue.from_first_free(), _MOST_PASSED + 2 * len(self._used)):
            if not _is_free(streams, arm, slot):
                lead[arm] += overtaking
                continue
            if not streams.may_claim(arm, slot):  # At a limit, and so are all that follow.
                break
            fresh = slot >= self._reached[arm]
            if arm in candidates:
                if lead[arm] < MOST_LEAD or not fresh or streams.is_needed(arm, slot):
                    return arm, slot
                candidates.remove(arm)
                if not candidates:
                    break
            overtaking = overtaking or (fresh and bool(self.run.settings.drift))
        return None

    def first_unrequested(self, arms: Set[int]) -> Place | None:
        """A free slot of whichever of these arms has the fewest samples in stock."""
        active = [self.index[name] for name in self.active()]
        stock = {arm: self._reached[arm] - self._used[arm] for arm in active}
        if sum(stock.values()) < self.streams.ahead:
            for arm in sorted(arms, key=lambda arm: (stock[arm], arm)):
                for slot in range(self._used[arm], self._reached[arm] + 1):
                    if self.streams.may_claim(arm, slot):
                        return arm, slot
        return None

    async def fetch(self, arms: Ints, counts: Ints, sums_only: bool) -> Batch:
        self._requested, self._active = arms.tolist(), None
        self.queue = _Queue(self.streams)
        batch = await super().fetch(arms, counts, sums_only)
        self.queue = _Queue(self.streams)
        for arm, given in zip(batch.arms.tolist(), batch.counts.tolist(), strict=True):
            self._used[arm] += given
        return batch

    def catch_up(self) -> bool:
        """Take in what the journal has gained, and say if there was any."""
        seen, self._last_row = self._last_row, self.journal.last_row()
        self.streams.load(self.journal.read(after=seen))
        self.notify()
        return self._last_row > seen

    async def fill(self) -> None:
        for arm, slot in self.streams.order():
            if self.is_over():
                return
            if self.streams.is_needed(arm, slot):
                with Draw(self.run.names[arm], slot, self.run.settings.seed):
                    await self._arms[arm].sample()

    def notify(self) -> None:
        if self._changed:
            self._changed.set()


class _Queue:
    """One request's order, worked out once, and how much of its start is known to be taken."""

    def __init__(self, streams: Streams) -> None:
        self._streams = streams
        self._unread = streams.order()
        self._read: list[Place] = []
        self._taken = 0

    def from_first_free(self) -> Iterator[Place]:
        for position in count(self._taken):
            if position == len(self._read):
                self._read += islice(self._unread, 64)
                if position == len(self._read):
                    return
            place = self._read[position]
            if position == self._taken and not _is_free(self._streams, *place):
                self._taken += 1
            else:
                yield place

    def rewind(self) -> None:
        self._taken = 0


def _is_free(streams: Streams, arm: int, slot: int) -> bool:
    return streams.value_is_missing(arm, slot) and not streams.is_claimed(arm, slot)


@attrs.frozen
class OfferedArm:
    name: str
    _source: DeskSource

    async def sample(self) -> float | None:
        """The slot's stored value, once it has one. None if the run ends first."""
        source = self._source
        place = source.place(current_draw())
        await source.wait(lambda: not source.streams.value_is_missing(*place) or source.is_over())
        return source.journal.value(*place)
