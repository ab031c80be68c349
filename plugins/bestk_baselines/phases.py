"""The schedule of Successive Accepts and Rejects: n − 1 phases share a budget."""

from __future__ import annotations

import math

import numpy as np

from bestk_framework.plugin import Floats, Problem


class Phases:
    """The arms in play have equally many samples, and each phase drops one of them on a guess."""

    def __init__(self, problem: Problem) -> None:
        assert problem.budget is not None
        self.in_play = np.arange(problem.n)
        #: +1 for an arm that was dropped as a leader, and −1 for one that was dropped as an other.
        self.guesses = np.zeros(problem.n)
        self._places = problem.k
        self._most = problem.cases or math.inf
        self._phase_samples = _phase_samples(problem.n, problem.budget - problem.n, self._most)

    def step(self, depth: int, growth: float) -> int:
        """How many more samples the arms in play get. The last phase has no end but the list's."""
        end = self._target(len(self.in_play)) if len(self.in_play) > 2 else self._most
        return int(min(max(1, growth * depth), end - depth))

    def advance(self, depth: int, merit: Floats) -> None:
        """Drop the arm that is farthest from the other side, once for each phase that is over."""
        if len(self.in_play) == 2 or self._target(len(self.in_play)) > depth:
            return
        ranked = self.in_play[np.argsort(-merit[self.in_play], kind="stable")]
        means = merit[ranked].clip(-1e300).tolist()
        first, last, edge = 0, len(ranked), self._places
        while last - first > 2 and self._target(last - first) <= depth:
            ahead, behind = means[first] - means[edge], means[edge - 1] - means[last - 1]
            if last - edge == 1 or (edge - first > 1 and ahead > behind):
                first += 1
            else:
                last -= 1
        self.guesses[ranked[:first]], self.guesses[ranked[last:]] = 1, -1
        self.in_play, self._places = np.sort(ranked[first:last]), edge - first

    def _target(self, in_play: int) -> float:
        """The samples of each arm by the end of the phase with this many arms."""
        return min(math.ceil(self._phase_samples / in_play), self._most)


def _phase_samples(n: int, samples: int, most: float) -> float:
    """The c for which the arms take all these samples, if one dropped among m has c/m of them.

    None has over `most`. What the last arms cannot take goes to the earlier phases.
    """
    among = np.maximum(np.arange(1, n + 1), 2)
    harmonic = 0.5 + float((1 / np.arange(2, n + 1)).sum())
    for m in among.tolist():
        if (c := samples / harmonic) <= m * most:
            return c
        samples, harmonic = samples - int(most), max(harmonic - 1 / m, 1e-9)
    return n * most
