"""Each arm as a stream of numbered slots. No I/O: the pool and the desk drive this.

Invariants:

1. Values are handed over in slot order, each once, whatever order they arrive in.
2. A slot is claimed by at most one taker at a time, and its first value stands.
3. Values received plus slots claimed never exceed the budget.
4. A slot beyond the current request is claimed only from budget that the request cannot need,
   and only within `ahead` such slots.
"""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np

from ..model.sampler import MOST_SAMPLES, Batch
from ..model.vocabulary import Ints

#: An arm's index and one of its slots.
Place = tuple[int, int]

_CHUNK = 4096


class Streams:
    def __init__(self, n: int, *, budget: int | None, ahead: int, seed: int) -> None:
        self.ahead = ahead
        self._seed = seed
        #: Budget that is neither spent nor claimed.
        self.room = MOST_SAMPLES if budget is None else budget
        #: Slots of the current request that have no value yet.
        self.missing = 0
        #: Slots that are claimed and have no value yet.
        self.in_flight = 0
        self._unclaimed = 0  # of the missing ones
        self._beyond = 0  # slots past the request, of its arms, that are claimed or have a value
        self._requests = 0
        self._request: dict[int, int] = {}
        # For each arm, slots below `_taken` are handed over, and those from there to `_filled`
        # wait in `_ready`. Later ones are in `_open`, with None while they are only claimed.
        self._taken = [0] * n
        self._filled = [0] * n
        self._ready = [array("d") for _ in range(n)]
        self._open: list[dict[int, float | None]] = [{} for _ in range(n)]
        self._wanted = [0] * n
        self._end = [MOST_SAMPLES] * n

    def received(self) -> Ints:
        """How many values each arm has given."""
        early = [sum(value is not None for value in slots.values()) for slots in self._open]
        return np.add(self._filled, early, dtype=np.int64)

    def request(self, arms: Ints, counts: Ints) -> None:
        """Make these the slots that are needed now."""
        self._requests += 1
        request: dict[int, int] = {}
        self._request = request
        for arm, count in zip(arms.tolist(), counts.tolist(), strict=True):
            request[arm] = request.get(arm, 0) + count
        self._recount()

    def take(self, arms: Ints, counts: Ints) -> Batch:
        """Hand over up to `counts` values of each arm, and end the request."""
        values = array("d")
        given = []
        for arm, count in zip(arms.tolist(), counts.tolist(), strict=True):
            ready = self._ready[arm]
            part = ready[:count]
            del ready[:count]
            values += part
            given.append(len(part))
            self._wanted[arm] = self._taken[arm] = self._taken[arm] + len(part)
        self._request = {}
        self.missing = self._unclaimed = self._beyond = 0
        return Batch.of(arms, np.array(given, dtype=np.int64), np.array(values))

    def take_all(self) -> Batch:
        """Hand over every value of the requested arms that has no gap before it."""
        arms = np.array(list(self._request), dtype=np.int64)
        return self.take(arms, np.full(len(arms), MOST_SAMPLES))

    def order(self) -> Iterator[Place]:
        """The request's slots with the arms interleaved, then `ahead` more in its proportions.

        The order is seeded, and the same each time for one request. Some may not be claimable.
        """
        request = {arm: n for arm, n in self._request.items() if self._filled[arm] < self._end[arm]}
        if not any(request.values()):
            return
        rng = np.random.default_rng([self._seed, self._requests])
        arms = np.array(list(request))
        counts = np.array(list(request.values()))
        wanted = np.array([self._wanted[arm] for arm in request])
        yield from _interleave(arms, np.array([self._taken[arm] for arm in request]), counts, rng)
        cycles = -(-self.ahead // int(counts.sum()))
        yield from islice(_interleave(arms, wanted, counts * cycles, rng), self.ahead)

    def is_needed(self, arm: int, slot: int) -> bool:
        """Whether the current request waits for this slot."""
        return slot < self._wanted[arm] and self.value_is_missing(arm, slot)

    def value_is_missing(self, arm: int, slot: int) -> bool:
        return slot >= self._filled[arm] and self._open[arm].get(slot) is None

    def may_claim(self, arm: int, slot: int) -> bool:
        if slot < self._filled[arm] or slot in self._open[arm] or slot >= self._end[arm]:
            return False
        if slot < self._wanted[arm]:
            return self.room > 0
        return self.missing > 0 and self._beyond < self.ahead and self.room > self._unclaimed

    def claim(self, arm: int, slot: int) -> None:
        """Reserve a slot that is neither claimed nor filled, and its share of the budget."""
        self._open[arm][slot] = None
        self.room -= 1
        self.in_flight += 1
        if slot < self._wanted[arm]:
            self._unclaimed -= 1
        elif arm in self._request:
            self._beyond += 1

    def is_claimed(self, arm: int, slot: int) -> bool:
        return self._open[arm].get(slot, 0.0) is None

    def release(self, arm: int, slot: int) -> None:
        """Give up a claim, so that the same slot can be asked for again."""
        del self._open[arm][slot]
        self.room += 1
        self.in_flight -= 1
        if slot < self._wanted[arm]:
            self._unclaimed += 1
        elif arm in self._request:
            self._beyond -= 1

    def fill(self, arm: int, slot: int, value: float) -> None:
        """Put the value into a claimed slot."""
        self.in_flight -= 1
        if slot < self._wanted[arm]:
            self.missing -= 1
        slots = self._open[arm]
        if slot != self._filled[arm]:
            slots[slot] = value
            return
        ready = self._ready[arm]
        following: float | None = value
        while following is not None:
            ready.append(following)
            del slots[slot]
            slot += 1
            following = slots.get(slot)
        self._filled[arm] = slot

    def load(self, stored: Iterable[tuple[int, int, float]]) -> None:
        """Take in values that are already paid for, claimed or not."""
        filled, ready, opened, idle = self._filled, self._ready, self._open, not self._request
        for arm, slot, value in stored:
            if idle and slot == filled[arm] and not opened[arm]:  # Nearly all of a replay.
                ready[arm].append(value)
                filled[arm] = slot + 1
                self.room -= 1
            elif slot >= filled[arm]:
                if slot not in self._open[arm]:
                    self.claim(arm, slot)
                if self._open[arm][slot] is None:
                    self.fill(arm, slot, value)

    def exhaust(self, arm: int, slot: int) -> None:
        """The arm has nothing for this claimed slot, nor for any after it."""
        self.release(arm, slot)
        self._end[arm] = min(self._end[arm], slot)
        self._recount()

    def ends(self) -> list[Place]:
        """For each arm that has run out, the first slot that it lacks."""
        return [(arm, end) for arm, end in enumerate(self._end) if end < MOST_SAMPLES]

    def load_ends(self, ends: Iterable[Place]) -> None:
        """Take in earlier `ends`, before any request, unless the arm has given more since."""
        for arm, end in ends:
            if self.value_is_missing(arm, end):
                self._end[arm] = end

    def _recount(self) -> None:
        missing = unclaimed = beyond = 0
        for arm, count in self._request.items():
            self._wanted[arm] = wanted = min(self._taken[arm] + count, self._end[arm])
            short = wanted - self._filled[arm]
            if short > 0:
                missing += short
                unclaimed += short
            else:
                beyond -= short
            for slot, value in self._open[arm].items():
                if slot < wanted:
                    unclaimed -= 1
                    missing -= value is not None
                else:
                    beyond += 1
        self.missing, self._unclaimed, self._beyond = missing, unclaimed, beyond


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
