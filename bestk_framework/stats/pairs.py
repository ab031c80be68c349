"""The evidence on pairs of arms: by how much one is better than another, at least."""

from __future__ import annotations

import abc
from collections.abc import Callable

import attrs
import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..model.noise import Bounded, Noise, SubGaussian
from ..model.vocabulary import Floats, Ints
from .differences import ROUNDING, Bets, LowerBounds, TTest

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

    def intervals(self) -> ArmBounds:
        """An interval for each arm's own mean, for a question that declares `uses_intervals`."""
        raise TypeError("These bounds are on pairs only. Declare uses_intervals on the question.")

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

    def intervals(self) -> ArmBounds:
        return self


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
        return attrs.evolve(self, low=low, high=high)


@attrs.frozen(eq=False)
class _WithScores(Differences):
    #: The first arm's own. Their range tells the t-test how far two like arms might yet differ.
    scores: Floats


class PairTable(PairBounds):
    """Bounds on the mean differences of pairs. Only pairs that were fed take memory.

    An ordered pair's bound ever fails with probability at most `alpha`, whichever pairs are fed
    when. With `wins`, differences are signs or verdicts in [−1, 1], and `noise` is not used.
    Otherwise they are in the samples' units. `cases` is the length of a finite list, which every
    pair must go through in one random order; its bounds are about that list. `approximate` adds
    the t-test, which is all there is for `Estimated` noise. `aims` is a `Goal`'s.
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
        aims: Callable[[Ints, Ints], Floats] | None = None,
    ) -> None:
        self._aims = aims
        self.n, self.alpha, self.cases, self._signs = n, alpha, cases, wins
        self._noise = noise = Bounded(0, 1) if wins else noise
        if isinstance(noise, Bounded):
            noise = Bounded(noise.low - noise.high, noise.high - noise.low)
        elif isinstance(noise, SubGaussian):  # The two arms may be opposed.
            noise = noise.scaled(2)
        self._streams = LowerBounds(alpha, noise, cases, approximate)
        self._has_t_test = isinstance(self._streams.bounds[-1], TTest)
        #: No difference is larger than this.
        self.span = self._streams.span
        # An ordered pair has a stream, found by its key. Stream 0 stands for those never fed.
        self._keys = np.array([n * n])
        self._numbers = np.zeros(1, dtype=np.int64)
        self._streams.reserve(1)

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
        values = firsts - seconds
        if repeated is None or not isinstance(self._noise, Bounded):
            return _WithScores(values, values, values, firsts)
        low, high, (first, second) = self._noise.low, self._noise.high, repeated
        return _WithScores(
            values,
            np.where(first, low, firsts) - np.where(second, high, seconds),
            np.where(first, high, firsts) - np.where(second, low, seconds),
            firsts,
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
        scores = differences.scores if isinstance(differences, _WithScores) else None
        streams = self._open(np.concatenate([i * self.n + j, j * self.n + i]))
        self._streams.add(
            streams,
            np.concatenate([counts, counts]),
            np.concatenate([differences.values, -differences.values]),
            np.concatenate([differences.low, -differences.high]),
            None if precisions is None else np.tile(precisions, 2),
            self._aims(np.concatenate([i, j]), np.concatenate([j, i])) if self._aims else None,
            np.tile(scores, 2) if scores is not None and self._has_t_test else None,
        )
        # Bounds that have crossed are swapped, so that two arms never beat each other.
        both = self._streams.lower[streams].reshape(2, -1)
        self._streams.lower[streams] = np.minimum(both, -both[::-1]).ravel()

    def lower(self, firsts: ArrayLike, seconds: ArrayLike) -> Floats:
        return self._streams.lower[self._find(firsts, seconds)]

    def wins(self, margin: float = 0.0) -> tuple[Ints, Ints]:
        return np.divmod(self._keys[self._streams.lower[self._numbers] > margin], self.n)

    def pairs(self) -> tuple[Ints, Ints]:
        """The firsts and seconds of the pairs that were fed, each both ways round."""
        return np.divmod(self._keys[:-1], self.n)

    def counts(self, firsts: ArrayLike, seconds: ArrayLike) -> Ints:
        """How many differences each pair has."""
        return np.asarray(self._streams.totals[0, self._find(firsts, seconds)], dtype=np.int64)

    def means(self, firsts: ArrayLike, seconds: ArrayLike) -> Floats:
        """The mean differences so far, and 0 where there is none."""
        counts, sums = self._streams.totals[:2, self._find(firsts, seconds)]
        means: Floats = self._streams.unit * sums / np.maximum(counts, 1)
        return means

    def is_steady(self, firsts: ArrayLike, seconds: ArrayLike) -> NDArray[np.bool_]:
        """Whether all of each pair's differences have been equal, up to rounding."""
        counts, sums, squares = self._streams.totals[:3, self._find(firsts, seconds)]
        steady: NDArray[np.bool_] = sums**2 >= (1 - ROUNDING) * counts * squares
        return steady

    def variances(self, firsts: ArrayLike, seconds: ArrayLike) -> Floats:
        """A guess, above 0, at the variance of one difference. The pairs borrow from each other."""
        counts, sums, squares = self._streams.totals[:3, self._find(firsts, seconds)]
        seen = np.maximum(counts, 1)
        deviations = np.maximum(squares - sums**2 / seen, 0)
        pooled = deviations.sum() / seen.sum() if deviations.any() else 1.0
        variances: Floats = (deviations + POOLED_CASES * pooled) / (seen + POOLED_CASES)
        return self._streams.unit**2 * variances

    def clarity(
        self, firsts: ArrayLike, seconds: ArrayLike, epsilon: float | Floats, thrift: float = 0.5
    ) -> Floats:
        """Roughly the log odds that each first is no more than `epsilon` under its second.

        It certifies nothing. The pairs with the least are those most worth another case. A pair
        with many cases is dear to move, so `thrift` times the log of its count is added.
        """
        counts, variances = self.counts(firsts, seconds), self.variances(firsts, seconds)
        unseen = np.maximum(1 - counts / self.cases, ROUNDING) if self.cases else 1.0
        lead = np.maximum(self.means(firsts, seconds) + epsilon, 0)
        odds = lead**2 * counts / (2 * variances * unseen)
        clarity: Floats = odds + thrift * np.log(np.maximum(counts, 1))
        return clarity

    def log_wealth(self, firsts: ArrayLike, seconds: ArrayLike, level: float = 0.0) -> Floats:
        """Of each bet that first minus second is above `level`, with a first axis for the bets.

        If it is not, each wealth is a supermartingale that starts at 1. It needs a scale or wins,
        and a table with no `aims`.
        """
        gains, staked = np.split(self._streams.states[0][:, self._find(firsts, seconds)], 2)
        return gains - level / self._streams.unit * staked

    @property
    def bet_weights(self) -> Floats | None:
        """The weights of the bets in `log_wealth`, which sum to 1. None if there are none."""
        bets = self._streams.bounds[0]
        return bets.weights[:, 0] if isinstance(bets, Bets) else None

    def _find(self, firsts: ArrayLike, seconds: ArrayLike) -> Ints:
        keys = np.asarray(firsts, dtype=np.int64) * self.n + np.asarray(seconds, dtype=np.int64)
        places = self._keys.searchsorted(keys)
        streams: Ints = self._numbers[places] * (self._keys[places] == keys)
        return streams

    def _open(self, keys: Ints) -> Ints:
        """The streams for these keys, made where there is none."""
        places = self._keys.searchsorted(keys)
        if len(new := np.sort(keys[self._keys[places] != keys])):
            used, places = len(self._keys), self._keys.searchsorted(new)
            self._keys = np.insert(self._keys, places, new)
            self._numbers = np.insert(self._numbers, places, used + np.arange(len(new)))
            self._streams.reserve(len(self._keys))
            places = self._keys.searchsorted(keys)
        return self._numbers[places]
