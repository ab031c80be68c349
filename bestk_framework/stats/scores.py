"""Evidence about a mean, for each noise model.

A scorer turns a batch x₁…x_n of one arm and a stake λ > 0 into two numbers, such that
exp(lower − nλμ) and exp(nλμ − upper) each have expectation at most 1, given the past. Scores are
in the model's own unit: (x − origin) / unit.
"""

from __future__ import annotations

import abc
import math

import numpy as np

from ..model.noise import Bounded, Estimated, SubGaussian
from ..model.sampler import Batch, Sampler, Stopped, sum_by_arm
from ..model.vocabulary import Floats, Ints
from .differences import draws_to_see_a_loss

PILOT = 20
MOST_PILOTS = 10
#: In smaller units, squares of the largest samples would overflow.
LEAST_UNIT = 1e-40


class Scorer(abc.ABC):
    """Scores batches of arms 0 to n − 1. Call `score` first, then `add`; no arm twice in one."""

    origin = 0.0
    unit = 1.0
    #: λ₀, the boldest stake worth making.
    first_stake = 1.0
    #: How many stakes, each half the last, cover the gaps that a run can afford to resolve.
    bets = 16
    #: Whether a batch's values tell it more than their sums.
    needs_values = True

    def __init__(self, n: int) -> None:
        self.counts = np.zeros(n, dtype=np.int64)
        self.sums = np.zeros(n)

    @staticmethod
    def of(noise: Bounded | SubGaussian, n: int) -> Scorer:
        """The scorer for a declared noise model."""
        return _BoundedScorer(n, noise) if isinstance(noise, Bounded) else KnownScorer(n, noise)

    @staticmethod
    async def prepare(sampler: Sampler, n: int, delta: float = 0.05, rows: bool = False) -> Scorer:
        """The scorer for the sampler's noise model. `Estimated` draws its pilot samples here.

        `delta` sets how long it waits for an arm to vary. With `rows`, all arms get as many.
        """
        if isinstance(sampler.noise, Estimated):
            return await _EstimatedScorer.from_pilot(sampler, n, delta, rows)
        return Scorer.of(sampler.noise, n)

    @abc.abstractmethod
    def score(self, batch: Batch, stakes: Floats) -> tuple[Floats, Floats]:
        """`lower` and `upper`, a row for each row of `stakes` and a column for each arm."""

    @abc.abstractmethod
    def variances(self, arms: Ints) -> Floats:
        """The variances that the scores go by, in units squared."""

    def add(self, batch: Batch) -> None:
        """Make the batch part of the past."""
        self.counts[batch.arms] += batch.counts
        self.sums[batch.arms] += self._sums(batch)

    def means(self, arms: Ints) -> Floats:
        """The empirical means in units, and −∞ for an arm with no sample."""
        counts = self.counts[arms]
        return np.where(counts > 0, self.sums[arms] / np.maximum(counts, 1), -np.inf)

    def clip(self, bounds: Floats) -> Floats:
        """Bounds on means, in units, kept to what the model allows."""
        return bounds

    def _sums(self, batch: Batch) -> Floats:
        return (batch.sums - self.origin * batch.counts) / self.unit

    def _score_sums(
        self, batch: Batch, stakes: Floats, variance: Floats | float
    ) -> tuple[Floats, Floats]:
        gain, cost = stakes * self._sums(batch), stakes**2 * (batch.counts * variance / 2)
        return gain - cost, gain + cost


class KnownScorer(Scorer):
    needs_values = False

    def __init__(self, n: int, noise: SubGaussian) -> None:
        super().__init__(n)
        self.unit = noise.sigma

    def score(self, batch: Batch, stakes: Floats) -> tuple[Floats, Floats]:
        return self._score_sums(batch, stakes, 1.0)

    def variances(self, arms: Ints) -> Floats:
        return np.ones(len(arms))


class _BoundedScorer(Scorer):
    """E[1 + λ(x − c)] = 1 + λ(μ − c) ≤ exp(λ(μ − c)), for any c fixed before x is seen."""

    first_stake = 4.0

    def __init__(self, n: int, noise: Bounded) -> None:
        super().__init__(n)
        self.origin, self.unit = noise.low, noise.high - noise.low
        self._squares = np.zeros(n)

    def score(self, batch: Batch, stakes: Floats) -> tuple[Floats, Floats]:
        if batch.values is None:  # Hoeffding's lemma needs only the sums.
            return self._score_sums(batch, stakes, 0.25)
        arms, counts = batch.arms, batch.counts
        seen = self.counts[arms] + 1
        mean = (self.sums[arms] + 0.5) / seen
        variance = np.maximum((self._squares[arms] + 0.5) / seen - mean**2, 0.001)
        x = (batch.values - self.origin) / self.unit
        stakes = np.broadcast_to(stakes, (len(stakes), len(arms)))
        each = stakes.repeat(counts, axis=1)

        def lower(values: Floats, centre: Floats) -> Floats:
            c = np.clip(centre - stakes * variance, 0, 0.9 / stakes)
            logs = np.log1p(each * (values - c.repeat(counts, axis=1)))
            return stakes * c * counts + sum_by_arm(logs, counts)

        least = most = x
        if batch.repeated is not None:  # The call that was cut off may have given anything.
            least, most = np.where(batch.repeated, 0, x), np.where(batch.repeated, 1, x)
        return lower(least, mean), counts * stakes - lower(1 - most, 1 - mean)

    def clip(self, bounds: Floats) -> Floats:
        return bounds.clip(0, 1)

    def variances(self, arms: Ints) -> Floats:
        seen = np.maximum(self.counts[arms], 1)
        return np.maximum(self._squares[arms] / seen - (self.sums[arms] / seen) ** 2, 0)

    def add(self, batch: Batch) -> None:
        super().add(batch)
        if batch.values is None:  # x² ≤ x on the unit scale.
            self._squares[batch.arms] += self._sums(batch)
        else:
            x = (batch.values - self.origin) / self.unit
            self._squares[batch.arms] += sum_by_arm(x * x, batch.counts)


