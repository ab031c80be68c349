"""Which k arms are the best? docs/method/cases.md proves the goals."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import ClassVar

import attrs
import click
import numpy as np

from ..model.algorithm import Problem
from ..model.board import ACCEPTED, OPEN, REJECTED
from ..model.errors import InputError
from ..model.result_data import ArmResult, ResultData
from ..model.vocabulary import Floats, Ints
from ..stats.cycles import WinGraph
from ..stats.goals import Claims, Goal, best_first
from ..stats.pairs import PairBounds
from .measures import measure_of, within
from .question import Description, Question
from .words import named


@attrs.frozen
class Top(Question):
    name = "top"
    help = "Which k arms are the best?"
    params: ClassVar = [click.Option(["-k"], type=int, help="How many arms to select.")]
    is_built_in = True

    k: int

    @property
    def places(self) -> int:
        return self.k

    @property
    def is_top(self) -> bool:
        return not self.is_ordered

    def check(self, problem: Problem) -> None:
        if self.k > problem.n:
            raise InputError(f"k must be from 1 to {problem.n}, the number of arms, not {self.k}.")

    def goal(self, problem: Problem) -> Goal:
        if problem.by == "mean":
            return TopGoal(problem.n, self.k)
        return WinsGoal(problem.n, self.k, self.is_ordered, problem.cycle_epsilon)

    def tie(self, problem: Problem, merits: Floats) -> tuple[int, int] | None:
        if self.k == problem.n:
            return None
        return first_tie(merits, np.argpartition(-merits, [self.k - 1, self.k])[self.k - 1 :][:2])

    def describe(self, result: ResultData, noun: str) -> Description:
        k, n, measure = len(result.selected), len(result.arms), measure_of(result)
        best = measure.best(result)
        asked = f"the {best} {f'{k:,} ' * (k > 1)}of {n:,}{measure.how}"
        names = named(result.selected, noun)
        claim = f"{names} {f'is the {best}' if k == 1 else f'are the {best} {k:,}'} of {n:,}"
        rivals = f"every other {noun}" if k == 1 else f"every {noun} that is left out"
        claim += measure.how + measure.meaning(result, rivals)
        return Description(
            asked=asked,
            headline=f"{asked}{' so far' * (result.status != 'certified')}",
            claim=claim + within(result, "," * (":" in claim[len(names) :]))
            if result.has_claim
            else None,
            guess=names,
            tie=next(ties(result), None),
        )


def first_tie(merits: Floats, ranked: Ints) -> tuple[int, int] | None:
    """The first two neighbours in `ranked` with the same merit."""
    tied = np.flatnonzero(np.isclose(merits[ranked[:-1]], merits[ranked[1:]], rtol=1e-12, atol=0))
    return (int(ranked[tied[0]]), int(ranked[tied[0] + 1])) if len(tied) else None


def ties(result: ResultData) -> Iterator[str]:
    """Sentences on two arms that the answer parts, though the whole list scores them alike."""
    if result.scope != "cases":
        return
    ranked = result.ranked()
    if result.by == "wins":
        for arm in ranked:
            is_parted = result.order or not arm.selected
            if is_parted and arm.name != result.reference and arm.is_tied:
                yield f'"{result.reference}" and "{arm.name}" tie head to head on this list.'
        return
    for first, second in pairwise(arm for arm in ranked if _is_exact(arm, result)):
        is_parted = first.selected and (result.order or not second.selected)
        if is_parted and math.isclose(first.mean or 0, second.mean or 0, rel_tol=1e-12):
            yield (
                f'"{first.name}" and "{second.name}" have the same mean on this list, so they tie, '
                "and either would do."
            )


def _is_exact(arm: ArmResult, result: ResultData) -> bool:
    if arm.lower is not None and arm.upper is not None and math.isclose(arm.lower, arm.upper):
        return True
    return arm.samples == result.cases


class TopGoal(Goal):
    """The k highest means."""

    is_top = True

    def alpha(self, delta: float) -> float:
        return delta / max(self.k * (self.n - self.k), 1)

    def read(self, bounds: PairBounds, scores: Floats) -> Claims:
        self._settle_by_count(*bounds.wins(), scores)
        arms, places = best_first(self._arms(OPEN), scores), self._places()
        leaders, others = np.sort(arms[:places]), np.sort(arms[places:])  # Quicker to look up.
        lower = bounds.lower(leaders[:, None], others)
        self.state[leaders[(lower > 0).all(axis=1)]] = ACCEPTED
        self.state[others[(lower > 0).all(axis=0)]] = REJECTED
        selected = best_first(np.union1d(self._arms(ACCEPTED), leaders), scores)
        rows, columns = np.nonzero(lower < 0)
        return Claims(selected, leaders[rows], others[columns], -lower[rows, columns])

    def error(self, selected: Ints, truth: PairBounds) -> float:
        """No selected arm may be under the k-th mean, and no other over the next."""
        if self.k == self.n:
            return 0.0
        means = truth.lower(np.arange(self.n), 0)
        first_out, last_in = np.sort(means)[-self.k - 1 :][:2]
        return float(
            max(last_in - means[selected].min(), np.delete(means, selected).max() - first_out)
        )

    def _places(self) -> int:
        return self.k - len(self._arms(ACCEPTED))

    def _settle_by_count(self, winners: Ints, losers: Ints, scores: Floats) -> None:
        """Any arms will do to put one out or in, and not only the leaders."""
        state = self.state
        arms, places = best_first(self._arms(OPEN), scores), self._places()
        spare = len(arms) - places
        lost = np.bincount(losers[state[winners] != ACCEPTED], minlength=self.n)[arms]
        won = np.bincount(winners[state[losers] != REJECTED], minlength=self.n)[arms]
        # Bounds that have failed may ask for more than there is room for.
        state[arms[lost >= places][::-1][:spare]] = REJECTED
        state[arms[(won >= spare) & (state[arms] == OPEN)][:places]] = ACCEPTED


class WinsGoal(Goal):
    """k arms that each win at least as often as they lose against each other arm.

    No chain of wins stands in for a pair, so no arm is settled before the end.
    """

    def __init__(self, n: int, k: int, ordered: bool, epsilon: float) -> None:
        super().__init__(n, k)
        self.ordered, self.is_top, self._epsilon = ordered, not ordered, epsilon

    def read(self, bounds: PairBounds, scores: Floats) -> Claims:
        graph, ranking = self._graph(bounds), best_first(np.arange(self.n), scores)
        found = graph.order(self.k, ranking) if self.ordered else graph.top(self.k, ranking)
        selected = ranking[: self.k] if found is None else found
        claims = pairwise_claims(bounds, selected, ranking, ordered=self.ordered)
        return attrs.evolve(claims, cycle=graph.cycle(ranking)) if found is None else claims

    def error(self, selected: Ints, truth: PairBounds) -> float:
        return pairwise_claims(truth, selected, np.arange(self.n), ordered=self.ordered).tolerance

    def in_play(self, bounds: PairBounds) -> Ints:
        graph, arms = self._graph(bounds), np.arange(self.n)
        hopefuls = np.flatnonzero([graph.above(arm, self.k) is not None for arm in range(self.n)])
        column = hopefuls[:, None]
        undecided = (bounds.lower(column, arms) <= 0) & (column != arms)
        undecided &= bounds.lower(arms, column) <= self._epsilon
        return np.union1d(hopefuls[undecided.any(axis=1)], arms[undecided.any(axis=0)])

    def _graph(self, bounds: PairBounds) -> WinGraph:
        return WinGraph(self.n, *bounds.wins(self._epsilon))


def pairwise_claims(bounds: PairBounds, selected: Ints, arms: Ints, *, ordered: bool) -> Claims:
    """That each selected arm is as good as each other one of `arms`, and as each later one."""
    others = arms[~np.isin(arms, selected)]
    firsts, seconds = selected.repeat(len(others)), np.tile(others, len(selected))
    if ordered:
        firsts, seconds = np.hstack([(firsts, seconds), pairs_within(selected)])
    return Claims.of(bounds, selected, firsts, seconds)


def pairs_within(arms: Ints) -> tuple[Ints, Ints]:
    """Each arm with each later one."""
    earlier, later = np.triu_indices(len(arms), 1)
    return arms[earlier], arms[later]
