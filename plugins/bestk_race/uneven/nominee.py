"""One e-process on a nominated answer. It needs no order among the arms, so it suits wins.

A wrong answer has one worst claim, which is fixed once the answer is named. Which that is, is not
known, so the e-process is worth what it would be on the claim that has done least well.
"""

from __future__ import annotations

import attrs
import numpy as np

from bestk_framework.plugin import Claims, Floats, Goal, Ints, PairBounds, PairTable, Problem

from .answer_test import AnswerTest

#: An answer is nominated once the chances that its claims are false seem to sum to less than this.
RISK = 0.35
#: It is given up once it trails in some pair by this many standard errors.
PATIENCE = 1.0


@attrs.define(eq=False)
class _Nominee:
    selected: Ints
    #: The claims that the table has yet to show, in increasing order.
    keys: Ints
    gains: Floats
    staked: Floats
    #: The highest bound so far, which holds for the worst claim if that is false.
    lower: Floats

    def keep(self, keys: Ints) -> None:
        kept = np.isin(self.keys, keys)
        self.keys, self.gains = self.keys[kept], self.gains[kept]
        self.staked, self.lower = self.staked[kept], self.lower[kept]


class NomineeTest(AnswerTest):
    def __init__(self, problem: Problem, table: PairTable) -> None:
        super().__init__(problem, table)
        self._nominee: _Nominee | None = None

    def read(self, goal: Goal, bounds: PairBounds, scores: Floats) -> Claims:
        claims = goal.read(bounds, self._favour(scores))
        return attrs.evolve(claims, shortfalls=self._confirm(claims).clip(0, claims.shortfalls))

    def _favour(self, scores: Floats) -> Floats:
        """The nominee stays on top until it is plainly behind, or a tie would drain the wealth."""
        nominee, n = self._nominee, self.problem.n
        if nominee is None or self._leads(*np.divmod(nominee.keys, n)).min(initial=0) < -PATIENCE:
            return scores
        favoured = scores.copy()
        favoured[nominee.selected] += np.ptp(scores) + 1
        return favoured

    def _confirm(self, claims: Claims) -> Floats:
        """The claims' shortfalls. An answer that is not the nominee has none, but may become it."""
        keys = claims.firsts * self.problem.n + claims.seconds
        selected, nominee = np.sort(claims.selected), self._nominee
        if nominee and np.array_equal(selected, nominee.selected):
            nominee.keep(keys)
            # A claim that has left the nominee's was shown then, though its bound may have fallen.
            shortfalls, is_open = np.zeros(len(keys)), np.isin(keys, nominee.keys)
            shortfalls[is_open] = -nominee.lower[nominee.keys.searchsorted(keys[is_open])]
            return shortfalls
        if nominee:  # Its loss must be made good. Its gain is void, since it may have been right.
            self.threshold -= nominee.gains.min(initial=0)
            self._nominee = None
        if self._risk(claims.firsts, claims.seconds) < RISK:
            gains, staked = np.zeros((2, len(keys)))
            self._nominee = _Nominee(selected, np.sort(keys), gains, staked, gains - np.inf)
        return np.full(len(keys), np.inf)

    def _bet(self, keys: Ints, values: Floats) -> None:
        if (nominee := self._nominee) is None:
            return
        claimed = np.isin(keys, nominee.keys)
        gains, stakes = self._play(keys[claimed], values[claimed])
        claims = nominee.keys.searchsorted(keys[claimed])
        nominee.gains += np.bincount(claims, gains, len(nominee.keys))
        nominee.staked += np.bincount(claims, stakes, len(nominee.keys))
        played = nominee.staked > 0
        bounds = (nominee.gains[played] - self.threshold) / nominee.staked[played]
        nominee.lower[played] = np.maximum(nominee.lower[played], bounds)

    def _risk(self, firsts: Ints, seconds: Ints) -> float:
        from scipy.special import ndtr

        return float(ndtr(-self._leads(firsts, seconds)).sum())

    def _leads(self, firsts: Ints, seconds: Ints) -> Floats:
        """In standard errors."""
        table = self.table
        precisions = table.counts(firsts, seconds) / table.variances(firsts, seconds)
        leads: Floats = table.means(firsts, seconds) * np.sqrt(precisions)
        return leads
