"""What each slot of each stream stands for.

A stream belongs to an arm and has the arm's index. Among duels it belongs to a pair of arms, and
has the pair's number. Slots with the same number form a row, unless some scores of a list are
known or an arm has an order of its own. A stream's slots are then its calls in turn, but all that
leaves the core, a `Draw` or an answer, still has its case's row as its slot.
"""

from __future__ import annotations

import hashlib
import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from .arms import Draw, seed_of
from .vocabulary import Floats, Ints

#: A stream and one of its slots.
Place = tuple[int, int]


def case_order(cases: int, seed: int) -> Ints:
    """The order in which a run with this seed takes a list of this many cases.

    Journals rest on it, so it comes from the raw bits, which NumPy promises never to change.
    """
    keys = np.random.PCG64(np.random.SeedSequence([seed, 4])).random_raw(cases)
    order: Ints = keys.argsort(kind="stable")
    return order


def pair_numbers(firsts: Ints, seconds: Ints) -> Ints:
    """Each pair's stream, whichever way round it is named."""
    low, high = np.minimum(firsts, seconds), np.maximum(firsts, seconds)
    numbers: Ints = high * (high - 1) // 2 + low
    return numbers


def pair_of(stream: int) -> tuple[int, int]:
    """The inverse of `pair_numbers`, with the lower index first."""
    high = (1 + math.isqrt(1 + 8 * stream)) // 2
    return stream - high * (high - 1) // 2, high


@attrs.frozen(slots=False, eq=False)
class SlotMap:
    names: Sequence[str]
    seed: int = 0
    #: Whether the slots of a row share their case and their seed.
    paired: bool = False
    cases: Sequence[Any] | None = None
    duels: bool = False
    #: By arm: a score for each case of the list, with NaN for a gap. A known case has no slot.
    known: Mapping[int, Floats] = attrs.Factory(dict)
    #: By arm, if it has an order of its own: the case of each slot so far. These grow in a run.
    orders: dict[int, list[int]] = attrs.Factory(dict)
    _gaps: dict[int, Ints] = attrs.field(factory=dict, init=False)

    @property
    def calls_a_case(self) -> int:
        """A duel on a list is asked both ways round, so that a liking for one side cancels."""
        return 2 if self.duels and self.cases is not None else 1

    @property
    def size(self) -> int | None:
        """How many slots a stream with no known score has, if they end."""
        return None if self.cases is None else len(self.cases) * self.calls_a_case

    @property
    def picked_from(self) -> int | None:
        """The length of the list, if an order of its own or known scores pick an arm's cases."""
        is_partly_known = any(0 < n < (self.size or 0) for n in self.known_counts.values())
        return self.size if self.orders or is_partly_known else None

    def sizes(self) -> Ints:
        """On a list, how many calls it takes to score all of each stream."""
        sizes = np.full(self.streams, self.size or 0)
        for arm, count in self.known_counts.items():
            sizes[arm] -= count
        return sizes

    def cases_of(self, stream: int) -> Sequence[int] | Ints:
        """On a list, the indices of the stream's cases in the order that they are called."""
        if stream in self.orders:
            return self.orders[stream]
        if stream in self.known and stream not in self._gaps:
            self._gaps[stream] = self._order[np.isnan(self.known[stream][self._order])]
        return self._gaps.get(stream, self._order)

    def known_in_turn(self, arm: int, first: int, count: int) -> Floats:
        """The arm's known scores on this stretch of the shared order, with NaN for a gap."""
        cases = self._order[first : first + count]
        return self.known[arm][cases] if arm in self.known else np.full(len(cases), np.nan)

    @property
    def streams(self) -> int:
        n = len(self.names)
        return n * (n - 1) // 2 if self.duels else n

    def arms_of(self, stream: int) -> tuple[int, ...]:
        return pair_of(stream) if self.duels else (stream,)

    def by_arm(self, by_stream: Mapping[int, int]) -> Ints:
        """These counts for each arm. A duel counts for both of its arms."""
        counts = np.zeros(len(self.names), dtype=np.int64)
        for stream, count in by_stream.items():
            for arm in self.arms_of(stream):
                counts[arm] += count
        return counts

    def is_swapped(self, stream: int, slot: int) -> bool:
        """Whether this duel shows the arm with the higher index first."""
        return bool((slot if self.cases else seed_of(f"{self.seed}:sides:{stream}:{slot}")) & 1)

    def draw(self, stream: int, slot: int) -> Draw:
        if not (self.paired or self.duels):
            return Draw(self.names[stream], slot, self.seed)
        names = [self.names[arm] for arm in self.arms_of(stream)]
        if self.duels and self.is_swapped(stream, slot):
            names.reverse()
        row = slot // self.calls_a_case
        index = None if self.cases is None else int(self.cases_of(stream)[row])
        if index is not None and not self.duels:
            slot = row = int(self.rows[index])
        return Draw(
            names[0],
            slot,
            self.seed,
            row=row if self.paired else None,
            case=None if self.cases is None or index is None else self.cases[index],
            case_index=index,
            rival=names[1] if self.duels else None,
            picked_from=self.picked_from,
        )

    def place(self, draw: Draw) -> Place:
        stream = self.index[draw.arm]
        if draw.rival is not None:
            stream = int(pair_numbers(np.array(stream), np.array(self.index[draw.rival])))
        if stream in self.known or stream in self.orders:
            return stream, list(self.cases_of(stream)).index(draw.case_index)
        return stream, draw.slot

    def case_at(self, slot: int) -> int | None:
        """The index of the case of a `Draw` with this slot, if there is a list."""
        return None if self.cases is None else int(self._by_row[slot // self.calls_a_case])

    def label(self, stream: int) -> str:
        """For a message."""
        names = [f'"{self.names[arm]}"' for arm in self.arms_of(stream)]
        return f"The duel of {' and '.join(names)}" if self.duels else f"Arm {names[0]}"

    @cached_property
    def index(self) -> dict[str, int]:
        return {name: arm for arm, name in enumerate(self.names)}

    @cached_property
    def known_counts(self) -> dict[int, int]:
        return {arm: int(np.isfinite(scores).sum()) for arm, scores in self.known.items()}

    @cached_property
    def rows(self) -> Ints:
        """Each case's row, which seeds its calls whenever they are made."""
        rows: Ints = self._by_row.argsort()
        return rows

    @cached_property
    def _by_row(self) -> Ints:
        return case_order(len(self.cases or ()), self.seed)

    @cached_property
    def order_seed(self) -> int:
        """Known scores may come from a run with the same seed, whose order must not be reused."""
        if not self.known:
            return self.seed
        digest = hashlib.sha256()
        for arm in sorted(self.known):
            digest.update(b"%d:" % arm)
            digest.update(np.nan_to_num(self.known[arm], nan=np.inf).astype("<f8").tobytes())
        return seed_of(f"{self.seed}:known:{digest.hexdigest()}")

    @cached_property
    def _order(self) -> Ints:
        return case_order(len(self.rows), self.order_seed) if self.known else self._by_row
