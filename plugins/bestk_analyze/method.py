"""What the ways of comparing a file's items have in common: each gives bounds on pairs."""

from __future__ import annotations

import abc

import attrs
import numpy as np

from bestk_framework import InputError
from bestk_framework.plugin import ArmBounds, Floats, Ints, MatrixBounds, PairBounds, PairTable
from bestk_reading import Ratings

from .blanks import Blanks
from .intervals import Evidence
from .t_tests import Estimates, TTests

#: Pairs are kept in matrices, so beyond this many items only each item's interval is used.
MOST_PAIRED = 1_500


@attrs.frozen(eq=False, kw_only=True)
class Compared:
    """Higher is better here, whichever way the user wants it."""

    bounds: PairBounds
    #: Each item's interval, if the question is about means.
    intervals: ArmBounds | None = None
    #: The estimates of item i less item j, if they are not the differences of the means.
    leads: Floats | None = None
    #: The bets on pairs, where there are any.
    table: PairTable | None = None
    #: That the items are good, and that they are bad, where the intervals come from bets.
    evidence: tuple[Evidence, Evidence] | None = None


class Method(abc.ABC):
    """With a `reference`, only the pairs that have that item are asked about."""

    #: The figure that is shown for each item, and one that is higher for a better item.
    means: Floats
    scores: Floats
    #: The most that one row's difference is taken to be.
    span: float
    #: Whether each pair can be compared at all. None if all can.
    met: Floats | None = None
    blanks: Blanks | None = None
    #: Whether a proof must allow for missing ratings, and whether one then could prove anything.
    has_gaps = can_charge = False
    #: Whether `proven` needs a scale, and whether there is such a thing at all.
    needs_scale, can_prove = False, True
    _delta: float

    def proven(self, reference: int | None, *, charge_gaps: bool = False) -> Compared:
        """Bounds that all hold with probability 1 − δ; with `charge_gaps`, whatever is missing."""
        raise NotImplementedError

    @abc.abstractmethod
    def t_tests(self) -> tuple[TTests | None, Estimates | None]:
        """The tests of the pairs, and the estimates of each item's score, where there are such."""

    def tested(self, reference: int | None, crossed: Method | None = None) -> Compared:
        """By t-tests. `crossed` has the same ratings in other rows, which are a sample too."""
        pairs, items = self.t_tests()
        if crossed:
            other_pairs, other_items = crossed.t_tests()
            pairs = pairs and other_pairs and pairs.plus(other_pairs)
            items = items and other_items and items.plus(other_items)
        intervals = None
        if items:
            radii = items.radii(self._delta / (2 * len(self.scores)))
            intervals = ArmBounds(self.scores - radii, self.scores + radii)
        if not pairs:
            assert intervals
            return Compared(bounds=intervals, intervals=intervals)
        bounds = pairs.bounds(self._delta, reference).clip(-np.inf if items else -self.span)
        return Compared(bounds=MatrixBounds(bounds), intervals=intervals, leads=pairs.means)

    def warnings(self, selected: Ints) -> list[str]:
        """What may make a result that selects these items mislead."""
        return []


def pair_alpha(n: int, delta: float, reference: int | None) -> float:
    """Both ends of every pair that is asked about get a share."""
    return delta / max((n if reference is None else 2) * (n - 1), 1)


def check_paired(ratings: Ratings) -> None:
    if (n := len(ratings.names)) > MOST_PAIRED:
        least = int(np.sort(ratings.sizes)[-MOST_PAIRED - 1]) + 1
        raise InputError(
            f"{ratings.source} has {n:,} items, and wins are compared among at most "
            f"{MOST_PAIRED:,}. Choose fewer with --where, or with --min-ratings {least}."
        )
