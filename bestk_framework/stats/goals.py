"""The questions that the evidence on pairs can answer. docs/method/cases.md proves them.

A question claims that some arms are at least as good as some others. Only a bound whose first arm
is truly the worse can mislead it, so it shares δ among as many pairs as could.
"""

from __future__ import annotations

import abc

import attrs
import numpy as np
from numpy.typing import NDArray

from ..model.board import ACCEPTED, OPEN, REJECTED, Board
from ..model.vocabulary import Floats, Ints
from .cycles import WinGraph
from .pairs import PairBounds

#: Who beats whom is a matrix, so it is given for at most this many arms.
MOST_IN_MATRIX = 1000


@attrs.frozen(eq=False)
class Claims:
    """The answer so far. It claims that each of `firsts` is as good as its one of `seconds`."""

    #: Best first, though only a question about the order vouches for that.
    selected: Ints
    #: The claims that are not yet shown, and by how much each may still be off.
    firsts: Ints
    seconds: Ints
    shortfalls: Floats
    #: Not empty if the wins allow no answer: each of these beats the next, and the last the first.
    cycle: Ints = attrs.Factory(lambda: np.zeros(0, dtype=np.int64))

    @property
    def tolerance(self) -> float:
        """No claim is off by more than this, in the units of the bounds."""
        return float(self.shortfalls.max(initial=0))

    def needed(self, epsilon: float) -> tuple[Ints, Ints]:
        """The firsts and seconds of the claims that keep the tolerance above `epsilon`."""
        short = self.shortfalls > epsilon
        return self.firsts[short], self.seconds[short]


