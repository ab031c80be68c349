"""Evidence that a shared drift cannot mislead: bets on differences between arms in lockstep."""

from __future__ import annotations

import math

import attrs
import numpy as np

from bestk_framework.plugin import Batch, Floats, Ints, Scorer, bet_weight

#: Bolder stakes cannot measure a mean near the end of a scale, so this one opens at the start.
SAFE_STAKE = 1.0
#: Samples that never vary still get their smaller stakes in time.
LEAST_VARIANCE = 0.001


@attrs.define
class _Bet:
    stake: float
    threshold: float
    lower: Floats
    upper: Floats
    clock: int = 0

    def tolerance(self, leaders: Ints, others: Ints) -> float:
        """By how many units one of `others` may still exceed one of `leaders`."""
        if not self.clock:
            return math.inf
        lead = self.lower[leaders].min(initial=np.inf) - self.upper[others].max(initial=-np.inf)
        return float(self.threshold - lead) / (self.stake * self.clock)


class DriftEvidence:
    """With probability 1 − `delta`, no bottom arm ever beats a top arm in any of `bets`."""

    def __init__(self, scorer: Scorer, delta: float) -> None:
        self._scorer, self._delta = scorer, delta
        self.bets: list[_Bet] = []
        #: The samples that each open arm has scored.
        self.clock = 0

    def open_bets(self, arms: Ints, pairs: int) -> list[_Bet]:
        """Open each stake that now suits `arms`, paying for this many pairs that could mislead.

        Returns the bet before each new one, whose round it ends. At the start there is none.
        """
        scorer, bets, n = self._scorer, self.bets, len(self._scorer.counts)
        variance = max(float(scorer.variances(arms).mean()), LEAST_VARIANCE)
        first = len(bets)
        while True:
            stake = math.ldexp(scorer.first_stake, -len(bets))
            if stake < SAFE_STAKE and 2 * stake**2 * variance * max(self.clock, 1) < 1:
                return bets[first - 1 : -1] if self.clock else []
            threshold = math.log(pairs / (self._delta * bet_weight(len(bets))))
            bets.append(_Bet(stake, threshold, np.zeros(n), np.zeros(n)))

    def add(self, batch: Batch, step: int) -> None:
        """Score `step` more samples of every open arm, before the scorer is given them."""
        stakes = np.array([[bet.stake] for bet in self.bets])
        for bet, lower, upper in zip(self.bets, *self._scorer.score(batch, stakes), strict=True):
            bet.lower[batch.arms] += lower
            bet.upper[batch.arms] += upper
            bet.clock += step
        self.clock += step

    def tolerance(self, leaders: Ints, others: Ints) -> float:
        """By how much one of `others` may still exceed one of `leaders`."""
        units = min((bet.tolerance(leaders, others) for bet in self.bets), default=math.inf)
        return self._scorer.unit * units
