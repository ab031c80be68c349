"""t-tests on pairs of items under Holm's correction, for one look at a finished file."""

from __future__ import annotations

import math
from functools import cached_property
from itertools import product
from typing import TYPE_CHECKING

import attrs
import numpy as np

from bestk_framework.plugin import Flags, Floats, Ints
from bestk_reading import Ratings

from .panel import Panel

if TYPE_CHECKING:
    from scipy.sparse import csc_array

#: The bound of a pair that Holm's steps part, though Bonferroni's interval reaches 0.
BARELY = float(np.finfo(float).tiny)
#: By this many standard errors, those who rated both of two items are unlike an item's raters.
_UNLIKE = 3.0
#: All the ratings of two items are compared if that gives an interval this much narrower.
_NARROWER = 0.8
#: Two values are this skewed if one of them comes in a fifth of the rows.
_SKEWED = 1.5
#: With one cell in so many filled, a full matrix multiplies faster than a sparse one.
_DENSE = 4


@attrs.frozen(eq=False)
class Estimates:
    """Of item i minus item j, in row i and column j."""

    means: Floats
    errors: Floats
    freedom: Floats
    #: The log of the number of ways to swap the two items' scores that give other data.
    shuffles: Floats
    #: The most that one difference is taken to be.
    span: float
    #: Where the data have two values, the estimate's third cumulant: negative if losses are rare.
    thirds: Floats | float = 0.0
    are_wins: bool = False

    @classmethod
    def of_sums(
        cls, counts: Floats, means: Floats, squares: Floats, nonzero: Floats, span: float
    ) -> Estimates:
        """From paired differences. `squares` are summed about their mean."""
        errors = np.sqrt(np.maximum(squares, 0) / np.maximum(counts * (counts - 1), 1))
        return cls(means, errors, counts - 1, nonzero * math.log(2), span)

    def plus(self, other: Estimates) -> Estimates:
        """With the error of another sampled factor added, as in Clark's min F′."""
        ours, theirs = self.errors**2, other.errors**2
        fewest = np.minimum(self.freedom, other.freedom)
        with np.errstate(divide="ignore", invalid="ignore"):  # Satterthwaite's formula.
            freedom = (ours + theirs) ** 2 / (ours**2 / self.freedom + theirs**2 / other.freedom)
        freedom = np.where(fewest >= 1, np.fmax(freedom, fewest), 0)
        shuffles = np.minimum(self.shuffles, other.shuffles)
        errors, thirds = np.sqrt(ours + theirs), self.thirds + other.thirds
        return attrs.evolve(self, errors=errors, freedom=freedom, shuffles=shuffles, thirds=thirds)

    def _is_testable(self, delta: float) -> Flags:
        """A t-test is sure after two equal differences, as no exact test could be."""
        return (self.shuffles >= math.log(2 / delta)) & (self.freedom >= 1)

    @property
    def _unseen_loss(self) -> Floats:
        """For differences that are all equal, the chance of missing a loss in a tenth of the rows.

        It might outweigh them, unless they are wins.
        """
        has_varied = self.are_wins or self.errors > 1e-6 * abs(self.means)
        return np.where(has_varied, 0, 0.9 ** (self.freedom + 1))

    def _widening(self, side: int = 1) -> Floats:
        """How much the squared error grows for each unit that the truth lies below the estimate.

        With few of the rare losses, a sample looks both high and steady. So the variance is the
        one that two values would have at the mean under test, as in Wilson's interval.
        """
        thirds, squares = side * self.thirds, np.where(self.errors > 0, self.errors**2, np.inf)
        is_skewed = -thirds * np.sqrt(np.maximum(self.freedom, 0) + 1) > _SKEWED * squares**1.5
        return np.where(is_skewed, -thirds / squares, 0)

    def p_values(self, delta: float) -> Floats:
        """Two-sided, but 1 unless i leads j and the value is under `delta`."""
        from scipy.special import ndtri, stdtr

        least = -ndtri(delta / 2) * self.errors  # A smaller lead passes no step.
        leads = self._is_testable(delta) & (self.means > 0) & (self.means >= least)
        values = np.ones_like(self.means)
        errors = np.sqrt(self.errors[leads] ** 2 + (self._widening() * self.means)[leads])
        with np.errstate(divide="ignore"):
            values[leads] = 2 * stdtr(self.freedom[leads], -self.means[leads] / errors)
        return np.maximum(values, self._unseen_loss)

    def radii(self, alpha: float, side: int = 1) -> Floats:
        """Below the estimates, or with a `side` of −1 above them."""
        t = critical_t(self.freedom, alpha)
        half = np.where(self.freedom >= 1, t, 0) * self._widening(side) / 2
        radii: Floats = t * (half + np.hypot(half, np.where(self.freedom >= 1, self.errors, 1)))
        return radii

    def lower(self, alpha: float, delta: float) -> Floats:
        """Where too few differ to show a spread, a share ln(1/α)/N may yet differ by the span."""
        bounds, rows = self.means - self.radii(alpha), np.maximum(self.freedom + 1, 1)
        unseen = np.where(rows > -math.log(alpha), self.span * math.log(alpha) / rows, -np.inf)
        is_testable = self._is_testable(delta) & (self._unseen_loss <= 2 * alpha)
        return np.where(is_testable, bounds, np.minimum(bounds, unseen))


