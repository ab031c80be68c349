"""The one policy for which slots are on offer, and in what order."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Set
from itertools import count, islice

from ..model.slots import Place
from .streams import Streams

#: Where rows are moments, no arm is handed out more than this many slots ahead of another.
MOST_LEAD = 8
#: A request can be far too long to read to its end. Its arms all come up well within this.
_MOST_PASSED = 10_000


class Offers:
    """Every lease of a desk goes through here.

    With `together`, two things hold an arm back: being handed out ahead of a slot that still
    waits for its first taker, and being answered ahead of an arm whose answers are overdue.
    """

    def __init__(self, streams: Streams, together: bool, most_lead: int = MOST_LEAD) -> None:
        self._streams, self._together, self._most_lead = streams, together, most_lead
        #: For each stream, the first slot that was never leased, and how many leases are out.
        self._reached: Counter[int] = Counter()
        self._out: Counter[int] = Counter()
        self._leased: set[Place] = set()
        self.restart()

    def restart(self) -> None:
        """Work the order out afresh, for a new request or a new limit on drawing ahead."""
        self._unread = self._streams.order()
        self._read: list[Place] = []
        #: How much of the order's start is known to be taken.
        self._taken = 0

    def places(self, streams: Set[int] | None = None) -> Iterator[Place]:
        """Those of these streams, the most needed first. Each may be leased before the next."""
        state, overtaking, passed = self._streams, False, 0
        lead: Counter[int] = Counter()
        limit = self._last_row_begun() if self._together and self._is_lopsided() else math.inf
        for index, slot in self._from_first_free():
            passed += 1
            if state.is_free(index, slot):
                if not state.may_claim(index, slot):  # At a limit, and so are all that follow.
                    return
                fresh = slot >= self._reached[index]
                held = fresh and (lead[index] >= self._most_lead or slot > limit)
                if not held and (streams is None or index in streams):
                    passed = 0
                    yield index, slot
                if state.is_free(index, slot):
                    overtaking = overtaking or (fresh and self._together)
            if not state.is_free(index, slot):
                lead[index] += overtaking
            if passed > _MOST_PASSED + 2 * len(state.requested) + state.in_flight:
                return

    def unrequested(self, streams: Set[int], active: Set[int]) -> Place | None:
        """A free slot of whichever of these streams has the fewest samples in stock."""
        state = self._streams
        stock = {index: self._reached[index] - state.taken(index) for index in active}
        if sum(stock.values()) < state.ahead and not self._together:
            for index in sorted(streams, key=lambda index: (stock[index], index)):
                for slot in range(state.taken(index), self._reached[index] + 1):
                    if state.may_claim(index, slot):
                        return index, slot
        return None

    def lease(self, place: Place) -> None:
        self._streams.claim(*place)
        self._reach(*place)
        self._leased.add(place)
        self._out[place[0]] += 1

    def release(self, place: Place) -> None:
        self._streams.release(*place)
        self._end_lease(place)
        self._taken = 0

    def answered(
        self, stored: Iterable[tuple[int, int, float]]
    ) -> Iterator[tuple[int, int, float]]:
        """Pass these samples on, taking note of each."""
        for sample in stored:
            self._reach(*sample[:2])
            self._end_lease(sample[:2])
            yield sample

    def _reach(self, index: int, slot: int) -> None:
        if slot >= self._reached[index]:
            self._reached[index] = slot + 1

    def _end_lease(self, place: Place) -> None:
        if place in self._leased:
            self._leased.remove(place)
            self._out[place[0]] -= 1
            if not self._out[place[0]]:
                del self._out[place[0]]

    def _last_row_begun(self) -> int:
        return max(self._reached[index] for index in self._streams.requested) - 1

    def _is_lopsided(self) -> bool:
        """Answers in random order leave each arm about as many leases out, give or take a root."""
        requested = self._streams.requested
        out = [leases for index, leases in self._out.items() if index in requested]
        least = min(out) if out and len(out) == len(requested) else 0
        return max(out, default=0) - least >= self._most_lead + 2 * math.sqrt(least)

    def _from_first_free(self) -> Iterator[Place]:
        read, unread = self._read, self._unread
        for position in count(self._taken):
            if position == len(read):
                read += islice(unread, 64)
                if position == len(read):
                    return
            place = read[position]
            if read is self._read and position == self._taken and not self._streams.is_free(*place):
                self._taken += 1
            else:
                yield place
