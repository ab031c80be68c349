"""Nominate an answer, and confirm it on what comes after. docs/method-people.md has the proof.

A wrong answer has one worst claim, which is fixed once the answer is named. So one purse can ride
on the answer, and no count of pairs is paid for. Which claim is the worst is not known, so the
purse is worth what it would be on the claim that has done least well.

Invariant: the nominee and its stakes are fixed before the differences that they meet are seen.
Neither depends on ε, so a run may be resumed with another.
"""

from __future__ import annotations

import math

import attrs
import numpy as np

from bestk_framework import Bounded
from bestk_framework.plugin import Differences, Floats, Ints, PairTable, Problem, Standing

#: The part of δ that is left to the table of pairs, which settles the easy arms.
TABLE_SHARE = 0.1
#: An answer is nominated once the chances that its claims are false seem to sum to less than this.
RISK = 0.35
#: No difference may take more than this part of the purse.
MOST_AT_RISK = 0.98
#: An estimated variance stands in for the scale only once a pair has this many differences.
LEAST_TO_APPROXIMATE = 10


@attrs.define(eq=False)
class _Nominee:
    selected: Ints
    #: The claims that the table has yet to show, each as first × n + second, in increasing order.
    keys: Ints
    #: At a mean difference d, a claim's bet has multiplied the purse by exp(gains − d·staked).
    gains: Floats
    staked: Floats
    #: The highest bound so far, which holds for the worst claim if that is false.
    lower: Floats

    def keep(self, keys: Ints) -> None:
        kept = np.isin(self.keys, keys)
        self.keys, self.gains = self.keys[kept], self.gains[kept]
        self.staked, self.lower = self.staked[kept], self.lower[kept]


class Confirmation:
    """Certifies the top k sooner than the table does."""

    def __init__(self, problem: Problem, table: PairTable) -> None:
        self._problem, self._table = problem, table
        #: The log of the factor by which the purse must grow. It rises by what nominees lose.
        self._goal = -math.log(problem.delta * (1 - TABLE_SHARE))
        self._nominee: _Nominee | None = None

    @staticmethod
    def suits(problem: Problem) -> bool:
        """On shared cases, one pair's next difference is not independent of another's past.

        The other questions are asked for the bounds on each pair, which only the table gives.
        """
        bounded = problem.by == "wins" or isinstance(problem.noise, Bounded)
        top = not problem.order and problem.versus is None
        return top and bounded and problem.rows != "cases"

    def favour(self, scores: Floats) -> Floats:
        """The scores, with the nominee on top for as long as it looks good enough."""
        if (nominee := self._nominee) is None:
            return scores
        means = self._table.means(*np.divmod(nominee.keys, self._problem.n))
        if means.min(initial=0) < 0:
            return scores
        favoured = scores.copy()
        favoured[nominee.selected] += np.ptp(scores) + 1
        return favoured

    def bet(self, firsts: Ints, seconds: Ints, counts: Ints, differences: Differences) -> None:
        """Take in what `PairTable.add` is about to be given."""
        nominee, n = self._nominee, self._problem.n
        if nominee is None or not len(nominee.keys):
            return
        keys = np.concatenate([firsts * n + seconds, seconds * n + firsts]).repeat(
            np.tile(counts, 2)
        )
        claimed = np.isin(keys, nominee.keys)
        claims = nominee.keys.searchsorted(keys[claimed])
        values = np.concatenate([differences.low, -differences.high])[claimed]
        gains, stakes = self._play(nominee.keys, claims, values)
        nominee.gains += np.bincount(claims, gains, len(nominee.keys))
        nominee.staked += np.bincount(claims, stakes, len(nominee.keys))
        played = nominee.staked > 0
        bounds = (nominee.gains[played] - self._goal) / nominee.staked[played]
        nominee.lower[played] = np.maximum(nominee.lower[played], bounds)

    def sharpen(self, standing: Standing) -> Standing:
        """The same answer with the tolerance that the purse gives it. It may become the nominee.

        Only the largest of the new shortfalls is a guarantee.
        """
        keys = standing.firsts * self._problem.n + standing.seconds
        selected, nominee = np.sort(standing.selected), self._nominee
        if nominee and np.array_equal(selected, nominee.selected):
            nominee.keep(keys)
            shortfalls = np.maximum(-nominee.lower[nominee.keys.searchsorted(keys)], 0)
            return attrs.evolve(standing, shortfalls=np.minimum(standing.shortfalls, shortfalls))
        if nominee:  # It may have been right, and then the purse has not grown.
            self._goal -= nominee.gains.min(initial=0)
            self._nominee = None
        if self._risk(standing.firsts, standing.seconds) < RISK:
            gains, staked = np.zeros((2, len(keys)))
            self._nominee = _Nominee(selected, np.sort(keys), gains, staked, gains - np.inf)
        return standing

    def _risk(self, firsts: Ints, seconds: Ints) -> float:
        from scipy.special import ndtr

        table = self._table
        leads = table.means(firsts, seconds)
        precisions = table.counts(firsts, seconds) / table.variances(firsts, seconds)
        return float(ndtr(-leads * np.sqrt(precisions)).sum())

    def _play(self, keys: Ints, claims: Ints, values: Floats) -> tuple[Floats, Floats]:
        """The gain and the stake of each value. `claims` has the place of its pair in `keys`."""
        table, pairs = self._table, np.divmod(keys, self._problem.n)
        seen, means, variances = (
            read(*pairs)[claims] for read in (table.counts, table.means, table.variances)
        )
        # The stake that would grow fastest, for a lead that is never taken to be 0.
        lead = np.maximum(means * seen / (seen + 2), np.sqrt(variances / (seen + 2)))
        bold = lead / (variances + means**2)
        stakes = np.minimum(bold, MOST_AT_RISK / table.span)
        gains = np.log1p(stakes * values)
        if not self._problem.approximate:
            return gains, stakes
        # This needs no scale, and would be exact if the mean and the variance were known.
        inflated = variances * (1 + 2 / np.sqrt(seen + 1))
        guessed = bold * values - bold**2 * ((values - means) ** 2 + 2 * inflated) / 6
        better = (seen >= LEAST_TO_APPROXIMATE) & (bold > stakes)
        return np.where(better, guessed, gains), np.where(better, bold, stakes)
