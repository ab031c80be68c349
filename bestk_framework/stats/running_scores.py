"""Each arm's running scores at a fixed set of stakes. Scores have a row for each stake."""

from __future__ import annotations

import abc

import numpy as np

from ..model.sampler import Batch
from ..model.vocabulary import Floats, Ints
from .scores import KnownScorer, Scorer


class RunningScores(abc.ABC):
    def __init__(self, scorer: Scorer, stakes: Floats) -> None:
        self.scorer, self.stakes = scorer, stakes
        #: The samples that are scored, which leaves out a pilot's.
        self.counts = np.zeros(len(scorer.counts), dtype=np.int64)

    @staticmethod
    def of(scorer: Scorer, stakes: Floats) -> RunningScores:
        return (_OfSums if isinstance(scorer, KnownScorer) else _OfScores)(scorer, stakes)

    def add(self, batch: Batch) -> None:
        self._enter(batch)
        self.scorer.add(batch)
        self.counts[batch.arms] += batch.counts

    @abc.abstractmethod
    def _enter(self, batch: Batch) -> None: ...

    @abc.abstractmethod
    def scores(self, arms: Ints) -> tuple[Floats, Floats]:
        """The sums of these arms' `lower` and `upper` scores."""

    @abc.abstractmethod
    def bounds(self, arms: Ints, thresholds: tuple[Floats, Floats]) -> tuple[Floats, Floats]:
        """The means at which the best bet on each side just reaches its threshold."""


class _OfScores(RunningScores):
    def __init__(self, scorer: Scorer, stakes: Floats) -> None:
        super().__init__(scorer, stakes)
        self._lower = np.zeros((len(stakes), len(self.counts)))
        self._upper = np.zeros_like(self._lower)

    def _enter(self, batch: Batch) -> None:
        lower, upper = self.scorer.score(batch, self.stakes)
        self._lower[:, batch.arms] += lower
        self._upper[:, batch.arms] += upper

    def scores(self, arms: Ints) -> tuple[Floats, Floats]:
        return self._lower[:, arms], self._upper[:, arms]

    def bounds(self, arms: Ints, thresholds: tuple[Floats, Floats]) -> tuple[Floats, Floats]:
        (lower, upper), staked = self.scores(arms), self.stakes * self.counts[arms]
        low = ((lower - thresholds[0]) / staked).max(axis=0)
        return low, ((upper + thresholds[1]) / staked).min(axis=0)


class _OfSums(RunningScores):
    """With a known σ the scores follow from sums and counts, which is quick for many arms."""

    def __init__(self, scorer: Scorer, stakes: Floats) -> None:
        super().__init__(scorer, stakes)
        self._sums = np.zeros(len(self.counts))

    def _enter(self, batch: Batch) -> None:
        self._sums[batch.arms] += batch.sums / self.scorer.unit

    def scores(self, arms: Ints) -> tuple[Floats, Floats]:
        gain, cost = self.stakes * self._sums[arms], self.stakes**2 / 2 * self.counts[arms]
        return gain - cost, gain + cost

    def bounds(self, arms: Ints, thresholds: tuple[Floats, Floats]) -> tuple[Floats, Floats]:
        counts = self.counts[arms]
        means, most = self._sums[arms] / counts, counts.max(initial=0)
        place: Ints | slice = slice(None)
        if most < len(arms):  # Many arms share each count.
            place, counts = counts - 1, np.arange(1, most + 1)
        below, above = (
            (self.stakes / 2 + threshold / self.stakes / counts).min(axis=0)[place]
            for threshold in thresholds
        )
        return means - below, means + above
