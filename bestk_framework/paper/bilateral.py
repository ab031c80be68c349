"""Bilateral-Elimination: Algorithm 1 of Chen, Li and Qiao (2017), arXiv:1702.03605.

Its rounds spend 7δ_r each, under 0.58 δ in all (Appendix D.3). Another δ/4 pays for intervals,
which are only reported, and give a tolerance to a run that is cut short.
"""

from __future__ import annotations

import functools
import itertools
import math
import numbers
import reprlib
from typing import Any

import attrs
import numpy as np

from ..model.algorithm import Algorithm, Problem
from ..model.board import Board
from ..model.errors import BestkError, InputError
from ..model.noise import Estimated, SubGaussian
from ..model.sampler import Batch, Sampler, Stopped
from ..model.vocabulary import Ints, Slot
from ..stats.intervals import Intervals
from ..stats.scores import Scorer
from .parallel import simulate_in_parallel

#: A larger batch is scored by its sums: value by value takes some 500 bytes for each.
MOST_SCORED = 2**18


async def bilateral_elimination(
    problem: Problem, sigma: float, sampler: Sampler, board: Board, delta: float
) -> None:
    """Algorithm 1, with its line numbers. S_r is `board.active`; T_r is what it has accepted."""
    call = _RoundCalls(problem, sampler.scaled(1 / sigma))
    for r in itertools.count(1):  # 2
        s_r, k_large, k_small = board.active, board.k_large, board.k_small  # 3
        if k_large == 0 or k_small == 0:  # 4, 5
            return
        epsilon_r = 2.0**-r
        delta_r = delta / (20 * r**2)  # 6
        s_large, s_small = await call.pac_best_k(s_r, k_large, epsilon_r / 8, delta_r)  # 7

        board.lead(s_large, sigma * epsilon_r / 8)
        figures: dict[str, Any] = {
            "sigma": sigma,
            "epsilon_r": epsilon_r,
            "delta_r": delta_r,
            "s_large": board.names(s_large),
            "s_small": board.names(s_small),
        }
        if board.tolerance <= problem.epsilon:
            board.finish_round(**figures, subroutine_samples=call.samples())
            return

        theta_large = await call.est_mean_large(s_small, epsilon_r / 8, delta_r)  # 8
        theta_small = await call.est_mean_small(s_large, epsilon_r / 8, delta_r)  # 9
        delta_prime_r = delta_r / min(k_large, k_small)  # 10, with δ_r as Appendix D.3 needs
        kept_large = await call.elim_large(  # 11
            s_large, theta_large + epsilon_r / 8, theta_large + epsilon_r / 4, delta_prime_r
        )
        kept_small = await call.elim_small(
            s_small, theta_small - epsilon_r / 4, theta_small - epsilon_r / 8, delta_prime_r
        )
        board.accept(np.setdiff1d(s_large, kept_large))  # 12
        board.reject(np.setdiff1d(s_small, kept_small))

        board.finish_round(
            **figures,
            delta_prime_r=delta_prime_r,
            theta_large=theta_large,
            theta_small=theta_small,
            subroutine_samples=call.samples(),
        )


