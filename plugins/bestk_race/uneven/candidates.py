"""An e-process for each set of k arms that might have the highest means, where such sets are few.

Each is bet on the claim that is most likely to refute its set: that the best arm outside it is as
good as the worst inside. No person is spent on finding out which answer to bet on.
"""

from __future__ import annotations

import itertools
import math

import attrs
import numpy as np
from numpy.typing import NDArray

from bestk_framework.plugin import Claims, Floats, Goal, Ints, PairBounds, PairTable, Problem

from .answer_test import AnswerTest

#: A person takes time for each set and each claim of the answer, so their product has a limit.
MOST_CELLS = 200_000


class CandidateTest(AnswerTest):
    """It takes one difference a pair at a time, as a person gives."""

    def __init__(self, problem: Problem, table: PairTable) -> None:
        super().__init__(problem, table)
        sets = np.array(list(itertools.combinations(range(problem.n), problem.k)))
        #: These have a row for each set that is not yet refuted.
        self._members = np.zeros((len(sets), problem.n), dtype=bool)
        np.put_along_axis(self._members, sets, True, axis=1)
        self._gains = np.zeros(len(sets))
        #: The sum of the stakes on claims that each arm was a part of.
        self._staked = np.zeros(self._members.shape)
        self._scores = np.zeros(problem.n)

    @staticmethod
    def are_few(n: int, k: int) -> bool:
        return k * (n - k) <= MOST_CELLS // math.comb(n, k)

    def read(self, goal: Goal, bounds: PairBounds, scores: Floats) -> Claims:
        self._scores = scores
        self._keep(goal.narrow(self._members))
        claims = goal.read(bounds, scores)
        shortfalls = self._shortfalls(claims.firsts, claims.seconds)
        return attrs.evolve(claims, shortfalls=np.minimum(shortfalls, claims.shortfalls))

    def _shortfalls(self, firsts: Ints, seconds: Ints) -> Floats:
        """The most by which each claim can be off, over the sets that contradict it."""
        contradicts = self._members[:, seconds] & ~self._members[:, firsts]
        staked = np.minimum(self._staked[:, firsts], self._staked[:, seconds])
        with np.errstate(divide="ignore"):
            room = (self.threshold - self._gains)[:, None] / staked
        shortfalls: Floats = room.max(axis=0, initial=0, where=contradicts)
        return shortfalls

    def _bet(self, keys: Ints, values: Floats) -> None:
        if not len(keys):
            return
        outside = np.where(self._members, -np.inf, self._scores).argmax(axis=1)
        inside = np.where(self._members, self._scores, np.inf).argmin(axis=1)
        wanted, order = outside * self.problem.n + inside, keys.argsort()
        places = order.take(keys.searchsorted(wanted, sorter=order), mode="clip")
        sets = np.flatnonzero(keys[places] == wanted)
        gains, stakes = self._play(wanted[sets], values[places[sets]])
        self._gains[sets] += gains
        self._staked[sets, outside[sets]] += stakes
        self._staked[sets, inside[sets]] += stakes
        self._keep(self._gains < self.threshold)

    def _keep(self, sets: NDArray[np.bool_]) -> None:
        self._members, self._gains = self._members[sets], self._gains[sets]
        self._staked = self._staked[sets]
