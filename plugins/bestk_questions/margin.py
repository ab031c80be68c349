"""Which arms are no more than a margin worse than the reference? A test of non-inferiority."""

from __future__ import annotations

import math
from typing import Any, ClassVar, TypeVar

import attrs
import click
import numpy as np

from bestk_framework import Bounded, InputError
from bestk_framework.plugin import (
    Description,
    Floats,
    Goal,
    Problem,
    ReferenceGoal,
    ResultData,
    Versus,
    describe_each,
    measure_of,
)

R = TypeVar("R", bound=ResultData)


def checked_margin(given: Any) -> float | str:
    """A number, or text such as "5%" in its shortest form."""
    is_relative = isinstance(given, str) and given.strip().endswith("%")
    try:
        number = float(given.strip()[:-1] if is_relative else given)
    except (TypeError, ValueError):
        number = math.nan
    if not math.isfinite(number) or isinstance(given, bool):
        raise InputError(
            f"The margin must be a number, as in 0.01, or a share, as in 5%, not {given!r}."
        )
    return f"{number:.12g}%" if is_relative else number


def check_size(margin: float, problem: Problem) -> None:
    """A margin as wide as the scale passes everything unseen. It is likely meant in percent."""
    span = 2 * problem.noise.sigma if isinstance(problem.noise, Bounded) else math.inf
    if abs(margin) >= (span := 1 if problem.by == "wins" else span):
        raise InputError(
            f"No two arms differ by more than {span:g}, so --margin {margin:g} would "
            "decide nothing. For one point in a hundred, give 0.01."
        )


MARGIN = click.Option(
    ["--margin"],
    metavar="M",
    callback=lambda context, param, text: text and checked_margin(text),
    help="How much worse an arm may be and still pass: than the reference, or with --cheapest than "
    "the best. In the scores' units, or as a share of the reference's, as in 5%. Unlike --epsilon, "
    "it moves the bar.",
)


@attrs.frozen
class NoWorse(Versus):
    name = "no-worse"
    help = "Which arms are no more than a margin worse than this one?"
    params: ClassVar = [MARGIN]
    is_built_in = False

    margin: float | str = attrs.field(converter=checked_margin)

    @property
    def _size(self) -> float:
        """In the scores' units, or as a part of 1."""
        return float(self.margin[:-1]) / 100 if isinstance(self.margin, str) else self.margin

    @property
    def _is_relative(self) -> bool:
        return isinstance(self.margin, str)

    def check(self, problem: Problem) -> None:
        super().check(problem)
        noise = problem.noise.scaled(-1 if problem.minimize else 1)
        if not self._is_relative:
            check_size(self._size, problem)
        elif problem.duels:
            raise InputError("A duel has no score to take a share of. Give a margin such as 0.05.")
        elif self._factor(problem.minimize) <= 0 or (isinstance(noise, Bounded) and noise.low < 0):
            raise InputError(
                f"--margin {self.margin} needs scores of 0 or more, and must leave a part of them. "
                "Give the margin as a number."
            )

    def factors(self, problem: Problem) -> Floats | None:
        if not self._is_relative:
            return None
        is_reference = np.array(problem.names) == self.reference
        return np.where(is_reference, self._factor(problem.minimize), 1.0)

    def goal(self, problem: Problem) -> Goal:
        level = 0.0 if self._is_relative else -self._size
        return _NoWorseGoal(problem.n, problem.names.index(self.reference), level)

    def record(self, result: R) -> R:
        """Under 0, "5% less" is an improvement, so an equal or better arm would fail."""
        mean = next(arm.mean for arm in result.arms if arm.name == self.reference)
        if self._is_relative and self._size and (mean or 0) < 0:
            unsettled = [
                attrs.evolve(arm, state="open", selected=False, difference=None)
                for arm in result.arms
            ]
            result = attrs.evolve(result, epsilon=None, arms=unsettled, selected=[], remarks=[])
            if result.status != "running":
                error = (
                    f'--margin {self.margin} needs scores of 0 or more, and "{self.reference}" has '
                    f"the mean {mean:.3g}. Give the margin as a number."
                )
                if result.is_analysis:
                    raise InputError(error)
                result = attrs.evolve(result, status="failed", error=result.error or error)
        return super().record(result)

    def describe(self, result: ResultData, noun: str) -> Description:
        measure = measure_of(result)
        ours = f'"{self.reference}"{measure.how}'
        size = f"{abs(100 * self._size):g}%" if self._is_relative else f"{abs(self._size):g}"
        passing = f"no more than {size} worse than {ours}"
        failing = f"more than {size} worse than {ours}"
        if self._size == 0:
            passing, failing = f"at least as good as {ours}", f"worse than {ours}"
        elif self._size < 0:
            passing, failing = (f"{no}at least {size} better than {ours}" for no in ("", "not "))
        if not self._is_relative:
            bar = self._size if result.minimize else -self._size
            described = describe_each(result, noun, passing, failing, bar=bar)
            unit = [f"The margin is{measure.unit}."] * bool(measure.unit)
            return attrs.evolve(described, details=[*unit, *described.details])
        limit = f'{self._factor(result.minimize):g} times "{self.reference}"'
        described = describe_each(result, noun, passing, failing, limit)
        rule = f"To pass is to win at least as often as to lose against {limit}."
        return attrs.evolve(
            described,
            details=[*[rule] * (result.by == "wins"), *described.details],
            assumptions=["any drift is in proportion to the scores"] * result.drift,
        )

    def _factor(self, minimize: bool) -> float:
        return 1 + self._size if minimize else 1 - self._size


class _NoWorseGoal(ReferenceGoal):
    passes_at_bar = small_steps = True