class Goal(abc.ABC):
    """What a run is to find out about n arms. It remembers which arms it has settled."""

    #: Whether it claims an order. Only then does its share of δ cover `ranks`.
    ordered = False

    def __init__(self, n: int, k: int) -> None:
        self.n, self.k = n, k
        #: For each arm, 0 while it is open, then 1 if accepted and 2 if rejected.
        self.state = np.full(n, OPEN, dtype=np.int8)

    @staticmethod
    def of(
        n: int,
        k: int,
        *,
        wins: bool = False,
        order: bool = False,
        versus: int | None = None,
        epsilon: float = 0.0,
    ) -> Goal:
        """The question for these settings. Only a win by more than `epsilon` bars an answer."""
        if versus is not None:
            return _Versus(n, versus)
        if wins:
            return _TopByWins(n, k, order, epsilon)
        return _Order(n, k) if order else _Top(n, k)

    def alpha(self, delta: float) -> float:
        """The chance of failure that each ordered pair's bound may have.

        An order shows who differs from whom, so there a tie can mislead either way round.
        """
        return delta / max(self.n * (self.n - 1) // (1 if self.ordered else 2), 1)

    @abc.abstractmethod
    def read(self, bounds: PairBounds, scores: Floats) -> Claims:
        """Settle what can be settled, and give the answer that `scores` suggests.

        `scores` has a guess for each arm, higher for a better one. No guarantee rests on it.
        """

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


def _ranking(arms: Ints, scores: Floats) -> Ints:
    return arms[np.argsort(-scores[arms], kind="stable")]


def _claim(bounds: PairBounds, selected: Ints, firsts: Ints, seconds: Ints) -> Claims:
    lower = bounds.lower(firsts, seconds)
    short = lower < 0
    return Claims(selected, firsts[short], seconds[short], -lower[short])


def _across(firsts: Ints, seconds: Ints) -> tuple[Ints, Ints]:
    return firsts.repeat(len(seconds)), np.tile(seconds, len(firsts))


def _within(arms: Ints) -> tuple[Ints, Ints]:
    earlier, later = np.triu_indices(len(arms), 1)
    return arms[earlier], arms[later]


class _Top(Goal):
    """The k highest means."""

    def alpha(self, delta: float) -> float:
        return delta / max(self.k * (self.n - self.k), 1)

    def read(self, bounds: PairBounds, scores: Floats) -> Claims:
        self._settle_by_count(*bounds.wins(), scores)
        arms, places = _ranking(self._arms(OPEN), scores), self._places()
        leaders, others = np.sort(arms[:places]), np.sort(arms[places:])  # Quicker to look up.
        lower = bounds.lower(leaders[:, None], others)
        self.state[leaders[(lower > 0).all(axis=1)]] = ACCEPTED
        self.state[others[(lower > 0).all(axis=0)]] = REJECTED
        selected = _ranking(np.union1d(self._arms(ACCEPTED), leaders), scores)
        rows, columns = np.nonzero(lower < 0)
        return Claims(selected, leaders[rows], others[columns], -lower[rows, columns])

    def _places(self) -> int:
        return self.k - len(self._arms(ACCEPTED))

    def _settle_by_count(self, winners: Ints, losers: Ints, scores: Floats) -> None:
        """Any arms will do to put one out or in, and not only the leaders."""
        state = self.state
        arms, places = _ranking(self._arms(OPEN), scores), self._places()
        spare = len(arms) - places
        lost = np.bincount(losers[state[winners] != ACCEPTED], minlength=self.n)[arms]
        won = np.bincount(winners[state[losers] != REJECTED], minlength=self.n)[arms]
        # Bounds that have failed may ask for more than there is room for.
        state[arms[lost >= places][::-1][:spare]] = REJECTED
        state[arms[(won >= spare) & (state[arms] == OPEN)][:places]] = ACCEPTED


class _Order(_Top):
    """The k highest means, and their order."""

    ordered = True
    alpha = Goal.alpha

    def read(self, bounds: PairBounds, scores: Floats) -> Claims:
        top = super().read(bounds, scores)
        chosen, places = top.selected, np.arange(self.k)
        # Scores may contradict a proven win, and no further case would mend that claim.
        wins = np.nonzero(bounds.lower(chosen[:, None], chosen) > 0)
        if (wins[0] > wins[1]).any():
            order = WinGraph(self.k, *wins).order(self.k, places)
            chosen = chosen if order is None else chosen[order]
        inner = _claim(bounds, chosen, *_within(chosen))
        return Claims(
            chosen,
            np.concatenate([top.firsts, inner.firsts]),
            np.concatenate([top.seconds, inner.seconds]),
            np.concatenate([top.shortfalls, inner.shortfalls]),
        )

    def in_play(self, bounds: PairBounds) -> Ints:
        arms = np.flatnonzero(self.state != REJECTED)
        beats = bounds.lower(arms[:, None], arms) > 0
        parted = (beats | beats.T).sum(axis=1) == len(arms) - 1
        return arms.compress(~parted | (self.state[arms] == OPEN))


class _TopByWins(Goal):
    """k arms that each win at least as often as they lose against each other arm.

    No chain of wins stands in for a pair, so no arm is settled before the end.
    """

    def __init__(self, n: int, k: int, ordered: bool, epsilon: float) -> None:
        super().__init__(n, k)
        self.ordered, self._epsilon = ordered, epsilon

    def read(self, bounds: PairBounds, scores: Floats) -> Claims:
        graph, ranking = self._graph(bounds), _ranking(np.arange(self.n), scores)
        found = graph.order(self.k, ranking) if self.ordered else graph.top(self.k, ranking)
        selected = ranking[: self.k] if found is None else found
        firsts, seconds = _across(selected, ranking[~np.isin(ranking, selected)])
        if self.ordered:
            firsts, seconds = np.hstack([(firsts, seconds), _within(selected)])
        claims = _claim(bounds, selected, firsts, seconds)
        return attrs.evolve(claims, cycle=graph.cycle(ranking)) if found is None else claims

    def in_play(self, bounds: PairBounds) -> Ints:
        graph, arms = self._graph(bounds), np.arange(self.n)
        hopefuls = np.flatnonzero([graph.above(arm, self.k) is not None for arm in range(self.n)])
        column = hopefuls[:, None]
        undecided = (bounds.lower(column, arms) <= 0) & (column != arms)
        undecided &= bounds.lower(arms, column) <= self._epsilon
        return np.union1d(hopefuls[undecided.any(axis=1)], arms[undecided.any(axis=0)])

    def _graph(self, bounds: PairBounds) -> WinGraph:
        return WinGraph(self.n, *bounds.wins(self._epsilon))


class _Versus(Goal):
    """The arms that are better than one of them, the reference."""

    def __init__(self, n: int, reference: int) -> None:
        super().__init__(n, 0)
        self.reference = reference
        self.state[reference] = REJECTED

    def alpha(self, delta: float) -> float:
        """Both ends count, since the result gives an interval for each difference."""
        return delta / (2 * max(self.n - 1, 1))

    def read(self, bounds: PairBounds, scores: Floats) -> Claims:
        arms, reference = self._arms(OPEN), self.reference
        above, below = bounds.lower(arms, reference), bounds.lower(reference, arms)
        self.state[arms[above > 0]] = ACCEPTED
        self.state[arms[below > 0]] = REJECTED
        # Each arm is placed on the side that leaves the less doubt.
        better = np.where(above == below, scores[arms] > scores[reference], above > below)
        better &= below < 0
        selected = _ranking(np.union1d(self._arms(ACCEPTED), arms[better]), scores)
        firsts, seconds = np.where(better, arms, reference), np.where(better, reference, arms)
        return _claim(bounds, selected, firsts, seconds)

    def in_play(self, bounds: PairBounds) -> Ints:
        return np.union1d(self._arms(OPEN), [self.reference])
