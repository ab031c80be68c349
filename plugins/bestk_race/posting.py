"""A problem's question, and the posting of its answers. Every rule on pairs goes through it."""

from __future__ import annotations

import math

import numpy as np

from bestk_framework.plugin import Board, Claims, Goal, PairBounds, PairTable, Problem

#: Ranks take time for every pair, so among more arms they are posted only now and then.
MOST_RANKED_ALWAYS = 200


class Poster:
    def __init__(self, problem: Problem, board: Board) -> None:
        self.problem, self.board = problem, board
        # Where cases pass, ε must not decide who is in a row: it may change on resuming.
        passing = problem.drift or problem.rows == "people"
        self.goal = Goal.of(
            problem.n,
            problem.k,
            wins=problem.by == "wins",
            order=problem.order,
            versus=problem.versus,
            epsilon=0.0 if passing else problem.epsilon,
        )
        self._round_ends = math.inf

    def post(self, claims: Claims, bounds: PairBounds, table: PairTable) -> bool:
        """Post what `goal` read from `bounds`, and say whether the run is over.

        `table` has the estimates. A round ends each time that the tolerance halves.
        """
        problem, board, tolerance = self.problem, self.board, claims.tolerance
        over = tolerance <= problem.epsilon or len(claims.cycle) > 0
        if problem.order and (problem.n <= MOST_RANKED_ALWAYS or over or board.progress_due):
            board.ranks(*self.goal.ranks(bounds))
        self._compare(self.reference(claims), bounds, table)
        self.goal.post(board, claims)
        if not over and tolerance <= self._round_ends:
            if math.isfinite(self._round_ends):
                board.finish_round()
            self._round_ends = tolerance / 2
        return over

    def reference(self, claims: Claims) -> int:
        """The arm that the others' differences are from."""
        return int(claims.selected[0]) if self.problem.versus is None else self.problem.versus

    def _compare(self, reference: int, bounds: PairBounds, table: PairTable) -> None:
        arms = np.arange(self.problem.n)
        met = table.counts(arms, reference) > 0
        estimates = np.where(met, table.means(arms, reference), np.nan)
        columns = np.array(
            [estimates, bounds.lower(arms, reference), bounds.upper(arms, reference)]
        )
        columns[:, reference] = 0
        self.board.compare(reference, *columns)
