"""The rule for arms that are scored on the same cases. docs/method-rows.md proves it.

It also answers `order` and `versus` on independent samples, where slot s stands for case s.
"""

from __future__ import annotations

import numpy as np

from bestk_framework.plugin import (
    Batch,
    Board,
    CaseEvidence,
    Floats,
    Problem,
    Sampler,
    Stopped,
)

from .inquiry import Inquiry
from .pacing import ENDLESS, catching_up, together

#: With no noise model, two arms that are alike on this many endless cases are given up on.
MOST_ALIKE = 200
#: Among this many arms, all pairs are compared at the end, which narrows the ranks.
MOST_FULLY_COMPARED = 200


class SharedCases:
    def __init__(self, problem: Problem, sampler: Sampler, board: Board) -> None:
        self.problem, self.sampler, self.board = problem, sampler, board
        self.inquiry = Inquiry(problem, board)
        self.evidence = CaseEvidence(problem, self.inquiry.goal)
        #: How many cases each arm can have.
        self.limits = np.full(problem.n, problem.cases or ENDLESS)
        self._tie_breaks = 1e-15 * sampler.rng.random(problem.n)
        self.claims = self.inquiry.goal.read(self.evidence, self._tie_breaks)

    async def run(self) -> None:
        try:
            while not self._post():
                await self._step()
        except Stopped:
            self._post(last=True)
            raise

    async def _step(self) -> None:
        evidence, drift, epsilon = self.evidence, self.problem.drift, self.problem.epsilon
        if drift:
            wanted = together(evidence, self.inquiry.goal.in_play(evidence), self.limits)
        else:
            wanted = catching_up(evidence, *self.claims.needed(epsilon), epsilon, self.limits)
        arms = np.flatnonzero(wanted)
        if not len(arms):
            raise Stopped("exhausted")
        try:
            batch = await self.sampler.draw(arms, wanted[arms], allow_short=not drift)
        except Stopped as stop:
            self._take_in(stop.partial)
            raise
        self._take_in(batch)
        dry = arms[batch.counts < wanted[arms]]
        self.limits[dry] = evidence.counts[dry]

    def _take_in(self, batch: Batch) -> None:
        self.evidence.add(batch)
        arms, bounds = batch.arms, self.evidence.arms
        self.board.bounds(arms, bounds.low[arms], bounds.high[arms])
        self.evidence.catch_up(self.claims.firsts, self.claims.seconds)

    def _post(self, last: bool = False) -> bool:
        evidence, goal, problem = self.evidence, self.inquiry.goal, self.problem
        scores = self._scores(last)
        claims = goal.read(evidence, scores)
        while evidence.catch_up(claims.firsts, claims.seconds):
            claims = goal.read(evidence, scores)
        self.claims, arms = claims, np.arange(problem.n)
        last = last or claims.tolerance <= problem.epsilon
        if last and problem.order and problem.n <= MOST_FULLY_COMPARED:
            evidence.catch_up(arms[:, None], arms)
        evidence.catch_up(arms, self.inquiry.reference(claims))
        over = self.inquiry.post(claims, evidence, evidence.pairs)
        if not (over or last):
            self._refuse_twins()
        return over

    def _scores(self, last: bool) -> Floats:
        """An arm takes a leader's place only once it has as many cases as some leader."""
        counts, chosen = self.evidence.counts, self.claims.selected
        if self.problem.versus is not None:
            return self.evidence.scores(self.problem.versus)
        scores = self.evidence.scores()
        scores += self._tie_breaks * (abs(scores).max() or 1)
        leaders = chosen[np.isin(chosen, self.board.active)]
        if len(leaders):
            behind = counts < counts[leaders].min()
            behind[chosen] = False
            scores[behind] -= 2 * np.ptp(scores)
        return scores

    def _refuse_twins(self) -> None:
        claims, pairs = self.claims, self.evidence.pairs
        if self.problem.cases or np.isfinite(claims.tolerance):
            return
        unbounded = np.isinf(claims.shortfalls)
        firsts, seconds = claims.firsts[unbounded], claims.seconds[unbounded]
        twins = (pairs.counts(firsts, seconds) >= MOST_ALIKE) & (pairs.means(firsts, seconds) == 0)
        if twins.any():
            a, b = self.board.names([firsts[twins][0], seconds[twins][0]])
            raise Stopped(
                "exhausted",
                warning=f"{a} and {b} differ too seldom for their noise to be estimated. "
                "Declare it with --scale, and allow for a tie with --epsilon.",
            )
