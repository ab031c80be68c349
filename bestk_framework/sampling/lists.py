"""Drawing on a list of cases where some scores are known, or an arm has an order of its own.

A source sees none of this. Its slots are always calls, and `SlotMap` says which case each is.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from ..model.sampler import Batch, Fetch, Stopped
from ..model.slots import SlotMap
from ..model.vocabulary import Floats, Ints
from ..storage.journal import Journal
from ..storage.lists import extend_orders

if TYPE_CHECKING:
    from .backend import Simulator


class ListFetch:
    """A `Fetch` over one that makes calls.

    On the shared order, a known score is handed over in its turn, as if a call had given it.
    Once a case has been lined up, only lined-up cases are handed over.
    """

    def __init__(
        self,
        calls: Fetch,
        limit: Callable[[int, int], None],
        slot_map: SlotMap,
        journal: Journal | None,
        warn: Callable[[str], None],
    ) -> None:
        self._calls, self._limit, self._slot_map, self._journal = calls, limit, slot_map, journal
        #: How far each arm has come in the shared order, and how many cases it has lined up.
        self._reached: Counter[int] = Counter()
        self._lined_up: Counter[int] = Counter()
        self._unsaved: list[tuple[int, Ints]] = []
        self._diverged, self._warn = False, warn
        sizes = slot_map.sizes()
        for arm in slot_map.known:
            limit(arm, int(sizes[arm]))

    def line_up(self, arm: int, cases: Ints) -> tuple[Ints, bool]:
        """See `Sampler.line_up`."""
        order, first = self._slot_map.orders.setdefault(arm, []), self._lined_up[arm]
        if stored := order[first : first + len(cases)]:
            if stored != cases.tolist() and not self._diverged:
                self._diverged = True
                self._warn(
                    "On resuming, the scores led to other cases than the journal has, as they may "
                    "after failed calls are made again. The guarantee holds, but takes more calls."
                )
            cases = np.array(stored)
        else:
            order.extend(cases.tolist())
            self._unsaved.append((arm, cases))
        self._lined_up[arm] += len(cases)
        self._limit(arm, self._lined_up[arm])
        return cases, not self._diverged

    async def __call__(self, arms: Ints, counts: Ints, sums_only: bool) -> Batch:
        if self._unsaved and self._journal:  # Before any call, so that its case is on disk.
            extend_orders(self._journal, self._unsaved)
        self._unsaved.clear()
        if self._lined_up or not self._slot_map.known:
            return await self._calls(arms, counts, sums_only)
        ahead, wanted = self._reached.copy(), []
        for arm, count in zip(arms.tolist(), counts.tolist(), strict=True):
            wanted.append(self._slot_map.known_in_turn(arm, ahead[arm], count))
            ahead[arm] += count
        gaps = np.array([np.isnan(scores).sum() for scores in wanted], dtype=np.int64)
        try:
            called = await self._calls(arms[gaps > 0], gaps[gaps > 0], False)
        except Stopped as stop:
            stop.partial = self._filled_in(arms, wanted, stop.partial)
            raise
        return self._filled_in(arms, wanted, called)

    def _filled_in(self, arms: Ints, wanted: list[Floats], called: Batch) -> Batch:
        """`wanted` with the calls' values in its gaps, as far as those reach."""
        owners, left = called.arms.repeat(called.counts), np.ones(called.counts.sum(), dtype=bool)
        new = np.zeros(0) if called.values is None else called.values
        values, repeated, cut = [np.zeros(0)], [np.zeros(0, dtype=bool)], set()
        for arm, scores in zip(arms.tolist(), wanted, strict=True):
            gaps = np.flatnonzero(np.isnan(scores))
            own = np.flatnonzero((owners == arm) & left)[: len(gaps)]
            left[own] = False
            end = 0 if arm in cut else len(scores) if len(own) == len(gaps) else gaps[len(own)]
            if end < len(scores):
                cut.add(arm)
            flags = np.zeros(len(scores), dtype=bool)
            scores[gaps[: len(own)]] = new[own]
            if called.repeated is not None:
                flags[gaps[: len(own)]] = called.repeated[own]
            values.append(scores[:end])
            repeated.append(flags[:end])
            self._reached[arm] += int(end)
        counts = np.array([len(part) for part in values[1:]], dtype=np.int64)
        marked = None if called.repeated is None else np.concatenate(repeated)
        return Batch.of(arms, counts, np.concatenate(values), marked)


class ListSimulator:
    """A simulator of a list, whose slots stand for the cases that `slot_map` says."""

    def __init__(self, simulator: Simulator, slot_map: SlotMap) -> None:
        self._simulator, self._slot_map = simulator, slot_map
        self.sizes = slot_map.sizes()
        if (own := getattr(simulator, "sizes", None)) is not None:
            self.sizes[: len(own)] = np.minimum(self.sizes[: len(own)], own)

    def draw(self, arms: Ints, starts: Ints, counts: Ints, seed: int) -> Floats:
        slot_map = self._slot_map
        if not (slot_map.known or slot_map.orders):
            return self._simulator.draw(arms, starts, counts, seed)
        if not counts.any():
            return np.zeros(0)
        runs = zip(arms.tolist(), starts.tolist(), (starts + counts).tolist(), strict=True)
        cases = [slot_map.cases_of(arm)[start:end] for arm, start, end in runs if end > start]
        rows = slot_map.rows[np.concatenate(cases)]
        return self._simulator.draw(arms.repeat(counts), rows, np.ones_like(rows), seed)
