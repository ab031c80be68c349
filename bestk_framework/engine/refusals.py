"""Settings that make no sense, together or for these arms. Each is refused with the reason."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..model.algorithm import Algorithm, Problem
from ..model.errors import InputError
from ..model.noise import Bounded, Noise, sample_range
from ..model.settings import Settings
from ..sampling.backend import ArmSet

DEFAULT_ALGORITHM = "bilateral-race"


def check_settings(settings: Settings, arm_set: ArmSet, noise: Noise) -> None:
    for faults in _size, _cases, _duels, _questions, _ties:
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
    asked = {"--by wins": problem.by == "wins", "--order": problem.order}
    asked["--versus"] = problem.versus is not None
    if not algorithm.handles_questions and (flags := [flag for flag in asked if asked[flag]]):
        raise InputError(f"{name} finds the best k means, and cannot answer {flags[0]}. {instead}")
    if algorithm.check and (problem.has_question or algorithm.exhaustive):
        algorithm.check(problem)


def _size(settings: Settings, arm_set: ArmSet) -> Iterator[str]:
    n = len(arm_set.names)
    if settings.k > n:
        yield f"k must be from 1 to {n}, the number of arms, not {settings.k}."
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
    if settings.approximate and not (has_rows or arm_set.has_people):
        yield (
            "--approximate is for options that are scored on the same cases or by the same people. "
            "Add --paired, --cases or --people; or leave out the scale to have the noise estimated."
        )
    if settings.failure_score is not None and not (has_rows or arm_set.has_duels):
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


def _questions(settings: Settings, arm_set: ArmSet) -> Iterator[str]:
    if settings.versus is not None:
        if settings.versus not in arm_set.names:
            known = ", ".join(f'"{name}"' for name in arm_set.names[:10])
            more = ", …" * (len(arm_set.names) > 10)
            yield f'--versus names "{settings.versus}", which is no arm. The arms: {known}{more}.'
        if len(arm_set.names) == 1:
            yield "--versus needs another arm to compare with."
        if settings.order:
            yield "--versus compares each arm with one, and --order with all. Choose one of them."
    if (settings.by == "wins" or arm_set.has_duels) and settings.epsilon >= 1:
        yield (
            "By wins, --epsilon is in the share of wins less the share of losses, so it must be "
            "under 1."
        )


def _ties(settings: Settings, arm_set: ArmSet) -> Iterator[str]:
    means, k = arm_set.means, settings.k
    ends = settings.epsilon or settings.budget or arm_set.cases is not None
    if means is None or ends or settings.by == "wins":
        return
    merit = means if settings.minimize else -means
    if settings.versus is not None:
        one = list(arm_set.names).index(settings.versus)
        others = np.delete(np.arange(len(means)), one)
        pairs, place = np.stack([np.full(len(others), one), others]), ""
    elif settings.order:
        ranked = np.argsort(merit, kind="stable")[: k + 1]
        pairs, place = np.stack([ranked[:-1], ranked[1:]]), ""
    elif k < len(means):
        pairs, place = np.argpartition(merit, [k - 1, k])[k - 1 : k + 1, None], f" for place {k}"
    else:
        return
    for a, b in pairs.T[np.isclose(means[pairs[0]], means[pairs[1]], rtol=1e-12, atol=0)]:
        yield (
            f'"{arm_set.names[a]}" and "{arm_set.names[b]}" tie{place}, with the mean '
            f"{means[a]:g}, so this run would never end. Give --epsilon, the difference that is "
            "too small to matter, or a --budget."
        )
