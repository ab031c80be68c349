"""What the rules for duels and for people share: pairs that are compared unevenly."""

from __future__ import annotations

import numpy as np

from bestk_framework.plugin import Board, Differences, Floats, Ints, PairTable, Problem

from .confirmation import TABLE_SHARE, Confirmation
from .inquiry import Inquiry
from .strengths import Strengths


class Contest:
    """Takes in differences, posts the standings, and says which pairs are still needed."""

    def __init__(self, problem: Problem, board: Board) -> None:
        self._epsilon = problem.epsilon
        self._inquiry = Inquiry(problem, board)
        self.question = self._inquiry.question
        confirms = Confirmation.suits(problem)
        self.table = PairTable(
            problem.n,
            self.question.alpha(problem.delta * (TABLE_SHARE if confirms else 1)),
            problem.noise,
            wins=problem.by == "wins",
            cases=None if problem.generalize else problem.cases,
            approximate=problem.approximate,
        )
        self._confirmation = Confirmation(problem, self.table) if confirms else None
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
        if self._confirmation:
            self._confirmation.bet(firsts, seconds, counts, differences)
        self.table.add(firsts, seconds, counts, differences, precisions)

    def post(self) -> None:
        """Bring the board, `scores`, `standing` and `over` up to date."""
        table, confirmation = self.table, self._confirmation
        self.scores = self.strengths.refit(table)
        if confirmation:
            standing = self.question.read(table, confirmation.favour(self.scores))
            self.standing = confirmation.sharpen(standing)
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