def critical_t(freedom: Floats, alpha: float) -> Floats:
    """For one side. Degrees of freedom are rounded down, so that few need working out."""
    from scipy.special import stdtrit

    distinct, places = np.unique(np.floor(freedom + 1e-9), return_inverse=True)
    values: Floats = np.where(distinct >= 1, -stdtrit(np.maximum(distinct, 1), alpha), np.inf)
    return values[places].reshape(freedom.shape)


@attrs.frozen(eq=False)
class TTests:
    """Each pair is tested in one or more ways, and is parted only if all of them agree."""

    #: Each way's estimates, and the pairs that it is used for.
    ways: list[tuple[Estimates, Flags]]
    #: The differences of the items' own means. No pair is parted against them.
    gaps: Floats

    @classmethod
    def of(cls, estimates: Estimates) -> TTests:
        return cls([(estimates, np.ones(estimates.means.shape, dtype=bool))], estimates.means)

    def plus(self, other: TTests) -> TTests:
        ways = product(self.ways, other.ways)
        return TTests([(a.plus(b), ours & theirs) for (a, ours), (b, theirs) in ways], self.gaps)

    def bounds(self, delta: float, reference: int | None) -> Floats:
        """Above 0 for the pairs that Holm's steps part, among all or those with `reference`."""
        n = len(self.gaps)
        tested = np.triu(np.ones((n, n), dtype=bool), 1)
        if reference is not None:
            tested &= np.logical_or.outer(*[np.arange(n) == reference] * 2)
        each = [np.where(used, way.p_values(delta), 0) for way, used in self.ways]
        p_values = np.where(self.gaps > 0, np.max(each, axis=0), 1)
        ranked = np.sort(np.minimum(p_values, p_values.T)[tested])
        passed = int(np.cumprod(ranked * np.arange(len(ranked), 0, -1) <= delta).sum())
        is_parted = (tested | tested.T) & (p_values <= (ranked[passed - 1] if passed else -1))
        # A parted pair has Bonferroni's interval. The others share δ among themselves.
        parted, others = (
            self.lower(delta / (2 * max(pairs, 1)), delta)
            for pairs in (len(ranked), len(ranked) - passed)
        )
        unproven = np.where(is_parted.T, parted, others).clip(max=-BARELY)
        return np.where(is_parted, np.maximum(parted, BARELY), unproven)

    def lower(self, alpha: float, delta: float) -> Floats:
        each = [np.where(used, way.lower(alpha, delta), np.inf) for way, used in self.ways]
        lower: Floats = np.min([*each, self.gaps], axis=0)
        return lower


def _moments(ratings: Ratings, power: int) -> Floats:
    powers = (ratings.levels - ratings.means[ratings.owners]) ** power * ratings.counts
    return np.asarray(np.add.reduceat(powers, ratings.edges[:-1]) / ratings.sizes)


def variances(ratings: Ratings) -> Floats:
    return np.asarray(_moments(ratings, 2) * ratings.sizes / np.maximum(ratings.sizes - 1, 1))


def thirds_of(ratings: Ratings) -> Floats:
    """`Estimates.thirds` for each item's own mean."""
    thirds = _if_two_valued(*(_moments(ratings, power) for power in (2, 3, 4)))
    return np.asarray(thirds / np.maximum(ratings.sizes - 1, 1) ** 2)


def _if_two_valued(second: Floats, third: Floats, fourth: Floats) -> Floats:
    """The third central moment, or 0. Only two values make Pearson's inequality an equality."""
    return np.where(fourth * second <= 1.01 * (third**2 + second**3), third, 0)


