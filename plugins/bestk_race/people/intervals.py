"""Each arm's own interval, and when it may settle an arm. docs/method/people.md proves it."""

from __future__ import annotations

import attrs
import numpy as np
from numpy.typing import ArrayLike

from bestk_framework import Bounded
from bestk_framework.plugin import (
    ArmBounds,
    Batch,
    Floats,
    Intervals,
    Ints,
    PairBounds,
    PairTable,
    Row,
    Scorer,
)

from .person import averages

#: The part of δ that the intervals get, where they help the bounds on pairs.
INTERVALS_SHARE = 0.25
#: An arm's strength is taken to be known to within this many standard errors.
STRENGTH_ERRORS = 3
#: The wins that are listed are those of this many arms more than are selected.
SPARE_WINNERS = 32

STEADY_CROWD = "the crowd does not grow harsher or kinder during the study"


class OwnIntervals:
    """One rating a person and arm: their mean. All ends hold together with chance 1 − `delta`."""

    def __init__(self, n: int, scale: Bounded, delta: float) -> None:
        self._scale = scale
        self._intervals = Intervals(Scorer.of(scale, n), *[delta / (2 * n)] * 2)

    def add(self, row: Row, charges: bool) -> Ints:
        """With `charges`, a skip may have been any rating. Gives the arms that have moved."""
        ends = (self._scale.low, self._scale.high) if charges else None
        arms, _, means = averages(row.arms, row.values, ends)
        doubtful = means.low < means.high
        self._intervals.update(Batch.of(arms, np.ones_like(arms), means.values, doubtful))
        return arms

    def bounds(self) -> ArmBounds:
        return ArmBounds(self._intervals.lower, self._intervals.upper)

    def around(self, strengths: Floats) -> ArmBounds:
        """A few standard errors to each side of these. It guarantees nothing."""
        scorer = self._intervals.scorer
        counts = np.maximum(scorer.counts, 1)
        variance = np.average(scorer.variances(np.arange(len(counts))), weights=counts)
        errors = STRENGTH_ERRORS * scorer.unit * np.sqrt(variance / counts)
        return ArmBounds(strengths - errors, strengths + errors)


@attrs.frozen(eq=False)
class WithIntervals(PairBounds):
    """The better of a pair's own bound, and the one that follows from the arms' intervals.

    The latter is held back to what `within_people` supports. That can only weaken it, and keeps a
    crowd that does drift from sinking the arms that were rated late.
    """

    table: PairTable
    own: ArmBounds
    within_people: ArmBounds
    #: How many arms are selected.
    places: int

    def lower(self, firsts: ArrayLike, seconds: ArrayLike) -> Floats:
        apart = np.minimum(
            self.own.lower(firsts, seconds), self.within_people.lower(firsts, seconds)
        )
        bounds: Floats = np.maximum(self.table.lower(firsts, seconds), apart)
        return bounds

    def wins(self, margin: float = 0.0) -> tuple[Ints, Ints]:
        n = self.table.n
        best = np.argsort(-self.own.low, kind="stable")[: self.places + SPARE_WINNERS]
        rows, losers = np.nonzero(self.lower(best[:, None], np.arange(n)) > margin)
        winners, beaten = self.table.wins(margin)
        return np.divmod(np.union1d(best[rows] * n + losers, winners * n + beaten), n)
