"""Confidence intervals from all of an item's ratings at once.

Each bound is the mean at which a mixture of fixed bets against it has multiplied its stake by
1/α. That wealth is a martingale, so by Ville's inequality the bound fails with probability at
most α, however it was decided how many ratings to collect. It is a product over the ratings, so
their order does not matter, and a table of counts holds all that it needs.
"""

from __future__ import annotations

import abc
import math
from collections.abc import Callable

import numpy as np

from ..model.noise import Bounded, Noise, SubGaussian
from ..model.vocabulary import Floats, Ints

#: The share of its wealth that each bet risks on one rating. Bold bets suit few ratings.
_RISKS = np.array([0.95, 0.75, *(2.0 ** -np.arange(1, 15))])
_LOG_WEIGHTS = np.log([0.9 / 8] * 8 + [0.1 / 8] * 8)[:, None]
#: The normal mixture is tightest at some twenty times this many ratings, and loses little beyond.
_PRIOR_RATINGS = 5.0
#: About how many pairs of an item and a level are worth the time to treat exactly.
_CELLS = 50_000

Growth = Callable[[Floats], Floats]
"""Each item's log wealth, if it had so many times its ratings, in the same proportions."""


class TallyBets(abc.ABC):
    """Bets that each item's mean is high."""

    def __init__(self, levels: Floats, counts: Ints, edges: Ints) -> None:
        #: How many ratings each item has.
        self.sizes: Ints = np.add.reduceat(counts, edges[:-1])
        self._means: Floats = np.add.reduceat(levels * counts, edges[:-1]) / self.sizes

    @staticmethod
    def of(levels: Floats, counts: Ints, edges: Ints, noise: Noise) -> TallyBets:
        """Item i was rated `levels[edges[i]:edges[i + 1]]`, each `counts` times."""
        if isinstance(noise, Bounded):
            return _BoundedBets(levels, counts, edges, noise)
        assert isinstance(noise, SubGaussian)
        return _NormalBets(levels, counts, edges, noise)

    @abc.abstractmethod
    def against(self, bounds: Floats) -> Growth:
        """The wealth from betting that the means are above these bounds."""

    @abc.abstractmethod
    def lower(self, threshold: float) -> Floats:
        """The highest bounds at which the log wealth reaches the threshold."""


class _NormalBets(TallyBets):
    """Robbins's normal mixture, for sub-Gaussian ratings.

    It bets on both sides at once, so it may spend the α of both: hence the factor of 2.
    """

    def __init__(self, levels: Floats, counts: Ints, edges: Ints, noise: SubGaussian) -> None:
        super().__init__(levels, counts, edges)
        self._sigma = noise.sigma

    def against(self, bounds: Floats) -> Growth:
        leads = np.maximum(self._means - bounds, 0) / self._sigma

        def log_wealth(growth: Floats) -> Floats:
            n = self.sizes * growth
            return (n * leads) ** 2 / (2 * (n + _PRIOR_RATINGS)) - self._cost(n)

        return log_wealth

    def lower(self, threshold: float) -> Floats:
        n = self.sizes.astype(float)
        gain = np.sqrt(2 * (n + _PRIOR_RATINGS) * (threshold + self._cost(n)))
        bounds: Floats = self._means - self._sigma * gain / n
        return bounds

    @staticmethod
    def _cost(n: Floats) -> Floats:
        return np.log1p(n / _PRIOR_RATINGS) / 2 - math.log(2)


class _BoundedBets(TallyBets):
    """On a scale from 0 to 1, a bet that risks f turns 1 into 1 − f + f·x/μ."""

    def __init__(self, levels: Floats, counts: Ints, edges: Ints, noise: Bounded) -> None:
        super().__init__(levels, counts, edges)
        self._low, self._span = noise.low, noise.high - noise.low
        self._owners = np.arange(len(self.sizes)).repeat(np.diff(edges))
        self._levels = np.clip((levels - self._low) / self._span, 0, 1)
        self._counts = counts.astype(float)
        if len(self._levels) > _CELLS:
            self._coarsen(max(_CELLS // len(self.sizes), 64))
        self._firsts = np.flatnonzero(np.diff(self._owners, prepend=-1))

    def _coarsen(self, steps: int) -> None:
        """Share each level between its neighbours on a grid, keeping its mean.

        A bet's log wealth is concave in x, so this can only lower it: the bounds stay valid.
        """
        size = len(self._means) * (steps + 1)
        if size >= len(self._levels):
            return
        below = np.minimum(self._levels * steps, steps - 1).astype(np.int64)
        share = self._levels * steps - below
        cells = self._owners * (steps + 1) + below
        counts = np.bincount(cells, self._counts * (1 - share), size)
        counts += np.bincount(cells + 1, self._counts * share, size)
        used = np.flatnonzero(counts)
        self._owners, self._levels = used // (steps + 1), used % (steps + 1) / steps
        self._counts = counts[used].astype(float)

    def against(self, bounds: Floats) -> Growth:
        units = np.maximum((bounds - self._low) / self._span, 1e-300)
        returns = self._levels / units[self._owners] - 1
        logs = np.array(
            [np.add.reduceat(self._counts * np.log1p(f * returns), self._firsts) for f in _RISKS]
        )
        logs[:, bounds < self._low] = np.inf
        return lambda growth: np.logaddexp.reduce(growth * logs + _LOG_WEIGHTS)

    def lower(self, threshold: float) -> Floats:
        """Wealth falls as the bound rises, and is at most 1 at the ratings' own mean."""
        safe, unsafe = np.full_like(self._means, self._low), self._means
        for _ in range(24):
            middle = (safe + unsafe) / 2
            holds = self.against(middle)(np.ones_like(middle)) >= threshold
            safe, unsafe = np.where(holds, middle, safe), np.where(holds, unsafe, middle)
        return safe
