"""The race of a search: a candidate is an arm, and a split is a case."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue
from typing import Any

import attrs
import numpy as np

from bestk_framework import Result, select_sync
from bestk_framework.plugin import ArmSet, Floats, Ints, case_order, counter_rng

from .fits import Cell, Fits


def race(fits: Fits, names: Sequence[str], budget: int | None, **options: Any) -> Result | None:
    """The best candidate of those that are not seen to fail, or None if they all do.

    A candidate that fails may have put others out already, so the race then starts again without
    it, on the fits that it has.
    """
    splits = fits.done.shape[1]
    while len(entrants := np.flatnonzero(~fits.failed)):
        # A new race begins with the same split, so one fit of each entrant is paid for already.
        paid = int(fits.done[entrants].any(axis=1).sum())
        left = budget and budget - len(fits.outcomes) + paid
        scores = _Scores(fits, entrants)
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
            return _with_all_fits(result, fits, entrants)
    return None


class _Abandoned(Exception):
    """Ends the race's thread."""


class _Scores:
    """A simulator that has its fits made in the thread that calls `serve`.

    The race runs in another. So the fits see the caller's `config_context` and `parallel_config`,
    and Ctrl-C or an error ends them at once, as in any search.
    """

    def __init__(self, fits: Fits, entrants: Ints) -> None:
        self._fits, self._entrants = fits, entrants
        self._requests: SimpleQueue[list[Cell] | None] = SimpleQueue()
        self._answers: SimpleQueue[Floats | None] = SimpleQueue()

    def draw(self, arms: Ints, starts: Ints, counts: Ints, seed: int) -> Floats:
        owners, slots = counter_rng.slots_of(arms, starts, counts)
        splits = case_order(self._fits.done.shape[1], seed)[slots]
        self._requests.put(list(zip(self._entrants[owners].tolist(), splits.tolist(), strict=True)))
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
