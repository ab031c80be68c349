"""The top k of independent arms: who is settled and who leads, whatever the evidence.

A `Goal` does this from bounds on pairs. With a bound for each arm, it takes only linear time.
"""

from __future__ import annotations

import numpy as np

from bestk_framework.plugin import Board, Floats, Ints, Sampler, Scorer


class TopArms:
    def __init__(self, sampler: Sampler, board: Board, scorer: Scorer) -> None:
        self._board, self._scorer = board, scorer
        n = len(scorer.counts)
        self._tie_breaks = sampler.rng.permutation(n)
        self.accepted = np.zeros(n, dtype=bool)
        self.rejected = np.zeros(n, dtype=bool)

    @property
    def contested(self) -> bool:
        """Whether there are open places, and more open arms than places."""
        return bool(self._board.k_large and self._board.k_small)

    def settle(self, lower: Floats, upper: Floats) -> None:
        """Accept the arms that beat `k_small` open arms, and reject those that `k_large` beat.

        One arm beats another if its `lower` exceeds the other's `upper`.
        """
        if not self.contested:
            return
        board, arms = self._board, self._board.active
        low, high = lower[arms], upper[arms]
        if low.max() <= high.min():
            return
        accepted = arms[low > np.partition(high, board.k_small - 1)[board.k_small - 1]]
        rejected = arms[high < np.partition(low, board.k_small)[board.k_small]]
        self.accepted[accepted] = self.rejected[rejected] = True
        board.accept(accepted)
        board.reject(rejected)

    def sides(self) -> tuple[Ints, Ints]:
        """The `k_large` open arms with the highest sample means, and the other open arms."""
        arms, k_large, k_small = self._board.active, self._board.k_large, self._board.k_small
        if not self.contested:
            return arms[:k_large], arms[k_large:]
        means = self._scorer.means(arms)
        last = np.partition(means, k_small)[k_small]
        leads = means >= last
        if surplus := np.count_nonzero(leads) - k_large:
            tied = np.flatnonzero(means == last)
            leads[tied[self._tie_breaks[arms[tied]].argsort()[-surplus:]]] = False
        return arms[leads], arms[~leads]
