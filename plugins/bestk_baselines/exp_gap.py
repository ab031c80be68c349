"""Exponential-gap elimination for the best k (Chen, Gupta and Li 2016).

Round r of the rejecting kind fails with probability at most 3d, and of the accepting kind at most
d, where d = δ/(100 r³). That is under δ/20 in all. Another 0.9 δ pays for intervals, which are
reported, and give a tolerance to a run that is cut short.
"""

from __future__ import annotations

import math

import numpy as np

from bestk_framework import Estimated, SubGaussian
from bestk_framework.plugin import (
    Batch,
    Board,
    Intervals,
    Ints,
    Problem,
    Sampler,
    Scorer,
    Stopped,
    pac,
)


async def exp_gap(problem: Problem, sampler: Sampler, board: Board) -> None:
    noise = problem.noise
    if isinstance(noise, Estimated):
        pilot = await Scorer.prepare(sampler, problem.n)
        noise = SubGaussian(pilot.unit * math.sqrt(pilot.variances(board.active).max()))
    intervals = Intervals.for_top(Scorer.of(noise, problem.n), problem.k, 0.9 * problem.delta)

    def report(batch: Batch) -> None:
        # Scoring batches of this size value by value would take too much memory.
        intervals.update(Batch(batch.arms, batch.counts, batch.sums, None))
        board.bounds(batch.arms, intervals.lower[batch.arms], intervals.upper[batch.arms])

    sampler = Sampler(sampler.fetch, noise, sampler.rng).watched(report).scaled(1 / noise.sigma)
    try:
        await _eliminate(problem, sampler, board, noise.sigma)
    except Stopped:
        arms = sampler.rng.permutation(board.active)
        ranked = arms[np.argsort(-intervals.scorer.means(arms), kind="stable")]
        leaders, others = ranked[: board.k_large], ranked[board.k_large :]
        _offer(board, leaders, intervals.tolerance(leaders, others))
        raise


async def _eliminate(problem: Problem, sampler: Sampler, board: Board, sigma: float) -> None:
    rounds = {"reject": 0, "accept": 0}
    while board.k_large and board.k_small and board.tolerance > problem.epsilon:
        kind = "reject" if board.k_large <= board.k_small else "accept"
        rounds[kind] += 1
        e, d = 2.0 ** -rounds[kind] / 4, problem.delta / (100 * rounds[kind] ** 3)
        arms, k = board.active, board.k_large
        if kind == "reject":
            leaders = np.sort(await pac.sample_prune(sampler, arms, k, e, d))
            _offer(board, leaders, sigma * e)
            if board.tolerance > problem.epsilon:
                rest = np.setdiff1d(arms, leaders)
                bar = (await pac.uniform(sampler, leaders, e / 2, d / k)).min()
                board.reject(rest[bar - await pac.uniform(sampler, rest, e, d / k) > 1.5 * e])
        else:
            means = await pac.uniform(sampler, arms, e, d / len(arms))
            order = np.argsort(-means, kind="stable")
            # Two estimates may each be off by e, so this partition is good only to 2e.
            _offer(board, arms[order[:k]], sigma * 2 * e)
            board.accept(arms[means - means[order[k]] > 2 * e])
        board.finish_round(kind=kind, sigma=sigma, epsilon_r=e, delta_r=d)


def _offer(board: Board, leaders: Ints, tolerance: float) -> None:
    """Post this answer, unless the one on the board is certified more closely."""
    if tolerance <= board.tolerance:
        board.lead(leaders, tolerance)
