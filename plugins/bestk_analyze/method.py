"""What the ways of comparing a file's items have in common: each gives bounds on pairs."""

from __future__ import annotations

import abc

import attrs
import numpy as np
from numpy.typing import ArrayLike

from bestk_framework import InputError
from bestk_framework.plugin import (
    ArmBounds,
    Floats,
    Ints,
    MatrixBounds,
    Noise,
    PairBounds,
    PairTable,
    Problem,
    TallyBets,
    question_of,
)
from bestk_reading import Ratings

from .blanks import Blanks
from .panel import Panel
from .t_tests import Estimates, TTests

#: Pairs are kept in matrices, so beyond this many items only each item's interval is used.
MOST_PAIRED = 1_500


@attrs.frozen(eq=False, kw_only=True)
class Compared:
    bounds: PairBounds
    #: Each item's interval, where it has a score of its own.
    intervals: ArmBounds | None = None
    #: The bets on pairs, if their wealth can be read.
    table: PairTable | None = None
    #: If the intervals are all there is: the bets on each end, and the log wealth that they need.
    evidence: tuple[TallyBets, TallyBets, float] | None = None


class Method(abc.ABC):
    """Bounds and scores are higher for a better item, whichever way the user wants it."""

    #: The figure that is shown for each item, and the one that orders the guess.
    means: Floats
    scores: Floats
    #: The most that one row's difference is taken to be.
    span: float
    #: Above 0 for each pair that can be compared at all. None if all can.
    met: Floats | None = None
    #: Whether some rows must count against a pair that they cannot compare.
    lacks_pairs = False
    #: Whether anything could be proven with the missing ratings at their worst.
    can_charge = False
    needs_scale = False
    #: The name of the model that the scores are fitted by.
    model: str | None = None

    def __init__(self, ratings: Ratings, panel: Panel | None, problem: Problem) -> None:
        if not self.needs_scale and problem.n > MOST_PAIRED:
            least = int(np.sort(ratings.sizes)[-MOST_PAIRED - 1]) + 1
            raise InputError(
                f"{ratings.source} has {problem.n:,} items, and wins are compared among at most "
                f"{MOST_PAIRED:,}. Choose fewer with --where, or with --min-ratings {least}."
            )
        question = question_of(problem)
        self.problem, self.sign = problem, -1 if problem.minimize else 1
        self._panel, self._goal = panel, question.goal(problem)
        self.blanks = Blanks.of(panel) if panel else None
        self._has_pairs = problem.n <= MOST_PAIRED and not question.uses_intervals
        #: The level that each pair's bound must reach, if any is other than 0.
        self._aims: Floats | None = None
        if self._has_pairs:
            aims = self._goal.aims(*np.divmod(np.arange(problem.n**2), problem.n))
            self._aims = aims.reshape(problem.n, -1) if aims.any() else None

    def proven(self, *, charge_gaps: bool = False) -> Compared:
        """Bounds that all hold with probability 1 − δ; with `charge_gaps`, whatever is missing."""
        raise NotImplementedError

    @abc.abstractmethod
    def t_tests(self) -> tuple[TTests | None, Estimates | None]:
        """The tests of the pairs, and the estimates of each item's score, where there are such."""

    def tested(self, crossed: Method | None = None) -> Compared:
        """By t-tests. `crossed` has the same ratings in other rows, which are a sample too."""
        (pairs, items), delta = self.t_tests(), self.problem.delta
        if crossed:
            other_pairs, other_items = crossed.t_tests()
            pairs = pairs and other_pairs and pairs.plus(other_pairs)
            items = items and other_items and items.plus(other_items)
        intervals = None
        if items:
            below, above = (items.radii(delta / (2 * self.problem.n), side) for side in (1, -1))
            intervals = ArmBounds(self.scores - below, self.scores + above)
        if not (pairs and self._has_pairs):
            assert intervals
            return Compared(bounds=intervals, intervals=intervals)
        bounds = self._bounds_of(pairs).clip(-np.inf if items else -self.span)
        return Compared(bounds=MatrixBounds(bounds), intervals=intervals)

    def leads(self, firsts: ArrayLike, seconds: ArrayLike) -> Floats:
        """The estimates of first less second, and NaN where there is none."""
        i, j = np.asarray(firsts), np.asarray(seconds)
        leads = self._leads(i, j)
        return leads if self.met is None else np.where(self.met[i, j] > 0, leads, np.nan)

    def unlike_pair(self, selected: Ints) -> tuple[int, int] | None:
        """A selected item and another whose common raters are unlike the rest, if there is one."""
        return None

    def warnings(self) -> list[str]:
        """Signs that the method does not suit the file."""
        return []

    def _leads(self, firsts: Ints, seconds: Ints) -> Floats:
        return self.scores[firsts] - self.scores[seconds]

    def _bounds_of(self, tests: TTests) -> Floats:
        """Holm's steps are about differences of 0, so other levels take Bonferroni's bounds."""
        delta = self.problem.delta
        if self._aims is None:
            return tests.bounds(delta, self._goal.reference)
        return tests.lower(self._alpha(delta), delta)

    def _table(self, delta: float, noise: Noise) -> PairTable:
        aims = None if self._aims is None else self._goal.aims
        wins = self.problem.by == "wins"
        return PairTable(self.problem.n, self._alpha(delta), noise, wins=wins, aims=aims)

    def _alpha(self, delta: float) -> float:
        """Both ends of every pair that is asked about get a share.

        Guarding only the bounds that could swap a top item for a bottom one would be cheaper, but
        would let one of several equal items stand out by luck.
        """
        n = self.problem.n
        pairs = (n if self._goal.reference is None else 2) * (n - 1)
        return min(delta / max(pairs, 1), self._goal.alpha(delta))
