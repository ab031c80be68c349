"""Evidence about independent arms whose means hold still: intervals, and the pair test on them."""

from __future__ import annotations

import math

import numpy as np

from bestk_framework.plugin import Intervals, Ints, Problem, Scorer

from ..top_arms import TopArms
from .pair_test import CELLS, DISMISS, PairTest

#: With this many arms, the pair test and the intervals each get half of δ.
ARMS_AT_EVEN_SPLIT = 100


def shares(n: int, k: int, delta: float) -> tuple[float, float, float]:
    """δ split into the pair test's part, each bottom arm's lower bound's and each top arm's upper.

    With many arms most samples go on turning easy arms away, which is the intervals' work.
    """
    pairs = delta / (1 + math.sqrt(n / ARMS_AT_EVEN_SPLIT))
    bottom = max(n - k, 1)
    uppers = (delta - pairs) / (1 + math.sqrt(k / bottom))
    lowers = delta - pairs - uppers
    return pairs, min(lowers / bottom, DISMISS), min(uppers / k, DISMISS)


class IndependentEvidence:
    def __init__(self, problem: Problem, scorer: Scorer) -> None:
        pairs, lower, upper = shares(problem.n, problem.k, problem.delta)
        self.intervals = Intervals(scorer, lower, upper)
        self._pairs = PairTest(problem.n, problem.k, pairs)

    def pair_tolerance(
        self, top: TopArms, leaders: Ints, others: Ints, cells: int = CELLS
    ) -> float:
        """The pair test's tolerance. It holds only after a whole step."""
        settled = np.flatnonzero(top.accepted), np.flatnonzero(top.rejected)
        return self._pairs.tolerance(self.intervals, leaders, others, *settled, cells)
