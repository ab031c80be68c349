"""The evidence from arms that go through the same cases in one order, each at its own pace."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from ..model.algorithm import Problem
from ..model.noise import Bounded, Noise, SubGaussian
from ..model.sampler import Batch, sum_by_arm
from ..model.vocabulary import Flags, Floats, Ints
from .differences import LowerBounds
from .goals import Goal
from .pairs import ArmBounds, PairBounds, PairTable

#: The scale is cut into this many cells for the bets on an arm's own mean.
CELLS = 10
#: The arms' own intervals get at least this part of δ, and their lower ends this part of that.
LEAST_OWN_SHARE, LOWER_SHARE = 0.1, 0.1
#: Pairs are fed in blocks of about this many differences, to keep memory small.
BLOCK = 50_000


def shares(n: int, k: int, delta: float) -> tuple[float, float, float]:
    """δ split into the pairs' part, each bottom arm's lower bound's and each top arm's upper.

    The pairs' part is spread over k(n − k) bounds and the upper ends' over only k, so the more arms
    there are, the more the arms' own intervals are worth.
    """
    own = delta * max(1 - (n - k) ** -0.4, LEAST_OWN_SHARE)
    lowers = own * max(LOWER_SHARE, 0.5 / (n - k))
    return delta - own, lowers / (n - k), (own - lowers) / k


def _runs(starts: Ints, counts: Ints) -> Ints:
    """`counts` consecutive numbers from each of `starts`, end to end."""
    numbers: Ints = (starts - counts.cumsum() + counts).repeat(counts) + np.arange(counts.sum())
    return numbers


class _Scores:
    """Every arm's scores so far. Each arm has a stretch of one array, and moves when it is full."""

    def __init__(self, n: int) -> None:
        self.counts = np.zeros(n, dtype=np.int64)
        self._starts, self._room = np.zeros((2, n), dtype=np.int64)
        self.sums = np.zeros(n)
        self._used = 0
        self._values = np.zeros(0)
        self._repeated = np.zeros(0, dtype=bool)
        self.any_repeated = False

    def add(self, arms: Ints, counts: Ints, values: Floats, repeated: Flags | None) -> None:
        after = self.counts[arms] + counts
        if (full := after > self._room[arms]).any():
            self._move(arms[full], 2 * after[full])
        places = _runs(self._starts[arms] + self.counts[arms], counts)
        self._values[places] = values
        if repeated is not None:
            self._repeated[places], self.any_repeated = repeated, True
        self.counts[arms] = after
        self.sums[arms] += sum_by_arm(values, counts)

    def read(self, arms: Ints, firsts: Ints, counts: Ints) -> tuple[Floats, Flags]:
        """`counts` scores of each arm from its case `firsts` on, and which were repeated."""
        places = _runs(self._starts[arms] + firsts, counts)
        return self._values[places], self._repeated[places]

    def _move(self, arms: Ints, room: Ints) -> None:
        old = _runs(self._starts[arms], self.counts[arms])
        self._starts[arms], self._room[arms] = self._used + room.cumsum() - room, room
        self._used += int(room.sum())
        if self._used > len(self._values):
            more = 0, 2 * self._used - len(self._values)
            self._values, self._repeated = np.pad(self._values, more), np.pad(self._repeated, more)
        new = _runs(self._starts[arms], self.counts[arms])
        self._values[new], self._repeated[new] = self._values[old], self._repeated[old]


class _OwnBounds:
    """An interval for each arm's mean, which closes on it at the end of a list."""

    def __init__(self, n: int, noise: Noise, cases: int | None, alphas: list[float]) -> None:
        self._middle = 0.0
        if isinstance(noise, Bounded):
            self._middle = (noise.low + noise.high) / 2
            noise = Bounded(-noise.sigma, noise.sigma)
        self._ends = [LowerBounds(alpha, noise, cases, False, CELLS) for alpha in alphas]
        for end in self._ends:
            end.reserve(n)

    def add(self, arms: Ints, counts: Ints, values: Floats, repeated: Flags | None) -> None:
        for end, sign in zip(self._ends, (1, -1), strict=True):
            worst = signed = sign * (values - self._middle)
            if repeated is not None and np.isfinite(end.span):
                worst = np.where(repeated, -end.span, signed)
            end.add(arms, counts, signed, worst, scores=signed)

    def intervals(self) -> ArmBounds:
        low, high = self._middle + self._ends[0].lower, self._middle - self._ends[1].lower
        return ArmBounds(np.minimum(low, high), np.maximum(low, high))


