"""The pair test: could a leader really lie below another open arm?

It weighs the two arms' evidence together, at every level where their means might be. A pair is
charged for how many arms may lie between it and the boundary, not for how many arms there are.
docs/method/independent.md has the proof, and uses these names.
"""

from __future__ import annotations

import functools
import math

import attrs
import numpy as np
from numpy.typing import NDArray

from bestk_framework.plugin import Floats, Intervals, Ints

#: With more open arms than this the test costs more time than it is likely to save samples.
MOST_ARMS = 2000
#: The levels are cut into this many cells, or finer where that may decide whether a run stops.
CELLS, FINE_CELLS = 40, 160
#: This many arms a side, the closest, are weighed one by one. The rest are lumped together.
CLOSEST = 5
#: α. A rival is dismissed once the bet that it is no rival has multiplied by 1/α.
DISMISS = 0.15
#: The part of the prior on two arms' stakes that expects them to be alike.
ALIKE_SHARE = 0.7
#: That part falls by this factor each time one stake doubles.
ALIKE_DECAY = 0.4

_LARGEST_LOG = 100.0


def rank_weights(size: int) -> Floats:
    """p(1), …, p(size): falling, and such that the arms of a side start with at most 1 in all."""
    ranks = np.arange(1.0, size + 1)
    even = min(1.0, max(0.05, 2 / size))
    weights = (1 - even) * ranks**-3 / (ranks**-3).sum() + even / size
    holders = (1 - DISMISS ** (size - ranks + 1)) / (1 - DISMISS)
    normalised: Floats = weights / (weights @ holders)
    return normalised


def alike_prior(weights: Floats) -> Floats:
    """Weights for pairs of stakes that favour equal ones, and sum to at most 1."""
    bets = np.arange(len(weights))
    apart = ALIKE_DECAY ** np.abs(bets[:, None] - bets) * (1 - ALIKE_DECAY) / (1 + ALIKE_DECAY)
    prior: Floats = apart * np.minimum.outer(weights, weights)
    return prior


@attrs.frozen(eq=False)
class _Side:
    """One side's evidence that its arms are not in a cell. The axes are arm, cell and bet.

    The last arm stands for all but the closest, with the least evidence of any of them.
    """

    wealth: Floats
    mixed: Floats
    #: Whether the arm's interval reaches the cell.
    possible: NDArray[np.bool_]
    #: Whether the arm is among `rivals`.
    counted: NDArray[np.bool_]
    #: How many of the side's arms, settled ones too, may be in the cell or beyond it.
    rivals: Ints


def _side(
    log_wealth: Floats, weights: Floats, reach: Floats, settled: Floats, edges: Floats
) -> _Side:
    """`reach` and `settled` are bounds, signed so that one of at least an edge is in its cell."""
    wealth = np.exp(np.minimum(log_wealth, _LARGEST_LOG)).transpose(1, 2, 0)
    mixed = wealth @ weights
    possible = reach[:, None] >= edges
    counted = possible & (mixed < 1 / DISMISS)
    rivals = counted.sum(axis=0) + (settled[settled >= edges.min(), None] >= edges).sum(axis=0)
    if len(reach) > CLOSEST + 1:
        least = np.where(possible[CLOSEST:], mixed[CLOSEST:], math.exp(_LARGEST_LOG)).min(axis=0)
        wealth[CLOSEST], mixed[CLOSEST], counted[CLOSEST] = 0, least, False
    kept = slice(CLOSEST + 1)
    return _Side(wealth[kept], mixed[kept], possible[kept], counted[kept], rivals)


class PairTest:
    def __init__(self, n: int, k: int, delta: float) -> None:
        self._sizes = max(n - k, 1), k
        self._delta = delta

    @functools.cached_property
    def _rank_weights(self) -> list[Floats]:
        return [rank_weights(size) for size in self._sizes]

    def tolerance(
        self,
        intervals: Intervals,
        leaders: Ints,
        others: Ints,
        accepted: Ints,
        rejected: Ints,
        cells: int = CELLS,
    ) -> float:
        """The tolerance of the answer that is `accepted` and `leaders`."""
        lower, upper, weights = intervals.lower, intervals.upper, intervals.weights
        leaders, others = leaders[lower[leaders].argsort()], others[(-upper[others]).argsort()]
        low, high = float(lower[leaders[0]]), float(upper[others[0]])
        if not 0 < high - low < math.inf:
            return math.inf
        edges = np.linspace(low, high, cells + 1)
        left, right = edges[:-1], edges[1:]
        above = intervals.evidence(leaders, right, above=True)
        below = intervals.evidence(others, left, above=False)
        lead = _side(above, weights, -lower[leaders], -lower[accepted], -right)
        rest = _side(below, weights, upper[others], upper[rejected], left)

        # The axes are a leader, its cell, another arm and that arm's cell.
        bets = len(weights)
        alike = lead.wealth.reshape(-1, bets) @ (ALIKE_SHARE * alike_prior(weights))
        wealth = (alike @ rest.wealth.reshape(-1, bets).T).reshape(-1, cells, *rest.mixed.shape)
        wealth += np.multiply.outer((1 - ALIKE_SHARE) * lead.mixed, rest.mixed)
        possible = np.logical_and.outer(lead.possible, rest.possible)

        def widest(more_bottom: int, more_top: int) -> int:
            """The most cells that a plausible pair spans, with this many more rivals."""
            bottom, top = self._rank_weights
            p = bottom.take(rest.rivals - rest.counted + more_bottom, mode="clip").T
            q = top.take(lead.rivals - lead.counted + more_top, mode="clip") * self._delta
            plausible = (wealth * p[:, :, None] * q[:, None, None, :] < 1) & possible
            lead_cells, other_cells = np.nonzero(plausible.any(axis=(0, 2)))
            return int((other_cells - lead_cells).max(initial=-1)) + 1

        span = widest(0, 0)
        if span > 0 and (misplaced := min(len(leaders), len(others)) - 1):
            span = max(widest(misplaced, 0), widest(0, misplaced))
        return span * (high - low) / cells
