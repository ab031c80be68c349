"""What a run may still spend, in calls and in money, and what it has spent.

A call is reserved before it starts, at its declared price. If it gives a sample the reservation
stands; if it is never made, it is released. Whatever else costs something is charged.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any

import numpy as np

from ..model.algorithm import Problem
from ..model.sampler import MOST_SAMPLES
from ..model.settings import Settings
from ..model.slots import SlotMap
from ..model.vocabulary import Floats, Ints
from ..questions.choosing import question_of

#: Money is counted in whole parts of this size, so that 100 calls at 0.01 fit a budget of 1.
_PARTS = 10**24


def _parts(money: float) -> int:
    return int(Decimal(repr(money)) * _PARTS)


class Budget:
    """`prices` has one for each arm. A duel costs the sum of its two arms' prices."""

    def __init__(
        self,
        slot_map: SlotMap,
        calls: int | None = None,
        money: float | None = None,
        prices: Floats | None = None,
    ) -> None:
        #: Calls that are neither spent nor reserved.
        self.calls = min(calls or MOST_SAMPLES, MOST_SAMPLES)
        self.limits_money = money is not None
        self.has_prices = prices is not None
        self._slot_map = slot_map
        self._money: float = math.inf if money is None else _parts(money)
        self._prices = [] if prices is None else [_parts(price) for price in prices.tolist()]
        # A call with no declared price may start as long as any money is left.
        self._dearest = len(slot_map.arms_of(0)) * max(self._prices) if self._prices else 1
        #: By stream: the calls at the declared price, less the samples; and the reported money.
        self._surplus: Counter[int] = Counter()
        self._reported: Counter[int] = Counter()

    @classmethod
    def of(cls, settings: Settings, problem: Problem, slot_map: SlotMap, units: int = 1) -> Budget:
        """A sample is `units` calls. One price for all is that of a whole duel."""
        share = 0.5 if problem.duels and not isinstance(settings.cost, Mapping) else 1
        prices = None if problem.prices is None else problem.prices * share * units
        if problem.rows == "people" and question_of(problem).uses_prices:
            prices = None  # They are those of the items, and nobody pays them for a rating.
        return cls(slot_map, problem.budget, settings.max_cost, prices)

    @property
    def is_overdrawn(self) -> bool:
        return self.calls < 0 or self._money < 0

    def affords_any(self) -> bool:
        """Whether there is enough for one call, whichever stream's it is."""
        return self.calls > 0 and self._money >= self._dearest

    def affords(self, streams: Iterable[int], spare: int = 0) -> bool:
        """Whether a call of each of these would leave enough for any `spare` more."""
        calls, money = spare, spare * self._dearest
        for stream in streams:
            calls += 1
            money += self._price(stream) if self.limits_money and self.has_prices else 1
        return calls <= self.calls and money <= self._money

    def reserve(self, stream: int, calls: int = 1) -> None:
        self.calls -= calls
        if self.limits_money:
            self._money -= calls * self._price(stream)

    def release(self, stream: int) -> None:
        self.reserve(stream, -1)

    def reserve_share(self, arms: Ints, counts: Ints, rng: np.random.Generator) -> Ints:
        """Reserve `counts` itself if it fits, or else what does, in the same proportions."""
        # Python's integers are exact, where 64 bits would overflow.
        prices = np.array(self._prices, dtype=object)[arms] if self.limits_money else None
        if prices is not None and (money := prices @ counts.astype(object)) > self._money:
            counts = (counts.astype(object) * self._money // money).astype(np.int64)
        if counts.sum(dtype=float) > self.calls:
            order = rng.permutation(len(counts))
            running = counts[order].astype(object).cumsum()
            counts = np.empty_like(counts)
            counts[order] = np.diff(running * self.calls // running[-1], prepend=0)
        self.calls -= int(counts.sum())
        if prices is not None:
            self._money -= prices @ counts.astype(object)
        return counts

    def charge(self, stream: int, calls: int = 1) -> None:
        """Pay for calls that gave no sample. Only money is taken."""
        self._surplus[stream] += calls
        self._money -= calls * self._price(stream)

    def forfeit(self, calls: int) -> None:
        """Count calls that were cut off. Their money is for `charge`."""
        self.calls -= calls

    def report(self, stream: int, cost: float) -> None:
        """One call really cost this, in place of its declared price."""
        self.charge(stream, -1)
        self._reported[stream] += _parts(cost)
        self._money -= _parts(cost)

    def charges(self, under_way: Iterable[int] = ()) -> dict[str, Any]:
        """What a journal needs beside its samples, if the process dies with these calls open."""
        if not (self.has_prices or self._reported):
            return {}
        surplus = self._surplus.copy()
        surplus.update(under_way)
        reported = {stream: parts / _PARTS for stream, parts in self._reported.items()}
        return {"surplus": surplus, "reported": reported}

    def restore(self, surplus: Mapping[int, int], reported: Mapping[int, float]) -> None:
        """Take in the stored `charges`, in place of those so far."""
        for stream, calls in surplus.items():
            self.charge(stream, calls - self._surplus[stream])
        for stream, money in reported.items():
            self._money -= _parts(money) - self._reported[stream]
            self._reported[stream] = _parts(money)

    def spent(self, samples: Ints) -> tuple[Floats, float] | tuple[None, None]:
        """By arm and in all, given each arm's samples. None if nothing is known of money."""
        if not (self.has_prices or self._reported):
            return None, None
        calls = samples + self._slot_map.by_arm(self._surplus)
        parts = calls.astype(object) * np.array(self._prices or 0, dtype=object)
        for stream, money in self._reported.items():
            arms = list(self._slot_map.arms_of(stream))
            parts[arms] += money // len(arms)
        return (parts / _PARTS).astype(float), parts.sum() / _PARTS

    def in_full(self, samples: Ints) -> float | None:
        """The cost of a whole list: at each arm's price, or its mean cost if it reports any."""
        if not self._slot_map.size or (spent := self.spent(samples)[0]) is None:
            return None
        calls = self._slot_map.by_arm(dict(enumerate(self._slot_map.sizes().tolist())))
        reports = self._slot_map.by_arm(dict.fromkeys(self._reported, 1)) * samples > 0
        if not (self.has_prices or reports[calls > 0].all()):
            return None
        declared = (calls * ~reports).astype(object) * np.array(self._prices or 0, dtype=object)
        estimated = spent[reports] / samples[reports] @ calls[reports]
        return float(declared.sum() / _PARTS + estimated)

    def _price(self, stream: int) -> int:
        prices = self._prices
        return sum(prices[arm] for arm in self._slot_map.arms_of(stream)) if prices else 0
