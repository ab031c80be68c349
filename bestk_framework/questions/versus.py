"""Which arms are better than one of them, the reference?"""

from __future__ import annotations

from typing import ClassVar

import attrs
import click
import numpy as np

from ..model.algorithm import Problem
from ..model.arms import index_of
from ..model.errors import InputError
from ..model.result_data import ResultData
from ..model.vocabulary import Floats, Ints
from ..stats.goals import Goal
from ..stats.pairs import PairBounds
from .each_arm import EachArmGoal, describe_each, those_that_are
from .measures import measure_of, within
from .question import Description, Question
from .words import capitalised, is_or_are, named


@attrs.frozen
class Versus(Question):
    name = "versus"
    help = "Which arms are better than this one?"
    params: ClassVar = [
        click.Option(["--versus"], metavar="NAME", help=f"In place of -k: {help.lower()}")
    ]
    is_built_in = True

    versus: str

    @property
    def reference(self) -> str:
        return self.versus

    def check(self, problem: Problem) -> None:
        index_of(self.versus, problem.names, "--versus")
        if problem.n == 1:
            raise InputError("--versus needs another arm to compare with.")

    def goal(self, problem: Problem) -> Goal:
        return ReferenceGoal(problem.n, problem.names.index(self.versus))

    def describe(self, result: ResultData, noun: str) -> Description:
        ours = f'"{self.versus}"{measure_of(result).how}'
        better, worse = f"better than {ours}", f"worse than {ours}"
        described = describe_each(result, noun, better, worse)
        if result.epsilon_requested:
            described = attrs.evolve(described, details=[*described.details, self._on_epsilon()])
        if result.status != "certified" or not result.has_claim:
            return described
        chosen = [arm for arm in result.arms if arm.selected]
        if not all(arm.differs for arm in chosen):
            better = f"at least as good as {ours}"
        claim = those_that_are(result.selected, noun, better)
        if chosen and len(chosen) < len(result.arms) - 1:
            claim += f", and no other {noun} is better than it"
        share = f"{len(chosen):,} of {len(result.arms) - 1:,} {is_or_are(len(chosen))}"
        tied = [arm.name for arm in result.arms if arm.is_tied and arm.name != self.versus]
        tie = f"{named(tied, noun, 'other')} {is_or_are(len(tied))} exactly tied with {ours}."
        return attrs.evolve(
            described,
            headline=f"{share if chosen else 'nothing is'} {better}",
            claim=claim + within(result, ","),
            tie=capitalised(tie) if tied else None,
        )

    def _on_epsilon(self) -> str:
        return (
            f'Anything within --epsilon of "{self.versus}" may fall on either side. To pass all '
            "that are no more than M worse, give --margin M."
        )


class ReferenceGoal(EachArmGoal):
    """The arms that lead the reference by more than `level`."""

    passes_at_bar: bool | None = None

    def alpha(self, delta: float) -> float:
        """Both ends count, since the result gives an interval for each difference."""
        return delta / (2 * max(self.n - 1, 1))

    def aims(self, firsts: Ints, seconds: Ints) -> Floats:
        return np.where(firsts == self.reference, -self.level, self.level)

    def leads(self, bounds: PairBounds, arms: Ints) -> tuple[Floats, Floats]:
        assert self.reference is not None
        over = bounds.lower(arms, self.reference) - self.level
        return self.rounded(over), self.rounded(bounds.lower(self.reference, arms) + self.level)
