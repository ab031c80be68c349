"""Confidence intervals that hold at all times, under any sampling rule."""

from __future__ import annotations

import math

import numpy as np

from ..model.sampler import Batch
from ..model.vocabulary import Floats, Ints
from .running_scores import RunningScores
from .scores import Scorer


def bet_weight(r: int) -> float:
    """Bet r's share of the error probability. The shares sum to 1."""
    return 0.9 / 8 if r < 8 else 0.1 / ((r - 7) * (r - 6))


class Intervals:
    """`lower` and `upper` for each arm, in the samples' own units.

    An arm's `lower` ever fails with probability at most `delta_lower`, and its `upper` with at
    most `delta_upper`.
    """

    def __init__(self, scorer: Scorer, delta_lower: float, delta_upper: float) -> None:
        n = len(scorer.counts)
        self.scorer = scorer
        self.lower = np.full(n, -np.inf)
        self.upper = np.full(n, np.inf)
        #: Each bet's share of the error probability. Bet r stakes half as much as bet r − 1.
        self.weights = np.array([bet_weight(r) for r in range(scorer.bets)])
        shares = self.weights[:, None]
        self._thresholds = -np.log(delta_lower * shares), -np.log(delta_upper * shares)
        self._running = RunningScores.of(
            scorer, scorer.first_stake / 2.0 ** np.arange(scorer.bets)[:, None]
        )
        self._best_lower = np.full(n, -np.inf)
        self._best_upper = np.full(n, np.inf)

    @classmethod
    def for_top(cls, scorer: Scorer, k: int, delta: float) -> Intervals:
        """Intervals under which a bottom arm ever beats a top arm with probability ≤ `delta`.

        Only a bottom arm's `lower` or a top arm's `upper` can cause that.
        """
        return cls(scorer, delta / (2 * max(len(scorer.counts) - k, 1)), delta / (2 * k))

    def update(self, batch: Batch) -> None:
        """Take in a batch with no arm twice, and add it to the scorer."""
        scorer, arms = self.scorer, batch.arms
        if not len(arms):
            return
        self._running.add(batch)
        if not batch.counts.all():
            arms = arms[batch.counts > 0]
        low, high = self._running.bounds(arms, self._thresholds)
        low = scorer.clip(np.maximum(self._best_lower[arms], low))
        high = scorer.clip(np.minimum(self._best_upper[arms], high))
        self._best_lower[arms], self._best_upper[arms] = low, high
        # Bounds that have crossed are swapped, so that no arm beats itself.
        self.lower[arms] = scorer.origin + scorer.unit * np.minimum(low, high)
        self.upper[arms] = scorer.origin + scorer.unit * np.maximum(low, high)

    def evidence(self, arms: Ints, levels: Floats, *, above: bool) -> Floats:
        """The log wealth of the bets that these arms' means are above these levels, or below.

        The axes are bet, arm and level. At an arm's own mean, each wealth is a non-negative
        supermartingale that starts at 1.
        """
        running, scorer = self._running, self.scorer
        staked = (running.stakes * running.counts[arms])[:, :, None]
        expected = staked * ((levels - scorer.origin) / scorer.unit)
        lower, upper = running.scores(arms)
        return lower[:, :, None] - expected if above else expected - upper[:, :, None]

    def tolerance(self, leaders: Ints, others: Ints) -> float:
        """By how much one of `others` may still exceed one of `leaders`."""
        upper: Floats = self.upper[others]
        overlap = float(upper.max(initial=-np.inf) - self.lower[leaders].min(initial=np.inf))
        return math.inf if math.isnan(overlap) else max(0.0, overlap)
