"""Items compared by their mean ratings."""

from __future__ import annotations

import math
from functools import cached_property

import attrs
import numpy as np

from bestk_framework import Bounded, SubGaussian
from bestk_framework.plugin import ArmBounds, Differences, Ints, MatrixBounds, PairTable, Settings
from bestk_reading import Ratings
from bestk_reading.wording import listed, plural

from . import method
from .blanks import Blanks
from .intervals import evidence_of
from .method import Compared, Method, pair_alpha
from .panel import Panel
from .t_tests import Estimates, Mask, Overlap, TTests, mean_tests, variances

#: Bets on means go down the ranking, past the selected items, until this many differences are used.
_ENOUGH_DIFFERENCES = 20_000_000
_DIFFERENCES_AT_ONCE = 500_000


class ByMeans(Method):
    """Each row counts once for each item that it rated."""

    needs_scale = True

    def __init__(self, ratings: Ratings, panel: Panel | None, settings: Settings) -> None:
        noise = ratings.noise(settings.noise)
        assert isinstance(noise, Bounded | SubGaussian)
        self.noise, self.ratings = noise, panel.once_each if panel else ratings
        self._sign, self._delta = -1 if settings.minimize else 1, settings.delta
        self._n, self._k = len(ratings.names), settings.k
        self._rows = panel
        self._panel = panel if self._n <= method.MOST_PAIRED else None
        self.means = self.ratings.means
        self.scores = self._sign * self.means
        self.blanks = Blanks.of(panel) if panel else None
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

    @cached_property
    def _is_unlike(self) -> Mask:
        assert self._overlap
        return self._overlap.is_unlike(self.ratings)

    def proven(self, reference: int | None, *, charge_gaps: bool = False) -> Compared:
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
        if self._is_unlike.any():
            tested = self._tests.bounds(self._delta, reference)
            bounds = np.where(self._is_unlike, np.minimum(bounds, tested), bounds)
        table = self._bets(reference, bounds > 0, *panels) if self.has_bets else None
        if table:
            bounds = np.maximum(bounds, table.lower(items[:, None], items))
        return Compared(bounds=MatrixBounds(bounds), intervals=intervals, table=table)

    def _bets(
        self, reference: int | None, is_parted: Mask, worst: Panel | None, best: Panel | None
    ) -> PairTable:
        """On the rows that have either item, with the other's missing score at its worst.

        That bounds the difference of the items' means, each among its own raters.
        """
        panel, overlap, sizes = self._panel, self._overlap, self.ratings.sizes
        assert panel
        assert overlap
        assert worst
        assert best
        alpha = pair_alpha(self._n, self._delta / 2, reference)
        table = PairTable(self._n, alpha, self.noise.scaled(self._sign))
        # With fewer rows in common, the gaps cost more than pairing gains.
        is_wanted = 3 * overlap.counts >= np.add.outer(sizes, sizes)
        np.fill_diagonal(is_wanted, False)
        if reference is None:  # Only a difference from one item is shown, and so worth narrowing.
            is_wanted &= ~(is_parted | is_parted.T)
        leaders = (
            np.argsort(-self.scores, kind="stable").tolist() if reference is None else [reference]
        )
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

    def t_tests(self) -> tuple[TTests | None, Estimates]:
        sizes = self.ratings.sizes.astype(float)
        errors = np.sqrt(variances(self.ratings) / sizes)
        # Ratings that are all alike show no spread, so one of them is taken to differ.
        errors = np.where(errors > 0, errors, self.span / sizes)
        items = Estimates(self.scores, errors, sizes - 1, sizes, self.span)
        return self._tests if self._n <= method.MOST_PAIRED else None, items

    def warnings(self, selected: Ints) -> list[str]:
        panel = self._rows
        if not panel or not panel.has_gaps or len(panel.scores) <= panel.size:
            return []
        who = plural(2, panel.noun)
        warning = (
            f"Some ratings are missing, so an item's mean is that of the {who} that have one for "
            "it. That misleads if what is missing would have been higher or lower."
        )
        if self._overlap and len(pairs := np.argwhere(self._is_unlike[selected])):
            names = [self.ratings.names[i] for i in (selected[pairs[0][0]], pairs[0][1])]
            warning += (
                f" There is a sign of that for {listed(names)}, so such pairs are parted only if "
                f"the {who} that have both agree."
            )
        return [warning]
