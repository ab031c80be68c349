"""Settings that make no sense, together or for these arms. Each is refused with the reason."""

from __future__ import annotations

import math
from collections.abc import Iterator

from ..model.algorithm import Algorithm, Problem
from ..model.errors import InputError
from ..model.noise import Bounded, Noise, sample_range
from ..model.settings import Settings
from ..questions.choosing import question_of
from ..questions.words import joined
from ..sampling.backend import ArmSet

DEFAULT_ALGORITHM = "bilateral-race"


def check_settings(settings: Settings, arm_set: ArmSet, noise: Noise) -> None:
    for faults in _size, _cases, _duels:
        for fault in faults(settings, arm_set):
            raise InputError(fault)
    low, high = sample_range(noise)
    if settings.failure_score is not None and not low <= settings.failure_score <= high:
        raise InputError(f"--failure-score {settings.failure_score:g} is not {noise}.")


def check_algorithm(algorithm: Algorithm, problem: Problem) -> None:
    name, instead = algorithm.name, f"Leave out --algorithm: {DEFAULT_ALGORITHM} can."
    if problem.duels and not algorithm.handles_duels:
        raise InputError(f"{name} needs a score for each arm, and cannot take duels. {instead}")
    if problem.rows and not algorithm.handles_rows:
        raise InputError(
            f"{name} needs independent samples, and scores on the same cases or by the same people "
            f"are not: its proof would not hold, so it cannot take them. {instead}"
        )
    question = question_of(problem)
    is_able = algorithm.handles_goals or (algorithm.handles_questions and question.is_built_in)
    if not is_able and (problem.by == "wins" or not question.is_top):
        asked = "--by wins" if question.is_top else question.flags()
        raise InputError(f"{name} cannot answer {asked}. {instead}")
    if algorithm.check and (problem.has_question or algorithm.exhaustive):
        algorithm.check(problem)


def _size(settings: Settings, arm_set: ArmSet) -> Iterator[str]:
    n = len(arm_set.names)
    least = n * arm_set.sample_cost
    if settings.budget is not None and settings.budget < least:
        yield (
            f"A budget of {settings.budget} is under one sample for each of the {n} arms. "
            f"Give --budget {least} or more."
        )


def _cases(settings: Settings, arm_set: ArmSet) -> Iterator[str]:
    if settings.cases is not None and (arm_set.cases is not None or arm_set.simulator):
        yield "This backend cannot be given cases. For rows of its own, use --paired, not --cases."
    if settings.cases is not None and arm_set.has_people:
        yield "Here each person is a case, so there can be no list of --cases."
    if settings.generalize and settings.cases is None and arm_set.cases is None:
        yield "--generalize takes a list of cases as a sample of more, and there is no list."
    has_rows = settings.has_rows or arm_set.cases is not None
    is_paired = has_rows or arm_set.has_people
    if settings.approximate and arm_set.has_duels and not is_paired:
        yield "Duels need no scale, so their result is proven as it is. Leave out --approximate."
    if settings.approximate and not is_paired:
        yield (
            "--approximate is for options that are scored on the same cases or by the same people. "
            "Add --paired, --cases or --people; or leave out the scale to have the noise estimated."
        )
    if settings.failure_score is not None and not (
        has_rows or arm_set.has_duels or arm_set.observed
    ):
        yield "--failure-score is for a case that an arm fails on. It needs --cases or --paired."


def _duels(settings: Settings, arm_set: ArmSet) -> Iterator[str]:
    if not arm_set.has_duels:
        return
    if settings.noise not in (None, Bounded(0, 1)):
        yield "A duel's verdict is from 0 to 1. Leave out --scale and --sigma."
    if settings.minimize:
        yield "--minimize makes no sense for duels. Have the judge say 1 for the one that you want."
    if not arm_set.has_people and (settings.drift or (settings.paired and not settings.cases)):
        yield "A duel already compares two options at one moment. Leave out --paired and --drift."


def check_question(problem: Problem, arm_set: ArmSet, settings: Settings) -> None:
    question, means = question_of(problem), arm_set.means
    if question.uses_intervals and arm_set.has_people:
        raise InputError(
            f"{question.flags()} needs each mean by itself, and sessions only compare. "
            "Collect the ratings, and ask `bestk analyze`."
        )
    ends = settings.epsilon or settings.budget or settings.max_cost or problem.cases
    if means is None or ends or problem.by == "wins":
        return
    factors = question.factors(problem)
    merits = (-means if problem.minimize else means) * (1 if factors is None else factors)
    if pair := question.tie(problem, merits):
        first, second = (f'"{problem.names[arm]}"' for arm in pair)
        tie = f"{first} and {second} tie{f' for place {problem.k}' * question.is_top}"
        if first == second or not math.isclose(*means[list(pair)]):
            tie = f"{joined(sorted({first, second}))}: exactly at the bar of {question.flags()}"
        raise InputError(
            f"{tie}, with the mean {means[pair[0]]:g}, so this run would never end. Give "
            "--epsilon, the difference that is too small to matter, or a --budget."
        )
