"""About how much more data would settle the answer, if the estimates stayed where they are."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from bestk_framework.plugin import Claims, Floats

from .means import ByMeans
from .method import Compared, Method
from .t_tests import Mask

#: What needs more than this many times its ratings is as good as tied.
_MOST_GROWTH = 1e9


def growth_of_items(
    by: ByMeans, comparison: Compared, claims: Claims, is_open: Mask, epsilon: float
) -> Floats:
    """How many times its ratings each item needs for its interval to clear the top k's line."""
    assert comparison.evidence
    (good, bad), n = comparison.evidence, len(by.scores)
    selected = np.isin(np.arange(n), claims.selected)
    # The line may run anywhere that leaves both of its neighbours on their own sides.
    margin = epsilon / 2
    lines = np.linspace(by.scores[~selected].max() - margin, by.scores[selected].min() + margin, 9)
    growths = (
        np.where(
            selected,
            _growth(good.against(np.full(n, line - margin)), n, by.threshold),
            _growth(bad.against(np.full(n, -line - margin)), n, by.threshold),
        )
        for line in lines[1:-1]
    )
    needs = (np.where(is_open, growth, 1.0) for growth in growths)
    return min(needs, key=lambda growth: float(growth @ by.ratings.sizes))


def growth_of_pairs(by: Method, comparison: Compared, claims: Claims, epsilon: float) -> Floats:
    """The same, for each claim that is not yet shown to be shown by its own pair."""
    (firsts, seconds), scores = claims.needed(epsilon), by.scores
    gaps = scores[firsts] - scores[seconds]
    leads = gaps if comparison.leads is None else comparison.leads[firsts, seconds]
    radii = leads - comparison.bounds.lower(firsts, seconds)
    room = leads + epsilon
    with np.errstate(divide="ignore", invalid="ignore"):
        # With too few rows to show a spread, it may be as wide as the span.
        blind = np.maximum(((leads + by.span) / room) ** 2, 2)
        needs = np.select([room <= 0, radii == np.inf], [np.inf, blind], (radii / room) ** 2)
    if (table := comparison.table) and table.bet_weights is not None:
        logs, shares = table.log_wealth(firsts, seconds, -epsilon), np.log(table.bet_weights)
        by_bets = _growth(
            lambda growth: np.logaddexp.reduce(growth * logs + shares[:, None]),
            len(firsts),
            -np.log(table.alpha),
        )
        is_by_bets = table.lower(firsts, seconds) >= comparison.bounds.lower(firsts, seconds)
        needs = np.where(is_by_bets & np.isfinite(by_bets), by_bets, np.minimum(needs, by_bets))
    growth = np.ones(len(scores))
    for items in firsts, seconds:
        np.maximum.at(growth, items, np.where(needs < _MOST_GROWTH, needs, np.inf))
    return growth


def _growth(log_wealth: Callable[[Floats], Floats], size: int, threshold: float) -> Floats:
    """The least multiples of the data at which the wealths reach the threshold."""
    few, enough = np.ones(size), np.full(size, _MOST_GROWTH)
    is_clear, is_hopeless = log_wealth(few) >= threshold, log_wealth(enough) < threshold
    for _ in range(14):
        middle = np.sqrt(few * enough)
        clears = log_wealth(middle) >= threshold
        few, enough = np.where(clears, few, middle), np.where(clears, middle, enough)
    return np.where(is_clear, 1.0, np.where(is_hopeless, np.inf, enough))
