"""The rule under drift: all open arms step together, and only their differences count.

Invariant: all open arms have the same number of samples. The scheduler draws slots with the same
number at about the same time, ahead of the run too, so a shift that the arms share cancels between
any two of them. With unequal counts, a step would compare one arm's old samples with another's new
ones. The intervals have no such shield: they are reported, and decide nothing.
"""

from __future__ import annotations

from bestk_framework.plugin import Batch, Board, Intervals, Problem, Sampler, Scorer, Stopped

from ..cases.pacing import row_step
from ..top_arms import TopArms
from .evidence import DriftEvidence


class DriftRule:
    def __init__(self, problem: Problem, sampler: Sampler, board: Board, scorer: Scorer) -> None:
        self.epsilon, self.sampler, self.board = problem.epsilon, sampler, board
        self.top = TopArms(sampler, board, scorer)
        self.evidence = DriftEvidence(scorer, problem.delta)
        self.intervals = Intervals.for_top(scorer, problem.k, problem.delta / 4)

    async def run(self) -> None:
        board, evidence = self.board, self.evidence
        sums_only = not self.intervals.scorer.needs_values
        self._post()
        while self.top.contested and board.tolerance > self.epsilon:
            for bet in evidence.open_bets(board.active, board.k_large * board.k_small):
                board.finish_round(stake=bet.stake, threshold=bet.threshold)
            step = row_step(evidence.clock)
            try:  # An arm that runs out ends the run, since nothing more can be set against it.
                batch = await self.sampler.draw(board.active, step, sums_only=sums_only)
            except Stopped as stop:
                self._report(stop.partial)
                self._post()
                raise
            evidence.add(batch, step)
            self._report(batch)
            self._post()

    def _report(self, batch: Batch) -> None:
        intervals, arms = self.intervals, batch.arms
        intervals.update(batch)
        self.board.bounds(arms, intervals.lower[arms], intervals.upper[arms])

    def _post(self) -> None:
        for bet in self.evidence.bets:
            self.top.settle(bet.lower - bet.threshold, bet.upper)
        leaders, others = self.top.sides()
        self.board.lead(leaders, self.evidence.tolerance(leaders, others))
