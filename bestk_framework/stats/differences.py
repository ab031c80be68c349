"""Lower bounds on the mean of a stream of differences. docs/method/cases.md proves them.

Each bound holds at all times, and fails with probability at most `alpha`. It depends on its own
stream alone, so any rule may decide which stream grows next. Many streams are handled at once:
arrays have a column for each, and `values` holds their new differences end to end.
"""

from __future__ import annotations

import math
from typing import Protocol

import attrs
import numpy as np

from ..model.noise import Bounded, Noise, SubGaussian
from ..model.sampler import sum_by_arm
from ..model.vocabulary import Flags, Floats, Ints

#: Bold stakes suit a pair that is far apart or seldom differs; small ones suit a near tie.
STAKES = np.array([0.97, 0.7, *(0.45 / 2 ** np.arange(12))])
STAKE_WEIGHTS = np.array([0.32, 0.19, 0.17, 0.12, 0.07, 0.04, 0.03, 0.02, 0.015, *[0.005] * 5])
#: No case may take more than this part of a bet's wealth.
MOST_AT_RISK = 0.97
#: At the very end of the scale a stake would be infinite.
MOST_AIM = 0.95
#: On a list of N cases, a stake under this ÷ √N cannot win before the list ends.
LEAST_STAKE = 0.3
#: On such a list, most weight goes to the stake for a gap of this many standard errors at N cases.
DEAREST_GAP = 4.5
#: A whole list's mean difference is a tie if it is under this part of the differences' size.
ROUNDING = 1e-9
#: Where the noise is estimated, a value with this frequency or more must have had time to show.
RARE_LOSS = 0.1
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
    #: For each stream, where its bound must be sharp. None for 0.
    aims: Floats | None = None
    #: For each difference, one of the two scores that it is of, if they are known.
    scores: Floats | None = None

    def total(self, values: Floats) -> Floats:
        return sum_by_arm(values, self.counts)

    def each(self, values: Floats) -> Floats:
        return values.repeat(self.counts)

    def before(self, values: Floats) -> Floats:
        """For each difference, the sum of `values` over the earlier ones of its stream and step."""
        earlier: Floats = values.cumsum() - values
        return earlier - self.each(earlier[self.counts.cumsum() - self.counts])

    def widen(self, least: Floats, most: Floats, values: Floats) -> None:
        """Make each stream's range so far take in `values`, in place."""
        for extreme, farther in (least, np.minimum), (most, np.maximum):
            new = farther.reduceat(values, self.counts.cumsum() - self.counts)
            extreme[:] = np.where(self.seen > 0, farther(extreme, new), new)


class Bound(Protocol):
    #: How many numbers it keeps for a stream. They start at 0.
    size: int

    def update(self, state: Floats, step: Step) -> Floats:
        """Bring `state` up to date in place, and give the streams' lower bounds."""


def mixed_bound(gains: Floats, staked: Floats, weights: Floats, alpha: float) -> Floats:
    """A mean d at which Σ weights·exp(gains − d·staked) is at least 1/α, close to the highest.

    The first axis is the bet. The sum's log is convex and falls with d, so Newton's steps from
    below never overshoot.
    """
    excess = gains + np.log(alpha * weights)[..., None]
    bound: Floats = (excess / staked).max(axis=0)
    for _ in range(2):
        terms = np.exp(excess - bound * staked)
        total = terms.sum(axis=0)
        bound = bound + np.log(total) * total / (terms * staked).sum(axis=0)
    return bound


