"""The rule where a person is a row. docs/method/people.md proves it.

It is a function of the rows alone, taken one by one in the order that they were issued. What it
wants reaches a session late when many people are at work, and that costs people but no validity.
"""

from __future__ import annotations

import attrs
import numpy as np

from bestk_framework import Bounded
from bestk_framework.plugin import (
    Board,
    Floats,
    Ints,
    PairBounds,
    PairTable,
    Problem,
    Row,
    Sampler,
    Stopped,
    bearable_skips,
    question_of,
)

from ..uneven.pairs import UnevenPairs
from .intervals import INTERVALS_SHARE, STEADY_CROWD, OwnIntervals, WithIntervals
from .person import Comparisons, by_means, by_wins

#: Pairs are kept only if they reach to within this many places of the boundary, or across it.
REACH = 16
#: A claim's urgency falls as this power of its clarity.
FOCUS = 2.5
#: An open arm that no claim needs just now is still rated, if there is room.
LEAST_URGENCY = 1e-9
#: The first leaders are arbitrary. Among more arms than this they still go into every session, or
#: no pair would meet twice.
MOST_UNANCHORED = 32
#: No session has room for more pairs than this.
MOST_PAIRS = 1000

SKIPPED = (
    "People skipped too many ratings to allow for the worst. So two options are compared among "
    "those who rated both, who need not be like the rest, and the result is not proven."
)


class PeopleRule:
    def __init__(self, problem: Problem, sampler: Sampler, board: Board) -> None:
        self.problem, self.sampler, self.board = problem, sampler, board
        noise, n = problem.noise, problem.n
        self.scale = (noise.low, noise.high) if isinstance(noise, Bounded) else None
        self._share_delta(0.0)
        self.offered, self.skipped = np.zeros((2, n))
        #: Whether a skip counts as the worst rating that it could have been.
        self.charges = bool(self.scale or problem.by == "wins") and not problem.approximate

    async def run(self) -> None:
        is_first = True
        while not (self.evidence.over and self.problem.early_stop):
            in_play = self.evidence.goal.in_play(self.evidence.bounds)
            self._want(in_play)
            try:
                row = await self.sampler.row()
            except Stopped:
                if len(self.evidence.claims.cycle):
                    return
                raise
            if is_first and self._needs_intervals(row):
                self._share_delta(INTERVALS_SHARE)
            is_first = False
            self._take_in(row, in_play)

    def _needs_intervals(self, first: Row) -> bool:
        """Whether a session holds, beside the leaders, under half of the other arms.

        Then few people rate both of a pair. The first session rests on no rating, so this is
        decided before any is seen.
        """
        problem, question = self.problem, question_of(self.problem)
        if problem.by == "wins" or problem.drift or not (self.scale and problem.own_intervals):
            return False
        room = len(np.unique(first.arms)) - problem.k
        return question.reference is None and 2 * room < problem.n - problem.k

    def _share_delta(self, share: float) -> None:
        """Begin, with this part of δ for the arms' own intervals. With none they are only shown."""
        problem, noise = self.problem, self.problem.noise
        self.intervals, self._intervals_decide = None, share > 0
        if isinstance(noise, Bounded) and not problem.duels:
            self.intervals = OwnIntervals(problem.n, noise, problem.delta * (share or 1))
        if share:
            self.board.assume(STEADY_CROWD)
        rest = attrs.evolve(problem, delta=problem.delta * (1 - share))
        self.evidence = UnevenPairs(rest, self.board, self._tighten)

    def _tighten(self, table: PairTable, strengths: Floats) -> PairBounds:
        if not (self.intervals and self._intervals_decide):
            return table
        own, within_people = self.intervals.bounds(), self.intervals.around(strengths)
        return WithIntervals(table, own, within_people, self.problem.k)

    def _take_in(self, row: Row, in_play: Ints) -> None:
        self._count(row, in_play)
        said = self._compare(row)
        once = np.ones_like(said.firsts)
        self.evidence.add(said.firsts, said.seconds, once, said.differences, said.precisions)
        if self.intervals:
            arms = self.intervals.add(row, self.charges and self._intervals_decide)
            own = self.intervals.bounds()
            self.board.bounds(arms, own.low[arms], own.high[arms])
        self.evidence.post()

    def _want(self, in_play: Ints) -> None:
        evidence, epsilon = self.evidence, self.problem.epsilon
        needed = evidence.claims.beyond(epsilon)
        firsts, seconds = needed.firsts, needed.seconds
        clarity = evidence.table.clarity(firsts, seconds, epsilon - needed.levels)
        # An arm that few people will rate must not crowd the others out of the sessions.
        answered = 1 - self.skipped / (self.offered + 1)
        needs = answered[firsts] * answered[seconds] / (1 + clarity) ** FOCUS
        urgency = np.zeros(self.problem.n)
        np.add.at(urgency, np.concatenate([firsts, seconds]), np.tile(needs, 2))
        urgency[in_play] += LEAST_URGENCY
        if not self.offered.any() and self.problem.n <= MOST_UNANCHORED:
            urgency[:] = 1
        gaps = evidence.scores[firsts] - evidence.scores[seconds]
        most_needed = np.lexsort((gaps, -needs))[:MOST_PAIRS]
        self.board.want(urgency, np.column_stack([firsts, seconds])[most_needed])

    def _count(self, row: Row, in_play: Ints) -> None:
        """Count the ratings and the skips, and give up charging if those are too many."""
        arms = row.arms if row.rivals is None else np.concatenate([row.arms, row.rivals])
        skips = np.resize(np.isnan(row.values), len(arms))
        self.evidence.strengths.seen[np.unique(arms[~skips])] += 1
        matter = np.isin(arms, in_play)
        np.add.at(self.offered, arms[matter], 1)
        np.add.at(self.skipped, arms[matter], skips[matter])
        bearable = bearable_skips(self.offered.sum())
        if self.skipped.sum() > bearable * (self.charges or self.problem.approximate):
            self.charges = False
            self.board.doubt(SKIPPED)

    def _compare(self, row: Row) -> Comparisons:
        """The person's differences, for the pairs that were worth keeping before they came."""
        problem = self.problem
        if problem.by == "wins":
            said = by_wins(row, problem.n, self.charges)
        else:
            said = by_means(row, self.scale if self.charges else None)
        if problem.duels:
            return said
        pairs = np.stack([said.firsts, said.seconds])
        if (reference := self.evidence.goal.reference) is not None:
            return said.only(np.flatnonzero((pairs == reference).any(axis=0)))
        if not (self.evidence.goal.is_top or problem.order):
            return said
        chosen = np.isin(np.arange(problem.n), self.evidence.claims.selected)
        places = np.lexsort((-self.evidence.scores, ~chosen)).argsort()[pairs] - problem.k
        across = (places.min(axis=0) < REACH) & (problem.order | (places.max(axis=0) >= -REACH))
        return said.only(np.flatnonzero(across))
