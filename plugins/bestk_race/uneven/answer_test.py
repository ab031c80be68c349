"""An e-process certifies the top k without paying for a count of pairs. See docs/method/people.md.

Whatever the truth is, one e-process is bet only on claims that this truth makes false, so it seldom
grows to 1/δ. An answer is certified once every truth that contradicts it has one that large.

Invariant: which claim an e-process is on, and its stake, are fixed before the difference is seen.
Neither depends on ε, so a run may be resumed with another.
"""

from __future__ import annotations

import abc
import math

import numpy as np

from bestk_framework.plugin import (
    Claims,
    Differences,
    Floats,
    Goal,
    Ints,
    PairBounds,
    PairTable,
    Problem,
)

#: The part of δ that is left to the table of pairs, which settles the easy arms.
TABLE_SHARE = 0.05
#: No difference may take more than this part of an e-process.
MOST_AT_RISK = 0.99
#: To approximate is to assume that no difference lies further under 0 than this many standard
#: deviations, once a pair has this many differences to estimate them from.
DEVIATIONS, LEAST_TO_APPROXIMATE = 4.0, 20
#: But people who have all agreed so far may yet differ by this part of the scale.
LEAST_SPAN = 0.1
#: Nor is their agreement trusted while a loss for this share of people could have been missed.
RARE_LOSS = 0.1


class AnswerTest(abc.ABC):
    """A claim, that one arm is as good as another, has the key first × n + second."""

    def __init__(self, problem: Problem, table: PairTable) -> None:
        self.problem, self.table = problem, table
        #: The log of the factor by which an e-process must grow.
        self.threshold = -math.log(problem.delta * (1 - TABLE_SHARE))

    def bet(self, firsts: Ints, seconds: Ints, counts: Ints, differences: Differences) -> None:
        """Take in what `PairTable.add` is about to be given."""
        n = self.problem.n
        keys = np.concatenate([firsts * n + seconds, seconds * n + firsts])
        values = np.concatenate([differences.low, -differences.high])
        self._bet(keys.repeat(np.tile(counts, 2)), values)

    @abc.abstractmethod
    def read(self, goal: Goal, bounds: PairBounds, scores: Floats) -> Claims:
        """As `Goal.read`, with the tolerance that the e-processes allow.

        Of the claims's shortfalls, only the largest is then a guarantee.
        """

    @abc.abstractmethod
    def _bet(self, keys: Ints, values: Floats) -> None:
        """Take in new differences, each at its worst for the claim with that key."""

    def _play(self, keys: Ints, values: Floats) -> tuple[Floats, Floats]:
        """Each value's gain and stake. At a mean d, exp(gain − d·stake) averages 1 at most."""
        table, pairs = self.table, np.divmod(keys, self.problem.n)
        seen, means, variances = table.counts(*pairs), table.means(*pairs), table.variances(*pairs)
        # The stake that would grow fastest, for a lead that is never taken to be 0.
        lead = np.maximum(means * seen / (seen + 2), np.sqrt(variances / (seen + 2)))
        span = np.full(len(keys), table.span)
        if self.problem.approximate:
            # Equal differences say nothing of a loss, until a rare one would have shown.
            steady = table.is_steady(*pairs) & (
                (1 - RARE_LOSS) ** seen > self.problem.delta / self.problem.n
            )
            known = (seen >= LEAST_TO_APPROXIMATE) & ~steady
            guess = np.clip(DEVIATIONS * np.sqrt(variances), LEAST_SPAN * span, span)
            span = np.where(known, guess, span)
        stakes = np.minimum(lead / (variances + means**2), MOST_AT_RISK / span)
        return np.log1p(stakes * np.maximum(values, -span)), stakes
