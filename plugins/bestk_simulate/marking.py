"""Marking an answer against the truth, where that is known."""

from __future__ import annotations

import math

import attrs
import numpy as np
from numpy.typing import ArrayLike

from bestk_framework import Estimated, Result
from bestk_framework.plugin import (
    ArmBounds,
    Floats,
    Ints,
    PairBounds,
    Problem,
    Simulator,
    question_of,
)

#: Means that agree to this many figures differ only by rounding.
_FIGURES = 12


@attrs.frozen(eq=False)
class Truth:
    """What a backend knows of its arms."""

    means: Floats | None
    simulator: Simulator | None

    def miss(self, result: Result, problem: Problem) -> float | None:
        """The least tolerance at which the answer is right, or None if the truth is not known.

        A simulator can score a whole list. That says nothing of the cases beyond it.
        """
        chosen = np.array([problem.names.index(name) for name in result.selected], dtype=np.int64)
        if result.cases is None:
            is_known = self.means is not None and problem.by == "mean"
            return miss_by_means(problem, chosen, np.asarray(self.means)) if is_known else None
        sizes = getattr(self.simulator, "sizes", np.array([math.inf]))
        if self.simulator is None or result.scope == "population" or min(sizes) < result.cases:
            return None
        scores = all_scores(self.simulator, problem.n, result.cases, result.seed)
        if problem.by == "mean":
            return miss_by_means(problem, chosen, scores.mean(axis=1))
        wins = _Wins(scores * weights_of(problem)[:, None])
        if result.cycle:
            cycle = [problem.names.index(name) for name in result.cycle]
            return max(0.0, float(wins.lower(np.roll(cycle, -1), cycle).max()))
        return question_of(problem).goal(problem).error(chosen, wins)


@attrs.frozen(eq=False)
class _Wins(PairBounds):
    """The true shares of wins less losses, from a row of scores for each arm."""

    scores: Floats

    def lower(self, firsts: ArrayLike, seconds: ArrayLike) -> Floats:
        pairs = np.broadcast(np.asarray(firsts), np.asarray(seconds))
        leads = [np.sign(self.scores[i] - self.scores[j]).mean() for i, j in pairs]
        return np.reshape(leads, pairs.shape)


def all_scores(simulator: Simulator, n: int, cases: int, seed: int) -> Floats:
    """A row for each arm, and a column for each case of the list."""
    arms = np.arange(n)
    return simulator.draw(arms, 0 * arms, np.full(n, cases), seed).reshape(n, -1)


def weights_of(problem: Problem) -> Floats:
    """What each arm's scores are multiplied by before they are compared."""
    factors = question_of(problem).factors(problem)
    return (np.ones(problem.n) if factors is None else factors) * (-1 if problem.minimize else 1)


def miss_by_means(problem: Problem, selected: Ints, means: Floats) -> float | None:
    merits = means * weights_of(problem)
    error = question_of(problem).goal(problem).error(selected, ArmBounds(merits, merits))
    if error is None:
        return None
    return max(0.0, round(error, _FIGURES - math.ceil(math.log10(abs(merits).max() or 1.0))))


def miss(result: Result, means: Floats) -> float:
    """As `Truth.miss`, for a result that names the best k by their means."""
    chosen = np.flatnonzero([arm.selected for arm in result.arms])
    problem = Problem(
        n=len(means), k=len(chosen), delta=0, epsilon=0, noise=Estimated(), minimize=result.minimize
    )
    return miss_by_means(problem, chosen, means) or 0.0
