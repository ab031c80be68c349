"""A further question of the same people: the run's algorithm again, on their other answers.

It gets each person when the run does, and steers nothing. Its bounds hold at all times, so they
hold whenever the run stops.
"""

from __future__ import annotations

import types
from collections.abc import Callable, Generator
from typing import Protocol

import attrs

from ..model.algorithm import Problem
from ..model.noise import Bounded
from ..model.sampler import Row
from ..model.vocabulary import Status, weakest
from ..questions.choosing import question_of
from ..questions.posing import posed
from ..results.result import Result
from ..sampling.backend import ArmSet
from ..sampling.people import FinishedPeople, PeopleSource
from .preparation import Prepared


class _Execution(Protocol):
    problem: Problem

    async def solve(self) -> Status: ...
    def standings(self) -> Result: ...
    def finish(self, ending: Status) -> Result: ...


class FurtherRun:
    def __init__(
        self,
        name: str,
        prepared: Prepared,
        people: PeopleSource,
        execution: Callable[..., _Execution],
    ) -> None:
        asked, first = people.further[name], prepared.problem
        minimize = first.minimize if asked.minimize is None else asked.minimize
        scale = Bounded(0, 1) if first.duels else asked.scale
        noise = scale.scaled(-1 if minimize else 1)
        question = question_of(first)
        stretch = scale.sigma / prepared.noise.sigma if isinstance(prepared.noise, Bounded) else 1
        epsilon = first.epsilon * (stretch if first.by == "mean" else 1)
        problem = attrs.evolve(
            first, noise=noise, epsilon=epsilon, minimize=minimize, early_stop=False
        )
        has_units = (
            first.by == "mean" and not question.is_built_in and question.factors(first) is None
        )
        warning = (
            f"The numbers given for {question.flags()} are used as they are, though they were "
            f"chosen for ratings {prepared.noise}, and these are {scale}."
        )
        prepared = attrs.evolve(
            prepared,
            settings=attrs.evolve(
                prepared.settings, noise=scale, epsilon=epsilon, minimize=minimize
            ),
            noise=scale,
            problem=posed(question, problem),
            warnings=(warning,) if has_units and scale != prepared.noise else (),
        )
        arm_set = ArmSet(names=first.names, unit="ratings", facts=lambda: {"Question": asked.text})
        self._control = people.terms.control
        self._run = execution(prepared, arm_set, None, lambda terms: _Answers(name, people))
        self._solving = self._run.solve()
        self._has_ended = False

    def result(self, first: Result) -> Result:
        """Beside this result of the run's own question."""
        if not self._has_ended:
            try:
                self._solving.send(None)
            except StopIteration:
                self._has_ended = True
        result = self._run.standings()
        if first.status != "running":
            self._solving.close()
            self._has_ended = True
            is_answered = first.status in ("certified", "cycle")
            ending = (self._control.stopping or "exhausted") if is_answered else first.status
            result = self._run.finish("cycle" if result.cycle else ending)
        weaker = attrs.evolve(result, guarantee=weakest(result.guarantee, first.guarantee))
        return question_of(self._run.problem).record(weaker)


class _Answers(FinishedPeople):
    def __init__(self, name: str, people: PeopleSource) -> None:
        super().__init__(people.terms.slot_map.names, people.rows)
        self._name, self._used = name, people.used
        self._taken = 0

    def answers(self, number: int) -> Row:
        values = self.rows.further[number][self._name]
        return attrs.evolve(self.rows.finished[number], values=values)

    async def row(self) -> Row:
        while self._taken == len(self._used):
            await _pause()
        self._taken += 1
        return self.answers(self._used[self._taken - 1])


@types.coroutine
def _pause() -> Generator[None, None, None]:
    yield
