"""The evidence on pairs of arms: by how much one is better than another, at least."""

from __future__ import annotations

import abc
import math

import attrs
import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..model.noise import Bounded, Noise, SubGaussian
from ..model.vocabulary import Floats, Ints
from .differences import Bets, Bound, Checkpoints, NormalBets, Step, TTest

#: A whole list's mean difference is a tie if it is under this part of the differences' size.
ROUNDING = 1e-9
#: A pair's variance is drawn towards that of all the pairs asked about, by this many cases.
POOLED_CASES = 4


class PairBounds(abc.ABC):
    """What a question reads. Arms are indices, and arrays of them are broadcast together."""

    @abc.abstractmethod
    def lower(self, firsts: ArrayLike, seconds: ArrayLike) -> Floats:
        """Lower bounds on first minus second. Above 0, the first *beats* the second."""

    def upper(self, firsts: ArrayLike, seconds: ArrayLike) -> Floats:
        """Upper bounds on first minus second."""
        return -self.lower(seconds, firsts)

    def wins(self, margin: float = 0.0) -> tuple[Ints, Ints]:
        """Winners and losers of the pairs whose bound is above `margin`.

        A question by wins needs them all. For means it is enough to list those that are at hand.
        """
        return np.zeros(0, dtype=np.int64), np.zeros(0, dtype=np.int64)


@attrs.frozen(eq=False)
class ArmBounds(PairBounds):
    """The bounds on pairs that follow from an interval for each arm."""

    low: Floats
    high: Floats

    def lower(self, firsts: ArrayLike, seconds: ArrayLike) -> Floats:
        bounds: Floats = self.low[np.asarray(firsts)] - self.high[np.asarray(seconds)]
        return bounds


@attrs.frozen(eq=False)
class Differences:
    """First minus second on some cases: as recorded, and the least and most that it may be.

    The three differ where a call was repeated or a rating skipped. Bets see the worse end.
    """

    values: Floats
    low: Floats
    high: Floats

    @classmethod
    def of(cls, values: ArrayLike) -> Differences:
        """Differences that are beyond doubt."""
        array = np.asarray(values, dtype=float)
        return cls(array, array, array)

    @classmethod
    def of_verdicts(cls, verdicts: Floats, repeated: NDArray[np.bool_] | None) -> Differences:
        """From verdicts for the first arm, in [0, 1]."""
        return cls.of(2 * verdicts - 1).doubting(repeated, 1.0)

    def doubting(self, doubtful: NDArray[np.bool_] | None, span: float) -> Differences:
        """With the marked ones anywhere from −`span` to `span`."""
        if doubtful is None:
            return self
        low, high = np.where(doubtful, -span, self.low), np.where(doubtful, span, self.high)
        return Differences(self.values, low, high)


