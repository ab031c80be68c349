"""What the rules for duels and for people share: pairs that are compared unevenly."""

from __future__ import annotations

from collections.abc import Callable

from bestk_framework import Bounded
from bestk_framework.plugin import (
    Board,
    Differences,
    Floats,
    Ints,
    PairBounds,
    PairTable,
    Problem,
    question_of,
)

from ..posting import Poster
from .answer_test import TABLE_SHARE, AnswerTest
from .candidates import CandidateTest
from .nominee import NomineeTest
from .strengths import Strengths


def _test_for(problem: Problem) -> type[AnswerTest] | None:
    if not question_of(problem).is_top:
        return None  # These are asked for the bounds on each pair, which only the table gives.
    if problem.rows == "cases":
        return None  # One pair's next case may be one that another pair has shown already.
    if problem.by == "wins":
        return NomineeTest
    if not isinstance(problem.noise, Bounded):
        return None
    return CandidateTest if CandidateTest.are_few(problem.n, problem.k) else NomineeTest


class UnevenPairs:
    """Takes in differences, and posts the standings.

    `tighten` makes the bounds to read from the table and the arms' strengths. Whatever it adds
    must have a share of δ of its own.
    """

    def __init__(
        self,
        problem: Problem,
        board: Board,
        tighten: Callable[[PairTable, Floats], PairBounds] = lambda table, strengths: table,
    ) -> None:
        self._tighten = tighten
        self._by_wins = problem.by == "wins"
        self._poster = Poster(problem, board)
        self.goal = self._poster.goal
        test = _test_for(problem)
        self.table = PairTable(
            problem.n,
            self.goal.alpha(problem.delta * (TABLE_SHARE if test else 1)),
            problem.noise,
            wins=problem.by == "wins",
            cases=None if problem.generalize else problem.cases,
            # The t-test would trust the first few people, and an e-process makes it needless.
            approximate=problem.approximate and not test,
            aims=self.goal.aims,
        )
        self._test = test(problem, self.table) if test else None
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
        if self._test:
            self._test.bet(firsts, seconds, counts, differences)
        self.table.add(firsts, seconds, counts, differences, precisions)

    def post(self) -> None:
        """Bring the board, `scores`, `bounds`, `claims` and `over` up to date."""
        table = self.table
        self.scores = self.strengths.refit(table)
        self.bounds = bounds = self._tighten(table, self.scores)
        if self._test:
            self.claims = claims = self._test.read(self.goal, bounds, self.scores)
            # By wins, ε may let an answer keep a proven loss. The e-process must not depend on ε.
            if self._by_wins and (table.upper(claims.firsts, claims.seconds) < 0).any():
                self._test = None
        if not self._test:
            self.claims = self.goal.read(bounds, self.scores)
        self.over = self._poster.post(self.claims, bounds, table)
