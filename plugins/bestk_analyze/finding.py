"""The core's questions, put once to the bounds from a file."""

from __future__ import annotations

from typing import Literal

import attrs
import numpy as np

from bestk_framework.plugin import ArmBounds, Claims, Floats, Goal, Ints, PairBounds, Settings

OPEN, ACCEPTED, REJECTED = range(3)
STATES: tuple[Literal["open", "accepted", "rejected"], ...] = ("open", "accepted", "rejected")


@attrs.frozen(eq=False)
class Finding:
    goal: Goal
    claims: Claims
    #: For each item, an index into `STATES`.
    states: Ints
    #: Over all the items, how many others each is shown to beat.
    wins: int

    @property
    def settled(self) -> int:
        return int((self.states != OPEN).sum())

    def says_as_much_as(self, other: Finding, epsilon: float) -> bool:
        is_short = self.claims.tolerance > epsilon >= other.claims.tolerance
        is_same = (self.states == other.states).all() and len(self.claims.cycle) == len(
            other.claims.cycle
        )
        return bool(is_same) and not is_short


def ask_once(bounds: PairBounds, scores: Floats, settings: Settings, versus: int | None) -> Finding:
    """An item is in if it beats n − k others, and out if k others beat it."""
    n, k, by_wins = len(scores), settings.k, settings.by == "wins"
    goal = Goal.of(
        n, k, wins=by_wins, order=settings.order, versus=versus, epsilon=settings.epsilon
    )
    if isinstance(bounds, ArmBounds):
        won = np.sort(bounds.high).searchsorted(bounds.low, "left")
        lost = n - np.sort(bounds.low).searchsorted(bounds.high, "right")
    else:
        won, lost = (np.bincount(side, minlength=n) for side in bounds.wins())
    counted = np.select([won >= n - k, lost >= k], [ACCEPTED, REJECTED], OPEN)
    if versus is None and not by_wins:
        goal.state[:] = counted
    claims = goal.read(bounds, scores)
    states = goal.state.astype(np.int64)
    if versus is None and by_wins and not len(claims.cycle):
        sides = np.where(np.isin(np.arange(n), claims.selected), ACCEPTED, REJECTED)
        states = np.where(counted == sides, counted, OPEN)
    return Finding(goal, claims, states, int(won.sum()))
