"""What each slot of each stream stands for.

A stream belongs to an arm and has the arm's index. Among duels it belongs to a pair of arms, and
has the pair's number. Slots with the same number form a row.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from .arms import Draw, seed_of
from .vocabulary import Ints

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

    @property
    def calls_a_case(self) -> int:
        """A duel on a list is asked both ways round, so that a liking for one side cancels."""
        return 2 if self.duels and self.cases is not None else 1

    @property
    def size(self) -> int | None:
        """How many slots each stream has, if they end."""
        return None if self.cases is None else len(self.cases) * self.calls_a_case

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
        index = None if self.cases is None else int(self._order[row])
        return Draw(
            names[0],
            slot,
            self.seed,
            row=row if self.paired else None,
            case=None if self.cases is None or index is None else self.cases[index],
            case_index=index,
            rival=names[1] if self.duels else None,
        )

    def place(self, draw: Draw) -> Place:
        stream = self.index[draw.arm]
        if draw.rival is not None:
            stream = int(pair_numbers(np.array(stream), np.array(self.index[draw.rival])))
        return stream, draw.slot

    def label(self, stream: int) -> str:
        """For a message."""
        names = [f'"{self.names[arm]}"' for arm in self.arms_of(stream)]
        return f"The duel of {' and '.join(names)}" if self.duels else f"Arm {names[0]}"

    @cached_property
    def index(self) -> dict[str, int]:
        return {name: arm for arm, name in enumerate(self.names)}

    @cached_property
    def _order(self) -> Ints:
        return case_order(len(self.cases or ()), self.seed)
