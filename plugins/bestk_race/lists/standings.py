"""Where each arm stands on the list: its losses, the bounds on their total, and a guess at it."""

from __future__ import annotations

import math

import numpy as np

from bestk_framework.plugin import Batch, Draws, Floats, Ints, Problem, TotalBounds

from .predictions import MOST_LIKENED, LossModel, Seen

#: The bounds that can let a worse arm in get at least this part of δ.
LEAST_LOWER_SHARE = 0.1
#: Before its first draw, the guess at an arm's mean loss has this standard error.
FIRST_ERROR = 0.15


def shares(live: int, k: int, delta: float) -> tuple[float, float]:
    """The chances of failure for the bounds that put an arm out, and for those that let it in.

    Of `live` arms with scores to come, at most k can be misled by the first, and only the rest by
    the second. The first is never the smaller, so that is the worst case.
    """
    if live <= k:
        return (delta / max(live, 1),) * 2
    lower = delta / live * max(LEAST_LOWER_SHARE, 1 / live)
    return (delta - lower * (live - k)) / k, lower


class Standings:
    """All in losses: 0 for the best score of the scale and 1 for the worst, summed over cases."""

    def __init__(self, problem: Problem, cases: int, high: float, span: float) -> None:
        n, self.cases, self._high, self.span = problem.n, cases, high, span
        nothing: Seen = np.zeros(0, dtype=np.int64), np.zeros(0)
        self._known, self._drawn = [nothing] * n, [nothing] * n
        for arm, scores in problem.known.items():
            own = np.flatnonzero(~np.isnan(scores))
            self._known[arm] = own, (high - scores[own]) / span
        #: How many cases each arm has been called on, and how many it has no score on.
        self.counts = np.zeros(n, dtype=np.int64)
        self.left = np.array([cases - len(own) for own, _ in self._known])
        self._sums = np.array([math.fsum(losses) for _, losses in self._known])
        alphas = shares(int(np.count_nonzero(self.left)), problem.k, problem.delta)
        self._bounds = TotalBounds(self._sums, cases - self.left, cases, alphas)
        best = [arm for arm in self._sums.argsort(kind="stable") if not self.left[arm]]
        guides = [self._known[arm] for arm in best[:MOST_LIKENED]]
        partial = [self._known[arm] for arm in problem.known if self.left[arm]]
        self._model = LossModel(n, cases, guides + partial)
        for guide in guides:
            self._model.liken_to(*guide)
        #: A guess at each total, and its standard error.
        self.totals = self._sums + self.left * self.predict(0).mean()
        self.errors = FIRST_ERROR * self.left
        self._bound()

    def means(self, totals: Floats) -> Floats:
        """These totals as mean scores."""
        return self._high - self.span * (totals / self.cases)

    def unscored(self, arm: int, but: Ints | None = None) -> Ints:
        gaps = np.ones(self.cases, dtype=bool)
        gaps[self._known[arm][0]] = gaps[self._drawn[arm][0]] = False
        gaps[[] if but is None else but] = False
        return np.flatnonzero(gaps)

    def predict(self, arm: int) -> Floats:
        """Known scores may have been picked for their values, so an arm's own tell little."""
        return self._model.predict(arm, *self._drawn[arm])

    def add(self, batch: Batch, draws: list[Draws], aims: Floats) -> None:
        """`draws` has those of each arm of the batch. `aims` has a column for every arm."""
        if batch.values is None or not len(batch.values):
            return
        losses, some = (self._high - batch.values) / self.span, batch.counts > 0
        arms, counts = batch.arms[some], batch.counts[some]
        self._bounds.add(arms, counts, Draws.joined(draws), losses, batch.repeated, aims[:, arms])
        self.counts[arms] += counts
        self.left[arms] -= counts
        pieces = np.split(losses, batch.counts.cumsum()[:-1])
        for arm, own, new in zip(batch.arms.tolist(), draws, pieces, strict=True):
            self._drawn[arm] = _joined(self._drawn[arm], (own.cases, new))
            self._sums[arm] += new.sum()
        for arm in arms[self.left[arms] == 0]:
            cases, losses = _joined(self._known[arm], self._drawn[arm])
            self._sums[arm] = math.fsum(losses)  # So that a tie does not depend on the order.
            self._model.liken_to(cases, losses)
        self._model.fit(self._drawn)
        for arm in arms.tolist():
            rest = self.predict(arm)[self.unscored(arm)]
            self.totals[arm] = self._sums[arm] + rest.sum()
            self.errors[arm] = math.sqrt(
                rest @ (1 - rest) * (1 + len(rest) / (self.counts[arm] + 4))
            )
        self._bound()

    def _bound(self) -> None:
        """Set the least and the most that each total can be. A complete arm's is as stored."""
        ends = np.sort([self._bounds.lower[0], self.cases - self._bounds.lower[1]], axis=0)
        self.least, self.most = np.where(self.left > 0, ends, self._sums)
        self.totals = self.totals.clip(self.least, self.most)


def _joined(first: Seen, second: Seen) -> Seen:
    return np.concatenate([first[0], second[0]]), np.concatenate([first[1], second[1]])
