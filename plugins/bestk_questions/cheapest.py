"""Which is the cheapest arm within a margin of the best? docs/method/margins.md proves it."""

from __future__ import annotations

from typing import ClassVar

import attrs
import click
import numpy as np

from bestk_framework import ArmResult, InputError
from bestk_framework.plugin import (
    Claims,
    Description,
    Floats,
    Goal,
    Ints,
    PairBounds,
    Problem,
    Question,
    ResultData,
    named,
    within,
)

from .margin import MARGIN, R, check_size, checked_margin

#: Every pair's bound is read at each step.
MOST_ARMS = 1500
#: A lead that is within this part of the margin is at the margin, but for rounding.
ROUNDING = 1e-9
OPEN, REJECTED = 0, 2


@attrs.frozen
class Cheapest(Question):
    name = "cheapest"
    help = "Which is the cheapest arm that is within a margin of the best?"
    params: ClassVar = [
        click.Option(
            ["--cheapest"],
            is_flag=True,
            default=None,
            help="In place of -k: the cheapest arm within --margin of the best. It needs --cost.",
        ),
        MARGIN,
    ]
    uses_prices = True

    cheapest: bool
    margin: float | str = attrs.field(converter=checked_margin)

    @property
    def places(self) -> int:
        return 1

    def check(self, problem: Problem) -> None:
        if self.cheapest is not True:
            raise InputError(f"cheapest must be True or False, not {self.cheapest!r}.")
        if isinstance(self.margin, str) or self.margin < 0:
            raise InputError("With --cheapest, give --margin in the scores' units, as 0 or more.")
        if problem.prices is None:
            raise InputError("--cheapest needs each arm's price. Give --cost NAME=X for each.")
        if problem.by == "wins":
            raise InputError(
                "--cheapest needs a best arm to measure from, and wins can go in a circle. Give "
                "each arm a score, and compare by means."
            )
        check_size(self.margin, problem)
        if problem.n > MOST_ARMS:
            raise InputError(f"--cheapest takes at most {MOST_ARMS:,} arms, not {problem.n:,}.")

    def goal(self, problem: Problem) -> Goal:
        assert problem.prices is not None
        return CheapestGoal(problem.prices, float(self.margin), problem.epsilon)

    def describe(self, result: ResultData, noun: str) -> Description:
        name, best = f'"{result.selected[0]}"', "lowest" if result.minimize else "best"
        near = f"within {self.margin:g} of the {best}" if self.margin else f"as good as the {best}"
        asked = f"the cheapest of {len(result.arms):,} that is {near}"
        claim = f"{name} is {asked}"
        if result.epsilon:  # The tolerance is on the margin, and not on the price.
            claim += f", with that margin{within(result)}"
        others = self._alternatives(result)
        tie = f"Not ruled out at the same price: {named(others, noun, 'other')}."
        return Description(
            asked=asked,
            headline=asked + " so far" * (result.status != "certified"),
            claim=claim if result.has_claim else None,
            guess=name,
            tie=tie if others else None,
            alternatives=others,
            weighs_prices=True,
        )

    def record(self, result: R) -> R:
        others = set(self._alternatives(result))
        arms = [attrs.evolve(a, state="open") if a.name in others else a for a in result.arms]
        return super().record(attrs.evolve(result, arms=arms))

    def _alternatives(self, result: ResultData) -> list[str]:
        """The arms that cost what a final answer does, and are not shown to be too far behind."""
        if result.status != "certified":
            return []
        answer = next(arm for arm in result.arms if arm.selected)
        limit = -float(self.margin) * (1 + ROUNDING)
        return [
            arm.name
            for arm in result.arms
            if arm is not answer and arm.price == answer.price
            if _most_ahead(arm, answer, result) >= limit
        ]


def _most_ahead(arm: ArmResult, answer: ArmResult, result: ResultData) -> float:
    """A bound on its lead. An analysis has no differences, but its intervals hold at once."""
    ends = [arm.difference_lower, arm.difference_upper]
    if result.is_analysis:
        pairs = (arm.lower, answer.upper), (arm.upper, answer.lower)
        ends = [None if own is None or other is None else own - other for own, other in pairs]
    best = ends[not result.minimize]
    return np.inf if best is None else -best if result.minimize else best


class CheapestGoal(Goal):
    """The answer is within the margin of every arm that may be the best, and no cheaper one is."""

    small_steps = True

    def __init__(self, prices: Floats, margin: float, epsilon: float) -> None:
        super().__init__(len(prices), 1)
        self._prices, self.level, self._epsilon = prices, margin, epsilon
        #: Shown not to be the best, and shown to be within the margin of it.
        self._beaten, self._good = np.zeros((2, self.n), dtype=bool)

    def alpha(self, delta: float) -> float:
        return delta / max(self.n * (self.n - 1), 1)

    def aims(self, firsts: Ints, seconds: Ints) -> Floats:
        """An arm must keep up with those that cost as much or more, and leave the rest behind."""
        return np.where(self._prices[firsts] > self._prices[seconds], self.level, -self.level)

    def read(self, bounds: PairBounds, scores: Floats) -> Claims:
        arms, prices, margin = np.arange(self.n), self._prices, self.level
        slack = ROUNDING * margin
        lower = np.array(bounds.lower(arms[:, None], arms))
        np.fill_diagonal(lower, 0)
        behind = lower.max(axis=0)
        # Bounds that have failed may leave nobody.
        if not (beaten := self._beaten | (behind > 0)).all():
            self._beaten = beaten
            self.state[behind > margin + slack] = REJECTED
        rivals, is_open = np.flatnonzero(~self._beaten), self.state == OPEN
        too_low = -margin - slack - lower[:, rivals]
        self._good |= is_open & (too_low <= 0).all(axis=1)
        # An arm exactly at the margin is within it, so that shortfall must stay above 0.
        too_close = np.where(is_open, np.maximum(margin + slack - behind, slack or 1e-100), 0)

        best = rivals[scores[rivals].argmax()]
        hopeful = np.flatnonzero(is_open & (self._good | (scores >= scores[best] - margin - slack)))
        # Any answer whose claims are all shown will do, also if the estimates prefer another.
        off = np.maximum(too_low.max(axis=1), ((prices < prices[:, None]) * too_close).max(axis=1))
        if len(shown := np.flatnonzero(is_open & (off <= self._epsilon))):
            hopeful = shown
        answer = hopeful[np.lexsort((-scores[hopeful], ~self._good[hopeful], prices[hopeful]))[0]]
        cheaper = np.flatnonzero(prices < prices[answer])
        return Claims(
            np.array([answer]),
            np.concatenate([np.full(len(rivals), answer), np.full(len(cheaper), best)]),
            np.concatenate([rivals, cheaper]),
            np.concatenate([too_low[answer], too_close[cheaper]]),
            levels=np.repeat([-margin, margin], [len(rivals), len(cheaper)]),
        ).beyond(0)

    def error(self, selected: Ints, truth: PairBounds) -> float:
        means = truth.lower(np.arange(self.n), 0)
        beyond = means.max() - means - self.level
        cheaper = beyond[self._prices < self._prices[selected[0]]]
        return float(max(beyond[selected[0]], -cheaper.min(initial=0)))

    def in_play(self, bounds: PairBounds) -> Ints:
        may_answer = self._prices <= self._prices[self._good].min(initial=np.inf)
        return np.flatnonzero((self.state == OPEN) & (may_answer | ~self._beaten))