class CaseEvidence(PairBounds):
    """Bounds on pairs of arms whose s-th samples belong together, with all of `problem.delta`.

    A pair is compared on the cases that both have, once it is named to `catch_up`. Any rule may
    decide which arm gets more cases and which pairs are compared.
    """

    def __init__(self, problem: Problem, goal: Goal) -> None:
        n, noise, wins = problem.n, problem.noise, problem.by == "wins"
        cases = None if problem.generalize else problem.cases
        declared = isinstance(noise, Bounded | SubGaussian)
        #: Whether the arms' own intervals count too. Otherwise they are only to be shown.
        self.by_arms = declared and goal.is_top and not (wins or problem.drift)
        delta, alphas = problem.delta, [problem.delta / (2 * n)] * 2
        if self.by_arms:
            delta, *alphas = shares(n, problem.k, delta)
        self._own = _OwnBounds(n, noise, cases, alphas) if declared or not wins else None
        #: An interval for each arm's mean. There is none by wins with no noise model.
        self.arms = ArmBounds(np.full(n, -np.inf), np.full(n, np.inf))
        self._rounding = 0.0
        if isinstance(noise, SubGaussian) and problem.rows is None:
            noise = noise.scaled(0.5**0.5)  # Independent arms are not opposed.
        self.pairs = PairTable(
            n,
            goal.alpha(delta),
            noise,
            wins=wins,
            cases=cases,
            approximate=problem.approximate,
            aims=goal.aims,
        )
        self._scores = _Scores(n)
        #: How many cases each arm has.
        self.counts = self._scores.counts

    def add(self, batch: Batch) -> None:
        """Take in the next scores of some arms."""
        if batch.values is None or not len(batch.values):
            return
        some = batch.counts > 0
        news = batch.arms[some], batch.counts[some], batch.values, batch.repeated
        self._scores.add(*news)
        if self._own:
            self._own.add(*news)
            self.arms = self._own.intervals()
            self._rounding = max(self._rounding, 1e-12 * float(abs(batch.values).max()))

    def catch_up(self, firsts: ArrayLike, seconds: ArrayLike) -> bool:
        """Compare these pairs on all the cases that both have. Says whether any was new."""
        i, j = (np.ravel(arms) for arms in np.broadcast_arrays(firsts, seconds))
        i, j = np.divmod(
            np.unique(np.minimum(i, j) * self.pairs.n + np.maximum(i, j)), self.pairs.n
        )
        seen = self.pairs.counts(i, j)
        new = (np.minimum(self.counts[i], self.counts[j]) - seen) * (i != j)
        behind = np.flatnonzero(new)
        if not len(behind):
            return False
        # A pair's own numbers take as much memory as a few differences do.
        blocks = np.flatnonzero(np.diff((new[behind] + 4).cumsum() // BLOCK)) + 1
        for block in np.split(behind, blocks):
            self._feed(i[block], j[block], seen[block], new[block])
        return True

    def means(self) -> Floats:
        """Each arm's mean on its own cases, and 0 if it has none."""
        return self._scores.sums / np.maximum(self.counts, 1)

    def scores(self, anchor: int | None = None) -> Floats:
        """Each arm's mean lead over `anchor`, by default an arm with the most cases."""
        arms = np.arange(self.pairs.n)
        anchor = int(self.counts.argmax()) if anchor is None else anchor
        self.catch_up(arms, anchor)
        return self.pairs.means(arms, anchor)

    def lower(self, firsts: ArrayLike, seconds: ArrayLike) -> Floats:
        lower = self.pairs.lower(firsts, seconds)
        if not self.by_arms:
            return lower
        # Rounding must not part two arms that tie on a whole list.
        return np.maximum(lower, self.arms.lower(firsts, seconds) - self._rounding)

    def intervals(self) -> ArmBounds:
        return self.arms

    def wins(self, margin: float = 0.0) -> tuple[Ints, Ints]:
        return self.pairs.wins(margin)

    def _feed(self, firsts: Ints, seconds: Ints, seen: Ints, new: Ints) -> None:
        (x, x_repeated), (y, y_repeated) = (
            self._scores.read(arms, seen, new) for arms in (firsts, seconds)
        )
        repeated = (x_repeated, y_repeated) if self._scores.any_repeated else None
        self.pairs.add(firsts, seconds, new, self.pairs.differences(x, y, repeated))
