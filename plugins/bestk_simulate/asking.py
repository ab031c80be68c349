"""What some settings ask of some arms, before there is any run."""

from __future__ import annotations

from collections.abc import Sequence

from bestk_framework import ArmResult, Estimated
from bestk_framework.plugin import (
    Noise,
    Problem,
    Registry,
    ResultData,
    Settings,
    arm_prices,
    posed,
    question_of,
)


def problem_of(
    settings: Settings, names: Sequence[str], registry: Registry, noise: Noise | None = None
) -> Problem:
    problem = Problem(
        n=len(names),
        k=0,
        delta=settings.delta,
        epsilon=settings.epsilon,
        noise=(noise or Estimated()).scaled(-1 if settings.minimize else 1),
        approximate=settings.approximate,
        by=settings.by,
        names=names,
        minimize=settings.minimize,
        prices=arm_prices(settings.cost, names),
    )
    return posed(registry.question(settings), problem)


def in_words(problem: Problem) -> str:
    """Such as "the best 3 of 10". A question words it from a result, so this makes an empty one."""
    question, names = question_of(problem), problem.names
    empty = ResultData(
        selected=list(names[: problem.k]),
        status="running",
        guarantee="proven",
        scope="population",
        algorithm="",
        delta=problem.delta,
        epsilon=None,
        epsilon_requested=problem.epsilon,
        samples=0,
        samples_unused=0,
        rounds=0,
        seed=0,
        minimize=problem.minimize,
        drift=False,
        noise=problem.noise,
        by=problem.by,
        arms=[ArmResult(name, False, "open", 0, 0, None, None, None) for name in names],
    )
    return question.describe(question.record(empty), "arm").asked
