"""Successive Accepts and Rejects on shared cases. The core's bounds on pairs certify it."""

from __future__ import annotations

import numpy as np

from bestk_framework.plugin import (
    Batch,
    Board,
    CaseEvidence,
    Claims,
    Goal,
    Ints,
    Problem,
    Sampler,
    Stopped,
)

from .phases import Phases

#: A phase is drawn in steps of this share, so that the run can stop once it is certified.
_GROWTH = 0.12


async def paired_sar(problem: Problem, sampler: Sampler, board: Board) -> None:
    """The arms in play have all had the same cases, so they are ranked on those."""
    goal = Goal.of(problem.n, problem.k)
    evidence, phases = CaseEvidence(problem, goal), Phases(problem)
    everyone, tie_breaks = np.arange(problem.n), sampler.rng.random(problem.n)
    dry = np.zeros(problem.n, dtype=bool)

    def take(batch: Batch) -> Claims:
        evidence.add(batch)
        merit = evidence.scores()
        merit = merit + 1e-12 * (np.abs(merit).max() or 1) * tie_breaks
        phases.advance(int(evidence.counts.max()), merit)
        ranking = np.lexsort((merit, phases.guesses))
        evidence.catch_up(ranking[-problem.k :, None], ranking[: -problem.k])
        claims = goal.read(evidence, ranking.argsort().astype(float))
        board.bounds(everyone, evidence.arms.low, evidence.arms.high)
        goal.post(board, claims)
        return claims

    arms: Ints = everyone
    counts, depth, round_ends = np.ones(problem.n, dtype=np.int64), 1, 2
    while len(arms):
        try:
            batch = await sampler.draw(arms, counts, allow_short=True)
        except Stopped as stop:
            take(stop.partial)
            raise
        claims = take(batch)
        if claims.tolerance <= problem.epsilon:
            return
        if depth >= round_ends:
            board.finish_round()
            round_ends = 2 * depth
        dry[arms] = (batch.counts < counts) | (evidence.counts[arms] == problem.cases)
        arms = phases.in_play[~dry[phases.in_play]]
        if len(arms):
            step = phases.step(depth, _GROWTH)
            counts, depth = np.full(len(arms), step), depth + step
        else:  # The last arms have had every case, so the rest of the budget goes to the proof.
            arms = np.union1d(*claims.needed(problem.epsilon))
            arms = arms[~dry[arms]]
            seen = evidence.counts[arms]
            counts = np.maximum((_GROWTH * seen).astype(np.int64), 1)
            counts = np.minimum(counts, problem.cases - seen) if problem.cases else counts
