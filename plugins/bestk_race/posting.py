"""A problem's question, and the posting of its answers. Every rule on pairs goes through it."""

from __future__ import annotations

import math

import numpy as np

from bestk_framework.plugin import (
    Board,
    Claims,
    Floats,
    PairBounds,
    PairTable,
    Problem,
    question_of,
)

#: Ranks take time for every pair, so among more arms they are posted only now and then.
MOST_RANKED_ALWAYS = 200


class Poster:
    def __init__(self, problem: Problem, board: Board) -> None:
        self.problem, self.board = problem, board
        self.goal = question_of(problem).goal(problem)
        self._round_ends = math.inf

    def post(self, claims: Claims, bounds: PairBounds, table: PairTable | Floats) -> bool:
        """Post what `goal` read from `bounds`, and say whether the run is over.

        `table` has the estimates, by pair or by arm. A round ends when the tolerance halves.
        """
        problem, board, tolerance = self.problem, self.board, claims.tolerance
        over = tolerance <= problem.epsilon or len(claims.cycle) > 0
        if self.goal.ordered and (problem.n <= MOST_RANKED_ALWAYS or over or board.progress_due):
            board.ranks(*self.goal.ranks(bounds))
        if (reference := self.reference(claims)) is not None:
            self._compare(reference, bounds, table)
        self.goal.post(board, claims)
        if not over and tolerance <= self._round_ends:
            if math.isfinite(self._round_ends):
                board.finish_round()
            self._round_ends = tolerance / 2
        return over

    def reference(self, claims: Claims) -> int | None:
        """The arm that the others' differences are from."""
        return int(claims.selected[0]) if self.problem.k else self.goal.reference

    def _compare(self, reference: int, bounds: PairBounds, table: PairTable | Floats) -> None:
        arms = np.arange(self.problem.n)
        if isinstance(table, PairTable):
            met = table.counts(arms, reference) > 0
            estimates = np.where(met, table.means(arms, reference), np.nan)
        else:
            estimates = table - table[reference]
        columns = np.array(
            [estimates, bounds.lower(arms, reference), bounds.upper(arms, reference)]
        )
        columns[:, reference] = 0
        self.board.compare(reference, *columns)
