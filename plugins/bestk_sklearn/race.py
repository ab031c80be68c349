"""The race of a search: a candidate is an arm, and a split is a case."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue
from typing import Any

import attrs
import numpy as np

from bestk_framework import Result, select_sync
from bestk_framework.plugin import ArmSet, Floats, Ints, Stopped, case_order, counter_rng

from .fits import Cell, Fits


def race(fits: Fits, names: Sequence[str], budget: int | None, **options: Any) -> Result | None:
    """The best candidate of those that are not seen to fail, or None if they all do.

    A candidate that fails may have put others out already, so the race then starts again without
    it, on the fits that it has. If no budget is left for that, the answer is None too.
    """
    splits = fits.done.shape[1]
    while len(entrants := np.flatnonzero(~fits.failed)):
        left = budget
        if budget and fits.outcomes:
            left = max(budget - int(fits.done[fits.failed].sum()), len(entrants))
        scores = _Scores(fits, entrants, budget)
        arm_set = ArmSet(
            names=[names[i] for i in entrants.tolist()],
            simulator=scores,
            cases=range(splits),
            unit="fits",
            remarks=lambda _: ["A case is a split of this data. Other data may favour another."],
            # The proof needs a list of arms that was fixed before the order of the splits.
            guarantee="proven" if len(entrants) == len(names) else "approximate",
        )
        result = scores.serve(arm_set, budget=left, **options)
        if len(names) == 1:  # Nothing was raced, but a search has a score.
            fits.scores((0, split) for split in range(splits)[:budget])
        if result and not fits.failed[entrants].any():
            is_blind = not fits.done[names.index(result.selected[0])].any()
            return None if is_blind else _with_all_fits(result, fits, entrants)
    return None


class _Abandoned(Exception):
    """Ends the race's thread."""


class _Scores:
    """A simulator that has its fits made in the thread that calls `serve`.

    The race runs in another. So the fits see the caller's `config_context` and `parallel_config`,
    and Ctrl-C or an error ends them at once, as in any search.
    """

    def __init__(self, fits: Fits, entrants: Ints, budget: int | None) -> None:
        self._fits, self._entrants, self._budget = fits, entrants, budget
        self._requests: SimpleQueue[list[Cell] | None] = SimpleQueue()
        self._answers: SimpleQueue[Floats | None] = SimpleQueue()

    def draw(self, arms: Ints, starts: Ints, counts: Ints, seed: int) -> Floats:
        owners, slots = counter_rng.slots_of(arms, starts, counts)
        splits = case_order(self._fits.done.shape[1], seed)[slots]
        candidates, done = self._entrants[owners], self._fits.done
        # The race's own budget does not count what an abandoned race fitted and this one skips.
        if self._budget and done.sum() + (~done[candidates, splits]).sum() > self._budget:
            raise Stopped("budget")
        self._requests.put(list(zip(candidates.tolist(), splits.tolist(), strict=True)))
        if (scores := self._answers.get()) is None:
            raise _Abandoned
        return scores

    def serve(self, arm_set: ArmSet, **options: Any) -> Result | None:
        """Run the race. None as soon as an entrant has failed."""
        with ThreadPoolExecutor(1, "bestk race") as thread:
            try:
                outcome = thread.submit(select_sync, arm_set, k=1, **options)
                outcome.add_done_callback(lambda _: self._requests.put(None))
                while (cells := self._requests.get()) is not None:
                    scores = self._fits.scores(cells)
                    if self._fits.failed[self._entrants].any():
                        return None
                    self._answers.put(scores)
            finally:
                self._answers.put(None)
        return outcome.result()


def _with_all_fits(result: Result, fits: Fits, entrants: Ints) -> Result:
    """Count the fits of abandoned races too, so that it claims no saving that is not one."""
    made, counts = len(fits.outcomes), fits.done[entrants].sum(axis=1).tolist()
    return attrs.evolve(
        result,
        samples=made,
        samples_unused=made - result.samples,
        calls_in_full=fits.done.size,
        arms=[attrs.evolve(arm, samples=n) for arm, n in zip(result.arms, counts, strict=True)],
    )
