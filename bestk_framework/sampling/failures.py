"""Slots whose retries are used up, and the declared score that they may get.

An arm that fails on one case after another is down, and its failures say nothing of those cases.
So a slot waits for its score until the arm has given a value on either side of it.
"""

from __future__ import annotations

from collections.abc import Iterator, Set

import attrs

from ..model.arms import Sample
from ..model.slots import Place
from .streams import Streams

#: An outage is at least this many slots in a row, and so many that an arm which fails on random
#: cases as often as this one would begin such a string with at most this chance.
LEAST_OUTAGE, OUTAGE_CHANCE = 8, 1e-6
OWN_SCORE = "If the failure is the case's own, catch it in the arm and return a score, such as 0."


@attrs.define
class FailedSlots:
    _streams: Streams
    #: Those that have got the score.
    _scored: Set[Place]
    #: Those that are still claimed, with the score that they would get.
    waiting: dict[Place, Sample] = attrs.Factory(dict)

    def string(self, place: Place) -> range:
        """The failed slots of a stream that lie in a row with this one."""
        stream, first = place
        last = first
        while self._has_failed((stream, first - 1)):
            first -= 1
        while self._has_failed((stream, last + 1)):
            last += 1
        return range(first, last + 1)

    def is_outage(self, place: Place) -> bool:
        string = self.string(place)
        if len(string) < LEAST_OUTAGE:
            return False
        earlier = sum(stream == place[0] and slot < string.start for stream, slot in self._scored)
        return (earlier / max(string.start, 1)) ** len(string) <= OUTAGE_CHANCE

    def due(self) -> Iterator[tuple[Place, int]]:
        """The waiting slots with no call under way at either end of their string, and its end."""
        for place in list(self.waiting):
            string = self.string(place)
            ends = string.start - 1, string.stop
            if not any(self._streams.is_claimed(place[0], slot) for slot in ends):
                yield place, string.stop

    def _has_failed(self, place: Place) -> bool:
        return place in self.waiting or place in self._scored
