"""The rule for a judge who only says which of two is better.

Each pair is a stream of its own, so which pair duels next does not bear on the guarantee. It does
bear on what is nominated, and so it must not depend on ε.
"""

from __future__ import annotations

import numpy as np

from bestk_framework.plugin import Batch, Board, Differences, Ints, Problem, Sampler, Stopped

from .uneven.pairs import UnevenPairs

#: In one step, a pair's duels grow by this much, or by up to half while they are few.
PAIR_GROWTH = 0.08
#: A step has the claims whose shortfall is at least this part of the largest.
FRONT = 0.9
#: But it aims for this part of the duels so far, so that steps are few, and at most this part,
#: so that a leader who is only lucky does not meet the whole field.
LEAST_GROWTH, MOST_GROWTH = 0.01, 0.04
#: A step may always have this many duels.
SMALL_STEP = 8


class DuelsRule:
    def __init__(self, problem: Problem, sampler: Sampler, board: Board) -> None:
        self.problem, self.sampler = problem, sampler
        self.evidence = UnevenPairs(problem, board)
        self.drawn = 0
        #: The pairs that have run out, each as its lower arm × n + its higher.
        self.dry: Ints = np.zeros(0, dtype=np.int64)

    async def run(self) -> None:
        while not self.evidence.over:
            firsts, seconds, counts = self._next_step()
            try:
                batch = await self.sampler.duel(firsts, seconds, counts)
            except Stopped as stop:
                self._take_in(stop.partial, seconds)
                raise
            self._take_in(batch, seconds)
            seen = self.evidence.table.counts(firsts, seconds)
            spent = (batch.counts < counts) | (seen == self.problem.cases)
            self.dry = np.union1d(self.dry, self._keys(firsts, seconds)[spent])

    def _next_step(self) -> tuple[Ints, Ints, Ints]:
        """Duels for the claims that may be off by the most."""
        claims, scores = self.evidence.claims, self.evidence.scores
        keys = self._keys(claims.firsts, claims.seconds)
        left = np.flatnonzero((claims.shortfalls > 0) & ~np.isin(keys, self.dry))
        if not len(left):
            raise Stopped("exhausted")
        firsts, seconds = claims.firsts[left], claims.seconds[left]
        shortfalls, seen = claims.shortfalls[left], self.evidence.table.counts(firsts, seconds)
        least = LEAST_GROWTH * self.drawn
        counts = 1 + np.clip(least / len(left), PAIR_GROWTH * seen, seen / 2).astype(np.int64)
        if self.problem.cases:
            counts = np.minimum(counts, self.problem.cases - seen)
        # Of the rivals that a leader has yet to meet, the strongest come first.
        order = np.lexsort((scores[firsts] - scores[seconds], seen, -shortfalls))
        ends = counts[order].cumsum()
        wanted = (shortfalls[order] >= FRONT * shortfalls.max()) | (ends <= least)
        step = order[wanted & (ends - counts[order] < max(MOST_GROWTH * self.drawn, SMALL_STEP))]
        return firsts[step], seconds[step], counts[step]

    def _take_in(self, batch: Batch, seconds: Ints) -> None:
        assert batch.values is not None
        evidence, firsts, counts = self.evidence, batch.arms, batch.counts
        evidence.add(firsts, seconds, counts, Differences.of_verdicts(batch.values, batch.repeated))
        np.add.at(evidence.strengths.seen, np.concatenate([firsts, seconds]), np.tile(counts, 2))
        self.drawn += int(counts.sum())
        evidence.post()

    def _keys(self, firsts: Ints, seconds: Ints) -> Ints:
        keys: Ints = np.minimum(firsts, seconds) * self.problem.n + np.maximum(firsts, seconds)
        return keys
