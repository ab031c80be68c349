"""A guess at each arm's strength, from pairs that were compared unevenly. It certifies nothing."""

from __future__ import annotations

import numpy as np

from bestk_framework.plugin import Floats, PairTable

#: The fit goes on from where it was, so a few sweeps a step keep up with the evidence.
SWEEPS = 6
#: An arm is drawn towards the average as if by this many more observations, or else one lucky
#: rating would lead a field of a thousand.
PRIOR = 3


class Strengths:
    """The numbers whose differences are closest, in least squares, to the pairs' means.

    Unlike an arm's own mean, they do not depend on who happened to rate it or whom it met.
    """

    def __init__(self, n: int) -> None:
        #: The people who rated each arm, or its duels. The rule keeps this count.
        self.seen = np.zeros(n)
        self._fit = np.zeros(n)

    def refit(self, table: PairTable) -> Floats:
        firsts, seconds = table.pairs()
        counts, means = table.counts(firsts, seconds), table.means(firsts, seconds)
        fit, n = self._fit, len(self._fit)
        weights = np.bincount(firsts, counts, n)
        if not weights.any():
            return np.zeros(n)
        for _ in range(SWEEPS):
            misfit = np.bincount(firsts, counts * (means - fit[firsts] + fit[seconds]), n)
            fit += misfit / np.maximum(2 * weights, 1)  # A whole step would swing for ever.
        fit[weights > 0] -= fit[weights > 0].mean()
        return fit * self.seen / (self.seen + PRIOR)
