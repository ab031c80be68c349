"""From a file to bounds on its pairs of items: the proven ones, and those of t-tests."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import cached_property, partial

import attrs
import numpy as np

from bestk_framework import Bounded, InputError, SubGaussian
from bestk_framework.plugin import (
    ArmBounds,
    Differences,
    Floats,
    Ints,
    MatrixBounds,
    PairBounds,
    PairTable,
    Settings,
)
from bestk_reading import Ratings

from .blanks import Blanks
from .intervals import Evidence, evidence_of
from .panel import Panel
from .t_tests import Estimates, Mask, Overlap, TTests, critical_t, mean_tests, variances
from .wins import Leads, leads_by_scores, leads_by_votes, strengths

#: Pairs are kept in matrices, so beyond this many items only each item's interval is used.
MOST_PAIRED = 1_500
#: Bets on means go down the ranking, past the selected items, until this many differences are used.
_ENOUGH_DIFFERENCES = 20_000_000
_DIFFERENCES_AT_ONCE = 500_000


@attrs.frozen(eq=False, kw_only=True)
class Compared:
    """Higher is better here, whichever way the user wants it."""

    bounds: PairBounds
    #: Each item's interval, if the question is about means.
    intervals: ArmBounds | None = None
    #: The estimates of item i less item j, if they are not the differences of the means.
    leads: Floats | None = None
    #: The bets on pairs, where there are any.
    table: PairTable | None = None
    #: That the items are good, and that they are bad, where the intervals come from bets.
    evidence: tuple[Evidence, Evidence] | None = None


class ByMeans:
    """Each row counts once for each item that it rated."""

    def __init__(self, ratings: Ratings, panel: Panel | None, settings: Settings) -> None:
        noise = ratings.noise(settings.noise)
        assert isinstance(noise, Bounded | SubGaussian)
        self.noise, self.ratings = noise, panel.once_each if panel else ratings
        self._sign, self._delta = -1 if settings.minimize else 1, settings.delta
        self._n, self._k = len(ratings.names), settings.k
        self._panel = panel if self._n <= MOST_PAIRED else None
        self.means = self.ratings.means
        self.scores = self._sign * self.means
        self.blanks = Blanks.of(panel) if panel else None
        #: Whether any rating is missing that a proof must allow for, and whether one could.
        self.has_gaps = self.blanks is not None
        self.can_charge = isinstance(settings.noise, Bounded)
        self.span = float(np.ptp(ratings.levels)) or 2 * noise.sigma
        #: A declared σ gains nothing from pairing, since two items' ratings may be opposed.
        self.has_bets = self._panel is not None and isinstance(noise, Bounded)
        #: The log wealth that an item's bound needs. Bets on pairs take half of δ.
        self.threshold = math.log(2 * self._n * (1 + self.has_bets) / settings.delta)

    @cached_property
    def _overlap(self) -> Overlap | None:
        panel = self._panel
        return Overlap.of(panel) if panel and len(panel.scores) > panel.size else None

    def unlike_pair(self, selected: Ints) -> tuple[int, int] | None:
        """A selected item and another whose common raters are unlike the rest, if there is one."""
        if not self._overlap:
            return None
        pairs = np.argwhere(self._overlap.is_unlike(self.ratings)[selected])
        return (int(selected[pairs[0][0]]), int(pairs[0][1])) if len(pairs) else None

    def proven(self, versus: int | None, *, charge_gaps: bool = False) -> Compared:
        """With probability 1 − δ, all the intervals and all the bounds on pairs hold together.

        Guarding only the bounds that could swap a top item for a bottom one would be cheaper, but
        would let one of several equal items stand out by luck. With `charge_gaps` they hold
        whatever the blanks would have been.
        """
        panels, ends = [self._panel] * 2, [self.ratings] * 2
        if charge_gaps and self.blanks and isinstance(self.noise, Bounded):
            filled = [self.blanks.filled(end) for end in (self.noise.low, self.noise.high)]
            panels, ends = [*filled[:: self._sign]], [p.once_each for p in filled[:: self._sign]]
        good = evidence_of(ends[0], self.noise, self._sign)
        bad = evidence_of(ends[1], self.noise, -self._sign)
        intervals = ArmBounds(good.lower(self.threshold), -bad.lower(self.threshold))
        if not self._overlap:
            return Compared(bounds=intervals, intervals=intervals, evidence=(good, bad))
        items = np.arange(self._n)
        bounds = intervals.lower(items[:, None], items)
        if (is_unlike := self._overlap.is_unlike(self.ratings)).any():
            tested = self._tests.bounds(self._delta, versus)
            bounds = np.where(is_unlike, np.minimum(bounds, tested), bounds)
        table = self._bets(versus, bounds > 0, *panels) if self.has_bets else None
        if table:
            bounds = np.maximum(bounds, table.lower(items[:, None], items))
        return Compared(bounds=MatrixBounds(bounds), intervals=intervals, table=table)

    def _bets(
        self, versus: int | None, is_parted: Mask, worst: Panel | None, best: Panel | None
    ) -> PairTable:
        """On the rows that have either item, with the other's missing score at its worst.

        That bounds the difference of the items' means, each among its own raters.
        """
        panel, overlap, sizes = self._panel, self._overlap, self.ratings.sizes
        assert panel
        assert overlap
        assert worst
        assert best
        alpha = _alpha(self._n, self._delta / 2, versus)
        table = PairTable(self._n, alpha, self.noise.scaled(self._sign))
        # With fewer rows in common, the gaps cost more than pairing gains.
        is_wanted = 3 * overlap.counts >= np.add.outer(sizes, sizes)
        np.fill_diagonal(is_wanted, False)
        if versus is None:  # Only a difference from one item is shown, and so worth narrowing.
            is_wanted &= ~(is_parted | is_parted.T)
        leaders = np.argsort(-self.scores, kind="stable").tolist() if versus is None else [versus]
        used, step = 0, max(_DIFFERENCES_AT_ONCE // panel.size, 1)
        for place, item in enumerate(leaders):
            if place >= self._k and used > _ENOUGH_DIFFERENCES:
                break
            rivals = np.flatnonzero(is_wanted[item])
            is_wanted[:, item] = False
            for start in range(0, len(rivals), step):
                seconds = rivals[start : start + step]
                counts, differences = self._differences(table, worst, item, best, seconds)
                if worst is not best:
                    high = self._differences(table, best, item, worst, seconds)[1].high
                    differences = attrs.evolve(differences, high=high)
                table.add(item, seconds, counts, differences)
                used += counts.sum()
        return table

    def _differences(
        self, table: PairTable, own: Panel, item: int, other: Panel, rivals: Ints
    ) -> tuple[Ints, Differences]:
        ours = self._sign * own.column(item)
        theirs = self._sign * np.array([other.column(rival) for rival in rivals])
        is_rated = ~np.isnan(ours) | ~np.isnan(theirs)
        x, y = np.broadcast_to(ours, theirs.shape)[is_rated], theirs[is_rated]
        gaps = np.isnan(x), np.isnan(y)
        return is_rated.sum(axis=1), table.differences(np.nan_to_num(x), np.nan_to_num(y), gaps)

    @cached_property
    def _tests(self) -> TTests:
        return mean_tests(self.ratings, self._overlap, self._sign, self.span)

    def tested(self, versus: int | None) -> Compared:
        ratings = self.ratings
        errors = np.sqrt(variances(ratings) / ratings.sizes)
        # Ratings that are all alike show no spread, so one of them is taken to differ.
        errors = np.where(errors > 0, errors, self.span / ratings.sizes)
        radii = critical_t(ratings.sizes.astype(float) - 1, self._delta / (2 * self._n)) * errors
        intervals = ArmBounds(self.scores - radii, self.scores + radii)
        if self._n > MOST_PAIRED:
            return Compared(bounds=intervals, intervals=intervals)
        bounds = MatrixBounds(self._tests.bounds(self._delta, versus))
        return Compared(bounds=bounds, intervals=intervals, leads=self._tests.means)


class ByWins:
    """Two items are compared in the rows that have both, and no chain stands in for that."""

    span = 1.0

    def __init__(self, ratings: Ratings, panel: Panel | None, settings: Settings) -> None:
        self._n = n = len(ratings.names)
        if n > MOST_PAIRED:
            least = int(np.sort(ratings.sizes)[-MOST_PAIRED - 1]) + 1
            raise InputError(
                f"{ratings.source} has {n:,} items, and wins are compared among at most "
                f"{MOST_PAIRED:,}. Choose fewer with --where, or with --min-ratings {least}."
            )
        self._leads: Callable[[], Iterator[Leads]]
        if ratings.are_votes:
            self._leads = partial(leads_by_votes, ratings, panel)
        elif panel:
            self._leads = partial(leads_by_scores, panel, -1 if settings.minimize else 1)
        else:
            raise InputError(
                f"{ratings.source} does not say which ratings belong together, so there are no "
                "wins. Name the column that does with --rater or --case, or leave out --by wins."
            )
        self._delta, self._sign = settings.delta, -1 if settings.minimize else 1
        self.blanks = Blanks.of(panel) if panel else None
        totals = np.zeros((4, n, n))
        for item, rivals, leads in self._leads():
            parts = None, leads, leads**2, leads != 0
            totals[:, item] = [np.bincount(rivals, part, n) for part in parts]
        counts, sums, squares, nonzero = totals + totals.swapaxes(1, 2) * [
            [[1]],
            [[-1]],
            [[1]],
            [[1]],
        ]
        means = sums / np.maximum(counts, 1)
        #: How many rows have each pair.
        self.counts: Floats = counts
        self._estimates = Estimates.of_sums(
            counts, means, squares - counts * means**2, nonzero, self.span
        )
        self.scores = strengths(counts, means)
        #: The share of its votes that each item won, or its mean rating. Each row counts once.
        self.means: Floats = (1 + (counts * means).sum(axis=1) / counts.sum(axis=1).clip(1)) / 2
        #: How many rows have just one of each pair. A vote is asked of a pair, and leaves none.
        self._halves = np.zeros((n, n), dtype=np.int64)
        if panel and not ratings.are_votes:
            self.means, sizes = panel.once_each.means, panel.once_each.sizes
            if panel.has_gaps:
                self._halves = np.triu(np.add.outer(sizes, sizes) - 2 * counts.astype(np.int64), 1)
        self.has_gaps = bool(self.blanks or self._halves.any())
        self.can_charge = bool(self._halves.sum() < counts.sum())

    def proven(self, versus: int | None, *, charge_gaps: bool = False) -> Compared:
        """Among the rows that have both items; or with each missing rating as a loss."""
        table = PairTable(self._n, _alpha(self._n, self._delta, versus), Bounded(0, 1), wins=True)
        ends = ((each, each) for each in self._leads())
        if charge_gaps and self.blanks:
            panel = self.blanks.filled(np.inf)
            lows, highs = (leads_by_scores(panel, self._sign, blank) for blank in (-1, 1))
            ends = (pair for pair in zip(lows, highs, strict=True))
        for (item, rivals, low), (_, _, high) in ends:
            if charge_gaps:
                gaps = np.arange(self._n).repeat(self._halves[item])
                order = (rivals := np.append(rivals, gaps)).argsort(kind="stable")
                ones = np.ones(len(gaps))
                low, high = np.append(low, -ones)[order], np.append(high, ones)[order]
            differences = Differences((low + high) / 2, low, high)
            table.add(item, *np.unique(rivals, return_counts=True), differences)
        items = np.arange(self._n)
        bounds = MatrixBounds(table.lower(items[:, None], items))
        return Compared(bounds=bounds, leads=self._estimates.means, table=table)

    def tested(self, versus: int | None) -> Compared:
        means = self._estimates.means
        tests = TTests([(self._estimates, np.ones(means.shape, dtype=bool))], means)
        bounds = MatrixBounds(tests.bounds(self._delta, versus).clip(-1))
        return Compared(bounds=bounds, leads=means)


def _alpha(n: int, delta: float, versus: int | None) -> float:
    """Both ends of every pair that is asked about get a share."""
    return delta / max((n if versus is None else 2) * (n - 1), 1)
