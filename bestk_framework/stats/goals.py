"""How a question reads the evidence. docs/method/cases.md proves the built-in goals.

An answer claims that some arms are at least as good as some others. Only a bound whose first arm
is truly the worse can mislead it, so it shares δ among as many pairs as could.
"""

from __future__ import annotations

import abc
from collections.abc import Callable
from typing import ClassVar

import attrs
import numpy as np
from numpy.typing import NDArray

from ..model.board import ACCEPTED, OPEN, REJECTED, Board
from ..model.vocabulary import Floats, Ints
from .pairs import PairBounds

#: Who beats whom is a matrix, so it is given for at most this many arms.
MOST_IN_MATRIX = 1000


@attrs.frozen(eq=False)
class Claims:
    """The answer so far. It claims that each of `firsts` leads its one of `seconds` by `levels`.

    A claim about one arm's own mean names that arm on both sides.
    """

    #: Best first, though only a question about the order vouches for that.
    selected: Ints
    #: The claims that are not yet shown, and by how much each may still be off.
    firsts: Ints
    seconds: Ints
    shortfalls: Floats
    #: Not empty if the wins allow no answer: each of these beats the next, and the last the first.
    cycle: Ints = attrs.Factory(lambda: np.zeros(0, dtype=np.int64))
    levels: Floats = attrs.Factory(lambda self: np.zeros(len(self.firsts)), takes_self=True)

    @classmethod
    def of(cls, bounds: PairBounds, selected: Ints, firsts: Ints, seconds: Ints) -> Claims:
        """That each first is as good as its second."""
        return cls(selected, firsts, seconds, -bounds.lower(firsts, seconds)).beyond(0)

    @property
    def tolerance(self) -> float:
        """No claim is off by more than this, in the units of the bounds."""
        return float(self.shortfalls.max(initial=0))

    def needed(self, epsilon: float) -> tuple[Ints, Ints]:
        """The firsts and seconds of the claims that keep the tolerance above `epsilon`."""
        short = self.beyond(epsilon)
        return short.firsts, short.seconds

    def beyond(self, epsilon: float) -> Claims:
        """With only the claims that may be off by more than `epsilon`."""
        return self.only(self.shortfalls > epsilon)

    def only(self, kept: NDArray[np.bool_]) -> Claims:
        parts = self.firsts[kept], self.seconds[kept], self.shortfalls[kept]
        return Claims(self.selected, *parts, self.cycle, self.levels[kept])


class Goal(abc.ABC):
    """What a run is to find out about n arms. It remembers which arms it has settled."""

    #: Whether it claims an order. Only then does its share of δ cover `ranks`.
    ordered = False
    #: Whether it claims only that k arms are as good as the rest. That has sharper tests.
    is_top = False
    #: Whether to take smaller steps, which overshoot by less and keep fewer workers busy.
    small_steps = False
    #: The arm that every claim compares with, if there is one.
    reference: int | None = None
    #: The bar that a mean or a lead must clear, or its size.
    level = 0.0
    #: The goal of a built-in question: `Goal.of(n, k, wins=…, order=…, epsilon=…)`.
    of: ClassVar[Callable[..., Goal]]

    def __init__(self, n: int, k: int) -> None:
        self.n, self.k = n, k
        #: For each arm, 0 while it is open, then 1 if accepted and 2 if rejected.
        self.state = np.full(n, OPEN, dtype=np.int8)

    def alpha(self, delta: float) -> float:
        """The chance of failure that each ordered pair's bound may have.

        An order shows who differs from whom, so there a tie can mislead either way round.
        """
        return delta / max(self.n * (self.n - 1) // (1 if self.ordered else 2), 1)

    def aims(self, firsts: Ints, seconds: Ints) -> Floats:
        """The level near which each pair's bound must be sharp. No guarantee rests on it."""
        return np.zeros(len(firsts))

    @abc.abstractmethod
    def read(self, bounds: PairBounds, scores: Floats) -> Claims:
        """Settle what can be settled, and give the answer that `scores` suggests.

        `scores` has a guess for each arm, higher for a better one. No guarantee rests on it.
        """

    def error(self, selected: Ints, truth: PairBounds) -> float | None:
        """By how much this answer is wrong, where the bounds are exact. None if it cannot say."""
        return None

    def in_play(self, bounds: PairBounds) -> Ints:
        """The arms that some answer may yet need more cases of. An arm that leaves stays out."""
        return self._arms(OPEN)

    def ranks(self, bounds: PairBounds) -> tuple[Ints, Ints, NDArray[np.bool_] | None]:
        """Each arm's best and worst possible rank, from 1, and whether arm i beats arm j."""
        arms, beats = np.arange(self.n), None
        best, worst = np.ones(self.n, dtype=np.int64), np.full(self.n, self.n)
        for rows in np.array_split(arms, -(-(self.n**2) // MOST_IN_MATRIX**2)):
            beats = bounds.lower(rows[:, None], arms) > 0
            best += beats.sum(axis=0)
            worst[rows] -= beats.sum(axis=1)
        best = np.where(self.state == REJECTED, np.maximum(best, self.k + 1), best)
        worst = np.where(self.state == ACCEPTED, np.minimum(worst, self.k), worst)
        return np.minimum(best, worst), worst, beats if self.n <= MOST_IN_MATRIX else None

    def narrow(self, answers: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Other evidence says that the truth is among these answers, each a mask over the arms.

        Gives those that fit what is settled, and settles the arms on which they agree.
        """
        settled = self.state != OPEN
        fit: NDArray[np.bool_] = (answers[:, settled] == (self.state[settled] == ACCEPTED)).all(1)
        if fit.any():
            self.state[answers[fit].all(axis=0)] = ACCEPTED
            self.state[~answers[fit].any(axis=0)] = REJECTED
        return fit

    def post(self, board: Board, claims: Claims) -> None:
        """Put the latest claims on the board."""
        news = np.flatnonzero(self.state != board.state)
        board.accept(news[self.state[news] == ACCEPTED])
        board.reject(news[self.state[news] == REJECTED])
        leaders = claims.selected[self.state[claims.selected] == OPEN]
        board.lead(leaders, claims.tolerance, claims.selected if self.ordered else None)
        if len(claims.cycle):
            board.name_cycle(claims.cycle)

    def _arms(self, state: int) -> Ints:
        return np.flatnonzero(self.state == state)


def best_first(arms: Ints, scores: Floats) -> Ints:
    return arms[np.argsort(-scores[arms], kind="stable")]