class Bets:
    """For differences in [−1, 1], on endless cases or on a list of `cases` in random order.

    Bets are sharpest about means near the level that they aim at. So [−1, 1] is cut into `cells`,
    each with bets of its own. Only those of the true mean's cell can mislead, so each has all of α.
    """

    def __init__(self, alpha: float, cases: int | None, cells: int = 1) -> None:
        self.alpha, self.cases = alpha, cases
        points = np.sin(np.linspace(-np.pi / 2, np.pi / 2, 2 * cells + 1))[:, None]
        self._edges, self._levels = points[::2], points[1::2]
        useful = (LEAST_STAKE / math.sqrt(cases) if cases else 0) <= STAKES
        self._stakes = STAKES[useful, None, None]
        weights = STAKE_WEIGHTS[useful, None] * np.ones(cells)
        if cases and cells > 1:
            weights = _list_weights(STAKES[useful, None], self._levels.T, cases)
        #: The axes are bet and cell.
        self.weights: Floats = weights / weights.sum(axis=0)
        self.size = 2 * self.weights.size

    def update(self, state: Floats, step: Step) -> Floats:
        gains, staked = self.accounts(state)
        block = max(1, MOST_CELLS // (len(step.values) * len(self._levels)))
        for first in range(0, len(self._stakes), block):
            bets = slice(first, first + block)
            gain, stake = self._play(self._stakes[bets], step)
            gains[bets] += gain
            staked[bets] += stake
        bounds = self._aimed(step.aims) + mixed_bound(gains, staked, self.weights, self.alpha)
        within = np.where(bounds < self._edges[1:], np.maximum(bounds, self._edges[:-1]), 1)
        lowest: Floats = within.min(axis=0)
        return lowest

    def accounts(self, state: Floats) -> Floats:
        """A view of the log wealth at the cell's level, and of how fast it falls above that."""
        return state.reshape(2, *self.weights.shape, *state.shape[1:])

    def _aimed(self, aims: Floats | None) -> Floats:
        """The levels. An aim moves them, so it is for a single cell, and must never change."""
        return self._levels if aims is None else self._levels + aims.clip(-MOST_AIM, MOST_AIM)

    def _play(self, parts: Floats, step: Step) -> tuple[Floats, Floats]:
        """`parts` are the parts of their wealth that the bets would lose on a difference of −1."""
        levels = self._aimed(None if step.aims is None else step.each(step.aims))
        stakes = parts / (1 + levels)
        if self.cases is None:
            staked = parts / (1 + self._aimed(step.aims)) * step.counts
            return step.total(np.log1p(stakes * (step.values - levels))), staked
        # The next difference has the expectation `even` + `gearing`·(d − level).
        left = self.cases - step.each(step.seen) - step.before(np.ones(len(step.values)))
        even = (self.cases * levels - step.each(step.sums) - step.before(step.values)) / left
        gearing, centre = self.cases / left, even.clip(-1, 1)
        most = MOST_AT_RISK / np.maximum(1 + centre, 0.2 * (1 + levels))
        stakes = np.minimum(stakes * gearing, most)
        gains = stakes * (centre - even) + np.log1p(stakes * (step.values - centre))
        return step.total(gains), step.total(stakes * gearing)


def _list_weights(parts: Floats, levels: Floats, cases: int) -> Floats:
    """Weights for the stakes of each cell, reckoned for scores at the two ends of the scale.

    A wide gap is cheap whatever its stake's weight, and a narrow one takes most of the list anyway.
    """
    ratio = parts / (DEAREST_GAP * np.sqrt((1 + levels) / ((1 - levels) * cases)))
    weights: Floats = np.minimum(ratio**2, 1 / ratio)
    return weights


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


def draws_to_see_a_loss(alpha: float, cases: float = math.inf) -> int:
    """After this many, a value of frequency `RARE_LOSS` is unseen with probability ≤ `alpha`."""
    draws, unseen = 0, 1.0
    while unseen > alpha and draws < cases:
        unseen *= 1 - RARE_LOSS / (1 - draws / cases)
        draws += 1
    return draws


class TTest:
    """A sequential t-test, which is exact for normal differences only. It has three guards.

    A long lower tail makes a short stream look both high and steady. So the farthest difference
    below the mean counts `GUARD` more times in the variance, and more still if no difference lies
    as far above. `GUARD` keeps log-normal differences within about twice `alpha`.

    A stream of one value, or of two with no loss, says nothing of the size of a loss. It gets no
    bound until a loss of frequency `RARE_LOSS` would have shown, but for a chance of `alpha`.

    A stream of nearly all zeros proves no lead. Its bound allows for unseen losses as large as the
    range of the arms' own scores.
    """

    size = 9
    GUARD = 7.0
    #: The prior on the effect is worth this many differences.
    PRIOR = 2.0
    #: Differences within this part of their size count as one value.
    SAME = 1e-3

    def __init__(self, alpha: float, cases: int | None) -> None:
        self.alpha, self.cases = alpha, cases or math.inf
        self.wait = draws_to_see_a_loss(alpha, self.cases)

    def update(self, state: Floats, step: Step) -> Floats:
        precision, mean, squares, nonzero, least, most, lowest, highest, _ = state
        values, seen = step.values, step.seen + step.counts
        added = step.total(step.precisions)
        own = step.total(step.precisions * values) / added
        squares += step.total(step.precisions * (values - step.each(own)) ** 2)
        squares += (own - mean) ** 2 * added * precision / (precision + added)
        precision += added
        mean += (own - mean) * added / precision
        nonzero += step.total(1.0 * (values != 0))
        varied = self._has_varied(state[4:], step)

        below = (mean - least).clip(0, most - least)
        skew = 2 * below / np.where(most > least, most - least, 1)
        spread = squares * seen / precision * (1 - seen / self.cases)
        spread += self.GUARD * (below * skew**2) ** 2
        longer = seen + self.PRIOR
        needed = longer * (1 - (2 * self.alpha * np.sqrt(self.PRIOR / longer)) ** (2 / seen))
        ready = (needed < seen) & (varied | (seen >= self.wait))
        room = np.where(ready, seen * (seen - needed), 1)
        bound = np.where(ready, mean - np.sqrt(np.maximum(needed, 0) * spread / room), -np.inf)

        # No test of signs could do with fewer differences.
        signed = nonzero >= -math.log2(self.alpha)
        if step.scores is None:
            return np.where(signed, bound, -np.inf)
        # Scores that have never moved have no range. They may yet fall to 0.
        loss = np.select([highest > lowest, highest != 0], [highest - lowest, abs(highest)], 1)
        unseen = (1 - self.alpha ** (1 / seen)) * (1 - seen / self.cases)
        return np.where(
            signed, bound, np.minimum(bound, 0) - unseen * np.maximum(loss, most - least)
        )

    def _has_varied(self, state: Floats, step: Step) -> Flags:
        """Bring the ranges up to date. Has a stream shown three values, or two and a loss?"""
        least, most, lowest, highest, third = state
        old_ends = np.array([least, most])
        step.widen(least, most, step.values)
        if step.scores is not None:
            step.widen(lowest, highest, step.scores)
        same = self.SAME * np.maximum(-least, most) + ROUNDING * np.maximum(-lowest, highest)
        low, high = least + same, most - same
        between = (step.each(low) < step.values) & (step.values < step.each(high))
        third += step.total(between.astype(float))
        third += ((low < old_ends) & (old_ends < high) & (step.seen > 0)).sum(axis=0)
        varied: Flags = (third > 0) | ((least < -same) & (least < high))
        return varied


class LowerBounds:
    """The best bound so far on each of a growing number of streams, in the samples' own units.

    `noise` describes the differences: their scale is symmetric about 0. `approximate` adds the
    t-test, which is all there is for `Estimated` noise.
    """

    def __init__(
        self, alpha: float, noise: Noise, cases: int | None, approximate: bool, cells: int = 1
    ) -> None:
        self.cases = cases
        #: No difference is larger than this.
        self.span = math.inf
        self.unit = 1.0
        self.bounds: list[Bound] = []
        if isinstance(noise, Bounded):
            self.span = self.unit = noise.high
            self.bounds.append(Bets(alpha, cases, cells))
        elif isinstance(noise, SubGaussian):
            self.unit = noise.sigma
            self.bounds.append(Checkpoints(alpha, cases) if cases else NormalBets(alpha))
        if approximate or not self.bounds:
            self.bounds.append(TTest(alpha, cases))
        self.lower = np.zeros(0)
        #: Counts, and in units the sums of: the values, their squares, the values at their worst.
        self.totals = np.zeros((4, 0))
        self.states = [np.zeros((bound.size, 0)) for bound in self.bounds]

    def reserve(self, streams: int) -> None:
        """Make room for this many streams."""
        if (size := len(self.lower)) < streams:
            more = 0, max(streams - size, size // 4)
            self.lower = np.pad(self.lower, more, constant_values=-self.span)
            self.totals = np.pad(self.totals, ((0, 0), more))
            self.states = [np.pad(state, ((0, 0), more)) for state in self.states]

    def add(
        self,
        streams: Ints,
        counts: Ints,
        values: Floats,
        worst: Floats,
        precisions: Floats | None = None,
        aims: Floats | None = None,
        scores: Floats | None = None,
    ) -> None:
        """At least one more difference for each of `streams`: as recorded, and at its lowest."""
        values, totals, lower = values / self.unit, self.totals[:, streams], self.lower[streams]
        precisions = np.ones(len(values)) if precisions is None else precisions
        aims = aims / self.unit if aims is not None and aims.any() else None
        scores = None if scores is None else scores / self.unit
        step = Step(counts, worst / self.unit, precisions, totals[0], totals[3], aims, scores)
        for bound, states in zip(self.bounds, self.states, strict=True):
            state = np.ascontiguousarray(states[:, streams])
            lower = np.maximum(lower, self.unit * bound.update(state, step))
            states[:, streams] = state
        totals[0] += counts
        totals[1:] += step.total(np.array([values, values**2, step.values]))
        self.totals[:, streams] = totals
        self.lower[streams] = (
            lower.clip(*self._certain(totals, self.cases)) if self.cases else lower
        )

    def _certain(self, totals: Floats, cases: int) -> Floats:
        """The least and the most that the rest of the list could make of the means.

        The least takes each difference at its worst, as the bets do. But a list that has been
        scored to its end is a full evaluation, which is exact about the scores as recorded.
        """
        counts, sums, squares, worst_sums = totals
        worst_sums = np.where(counts < cases, worst_sums, sums)
        slack = np.where(counts < cases, self.span, 0) * (cases - counts)
        ends = (self.unit * np.array([worst_sums, sums]) + np.array([-slack, slack])) / cases
        return np.where(abs(ends) <= ROUNDING * self.unit * np.sqrt(squares / counts), 0, ends)
