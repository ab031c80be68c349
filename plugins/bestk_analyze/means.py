"""Items compared by their mean ratings."""

from __future__ import annotations

import math
from functools import cached_property

import attrs
import numpy as np

from bestk_framework import Bounded, Estimated, SubGaussian
from bestk_framework.plugin import (
    ArmBounds,
    Differences,
    Flags,
    Ints,
    MatrixBounds,
    PairTable,
    Problem,
    TallyBets,
)
from bestk_reading import Ratings

from .method import Compared, Method
from .panel import Panel
from .t_tests import Estimates, Overlap, TTests, mean_tests, thirds_of, variances

#: Bets on means go down the ranking, past the selected items, until this many differences are used.
_ENOUGH_DIFFERENCES = 20_000_000
_DIFFERENCES_AT_ONCE = 500_000


class ByMeans(Method):
    """Each row counts once for each item that it rated."""

    needs_scale = True

    def __init__(self, ratings: Ratings, panel: Panel | None, problem: Problem) -> None:
        super().__init__(ratings, panel, problem)
        noise = problem.noise
        if isinstance(noise, Estimated):
            noise = ratings.noise(None).scaled(self.sign)
        assert isinstance(noise, Bounded | SubGaussian)
        self._noise, self._ratings = noise, panel.once_each if panel else ratings
        self.means = self._ratings.means
        self.scores = self.sign * self.means
        self.span = float(np.ptp(ratings.levels)) or 2 * noise.sigma
        self.can_charge = isinstance(problem.noise, Bounded)

    @cached_property
    def _overlap(self) -> Overlap | None:
        panel = self._panel if self._has_pairs else None
        return Overlap.of(panel) if panel and len(panel.scores) > panel.size else None

    @cached_property
    def _is_unlike(self) -> Flags:
        assert self._overlap
        return self._overlap.is_unlike(self._ratings)

    def unlike_pair(self, selected: Ints) -> tuple[int, int] | None:
        if not self._overlap:
            return None
        pairs = np.argwhere(self._is_unlike[selected])
        return (int(selected[pairs[0][0]]), int(pairs[0][1])) if len(pairs) else None

    def proven(self, *, charge_gaps: bool = False) -> Compared:
        n, noise, worst, best = self.problem.n, self._noise, self._panel, self._panel
        if charge_gaps and self.blanks and isinstance(noise, Bounded):
            worst, best = (self.blanks.filled(self.sign * end) for end in (noise.low, noise.high))
        # Bets on pairs take half of δ. A declared σ gains nothing from them, since two items'
        # ratings may be opposed.
        has_bets = bool(self._panel) and self._has_pairs and isinstance(noise, Bounded)
        threshold = math.log(2 * n * (1 + has_bets) / self.problem.delta)
        good, bad = self._own_bets(worst, 1), self._own_bets(best, -1)
        intervals = ArmBounds(good.lower(threshold), -bad.lower(threshold))
        if not (self._overlap and worst and best):
            return Compared(bounds=intervals, intervals=intervals, evidence=(good, bad, threshold))
        items = np.arange(n)
        bounds = intervals.lower(items[:, None], items)
        if self._is_unlike.any():
            tested = self._bounds_of(self._tests)
            bounds = np.where(self._is_unlike, np.minimum(bounds, tested), bounds)
        table = None
        if has_bets:
            table = self._bets(bounds > (0 if self._aims is None else abs(self._aims)), worst, best)
            bounds = np.maximum(bounds, table.lower(items[:, None], items))
        table = table if self._aims is None else None
        return Compared(bounds=MatrixBounds(bounds), intervals=intervals, table=table)

    def _own_bets(self, panel: Panel | None, sign: int) -> TallyBets:
        """That each item's score, times `sign`, is high."""
        own = panel.once_each if panel else self._ratings
        levels = sign * self.sign * own.levels
        return TallyBets.of(levels, own.counts, own.edges, self._noise.scaled(sign))

    def _bets(self, is_parted: Flags, worst: Panel, best: Panel) -> PairTable:
        """On the rows that have either item, with the other's missing score at its worst.

        That bounds the difference of the items' means, each among its own raters.
        """
        overlap, sizes, reference = self._overlap, self._ratings.sizes, self._goal.reference
        assert overlap
        table = self._table(self.problem.delta / 2, self._noise)
        # With fewer rows in common, the gaps cost more than pairing gains.
        is_wanted = 3 * overlap.counts >= np.add.outer(sizes, sizes)
        np.fill_diagonal(is_wanted, False)
        if reference is None:  # Only a difference from one item is shown, and so worth narrowing.
            is_wanted &= ~(is_parted | is_parted.T)
        leaders = (
            np.argsort(-self.scores, kind="stable").tolist() if reference is None else [reference]
        )
        used, step = 0, max(_DIFFERENCES_AT_ONCE // worst.size, 1)
        for place, item in enumerate(leaders):
            if place >= self.problem.k and used > _ENOUGH_DIFFERENCES:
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
        ours = self.sign * own.column(item)
        theirs = self.sign * np.array([other.column(rival) for rival in rivals])
        is_rated = ~np.isnan(ours) | ~np.isnan(theirs)
        x, y = np.broadcast_to(ours, theirs.shape)[is_rated], theirs[is_rated]
        gaps = np.isnan(x), np.isnan(y)
        return is_rated.sum(axis=1), table.differences(np.nan_to_num(x), np.nan_to_num(y), gaps)

    @cached_property
    def _tests(self) -> TTests:
        return mean_tests(self._ratings, self._overlap, self.sign, self.span)

    def t_tests(self) -> tuple[TTests | None, Estimates]:
        sizes = self._ratings.sizes.astype(float)
        errors = np.sqrt(variances(self._ratings) / sizes)
        # Ratings that are all alike show no spread, so one of them is taken to differ.
        errors = np.where(errors > 0, errors, self.span / sizes)
        thirds = self.sign * thirds_of(self._ratings)
        items = Estimates(self.scores, errors, sizes - 1, sizes, self.span, thirds)
        return self._tests if self._has_pairs else None, items