class _EstimatedScorer(Scorer):
    """A self-normalised score, with a variance that is inflated while samples are few."""

    def __init__(self, n: int, origin: float, unit: float) -> None:
        super().__init__(n)
        self.origin, self.unit = origin, unit
        self._deviations = np.zeros(n)  # Σ(x − m)²
        self._least = np.full(n, np.inf)
        self._most = np.full(n, -np.inf)

    @classmethod
    async def from_pilot(cls, sampler: Sampler, n: int, delta: float, rows: bool) -> Scorer:
        arms, pilots = np.arange(n), []
        for _ in range(MOST_PILOTS):
            pilots.append(await sampler.draw(arms, PILOT, allow_short=True))
            values = np.concatenate([_values(pilot) for pilot in pilots])
            if len(values) and np.ptp(values) > 0:
                break
        else:
            raise Stopped(
                "exhausted",
                warning="The samples do not vary, so their noise cannot be estimated. "
                "Declare it with --scale or --sigma.",
            )
        # Measured from a typical value, so that a large common offset costs no precision.
        rough = cls(n, float(np.median(values)), float(np.ptp(values)))
        for pilot in pilots:
            rough.add(pilot)
        # An arm that has shown one value may have a rare one that is far worse, or far better.
        steady = np.flatnonzero(rough._most == rough._least)
        lacking = draws_to_see_a_loss(delta / n) - PILOT * len(pilots)
        if len(steady) and lacking > 0:
            pilots.append(await sampler.draw(arms if rows else steady, lacking, allow_short=True))
            rough.add(pilots[-1])
        variances = (rough._deviations / np.maximum(rough.counts - 1, 1))[
            rough._most > rough._least
        ]
        spread = float(np.sqrt(np.median(variances))) if len(variances) else 1.0
        scorer = cls(n, rough.origin, max(rough.unit * spread, LEAST_UNIT))
        # An arm that varies far more than the typical one needs far smaller stakes.
        widest = rough.unit * math.sqrt(variances.max(initial=0)) / scorer.unit
        scorer.bets += round(math.log2(max(widest, 1)))
        for pilot in pilots:
            scorer.add(pilot)
        return scorer

    def score(self, batch: Batch, stakes: Floats) -> tuple[Floats, Floats]:
        x = (_values(batch) - self.origin) / self.unit
        squares = sum_by_arm(
            (x - self._centres(batch.arms).repeat(batch.counts)) ** 2, batch.counts
        )
        gain = stakes * self._sums(batch)
        cost = stakes**2 * (squares + 2 * batch.counts * self.variances(batch.arms)) / 6
        return gain - cost, gain + cost

    def variances(self, arms: Ints) -> Floats:
        centres = self._centres(np.arange(len(self.counts)))
        varies = self._most > self._least
        reach = np.where(varies, np.maximum(self._most - centres, centres - self._least), 0)
        typical = np.median(reach[varies]) if varies.any() else 1.0
        seen = self.counts[arms]
        inflated = self._deviations[arms] + 2 * np.maximum(reach[arms], typical) ** 2
        variances: Floats = inflated / np.maximum(seen - 2.3 * np.sqrt(seen), 1)
        return variances

    def add(self, batch: Batch) -> None:
        arms, counts = batch.arms, batch.counts
        x = (_values(batch) - self.origin) / self.unit
        before = self._centres(arms).repeat(counts)
        super().add(batch)
        after = self._centres(arms).repeat(counts)
        self._deviations[arms] += np.maximum(sum_by_arm((x - before) * (x - after), counts), 0)
        np.minimum.at(self._least, arms.repeat(counts), x)
        np.maximum.at(self._most, arms.repeat(counts), x)

    def _centres(self, arms: Ints) -> Floats:
        return self.sums[arms] / np.maximum(self.counts[arms], 1)


def _values(batch: Batch) -> Floats:
    if batch.values is None:
        raise ValueError("Estimated noise needs a batch's values, not only its sums.")
    return batch.values
