"""Streams of numbered slots. No I/O: the pool and the desk drive this.

Invariants:

1. Values are handed over in slot order, each once, whatever order they arrive in.
2. A slot is claimed by at most one taker at a time, and its first value stands until it is
   handed over or forgotten.
3. Values received plus slots claimed never exceed the budget.
4. A slot beyond the current request is claimed only from budget that the request cannot need,
   and only within `ahead` such slots, or what `prefetch` allows, or to make a batch whole.
"""

from __future__ import annotations

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

import numpy as np

from ..model.sampler import MOST_SAMPLES, Batch
from ..model.slots import Place
from ..model.vocabulary import Flags, Ints
from .budget import Budget
from .prefetch import PrefetchPolicy

_CHUNK = 4096


class _Stream:
    """Slots below `taken` are handed over, and those from there to `filled` wait in `ready`.

    Later ones are in `open`, with None while they are only claimed.
    """

    __slots__ = ("end", "filled", "open", "ready", "taken", "wanted")

    def __init__(self, end: int) -> None:
        self.taken = self.filled = self.wanted = 0
        self.end = end
        self.ready = array("d")
        self.open: dict[int, float | None] = {}


class Streams:
    """A stream is made when it is first named. `marks` flags values as they are handed over.

    With `prefetch`, that limits the slots drawn ahead over all streams, and says whose they are.
    """

    def __init__(
        self,
        *,
        budget: Budget,
        ahead: int,
        seed: int,
        size: int | None = None,
        prefetch: PrefetchPolicy | None = None,
        marks: Callable[[Iterable[Place]], Flags | None] = lambda places: None,
    ) -> None:
        self.ahead = ahead
        #: Slots of the current request that have no value yet, and those that are not claimed.
        self.missing = self.unclaimed = 0
        #: Slots that are claimed and have no value yet.
        self.in_flight = 0
        #: How many slots of each stream the run asks for now.
        self.requested: dict[int, int] = {}
        self._budget, self._seed, self._prefetch, self._marks = budget, seed, prefetch, marks
        self._size = size or MOST_SAMPLES
        self._streams: defaultdict[int, _Stream] = defaultdict(lambda: _Stream(self._size))
        self._requests = 0
        self._held = 0  # slots that are claimed or have a value, and are not handed over
        self._beyond = 0  # those of them that are past the request, in its streams
        self._asked = 0  # the slots of the request

    def received(self) -> dict[int, int]:
        """How many values each stream has given."""
        return {
            index: stream.filled + sum(value is not None for value in stream.open.values())
            for index, stream in self._streams.items()
        }

    def taken(self, index: int) -> int:
        return self._streams[index].taken

    def request(self, arms: Ints, counts: Ints) -> None:
        """Make these the slots that are needed now."""
        self._requests += 1
        request: dict[int, int] = {}
        self.requested = request
        for arm, count in zip(arms.tolist(), counts.tolist(), strict=True):
            request[arm] = request.get(arm, 0) + count
        if self._prefetch:
            self._prefetch.note(request)
        self._recount()

    def take(self, arms: Ints, counts: Ints) -> Batch:
        """Hand over up to `counts` values of each stream, and end the request."""
        values = array("d")
        given, firsts = [], []
        for arm, count in zip(arms.tolist(), counts.tolist(), strict=True):
            stream = self._streams[arm]
            part = stream.ready[:count]
            del stream.ready[:count]
            values += part
            given.append(len(part))
            firsts.append(stream.taken)
            stream.wanted = stream.taken = stream.taken + len(part)
        self.requested = {}
        self.missing = self.unclaimed = self._beyond = self._asked = 0
        self._held -= len(values)
        runs = zip(arms.tolist(), firsts, given, strict=True)
        repeated = self._marks((arm, s) for arm, at, n in runs for s in range(at, at + n))
        return Batch.of(arms, np.array(given, dtype=np.int64), np.array(values), repeated)

    def take_all(self) -> Batch:
        """Hand over every value of the requested streams that has no gap before it."""
        arms = np.array(list(self.requested), dtype=np.int64)
        return self.take(arms, np.full(len(arms), MOST_SAMPLES))

    def order(self) -> Iterator[Place]:
        """The request's slots with the streams interleaved, then those ahead of it.

        The order is seeded, and the same each time for one request. Some may not be claimable.
        """
        streams = self._live()
        if not streams:
            return
        rng = np.random.default_rng([self._seed, self._requests])
        arms = np.array(list(streams))
        taken, wanted = np.array([(stream.taken, stream.wanted) for stream in streams.values()]).T
        counts = wanted - taken
        yield from _interleave(arms, taken, counts, rng)
        if self._prefetch:
            arms, counts = self._prefetch.stock(rng)
            wanted = np.array([self._streams[arm].wanted for arm in arms.tolist()], dtype=np.int64)
            yield from _interleave(arms, wanted, counts, rng)
        else:
            cycles = -(-self.ahead // int(counts.sum()))
            yield from islice(_interleave(arms, wanted, counts * cycles, rng), self.ahead)

    def one_by_one(self, turns: Iterable[int]) -> Iterator[Place]:
        """The request's slots a stream at a time, and none ahead of it."""
        for index in turns:
            stream = self._streams[index]
            yield from ((index, slot) for slot in range(stream.filled, stream.wanted))

    def rows(self) -> Iterator[list[Place]]:
        """The request's slots a row at a time, then `ahead` more rows. Some may have values."""
        streams, counts = self._live(), self.requested
        longest = max(counts.values(), default=0)
        for step in range(longest + self.ahead):
            places = (
                (index, stream.taken + step + min(counts[index] - longest, 0) * (step >= longest))
                for index, stream in streams.items()
                if step < counts[index] or step >= longest
            )
            if row := [place for place in places if place[1] < streams[place[0]].end]:
                yield row
            elif step >= longest:
                return

    def is_needed(self, index: int, slot: int) -> bool:
        """Whether the current request waits for this slot."""
        return slot < self._streams[index].wanted and self.value_is_missing(index, slot)

    def value_is_missing(self, index: int, slot: int) -> bool:
        stream = self._streams[index]
        return slot >= stream.filled and stream.open.get(slot) is None

    def is_free(self, index: int, slot: int) -> bool:
        """Whether the slot exists, and is neither claimed nor filled."""
        stream = self._streams[index]
        return stream.filled <= slot < stream.end and slot not in stream.open

    def may_claim(self, index: int, slot: int) -> bool:
        stream = self._streams[index]
        if slot < stream.filled or slot in stream.open or slot >= stream.end:
            return False
        return (
            self._budget.affords([index]) if slot < stream.wanted else self._may_go_ahead([index])
        )

    def may_claim_all(self, places: Sequence[Place], redraws: int) -> bool:
        """The same for free slots that go together.

        Going ahead must leave the budget to draw the claimed ones again this many times. A row
        that could not be paid for would strand every later one.
        """
        indices = [index for index, _ in places]
        if self.is_needed(*places[0]):
            return self._budget.affords(indices)
        reserve = redraws * (self.in_flight + len(places))
        return self._may_go_ahead(indices) and self._budget.affords(indices, reserve)

    def can_spare(self, index: int, more: int = 0) -> bool:
        """Whether a call of this stream leaves the budget for the request, and for `more`."""
        return self._budget.affords([index], self.unclaimed + more)

    def is_out_of_budget(self) -> bool:
        """Whether no call is left, or too little money for a slot that the request needs."""
        if self._budget.affords_any():
            return False
        return self._budget.calls <= 0 or any(
            not self._budget.affords([index])
            and stream.wanted - stream.filled > sum(slot < stream.wanted for slot in stream.open)
            for index, stream in self._live().items()
        )

    def _may_go_ahead(self, indices: list[int]) -> bool:
        if self._prefetch:
            spare = self._prefetch.allowance - (self._held - self._asked + self.unclaimed)
        else:
            spare = self.ahead - self._beyond
        wanted = self.missing > 0 and len(indices) <= spare
        return wanted and self._budget.affords(indices, self.unclaimed)

    def claim(self, index: int, slot: int) -> None:
        """Reserve a free slot, and its share of the budget."""
        stream = self._streams[index]
        stream.open[slot] = None
        self._budget.reserve(index)
        self.in_flight += 1
        self._held += 1
        if slot < stream.wanted:
            self.unclaimed -= 1
        elif index in self.requested:
            self._beyond += 1

    def claim_next(self, order: Iterator[Place]) -> Place | None:
        """Claim the first of these that may be claimed. Once a sample, so it takes a short cut."""
        budget = self._budget
        if (budget.calls <= 0 or budget.limits_money) and self.is_out_of_budget():
            return None
        for place in order:
            index, slot = place
            stream = self._streams[index]
            if stream.filled <= slot < stream.wanted and slot not in stream.open:
                stream.open[slot] = None
                budget.reserve(index)
                self.in_flight += 1
                self._held += 1
                self.unclaimed -= 1
                return place
            if self.may_claim(index, slot):
                self.claim(index, slot)
                return place
        return None

    def claim_after(self, first: Place, most: int, round_up: bool) -> list[Place]:
        """Claim up to `most` free slots to go in a batch with `first`.

        With `round_up` they may lie beyond the request. A batch leaves the other streams as much
        budget as it takes, so that the last of it does not all go to one.
        """
        index, stream = first[0], self._streams[first[0]]
        places: list[Place] = []
        free = (slot for slot in range(first[1] + 1, stream.end) if slot not in stream.open)
        others = len(self.requested) - 1
        for slot in islice(free, most):
            if slot < stream.wanted:
                theirs = max(self.unclaimed - (stream.wanted - slot), 0)
                may = self._budget.affords([index], min(theirs, len(places) * others))
            elif round_up:
                may = self.can_spare(index, (slot - stream.wanted) * others)
            else:
                may = first[1] >= stream.wanted and self.may_claim(index, slot)
            if not may:
                break
            self.claim(index, slot)
            places.append((index, slot))
        return places

    def is_claimed(self, index: int, slot: int) -> bool:
        return self._streams[index].open.get(slot, 0.0) is None

    def release(self, index: int, slot: int) -> None:
        """Give up a claim, so that the same slot can be asked for again."""
        stream = self._streams[index]
        del stream.open[slot]
        self._budget.release(index)
        self.in_flight -= 1
        self._held -= 1
        if slot < stream.wanted:
            self.unclaimed += 1
        elif index in self.requested:
            self._beyond -= 1

    def fill(self, index: int, slot: int, value: float) -> None:
        """Put the value into a claimed slot."""
        stream = self._streams[index]
        self.in_flight -= 1
        if slot < stream.wanted:
            self.missing -= 1
        slots = stream.open
        if slot != stream.filled:
            slots[slot] = value
            return
        following: float | None = value
        while following is not None:
            stream.ready.append(following)
            del slots[slot]
            slot += 1
            following = slots.get(slot)
        stream.filled = slot

    def forget(self, firsts: Iterable[Place]) -> list[Place]:
        """Free the slots from these on that have a value, and say which. Their budget is spent."""
        freed: list[Place] = []
        for index, first in firsts:
            stream = self._streams[index]
            later = [slot for slot, value in stream.open.items() if value is not None]
            for slot in (*range(first, stream.filled), *later):
                if slot >= first:
                    freed.append((index, slot))
                    stream.open.pop(slot, None)
            del stream.ready[first - stream.taken :]
            stream.filled = min(stream.filled, first)
        self._held -= len(freed)
        self._recount()
        return freed

    def load(self, stored: Iterable[tuple[int, int, float]]) -> None:
        """Take in values that are already paid for, claimed or not."""
        streams, idle = self._streams, not self.requested
        for index, slot, value in stored:
            stream = streams[index]
            if idle and slot == stream.filled and not stream.open:  # Nearly all of a replay.
                stream.ready.append(value)
                stream.filled = slot + 1
                self._budget.reserve(index)
                self._held += 1
            elif slot >= stream.filled:
                if slot not in stream.open:
                    self.claim(index, slot)
                if stream.open[slot] is None:
                    self.fill(index, slot, value)

    def gaps(self) -> list[Place]:
        """The slots with no value that come before one with a value."""
        return [
            (index, slot)
            for index, stream in self._streams.items()
            for slot in range(stream.filled, max(stream.open, default=0))
            if slot not in stream.open
        ]

    def exhaust(self, index: int, slot: int) -> None:
        """The stream has nothing for this claimed slot, nor for any after it."""
        self.release(index, slot)
        stream = self._streams[index]
        stream.end = min(stream.end, slot)
        self._recount()

    def limit(self, index: int, end: int) -> None:
        """Between requests: move the end of a stream, either way."""
        self._streams[index].end = end

    def ends(self) -> list[Place]:
        """For each stream that has run out early, the first slot that it lacks."""
        return [(i, stream.end) for i, stream in self._streams.items() if stream.end < self._size]

    def load_ends(self, ends: Iterable[Place]) -> None:
        """Take in earlier `ends`, before any request, unless the stream has given more since."""
        for index, end in ends:
            if self.value_is_missing(index, end):
                self._streams[index].end = end

    def _live(self) -> dict[int, _Stream]:
        """The requested streams that have more to give."""
        asked = ((index, self._streams[index]) for index, n in self.requested.items() if n)
        return {index: stream for index, stream in asked if stream.filled < stream.end}

    def _recount(self) -> None:
        missing = unclaimed = beyond = asked = 0
        for index, count in self.requested.items():
            stream = self._streams[index]
            stream.wanted = wanted = min(stream.taken + count, stream.end)
            asked += wanted - stream.taken
            short = wanted - stream.filled
            if short > 0:
                missing += short
                unclaimed += short
            else:
                beyond -= short
            for slot, value in stream.open.items():
                if slot < wanted:
                    unclaimed -= 1
                    missing -= value is not None
                else:
                    beyond += 1
        self.missing, self.unclaimed, self._beyond = missing, unclaimed, beyond
        self._asked = asked


def _interleave(
    arms: Ints, starts: Ints, counts: Ints, rng: np.random.Generator
) -> Iterator[Place]:
    """Each arm's slots in order, spread evenly through the whole, a chunk at a time."""
    chunks = -(-int(counts.sum()) // max(_CHUNK, len(arms)))
    done = np.zeros_like(counts)
    for chunk in range(1, chunks + 1):
        upto = counts if chunk == chunks else (counts * (chunk / chunks)).astype(np.int64)
        sizes = upto - done
        owner = np.arange(len(arms)).repeat(sizes)
        offset = np.arange(len(owner)) - (sizes.cumsum() - sizes)[owner]
        order = ((offset + rng.random(len(owner))) / sizes[owner]).argsort(kind="stable")
        slots = (starts + done)[owner] + offset
        yield from zip(arms[owner[order]].tolist(), slots[order].tolist(), strict=True)
        done = upto
