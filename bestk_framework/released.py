"""Released names for what now has another. New code does not use them."""

from __future__ import annotations

from .questions.order import OrderGoal
from .questions.top import TopGoal, WinsGoal
from .questions.versus import ReferenceGoal
from .stats.goals import Goal


def _goal_of(
    n: int,
    k: int,
    *,
    wins: bool = False,
    order: bool = False,
    versus: int | None = None,
    epsilon: float = 0.0,
) -> Goal:
    """The goal of a built-in question. `question_of(problem).goal(problem)` serves any question."""
    if versus is not None:
        return ReferenceGoal(n, versus)
    if wins:
        return WinsGoal(n, k, order, epsilon)
    return OrderGoal(n, k) if order else TopGoal(n, k)


Goal.of = staticmethod(_goal_of)