class PairTable(PairBounds):
    """Bounds on the mean differences of pairs. Only pairs that were fed take memory.

    An ordered pair's bound ever fails with probability at most `alpha`, whichever pairs are fed
    when. With `wins`, differences are signs or verdicts in [−1, 1], and `noise` is not used.
    Otherwise they are in the samples' units. `cases` is the length of a finite list, which every
    pair must go through in one random order; its bounds are about that list. `approximate` adds
    the t-test, which is all there is for `Estimated` noise.
    """

    def __init__(
        self,
        n: int,
        alpha: float,
        noise: Noise,
        *,
        wins: bool = False,
        cases: int | None = None,
        approximate: bool = False,
    ) -> None:
        self.n, self.alpha, self.cases, self._signs = n, alpha, cases, wins
        self._noise = noise = Bounded(0, 1) if wins else noise
        #: No difference is larger than this.
        self.span = math.inf
        self._unit = 1.0
        self._bounds: list[Bound] = []
        if isinstance(noise, Bounded):
            self.span = self._unit = noise.high - noise.low
            self._bounds.append(Bets(alpha, cases))
        elif isinstance(noise, SubGaussian):
            self._unit = 2 * noise.sigma
            self._bounds.append(Checkpoints(alpha, cases) if cases else NormalBets(alpha))
        if approximate or not self._bounds:
            self._bounds.append(TTest(alpha, cases))
        # An ordered pair has a column, found by its key. Column 0 stands for those never fed.
        self._keys = np.array([n * n])
        self._columns = np.zeros(1, dtype=np.int64)
        self._lower = np.array([-self.span])
        #: Counts, and sums of: the values, their squares, and the values at their worst.
        self._totals = np.zeros((4, 1))
        self._states = [np.zeros((bound.size, 1)) for bound in self._bounds]

    def differences(
        self,
        firsts: Floats,
        seconds: Floats,
        repeated: tuple[NDArray[np.bool_], NDArray[np.bool_]] | None = None,
    ) -> Differences:
        """What to `add` for two arms' scores on the same cases. `repeated` has a mask for each."""
        if self._signs:
            doubtful = None if repeated is None else repeated[0] | repeated[1]
            return Differences.of(np.sign(firsts - seconds)).doubting(doubtful, 1.0)
        if repeated is None or not isinstance(self._noise, Bounded):
            return Differences.of(firsts - seconds)
        low, high, (first, second) = self._noise.low, self._noise.high, repeated
        return Differences(
            firsts - seconds,
            np.where(first, low, firsts) - np.where(second, high, seconds),
            np.where(first, high, firsts) - np.where(second, low, seconds),
        )

    def add(
        self,
        firsts: ArrayLike,
        seconds: ArrayLike,
        counts: ArrayLike,
        differences: Differences,
        precisions: Floats | None = None,
    ) -> None:
        """The next `counts` differences of each pair, end to end. Name a pair once, either way.

        `precisions`, for the t-test alone, are proportional to 1 over each difference's variance,
        and must be fixed before it is seen.
        """
        i, j, counts = (
            np.ravel(part).astype(np.int64) for part in np.broadcast_arrays(firsts, seconds, counts)
        )
        i, j, counts = i[counts > 0], j[counts > 0], counts[counts > 0]
        if not len(counts):
            return
        columns = self._open(np.concatenate([i * self.n + j, j * self.n + i]))
        values = np.concatenate([differences.values, -differences.values]) / self._unit
        totals = self._totals[:, columns]
        step = Step(
            np.concatenate([counts, counts]),
            np.concatenate([differences.low, -differences.high]) / self._unit,
            np.ones(len(values)) if precisions is None else np.tile(precisions, 2),
            totals[0],
            totals[3],
        )
        lower = old = self._lower[columns]
        for bound, states in zip(self._bounds, self._states, strict=True):
            state = states[:, columns]
            lower = np.maximum(lower, self._unit * bound.update(state, step))
            states[:, columns] = state
        totals += np.vstack([step.counts, step.total(np.stack([values, values**2, step.values]))])
        self._totals[:, columns] = totals
        # Bounds that would cross stop short, so that two arms never beat each other.
        lower = np.minimum(lower, -np.roll(old, len(i)))
        lower = np.minimum(lower, -np.roll(lower, len(i)))
        self._lower[columns] = self._by_counting(lower, totals) if self.cases else lower

    def lower(self, firsts: ArrayLike, seconds: ArrayLike) -> Floats:
        return self._lower[self._find(firsts, seconds)]

    def wins(self, margin: float = 0.0) -> tuple[Ints, Ints]:
        return np.divmod(self._keys[self._lower[self._columns] > margin], self.n)

    def pairs(self) -> tuple[Ints, Ints]:
        """The firsts and seconds of the pairs that were fed, each both ways round."""
        return np.divmod(self._keys[:-1], self.n)

    def counts(self, firsts: ArrayLike, seconds: ArrayLike) -> Ints:
        """How many differences each pair has."""
        return np.asarray(self._totals[0, self._find(firsts, seconds)], dtype=np.int64)

    def means(self, firsts: ArrayLike, seconds: ArrayLike) -> Floats:
        """The mean differences so far, and 0 where there is none."""
        counts, sums = self._totals[:2, self._find(firsts, seconds)]
        means: Floats = self._unit * sums / np.maximum(counts, 1)
        return means

    def variances(self, firsts: ArrayLike, seconds: ArrayLike) -> Floats:
        """A guess, above 0, at the variance of one difference. The pairs borrow from each other."""
        counts, sums, squares = self._totals[:3, self._find(firsts, seconds)]
        seen = np.maximum(counts, 1)
        deviations = np.maximum(squares - sums**2 / seen, 0)
        pooled = deviations.sum() / seen.sum() if deviations.any() else 1.0
        variances: Floats = (deviations + POOLED_CASES * pooled) / (seen + POOLED_CASES)
        return self._unit**2 * variances

    def clarity(self, firsts: ArrayLike, seconds: ArrayLike, epsilon: float) -> Floats:
        """Roughly the log odds that each first is no more than `epsilon` under its second.

        It certifies nothing. The pairs with the least are those most worth another case.
        """
        counts, variances = self.counts(firsts, seconds), self.variances(firsts, seconds)
        unseen = np.maximum(1 - counts / self.cases, ROUNDING) if self.cases else 1.0
        lead = np.maximum(self.means(firsts, seconds) + epsilon, 0)
        odds = lead**2 * counts / (2 * variances * unseen)
        clarity: Floats = odds + np.log(np.maximum(counts, 1)) / 2
        return clarity

    def log_wealth(self, firsts: ArrayLike, seconds: ArrayLike, level: float = 0.0) -> Floats:
        """Of each bet that first minus second is above `level`, with a first axis for the bets.

        If it is not, each wealth is a supermartingale that starts at 1. It needs a scale or wins.
        """
        gains, staked = np.split(self._states[0][:, self._find(firsts, seconds)], 2)
        return gains - level / self._unit * staked

    @property
    def bet_weights(self) -> Floats | None:
        """The weights of the bets in `log_wealth`, which sum to 1. None if there are none."""
        bets = self._bounds[0]
        return bets.weights if isinstance(bets, Bets) else None

    def _by_counting(self, lower: Floats, totals: Floats) -> Floats:
        """Within what the rest of the list could still make of the mean, which is certain."""
        counts, sums, squares = totals[:3]
        cases = self.cases or 0
        slack = np.where(counts < cases, self.span, 0) * (cases - counts)
        rounding = ROUNDING * self._unit * np.sqrt(squares / counts)
        least, most = ((self._unit * sums + side * slack) / cases for side in (-1, 1))
        least, most = (np.where(abs(end) <= rounding, 0, end) for end in (least, most))
        return lower.clip(least, most)

    def _find(self, firsts: ArrayLike, seconds: ArrayLike) -> Ints:
        keys = np.asarray(firsts, dtype=np.int64) * self.n + np.asarray(seconds, dtype=np.int64)
        places = self._keys.searchsorted(keys)
        columns: Ints = self._columns[places] * (self._keys[places] == keys)
        return columns

    def _open(self, keys: Ints) -> Ints:
        """The columns for these keys, made where there is none."""
        places = self._keys.searchsorted(keys)
        if len(new := np.sort(keys[self._keys[places] != keys])):
            used, places = len(self._keys), self._keys.searchsorted(new)
            self._keys = np.insert(self._keys, places, new)
            self._columns = np.insert(self._columns, places, used + np.arange(len(new)))
            if len(self._keys) > len(self._lower):
                more = 0, max(len(new), used // 2)
                self._lower = np.pad(self._lower, more, constant_values=-self.span)
                self._totals = np.pad(self._totals, ((0, 0), more))
                self._states = [np.pad(state, ((0, 0), more)) for state in self._states]
            places = self._keys.searchsorted(keys)
        return self._columns[places]
