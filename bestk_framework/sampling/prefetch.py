"""How far to draw ahead when the user has not said, and for which streams."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping

import numpy as np

from ..model.vocabulary import Ints

#: What is drawn ahead stays within this share of the samples needed so far.
SHARE = 0.24
#: However few those are, it may be this many samples a worker, and this many in all.
START_A_WORKER, START = 11, 350
#: More stock than this keeps no worker busier.
ENOUGH_A_WORKER = 48
#: A call that hangs holds up every later step, while workers idle. So each timeout allows this many
#: more samples: in all at most this share of those needed, and this many times the start.
A_TIMEOUT, HANG_SHARE, HANG_STARTS = 200, 1.0, 4
#: A request weighs as the samples needed by then to this power, so the last fifth count most.
RECENCY = 4


class PrefetchPolicy:
    """Stock goes to the streams that were asked for lately, not only to those that are now.

    A small request names few streams, and the next names others. Stock for those few alone would
    lie unused, and leave no allowance for the rest.
    """

    def __init__(self, concurrency: int, is_open: Callable[[int], bool]) -> None:
        self._start = min(START_A_WORKER * concurrency, START)
        self._enough = ENOUGH_A_WORKER * concurrency
        self._is_open = is_open
        self._demand: defaultdict[int, float] = defaultdict(float)
        self._needed = self._timeouts = 0

    @property
    def allowance(self) -> int:
        """The most slots that may be claimed or filled beyond those that are needed."""
        return max(int(SHARE * self._needed), self._start) + self._for_hangs

    @property
    def _for_hangs(self) -> int:
        most = int(HANG_SHARE * self._needed) + HANG_STARTS * self._start
        return min(A_TIMEOUT * self._timeouts, most)

    def note_timeout(self) -> None:
        self._timeouts += 1

    def note(self, request: Mapping[int, int]) -> None:
        self._needed += sum(request.values())
        weight = float(self._needed + self._start) ** RECENCY
        for stream, count in request.items():
            self._demand[stream] += count * weight

    def stock(self, rng: np.random.Generator) -> tuple[Ints, Ints]:
        """Streams, and how many slots to have of each beyond those that are needed."""
        for stream in [stream for stream in self._demand if not self._is_open(stream)]:
            del self._demand[stream]
        ends = np.fromiter(self._demand.values(), float).cumsum()
        if len(ends):
            ends = (
                ends / ends[-1] * min(self.allowance, self._enough + self._for_hangs) + rng.random()
            )
        counts = np.diff(np.floor(ends), prepend=0).astype(np.int64)
        return np.fromiter(self._demand, np.int64), counts
