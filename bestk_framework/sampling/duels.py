"""Verdicts on pairs, from a judge who only says which of two is better."""

from __future__ import annotations

from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

import numpy as np

from ..model.errors import InputError
from ..model.sampler import Batch, Fetch, Stopped
from ..model.settings import Settings
from ..model.slots import SlotMap
from ..model.vocabulary import Ints
from .backend import ArmSet
from .functions import FunctionArm, duel_arguments, takes


class Duels:
    """A backend of options that are compared two at a time.

    `judge(a, b)` gives 1 if a wins, 0 if b does and 0.5 for a tie. It is async or plain, and gets
    two names on random sides. With `cases` it gets the case third, and is asked both ways round.
    A `Study` needs no judge.
    """

    def __init__(self, names: Iterable[str], judge: Callable[..., Any] | None = None) -> None:
        if isinstance(names, str):
            raise InputError("names must be a list of names, not one string.")
        if judge is not None and not (callable(judge) and (takes(judge, 2) or takes(judge, 3))):
            raise InputError("judge must be a function of two names, and with cases= of the case.")
        self.names, self.judge = list(names), judge

    @asynccontextmanager
    async def open(self, settings: Settings) -> AsyncIterator[ArmSet]:
        if self.judge is None:
            raise InputError("Duels needs a judge, a function of two names, except in a Study.")
        judge = FunctionArm("judge", self.judge, partial(duel_arguments, self.judge))
        yield ArmSet(names=self.names, judge=judge)


class Verdicts:
    """A fetch that gives one verdict a case, for the arm with the lower index.

    The streams hold what the judge said, which is for the arm that was shown first.
    """

    def __init__(self, fetch: Fetch, slot_map: SlotMap) -> None:
        self._fetch, self._slot_map = fetch, slot_map
        self._taken: Counter[int] = Counter()

    async def __call__(self, pairs: Ints, counts: Ints, sums_only: bool) -> Batch:
        try:
            return self._turned(
                await self._fetch(pairs, counts * self._slot_map.calls_a_case, False)
            )
        except Stopped as stop:
            stop.partial = self._turned(stop.partial)
            raise

    def _turned(self, batch: Batch) -> Batch:
        assert batch.values is not None
        each, swapped, whole = self._slot_map.calls_a_case, [], []
        for pair, count in zip(batch.arms.tolist(), batch.counts.tolist(), strict=True):
            first = self._taken[pair]
            self._taken[pair] += count
            swapped += [self._slot_map.is_swapped(pair, first + i) for i in range(count)]
            whole += [i < count - count % each for i in range(count)]
        kept = np.array(whole, dtype=bool)
        values = np.where(swapped, 1 - batch.values, batch.values)[kept].reshape(-1, each)
        repeated = batch.repeated
        if repeated is not None:
            repeated = np.asarray(repeated[kept].reshape(-1, each).any(axis=1))
        return Batch.of(batch.arms, batch.counts // each, values.mean(axis=1), repeated)
