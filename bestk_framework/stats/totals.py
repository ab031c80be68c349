"""Bounds on each arm's total loss over a list, from cases that are drawn with unequal chances.

docs/method/lists.md proves them. A loss is from 0 to 1. Arrays with a first axis of two have the
losses first and the gains, 1 − loss, second: each total gets a lower bound from the same bets.
"""

from __future__ import annotations

from collections.abc import Sequence

import attrs
import numpy as np

from ..model.sampler import sum_by_arm
from ..model.vocabulary import Flags, Floats, Ints
from .differences import mixed_bound

#: Each bet stakes what would be best if the mean lay this far beyond its aim.
GAPS = 0.004 * 2.0 ** np.arange(9)
#: No case may take more than this part of a bet's wealth.
MOST_AT_RISK = 0.92
#: The bets' weights are highest for a gap of this ÷ √cases, and fall by these powers either side.
DEAREST_GAP, BELOW, ABOVE = 1.5, 1.5, 0.1


@attrs.frozen(eq=False)
class Draws:
    """Cases in the order that they were drawn, with what was fixed before each draw."""

    cases: Ints
    #: By its first axis: the case's chance; the variance of the estimate of the total, if the
    #: predictions are right; and for losses and gains each, the predictions' correction to that
    #: estimate, the most that the correction could take away, and the variance that it removes.
    terms: Floats

    @classmethod
    def of(cls, cases: Ints, picks: Ints, weights: Floats, predicted: Floats) -> Draws:
        """`picks` index `cases`, and were drawn one by one with chances in ratio to `weights`."""
        both = np.array([predicted, 1 - predicted])
        ratios = both / weights
        each = np.array([weights, both[0] * ratios[1], *both, *(both * ratios)])
        # Summed from the far end: a difference of sums would lose the last, small weights.
        left = np.ones(len(cases), dtype=bool)
        left[picks] = False
        sums = (each @ left)[:, None] + each[:, picks[::-1]].cumsum(axis=1)[:, ::-1]
        weight, spread, totals, squares = sums[0], sums[1], sums[2:4], sums[4:]
        terms = [
            weights[picks] / weight,
            weight * spread,
            *(totals - weight * ratios[:, picks]),
            *(weight * ratios.max(axis=1, keepdims=True) - totals),
            *(weight * squares - totals**2),
        ]
        return cls(cases[picks], np.array(terms))

    def __len__(self) -> int:
        return len(self.cases)

    def __getitem__(self, part: slice) -> Draws:
        return Draws(self.cases[part], self.terms[:, part])

    @classmethod
    def joined(cls, parts: list[Draws]) -> Draws:
        cases = np.concatenate([np.zeros(0, dtype=np.int64), *(part.cases for part in parts)])
        return cls(cases, np.hstack([np.zeros((8, 0)), *(part.terms for part in parts)]))

    @classmethod
    def without_bets(cls, cases: Ints) -> Draws:
        """An infinite variance means a stake of 0. The scores still count as seen."""
        return cls(cases, np.outer([1, np.inf, 0, 0, 0, 0, 0, 0], np.ones(len(cases))))


def draw_by_weight(weights: Floats, count: int, rng: np.random.Generator) -> Ints:
    """`count` indices, as if drawn one by one without replacement. `rng` must be fresh."""
    keys = rng.standard_exponential(len(weights)) / weights
    first = keys.argpartition(count - 1)[:count]
    picks: Ints = first[keys[first].argsort()]
    return picks


class TotalBounds:
    """Each bound holds at all times, and fails with probability at most its one of `alphas`."""

    def __init__(self, losses: Floats, counts: Ints, cases: int, alphas: Sequence[float]) -> None:
        """Each arm is known to have these `losses` in all, on `counts` of the `cases`."""
        self._cases, self._alphas = cases, alphas
        ratio = GAPS * np.sqrt(cases) / DEAREST_GAP
        weights = np.minimum(ratio**BELOW, ratio**-ABOVE)
        self._weights = weights / weights.sum()
        #: What each arm has certainly lost and gained, and the bounds on its totals.
        self.seen = np.array([losses, counts - losses])
        self.lower = self.seen.copy()
        self._gains, self._staked = np.zeros((2, len(GAPS), 2, len(counts)))

    def add(
        self,
        arms: Ints,
        counts: Ints,
        draws: Draws,
        losses: Floats,
        repeated: Flags | None,
        aims: Floats,
    ) -> None:
        """At least one more draw of each of `arms`, end to end.

        `aims` are the totals near which the bounds are to be sharp, fixed before these draws.
        """
        starts = counts.cumsum() - counts

        def running(start: Floats, values: Floats) -> Floats:
            sums = values.cumsum(axis=-1)
            before = sums[..., starts] - values[..., starts]
            so_far: Floats = sums + (start[..., arms] - before).repeat(counts, axis=-1)
            return so_far

        values = np.array([losses, 1 - losses]) * (1 if repeated is None else ~repeated)
        seen = running(self.seen, values) - values
        lacking = np.maximum(aims.repeat(counts, axis=1) - seen, 0.5)
        stakes, estimates = self._bets(draws, values, lacking)
        gains = running(
            self._gains, np.log1p(stakes * (estimates - lacking)) + stakes * (seen + lacking)
        )
        staked = running(self._staked, stakes)
        for side, alpha in enumerate(self._alphas):
            bounds = mixed_bound(gains[:, side], staked[:, side].clip(1e-100), self._weights, alpha)
            best = np.maximum.reduceat(bounds, starts)
            self.lower[side, arms] = np.maximum(self.lower[side, arms], best)
        ends = starts + counts - 1
        self._gains[..., arms], self._staked[..., arms] = gains[..., ends], staked[..., ends]
        self.seen[:, arms] += sum_by_arm(values, counts)
        self.lower = np.clip(self.lower, self.seen, self._cases - self.seen[::-1])

    def _bets(self, draws: Draws, values: Floats, lacking: Floats) -> tuple[Floats, Floats]:
        """Each bet's stake, and its unbiased estimate of the total that was not yet seen.

        The predictions' correction lowers the variance but can make the estimate negative, so a
        bold bet takes only the part of it that it can afford.
        """
        chance, variance = draws.terms[:2]
        correction, risk, removed = draws.terms[2:].reshape(3, 2, -1)
        gaps, risk = self._cases * GAPS[:, None, None], risk.clip(1e-9)
        variance, regret, whole = variance + 1e-9, removed.clip(0) / risk**2, lacking + risk
        stakes = (gaps + regret * MOST_AT_RISK * whole) / (variance + regret * whole**2)
        stakes = np.minimum(np.minimum(stakes, gaps / variance), MOST_AT_RISK / lacking)
        parts = ((MOST_AT_RISK / stakes.clip(1e-100) - lacking) / risk).clip(0, 1)
        return stakes, values / chance + parts * correction
