"""What the rules for duels and for people share: pairs that are compared unevenly."""

from __future__ import annotations

import numpy as np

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
    """Takes in differences, posts the standings, and says which pairs are still needed."""

    def __init__(self, problem: Problem, board: Board) -> None:
        self._epsilon = problem.epsilon
        self._inquiry = Inquiry(problem, board)
        self.question = self._inquiry.question
        purses = _purses_for(problem)
        self.table = PairTable(
            problem.n,
            self.question.alpha(problem.delta * (TABLE_SHARE if purses else 1)),
            problem.noise,
            wins=problem.by == "wins",
            cases=None if problem.generalize else problem.cases,
            approximate=problem.approximate,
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
        """Bring the board, `scores`, `standing` and `over` up to date."""
        table, purses = self.table, self._purses
        self.scores = self.strengths.refit(table)
        if purses:
            self.standing = purses.read(self.question, self.scores)
        else:
            self.standing = self.question.read(table, self.scores)
        self.over = self._inquiry.post(self.standing, table, table)

    def needed(self) -> tuple[Ints, Ints, Floats]:
        """The firsts, seconds and clarity of the claims still to be shown, the least clear first.

        Among pairs that have yet to meet, those whose strengths are closest come first.
        """
        firsts, seconds = self.standing.needed(self._epsilon)
        clarity = self.table.clarity(firsts, seconds, self._epsilon)
        order = np.lexsort((self.scores[firsts] - self.scores[seconds], clarity))
        return firsts[order], seconds[order], clarity[order]
