"""Lower bounds on the mean of a stream of differences. docs/method-rows.md proves them.

Each bound holds at all times, and fails with probability at most `alpha`. It depends on its own
stream alone, so any rule may decide which stream grows next. Many streams are handled at once:
arrays have a column for each, and `values` holds their new differences end to end.
"""

from __future__ import annotations

import math
from typing import Protocol

import attrs
import numpy as np

from ..model.sampler import sum_by_arm
from ..model.vocabulary import Floats, Ints

#: Bold stakes suit a pair that is far apart or seldom differs; small ones suit a near tie.
STAKES = np.array([0.97, 0.7, *(0.45 / 2 ** np.arange(12))])
STAKE_WEIGHTS = np.array([0.32, 0.19, 0.17, 0.12, 0.07, 0.04, 0.03, 0.02, 0.015, *[0.005] * 5])
#: No case may take more than this part of a bet's wealth.
MOST_AT_RISK = 0.97
#: Arrays of a number for each bet and difference are kept to about this size.
MOST_CELLS = 1_000_000


@attrs.frozen(eq=False)
class Step:
    """`counts` new differences for each stream, after `seen` that summed to `sums`."""

    counts: Ints
    values: Floats
    precisions: Floats
    seen: Floats
    sums: Floats

    def total(self, values: Floats) -> Floats:
        return sum_by_arm(values, self.counts)

    def each(self, values: Floats) -> Floats:
        return values.repeat(self.counts)

    def before(self, values: Floats) -> Floats:
        """For each difference, the sum of `values` over the earlier ones of its stream and step."""
        earlier: Floats = values.cumsum() - values
        return earlier - self.each(earlier[self.counts.cumsum() - self.counts])


class Bound(Protocol):
    #: How many numbers it keeps for a stream. They start at 0.
    size: int

    def update(self, state: Floats, step: Step) -> Floats:
        """Bring `state` up to date in place, and give the streams' lower bounds."""


def mixed_bound(gains: Floats, staked: Floats, weights: Floats, alpha: float) -> Floats:
    """A mean d at which Σ weights·exp(gains − d·staked) is at least 1/α, close to the highest.

    The sum's log is convex and falls with d, so Newton's steps from below never overshoot.
    """
    excess = gains + np.log(alpha * weights)[:, None]
    bound: Floats = (excess / staked).max(axis=0)
    for _ in range(2):
        terms = np.exp(excess - bound * staked)
        total = terms.sum(axis=0)
        bound = bound + np.log(total) * total / (terms * staked).sum(axis=0)
    return bound


class Bets:
    """For differences in [−1, 1], on endless cases or on a list of `cases` in random order."""

    def __init__(self, alpha: float, cases: int | None) -> None:
        self.alpha, self.cases = alpha, cases
        # A stake far under 1/√N cannot win before the list ends.
        useful = (0.3 / math.sqrt(cases) if cases else 0) <= STAKES
        self.stakes = STAKES[useful]
        self.weights = STAKE_WEIGHTS[useful] / STAKE_WEIGHTS[useful].sum()
        self.size = 2 * len(self.stakes)

    def update(self, state: Floats, step: Step) -> Floats:
        gains, staked = state[: len(self.stakes)], state[len(self.stakes) :]
        block = max(1, MOST_CELLS // len(step.values))
        for first in range(0, len(self.stakes), block):
            bets = slice(first, first + block)
            gain, stake = self._play(self.stakes[bets, None], step)
            gains[bets] += gain
            staked[bets] += stake
        return mixed_bound(gains, staked, self.weights, self.alpha)

    def _play(self, stakes: Floats, step: Step) -> tuple[Floats, Floats]:
        if self.cases is None:
            return step.total(np.log1p(stakes * step.values)), stakes * step.counts
        # The next difference has the expectation `even` + `gearing`·d.
        left = self.cases - step.each(step.seen) - step.before(np.ones(len(step.values)))
        even = -(step.each(step.sums) + step.before(step.values)) / left
        gearing, centre = self.cases / left, even.clip(-1, 1)
        stakes = np.minimum(stakes * gearing, MOST_AT_RISK / np.maximum(1 + centre, 0.2))
        gains = stakes * (centre - even) + np.log1p(stakes * (step.values - centre))
        return step.total(gains), step.total(stakes * gearing)


class NormalBets:
    """For endless differences that are 1-sub-Gaussian."""

    size = 0

    def __init__(self, alpha: float) -> None:
        self.alpha = alpha

    def update(self, state: Floats, step: Step) -> Floats:
        stakes, seen = STAKES[:, None], step.seen + step.counts
        gains = stakes * (step.sums + step.total(step.values)) - stakes**2 * seen / 2
        return mixed_bound(gains, stakes * seen, STAKE_WEIGHTS, self.alpha)


class Checkpoints:
    """For a list of `cases` in random order whose differences are 1-sub-Gaussian.

    What is left of such a list need not be sub-Gaussian, so there is no betting on it.
    """

    size = 0
    SPACING = 1.25

    def __init__(self, alpha: float, cases: int) -> None:
        count = int(math.log(cases, self.SPACING)) + 1
        self.points = np.unique((self.SPACING ** np.arange(count)).astype(np.int64))
        self.widths = np.sqrt(2 * math.log(len(self.points) / alpha) / self.points)

    def update(self, state: Floats, step: Step) -> Floats:
        seen = step.seen + step.counts
        widths = self.widths[self.points.searchsorted(seen, side="right") - 1]
        bound: Floats = (step.sums + step.total(step.values)) / seen - widths
        return bound


class TTest:
    """A sequential t-test, which is exact for normal differences only.

    A long lower tail makes a short stream look both high and steady. So the farthest difference
    below the mean counts `GUARD` more times in the variance, and more still if no difference lies
    as far above. `GUARD` keeps log-normal differences within about twice `alpha`.
    """

    size = 6
    GUARD = 7.0
    #: The prior on the effect is worth this many differences.
    PRIOR = 2.0

    def __init__(self, alpha: float, cases: int | None) -> None:
        self.alpha, self.cases = alpha, cases or math.inf

    def update(self, state: Floats, step: Step) -> Floats:
        precision, mean, squares, least, most, nonzero = state
        values, seen = step.values, step.seen + step.counts
        added = step.total(step.precisions)
        own = step.total(step.precisions * values) / added
        squares += step.total(step.precisions * (values - step.each(own)) ** 2)
        squares += (own - mean) ** 2 * added * precision / (precision + added)
        precision += added
        mean += (own - mean) * added / precision
        for extreme, farther in (least, np.minimum), (most, np.maximum):
            new = farther.reduceat(values, step.counts.cumsum() - step.counts)
            extreme[:] = np.where(step.seen > 0, farther(extreme, new), new)
        nonzero += step.total(1.0 * (values != 0))

        below = (mean - least).clip(0, most - least)
        skew = 2 * below / np.where(most > least, most - least, 1)
        spread = squares * seen / precision * (1 - seen / self.cases)
        spread += self.GUARD * (below * skew**2) ** 2
        longer = seen + self.PRIOR
        needed = longer * (1 - (2 * self.alpha * np.sqrt(self.PRIOR / longer)) ** (2 / seen))
        # No test of signs could do with fewer differences.
        ready = (needed < seen) & (nonzero >= -math.log2(self.alpha))
        room = np.where(ready, seen * (seen - needed), 1)
        return np.where(ready, mean - np.sqrt(np.maximum(needed, 0) * spread / room), -np.inf)
