"""The rule for arms whose means hold still.

Intervals settle the easy arms and steer the samples. The pair test stops the run while the
intervals of the closest arms still overlap.
"""

from __future__ import annotations

import copy
import math

import numpy as np

from bestk_framework.plugin import Batch, Board, Ints, Problem, Sampler, Scorer, Stopped

from ..cases.pacing import MOST_TIMES_DRY
from ..top_arms import TopArms
from .allocation import allocate
from .evidence import IndependentEvidence
from .pair_test import CELLS, FINE_CELLS, MOST_ARMS


class IndependentRule:
    def __init__(self, problem: Problem, sampler: Sampler, board: Board, scorer: Scorer) -> None:
        self.epsilon, self.board, self.scorer = problem.epsilon, board, scorer
        self.sampler = sampler
        self.top = TopArms(sampler, board, scorer)
        self.evidence = IndependentEvidence(problem, scorer)
        self.intervals = self.evidence.intervals
        self.drawn = int(scorer.counts.sum())
        #: The arms that have run out of samples.
        self.dry: Ints = np.zeros(0, dtype=np.int64)

    async def run(self) -> None:
        board, top, intervals = self.board, self.top, self.intervals
        round_ends = math.inf
        while True:
            top.settle(intervals.lower, intervals.upper)
            leaders, others = top.sides()
            overlap = intervals.tolerance(leaders, others)
            if self._certify(leaders, others, overlap):
                return
            if math.isinf(round_ends):
                round_ends = overlap / 2
            elif overlap <= round_ends:
                board.finish_round(overlap=overlap)
                round_ends = overlap / 2
            await self._step(self._worth_sampling(leaders), self._worth_sampling(others))

    def _worth_sampling(self, arms: Ints) -> Ints:
        """Those that have samples left, and are not far ahead of every open arm that has none."""
        if not len(self.dry):
            return arms
        counts, arms = self.scorer.counts, arms[~np.isin(arms, self.dry)]
        spent = counts[np.intersect1d(self.dry, self.board.active)]
        return arms[counts[arms] < MOST_TIMES_DRY * spent.max()] if len(spent) else arms

    async def _step(self, leaders: Ints, others: Ints) -> None:
        if not len(leaders) + len(others):
            ending = Stopped("exhausted")
            self._end_early(ending.partial)
            raise ending
        arms, counts = allocate(self.intervals, leaders, others, self.drawn, self.sampler.rng)
        sums_only = not self.scorer.needs_values
        try:
            batch = await self.sampler.draw(arms, counts, allow_short=True, sums_only=sums_only)
        except Stopped as stop:
            self._end_early(stop.partial)
            raise
        self._take_in(batch)
        if batch.counts is not counts and (short := batch.counts < counts).any():
            self.dry = np.union1d(self.dry, arms[short])

    def _take_in(self, batch: Batch) -> None:
        intervals, arms = self.intervals, batch.arms
        intervals.update(batch)
        self.drawn += int(batch.counts.sum())
        self.board.bounds(arms, intervals.lower[arms], intervals.upper[arms])

    def _certify(self, leaders: Ints, others: Ints, overlap: float) -> bool:
        """Post the standings, and say whether they are good enough to stop.

        The pair test is dear, so it is asked only where it could stop the run or someone looks.
        Looking never changes where a run stops.
        """
        tolerance, hopeful = overlap, overlap <= self.epsilon
        if overlap and len(self.board.active) <= MOST_ARMS and math.isfinite(overlap):
            means = self.scorer.means
            lead = self.scorer.unit * float(means(leaders).min() - means(others).max())
            hopeful = hopeful or (overlap - lead) / 2 <= self.epsilon  # At half their widths.
            if hopeful or self.board.progress_due:
                tolerance = min(overlap, self.evidence.pair_tolerance(self.top, leaders, others))
            # The cells' edges overstate a tolerance by a few cells.
            if hopeful and 0 < self.epsilon < tolerance < self.epsilon + 4 * overlap / CELLS:
                fine = self.evidence.pair_tolerance(self.top, leaders, others, FINE_CELLS)
                tolerance = min(tolerance, fine)
        self.board.lead(leaders, tolerance)
        return hopeful and tolerance <= self.epsilon

    def _end_early(self, partial: Batch) -> None:
        """Where a step was cut may depend on its values. Only the intervals can bear that."""
        few = len(self.board.active) <= MOST_ARMS
        whole_steps = copy.deepcopy(self.evidence) if few else None
        self._take_in(partial)
        self.top.settle(self.intervals.lower, self.intervals.upper)
        leaders, others = self.top.sides()
        tolerance = self.intervals.tolerance(leaders, others)
        if tolerance and whole_steps:
            tolerance = min(tolerance, whole_steps.pair_tolerance(self.top, leaders, others))
        self.board.lead(leaders, tolerance)