@attrs.frozen(eq=False, slots=False)
class Overlap:
    """Sums over the rows that rated both i and j, of scores less their item's mean."""

    counts: Floats
    #: Of i's scores, their squares, and their products with j's.
    sums: Floats
    squares: Floats
    products: Floats
    panel: Panel
    _centred: Floats

    @classmethod
    def of(cls, panel: Panel) -> Overlap:
        centred = panel.scores - panel.once_each.means[panel.owners]
        rated, scores = panel.matrix(np.ones_like(centred)), panel.matrix(centred)
        counts, sums, squares = (_inner(each, rated) for each in (rated, scores, scores.power(2)))
        return cls(counts, sums, squares, _inner(scores, scores), panel, centred)

    def powers(self, power: int) -> Floats:
        """Of i's score less j's, to the third or the fourth power."""
        of = [self.panel.matrix(each) for each in np.vander(self._centred, power + 1, True).T]
        half = _inner(of[power], of[0]) - power * _inner(of[power - 1], of[1])
        return np.asarray(half - half.T if power == 3 else half + half.T + 6 * _inner(of[2], of[2]))

    @cached_property
    def ties(self) -> Floats:
        """How many of those rows gave both the same score."""
        from scipy.sparse import csc_array

        scores = self.panel.matrix(self.panel.scores)
        levels, places = np.unique(scores.data, return_inverse=True)
        rows = scores.indices.astype(np.int64)
        _, alike = np.unique(rows * len(levels) + places, return_inverse=True)
        by_level = csc_array((np.ones(len(alike)), alike, scores.indptr))
        return _inner(by_level, by_level)

    def is_unlike(self, ratings: Ratings) -> Flags:
        """Whether those who rated both rate either item unlike the rest of its raters."""
        counts = np.maximum(self.counts, 1)
        spread = variances(ratings)[:, None] * (1 / counts - 1 / ratings.sizes[:, None])
        is_off = (spread > 0) & ((self.sums / counts) ** 2 > _UNLIKE**2 * spread)
        return is_off | is_off.T


def _inner(first: csc_array, second: csc_array) -> Floats:
    """Summed over the rows, the products of each column of one with each of the other."""
    if _DENSE * first.nnz > math.prod(first.shape):
        return np.asarray(first.toarray().T @ second.toarray())
    return np.asarray((first.T @ second).toarray())


def mean_tests(ratings: Ratings, overlap: Overlap | None, sign: int, span: float) -> TTests:
    """Pairs are compared among those who rated both, or by all their ratings if few did.

    The two need not agree if who rates an item has to do with how they rate, so wherever there is
    a sign of that, both must pass.
    """
    gaps: Floats = sign * np.subtract.outer(ratings.means, ratings.means)
    whole = _whole(ratings, overlap, gaps, sign, span)
    if overlap is None:
        return TTests.of(whole)
    counts = np.maximum(overlap.counts, 1)
    shifts = (overlap.sums - overlap.sums.T) / counts
    squares = (
        overlap.squares + overlap.squares.T - 2 * overlap.products - overlap.counts * shifts**2
    )
    nonzero = overlap.counts - overlap.ties
    paired = Estimates.of_sums(overlap.counts, gaps + sign * shifts, squares, nonzero, span)
    second, third, fourth = squares / counts, overlap.powers(3) / counts, overlap.powers(4) / counts
    third -= shifts * (3 * second + shifts**2)
    fourth -= shifts * (4 * third + shifts * (6 * second + shifts**2))
    third *= second > (1e-6 * span) ** 2  # Or the differences are equal, and this is rounding.
    thirds = sign * _if_two_valued(second, third, fourth) / np.maximum(counts - 1, 1) ** 2
    paired = attrs.evolve(paired, thirds=thirds)
    is_shared = overlap.counts == np.maximum.outer(ratings.sizes, ratings.sizes)
    is_few = (paired.freedom < 5) | (whole.radii(0.025) < _NARROWER * paired.radii(0.025))
    is_few &= ~is_shared
    is_unlike = overlap.is_unlike(ratings)
    return TTests([(paired, ~is_few | is_unlike), (whole, is_few | is_unlike)], gaps)


def _whole(
    ratings: Ratings, overlap: Overlap | None, gaps: Floats, sign: int, span: float
) -> Estimates:
    """Welch's test, less the covariance that comes from those who rated both."""
    from scipy.special import betaln

    sizes: Ints = ratings.sizes
    own = variances(ratings) / sizes
    both = np.add.outer(own, own)
    parts = own**2 / np.maximum(sizes - 1, 1)
    fewest = np.minimum.outer(sizes, sizes) - 1.0
    with np.errstate(invalid="ignore"):
        freedom = np.where(fewest > 0, np.fmax(both**2 / np.add.outer(parts, parts), fewest), 0)
    shared = np.zeros_like(gaps)
    if overlap:
        shared = overlap.counts
        both = np.maximum(both - 2 * overlap.products / np.outer(sizes, sizes), 0)
        freedom = np.minimum(freedom, np.add.outer(sizes, sizes) - shared - 1)
    alone = sizes[:, None] - shared
    ways = -np.log1p(alone + alone.T) - betaln(alone + 1, alone.T + 1)
    swaps = (shared - (overlap.ties if overlap else 0)) * math.log(2)
    thirds = sign * thirds_of(ratings)
    return Estimates(
        gaps, np.sqrt(both), freedom, ways + swaps, span, np.subtract.outer(thirds, thirds)
    )
