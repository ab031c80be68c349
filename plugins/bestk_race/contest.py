"""What the rules for duels and for people share: pairs that are compared unevenly."""

from __future__ import annotations

from bestk_framework import Bounded
from bestk_framework.plugin import Board, Differences, Floats, Ints, PairTable, Problem

from .candidates import Candidates
from .inquiry import Inquiry
from .nomination import Nomination
from .purse import TABLE_SHARE, Purses
from .strengths import Strengths


def _purses_for(problem: Problem) -> type[Purses] | None:
    if problem.order or problem.versus is not None:
        return None  # These are asked for the bounds on each pair, which only the table gives.
    if problem.rows == "cases":
        return None  # One pair's next case may be one that another pair has shown already.
    if problem.by == "wins":
        return Nomination
    if not isinstance(problem.noise, Bounded):
        return None
    return Candidates if Candidates.are_few(problem.n, problem.k) else Nomination


class Contest:
    """Takes in differences, and posts the standings."""

    def __init__(self, problem: Problem, board: Board) -> None:
        self._by_wins = problem.by == "wins"
        self._inquiry = Inquiry(problem, board)
        self.goal = self._inquiry.goal
        purses = _purses_for(problem)
        self.table = PairTable(
            problem.n,
            self.goal.alpha(problem.delta * (TABLE_SHARE if purses else 1)),
            problem.noise,
            wins=problem.by == "wins",
            cases=None if problem.generalize else problem.cases,
            # The t-test would trust the first few people, and a purse makes it needless.
            approximate=problem.approximate and not purses,
        )
        self._purses = purses(problem, self.table) if purses else None
        self.strengths = Strengths(problem.n)
        self.post()

    def add(
        self,
        firsts: Ints,
        seconds: Ints,
        counts: Ints,
        differences: Differences,
        precisions: Floats | None = None,
    ) -> None:
        """As `PairTable.add`."""
        if self._purses:
            self._purses.bet(firsts, seconds, counts, differences)
        self.table.add(firsts, seconds, counts, differences, precisions)

    def post(self) -> None:
        """Bring the board, `scores`, `claims` and `over` up to date."""
        table = self.table
        self.scores = self.strengths.refit(table)
        if self._purses:
            self.claims = claims = self._purses.read(self.goal, self.scores)
            # By wins, ε may let an answer keep a proven loss. The purse must not depend on ε.
            if self._by_wins and (table.upper(claims.firsts, claims.seconds) < 0).any():
                self._purses = None
        if not self._purses:
            self.claims = self.goal.read(table, self.scores)
        self.over = self._inquiry.post(self.claims, table, table)
