"""The pacing where an arm must be loaded to be scored. Nothing here bears on the guarantee."""

from __future__ import annotations

import numpy as np

from bestk_framework.plugin import Claims, Floats, Ints, Problem

#: A loaded arm grows by this part in a step, and by at least this many cases.
GROWTH, FEWEST_CASES = 0.08, 8
#: Where arms must be loaded again, the first pass has this many cases, and each later one brings
#: an arm to this many times what it had.
FIRST_PASS, PASS_GROWTH = 128, 4


def unknown_shares(problem: Problem) -> Floats:
    """The part of each arm's scores that takes a call."""
    shares = np.ones(problem.n)
    for arm, scores in problem.known.items():
        shares[arm] = np.isnan(scores).mean()
    return shares


def has_one_visit(problem: Problem) -> bool:
    """Whether arms are to be loaded once each. The first would use up a small budget."""
    if not (problem.resident and problem.cases):
        return False
    return _affordable(problem, unknown_shares(problem), np.zeros(problem.n)) >= problem.cases / 2


def _affordable(problem: Problem, shares: Floats, paid: Floats) -> float:
    """How many more cases the budgets allow after `paid` calls, at `shares` of a call each."""
    limits = [(problem.budget, np.ones(problem.n)), (problem.max_cost, problem.prices)]
    return min(
        (
            float((limit - paid @ prices) / (shares @ prices))
            for limit, prices in limits
            if limit and prices is not None and shares @ prices
        ),
        default=np.inf,
    )


class Visits:
    """An arm stays loaded while a claim needs it, so the first usually ends the list."""

    def __init__(self, problem: Problem, reference: int | None) -> None:
        self._problem, self._once = problem, has_one_visit(problem)
        self._unknown = unknown_shares(problem)
        self._free = self._unknown == 0
        prices = np.zeros(problem.n) if problem.prices is None else problem.prices
        self._order = np.lexsort([prices, np.arange(problem.n) != reference])
        self._loaded = self._order[:0]

    def next(self, counts: Ints, claims: Claims, limits: Ints) -> Ints:
        """How many more cases each arm gets."""
        problem, needed = self._problem, np.zeros(len(counts), dtype=bool)
        needed[claims.firsts] = needed[claims.seconds] = True
        if self._once and problem.by == "wins" and not counts.all():
            needed[self._loaded] = True  # A new leader has to meet every arm afresh.
        needed &= counts < limits
        if not needed.any():
            return np.zeros_like(counts)
        if not self._once:
            least = int(counts[needed].min())
            more = max(FIRST_PASS, PASS_GROWTH * least) - least
            room = _affordable(problem, needed * self._unknown, counts * self._unknown)
            more = int(min(more, max(room, FEWEST_CASES)))
            return np.where(needed, np.maximum(least + more - counts, 0), 0)
        turns = np.concatenate([self._loaded, self._order[~np.isin(self._order, self._loaded)]])
        self._loaded = turns[(needed & ~self._free)[turns]][: problem.resident]
        served = needed & self._free
        served[self._loaded] = True
        return np.where(served, np.maximum(GROWTH * counts, FEWEST_CASES), 0).astype(np.int64)
