"""A question, put once to the bounds from a file."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import compress
from typing import Any, Literal

import attrs
import numpy as np

from bestk_framework import ArmResult, Bounded
from bestk_framework.plugin import ArmBounds, Claims, Floats, Goal, Ints, question_of

from .method import Compared, Method
from .t_tests import BARELY

OPEN, ACCEPTED, REJECTED = range(3)
_STATES: tuple[Literal["open", "accepted", "rejected"], ...] = ("open", "accepted", "rejected")


@attrs.frozen(eq=False)
class Verdicts:
    method: Method
    compared: Compared
    goal: Goal
    claims: Claims
    #: For each item: open, accepted or rejected.
    states: Ints
    #: Over all the items, how many others each is shown to beat.
    wins: int

    @classmethod
    def of(cls, method: Method, compared: Compared) -> Verdicts:
        problem, bounds = method.problem, compared.bounds
        goal, n, k = question_of(problem).goal(problem), problem.n, problem.k
        if isinstance(bounds, ArmBounds):
            won = np.sort(bounds.high).searchsorted(bounds.low, "left")
            lost = n - np.sort(bounds.low).searchsorted(bounds.high, "right")
        else:
            won, lost = (np.bincount(side, minlength=n) for side in bounds.wins())
        # Among the best k, an item is in if it beats n − k others, and out if k others beat it.
        counted = np.select([won >= n - k, lost >= k], [ACCEPTED, REJECTED], OPEN)
        is_counted = goal.is_top or goal.ordered
        if is_counted and problem.by == "mean":
            goal.state[:] = counted
        claims, states = goal.read(bounds, method.scores), goal.state.astype(np.int64)
        if goal.reference is not None and method.met is not None:
            has_met = method.met[claims.selected, goal.reference] > 0
            claims = attrs.evolve(claims, selected=claims.selected[has_met])
        sides = np.where(np.isin(np.arange(n), claims.selected), ACCEPTED, REJECTED)
        if not len(claims.cycle):
            states = np.where(is_counted & (counted == sides), counted, states)
            states = states if claims.tolerance else sides
        return cls(method, compared, goal, claims, states, int(won.sum()))

    @property
    def settled(self) -> int:
        """How many items have a verdict. One that the others are held against needs none."""
        return int((self.states != OPEN).sum()) - (self.goal.reference is not None)

    @property
    def status(self) -> Literal["cycle", "certified", "exhausted"]:
        if len(self.claims.cycle):
            return "cycle"
        return "certified" if self.tolerance <= self.method.problem.epsilon else "exhausted"

    @property
    def tolerance(self) -> float:
        return min(self.claims.tolerance, self._span if self.method.needs_scale else math.inf)

    def say_as_much_as(self, other: Verdicts) -> bool:
        return bool((self.states == other.states).all()) and self.status == other.status

    @property
    def _span(self) -> float:
        problem = self.method.problem
        if problem.by == "wins":
            return 1.0
        return 2 * problem.noise.sigma if isinstance(problem.noise, Bounded) else math.inf

    def arms(self, sizes: Ints, factors: Floats) -> Iterator[ArmResult]:
        """In the user's units and sign. The ratings were multiplied by `factors`."""
        method, bounds, problem = self.method, self.compared.bounds, self.method.problem
        names, n, sign, noise = problem.names, problem.n, method.sign, problem.noise
        columns: dict[str, Any] = {"lower": [None] * n, "upper": [None] * n}
        if intervals := self.compared.intervals:
            ends = np.array([intervals.low, intervals.high])
            ends = ends.clip(noise.low, noise.high) if isinstance(noise, Bounded) else ends
            columns["lower"], columns["upper"] = map(_figures, sign * ends[::sign] / factors)
        if self.goal.ordered or (method.model and self.goal.is_top):
            best, worst, beats = self.goal.ranks(bounds)
            columns |= {"rank_best": best.tolist(), "rank_worst": worst.tolist()}
            if beats is not None:
                columns["beats"] = [list(compress(names, row)) for row in beats]
        if (other := self.goal.reference) is not None:
            items, span = np.arange(n), self._span
            ends = np.array([bounds.lower(items, other), bounds.upper(items, other)])
            figures = sign * np.array([method.leads(items, other), *ends.clip(-span, span)[::sign]])
            figures[:, other] = math.nan
            keys = "difference", "difference_lower", "difference_upper"
            columns |= dict(zip(keys, map(_figures, figures), strict=True))
        if problem.prices is not None:
            columns["price"] = problem.prices.tolist()
        selected = set(self.claims.selected.tolist())
        for i, name in enumerate(names):
            yield ArmResult(
                name=name,
                selected=i in selected,
                state=_STATES[self.states[i]],
                samples=int(sizes[i]),
                failures=0,
                mean=float(method.means[i] / factors[i]),
                **{key: column[i] for key, column in columns.items()},
            )


def _figures(values: Floats) -> list[float | None]:
    plain = np.where(abs(values) <= BARELY, 0.0, values).tolist()
    return [value if math.isfinite(value) else None for value in plain]
