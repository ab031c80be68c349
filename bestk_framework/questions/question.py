"""What a question is: its options, its goal, and its answer in words."""

from __future__ import annotations

import abc
from collections.abc import Sequence
from typing import Any, ClassVar, TypeVar

import attrs
import click
import numpy as np

from ..model.algorithm import Problem
from ..model.events import plain
from ..model.result_data import ResultData
from ..model.vocabulary import Floats
from ..stats.goals import Goal
from ..stats.pairs import ArmBounds

R = TypeVar("R", bound=ResultData)


@attrs.frozen(kw_only=True)
class Description:
    """A result's answer in words. All but `tie` and `details` are parts of sentences."""

    #: Follows "A guess at": such as "the best 2 of 5".
    asked: str
    #: Stands over a result that has a claim.
    headline: str
    #: Follows "With 95% confidence,". None if nothing is shown.
    claim: str | None
    #: Follows "The best guess so far is".
    guess: str
    #: A sentence on an exact tie that the answer had to break.
    tie: str | None = None
    details: Sequence[str] = ()
    #: What the claim assumes, beside what the measure and the layout do.
    assumptions: Sequence[str] = ()
    #: Whether each arm gets a verdict of its own, so that an open one is not shown as selected.
    judges_each: bool = False
    #: If the rows are to show each arm's difference: from what, such as '"main"'.
    differences_from: str | None = None
    #: The difference that an arm must reach to pass.
    bar: float = 0.0
    #: Arms that the answer leaves out, though they might do as well.
    alternatives: Sequence[str] = ()
    #: Whether the answer weighs the arms' scores against their prices.
    weighs_prices: bool = False


class Question(abc.ABC):
    """Subclass it as an attrs class, and return the class from the hook `bestk_questions`.

    Its fields are keywords of `select`, and must hold JSON. A run gets the question whose fields
    are the ones given. Those with a default may be left out.
    """

    name: ClassVar[str]
    help: ClassVar[str] = ""
    #: The flags for its fields, but for those that another question has. Their default is None.
    params: ClassVar[Sequence[click.Option]] = ()
    #: Whether the order of the selected arms is certified too.
    is_ordered: ClassVar[bool] = False
    #: Whether its goal reads `bounds.intervals()`. Those hold together, with all of δ.
    uses_intervals: ClassVar[bool] = False
    #: Whether its goal reads `problem.prices`, so that even an arm that is known needs one.
    uses_prices: ClassVar[bool] = False
    #: Whether the core has it. Any other's words are stored, so that a result opens without it.
    is_built_in: ClassVar[bool] = False

    @property
    def places(self) -> int:
        """How many arms it selects, or 0 for however many pass."""
        return 0

    @property
    def reference(self) -> str | None:
        """The arm that all others are compared with, if there is one."""
        return None

    @property
    def is_top(self) -> bool:
        """Whether it asks for the best k and no more, which any algorithm can answer."""
        return False

    @property
    def options(self) -> dict[str, Any]:
        """The keywords that ask it."""
        fields: Any = self
        return attrs.asdict(fields)

    def check(self, problem: Problem) -> None:  # noqa: B027
        """Raise `InputError`, with the reason, if it makes no sense for this problem."""

    @abc.abstractmethod
    def goal(self, problem: Problem) -> Goal:
        """What reads the evidence. With `problem.minimize`, that is about negated samples."""

    @abc.abstractmethod
    def describe(self, result: ResultData, noun: str) -> Description:
        """`noun` is what to call an arm."""

    def factors(self, problem: Problem) -> Floats | None:
        """Positive numbers by which each arm's samples are multiplied before they are compared."""
        return None

    def tie(self, problem: Problem, merits: Floats) -> tuple[int, int] | None:
        """Two arms that no number of samples could part, if these are the true means."""
        goal = self.goal(problem)
        rounding = 1e-12 * (float(np.abs(merits).max()) or 1.0) + 1e-8 * abs(goal.level)
        bounds = ArmBounds(merits - rounding, merits + rounding)
        claims = goal.read(bounds, merits)
        return (int(claims.firsts[0]), int(claims.seconds[0])) if claims.tolerance else None

    def record(self, result: R) -> R:
        """The result, with what was asked. Call it last, since the words rest on the rest."""
        result = attrs.evolve(result, order=self.is_ordered, versus=self.reference)
        if self.is_built_in:
            return result
        words = attrs.asdict(self.describe(result, "option"))
        stored = {"name": self.name, "options": self.options, "description": words}
        return attrs.evolve(result, question=plain(stored))

    def flags(self) -> str:
        """For a message, such as "--cheapest --margin"."""
        return " ".join(flag_of(name) for name in self.options if name != "k") or "-k"


def flag_of(keyword: str) -> str:
    return "-k" if keyword == "k" else "--" + keyword.replace("_", "-")