class _RoundCalls:
    """The five calls of a round, made from the three slots, with their answers checked."""

    def __init__(self, problem: Problem, sampler: Sampler) -> None:
        self._subroutines = problem.subroutines
        self._sampler = sampler
        self._samples: dict[str, int] = {}

    def samples(self) -> dict[str, int]:
        """What each call has drawn since this was last asked."""
        samples, self._samples = self._samples, {}
        return samples

    async def pac_best_k(
        self, arms: Ints, k: int, epsilon: float, delta: float
    ) -> tuple[Ints, Ints]:
        answer = await self._call("partition", "partition", 1, arms.copy(), k, epsilon, delta)
        large = self._subset("partition", answer, arms)
        if len(large) != k:
            raise self._fault("partition", f"{len(large)} arms, not {k}")
        return large, np.setdiff1d(arms, large)

    async def est_mean_large(self, arms: Ints, epsilon: float, delta: float) -> float:
        return await self._estimate("estimate_large", 1, arms, epsilon, delta)

    async def est_mean_small(self, arms: Ints, epsilon: float, delta: float) -> float:
        return -await self._estimate("estimate_small", -1, arms, epsilon, delta)

    async def elim_large(self, arms: Ints, low: float, high: float, delta: float) -> Ints:
        kept = await self._call("eliminate", "eliminate_large", -1, arms.copy(), -high, -low, delta)
        return self._subset("eliminate", kept, arms)

    async def elim_small(self, arms: Ints, low: float, high: float, delta: float) -> Ints:
        kept = await self._call("eliminate", "eliminate_small", 1, arms.copy(), low, high, delta)
        return self._subset("eliminate", kept, arms)

    async def _estimate(self, label: str, sign: int, arms: Ints, *parameters: float) -> float:
        mean = await self._call("estimate", label, sign, arms.copy(), *parameters)
        if not isinstance(mean, numbers.Real) or not math.isfinite(mean):
            raise self._fault("estimate", f"{reprlib.repr(mean)}, not a finite number")
        return float(mean)

    async def _call(self, slot: Slot, label: str, sign: int, *arguments: Any) -> Any:
        def count(batch: Batch) -> None:
            self._samples[label] += int(batch.counts.sum())

        self._samples[label] = 0
        sampler = self._sampler if sign > 0 else self._sampler.scaled(-1)
        return await self._subroutines[slot].run(sampler.watched(count), *arguments)

    def _subset(self, slot: Slot, answer: Any, arms: Ints) -> Ints:
        given = np.array(list(answer)) if np.iterable(answer) else np.array(None)
        if given.ndim != 1 or (len(given) and given.dtype.kind not in "iu"):
            raise self._fault(slot, f"{reprlib.repr(answer)}, not a list of arms")
        subset = arms[np.isin(arms, given)]
        if len(subset) != len(given):
            raise self._fault(slot, "an arm twice, or one that it was not given")
        return subset

    def _fault(self, slot: Slot, what: str) -> BestkError:
        return BestkError(
            f'The {slot} subroutine "{self._subroutines[slot].name}" returned {what}.'
        )


async def _run(problem: Problem, sampler: Sampler, board: Board) -> None:
    noise = problem.noise
    if isinstance(noise, Estimated):
        pilot = await Scorer.prepare(sampler, problem.n)
        noise = SubGaussian(pilot.unit * math.sqrt(pilot.variances(board.active).max()))
    intervals = Intervals.for_top(Scorer.of(noise, problem.n), problem.k, problem.delta / 4)

    def report(batch: Batch) -> None:
        batch = batch.merged()
        if batch.counts.sum() > MOST_SCORED:
            batch = attrs.evolve(batch, values=None)
        intervals.update(batch)
        board.bounds(batch.arms, intervals.lower[batch.arms], intervals.upper[batch.arms])

    sampler = Sampler(sampler.fetch, noise, sampler.rng).watched(report)
    solve = functools.partial(bilateral_elimination, problem, noise.sigma)
    try:
        if problem.parallel_simulation:
            await simulate_in_parallel(solve, sampler, board, problem.delta)
        else:
            await solve(sampler, board, problem.delta)
    except Stopped:
        ranked = board.active[np.argsort(-intervals.scorer.means(board.active), kind="stable")]
        leaders, others = ranked[: board.k_large], ranked[board.k_large :]
        if (tolerance := intervals.tolerance(leaders, others)) < board.tolerance:
            board.lead(leaders, tolerance)
        raise


def _refuse_the_unaffordable(problem: Problem) -> None:
    if problem.cheap_sums:
        return
    n, k, delta_1 = problem.n, problem.k, problem.delta / 20
    calls: list[tuple[Slot, int]] = [("partition", n)]
    calls += [(slot, side) for slot in ("estimate", "eliminate") for side in (k, n - k)]
    if not isinstance(problem.noise, Estimated) and problem.noise.sigma / 16 <= problem.epsilon:
        calls = calls[:1]
    costs = [
        (subroutine.name, subroutine.least_samples(arms, k, 1 / 16, delta_1))
        for slot, arms in calls
        if (subroutine := problem.subroutines[slot]).least_samples
    ]
    if costs:
        raise InputError(
            f'The "{costs[0][0]}" subroutines would need at least '
            f"{sum(cost for _, cost in costs):,} samples in the first round alone, and this "
            "backend draws them one by one. They are for simulators such as gaussian and replay. "
            "Use the default algorithm, or --subroutines sequential."
        )


BILATERAL = Algorithm(
    name="bilateral",
    run=_run,
    guarantee="proven",
    help="Algorithm 1 of Chen, Li and Qiao (2017), with swappable subroutines.",
    check=_refuse_the_unaffordable,
    subroutines="sequential",
)
