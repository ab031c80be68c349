"""About how much more data would settle the answer, if the estimates stayed where they are."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from bestk_framework.plugin import Claims, Floats

from .verdicts import OPEN, Verdicts

#: What needs more than this many times its ratings is as good as tied.
_MOST_GROWTH = 1e9


def growth(verdicts: Verdicts) -> Floats | None:
    """How many times its ratings each item needs. None if no number is likely to do."""
    problem = verdicts.method.problem
    if verdicts.status != "exhausted":
        return np.ones(problem.n) if verdicts.status == "certified" else None
    if verdicts.goal.is_top and verdicts.compared.evidence:
        times = _of_items(verdicts, problem.epsilon)
    else:
        times = _of_claims(verdicts, verdicts.claims.beyond(problem.epsilon), problem.epsilon)
    return times if np.isfinite(times).all() else None


def _of_items(verdicts: Verdicts, epsilon: float) -> Floats:
    """For each open item's interval to clear a line under the top k."""
    assert verdicts.compared.evidence
    (good, bad, threshold), scores = verdicts.compared.evidence, verdicts.method.scores
    n = len(scores)
    selected = np.isin(np.arange(n), verdicts.claims.selected)
    # The line may run anywhere that leaves both of its neighbours on their own sides.
    margin = epsilon / 2
    lines = np.linspace(scores[~selected].max() - margin, scores[selected].min() + margin, 9)
    growths = (
        np.where(
            selected,
            _to_reach(good.against(np.full(n, line - margin)), n, threshold),
            _to_reach(bad.against(np.full(n, -line - margin)), n, threshold),
        )
        for line in lines[1:-1]
    )
    needs = (np.where(verdicts.states == OPEN, growth, 1.0) for growth in growths)
    return min(needs, key=lambda growth: float(growth @ good.sizes))


def _of_claims(verdicts: Verdicts, claims: Claims, epsilon: float) -> Floats:
    """For each claim to be shown by its own pair, or by its own item's interval."""
    method, compared = verdicts.method, verdicts.compared
    firsts, seconds = claims.firsts, claims.seconds
    room = np.nan_to_num(method.leads(firsts, seconds) - claims.levels, nan=-np.inf)
    with np.errstate(divide="ignore", invalid="ignore"):
        if own := compared.intervals:  # A claim about one mean rests on one end of its interval.
            ends = np.where(np.isin(firsts, claims.selected), own.low[firsts], own.high[firsts])
            clear = abs(method.scores[firsts] - ends) - claims.shortfalls
            room = np.where(firsts == seconds, np.nan_to_num(clear, nan=method.span), room)
        radii, room = room + claims.shortfalls, room + epsilon
        # With too few rows to show a spread, it may be as wide as the span.
        blind = np.maximum(((room - epsilon + method.span) / room) ** 2, 2)
        needs = np.select([room <= 0, radii == np.inf], [np.inf, blind], (radii / room) ** 2)
    if (table := compared.table) and table.bet_weights is not None:
        logs, shares = table.log_wealth(firsts, seconds, -epsilon), np.log(table.bet_weights)
        by_bets = _to_reach(
            lambda growth: np.logaddexp.reduce(growth * logs + shares[:, None]),
            len(firsts),
            -np.log(table.alpha),
        )
        is_by_bets = table.lower(firsts, seconds) >= compared.bounds.lower(firsts, seconds)
        needs = np.where(is_by_bets & np.isfinite(by_bets), by_bets, np.minimum(needs, by_bets))
    times = np.ones(method.problem.n)
    for items in firsts, seconds:
        np.maximum.at(times, items, np.where(needs < _MOST_GROWTH, needs, np.inf))
    return times


def _to_reach(log_wealth: Callable[[Floats], Floats], size: int, threshold: float) -> Floats:
    """The least multiples of the data at which the wealths reach the threshold."""
    few, enough = np.ones(size), np.full(size, _MOST_GROWTH)
    is_clear, is_hopeless = log_wealth(few) >= threshold, log_wealth(enough) < threshold
    for _ in range(14):
        middle = np.sqrt(few * enough)
        clears = log_wealth(middle) >= threshold
        few, enough = np.where(clears, few, middle), np.where(clears, middle, enough)
    return np.where(is_clear, 1.0, np.where(is_hopeless, np.inf, enough))
