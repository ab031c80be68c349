"""Which k arms are the best, and in what order?"""

from __future__ import annotations

from typing import ClassVar

import attrs
import click
import numpy as np

from ..model.algorithm import Problem
from ..model.board import OPEN, REJECTED
from ..model.result_data import ResultData
from ..model.vocabulary import Floats, Ints
from ..stats.cycles import WinGraph
from ..stats.goals import Claims, Goal
from ..stats.pairs import PairBounds
from .measures import measure_of, within
from .question import Description
from .top import Top, TopGoal, first_tie, pairs_within, pairwise_claims
from .words import MOST_NAMES, named


@attrs.frozen
class Order(Top):
    name = "order"
    help = "Which k arms are the best, and in what order?"
    params: ClassVar = [
        click.Option(
            ["--order"], is_flag=True, default=None, help="Certify the selected arms' order too."
        )
    ]
    is_ordered = True

    order: bool

    def goal(self, problem: Problem) -> Goal:
        return OrderGoal(problem.n, self.k) if problem.by == "mean" else super().goal(problem)

    def tie(self, problem: Problem, merits: Floats) -> tuple[int, int] | None:
        return first_tie(merits, np.argsort(-merits, kind="stable")[: self.k + 1])

    def describe(self, result: ResultData, noun: str) -> Description:
        top, k, n = super().describe(result, noun), len(result.selected), len(result.arms)
        if k == 1 < n:
            return top
        measure, names = measure_of(result), named(result.selected, noun)
        best, how = measure.best(result), measure.how
        in_order = "in that order" if k <= MOST_NAMES else "in the order given"
        so_far = " so far" * (result.status != "certified")
        if k == n:
            asked = f"the order of all {n:,}{how}"
            headline = asked + so_far
            order = f"as {names}" if n <= MOST_NAMES else in_order
            claim = f"the {n:,} {noun}s rank{how} {order}, {best} first"
        else:
            asked, headline = f"{top.asked}, in order", f"{top.asked}{so_far}, in order"
            claim = f"{names} are the {best} {k:,} of {n:,}{how}, {in_order}"
        claim += measure.meaning(result, f"every {noun} below it") + within(result, ",")
        return attrs.evolve(
            top,
            asked=asked,
            headline=headline,
            claim=claim if result.has_claim else None,
            guess=f"{names}, {in_order}",
        )


class OrderGoal(TopGoal):
    """The k highest means, and their order."""

    ordered, is_top = True, False
    alpha = Goal.alpha

    def read(self, bounds: PairBounds, scores: Floats) -> Claims:
        top = super().read(bounds, scores)
        chosen, places = top.selected, np.arange(self.k)
        # Scores may contradict a proven win, and no further case would mend that claim.
        wins = np.nonzero(bounds.lower(chosen[:, None], chosen) > 0)
        if (wins[0] > wins[1]).any():
            order = WinGraph(self.k, *wins).order(self.k, places)
            chosen = chosen if order is None else chosen[order]
        inner = Claims.of(bounds, chosen, *pairs_within(chosen))
        return Claims(
            chosen,
            np.concatenate([top.firsts, inner.firsts]),
            np.concatenate([top.seconds, inner.seconds]),
            np.concatenate([top.shortfalls, inner.shortfalls]),
        )

    def error(self, selected: Ints, truth: PairBounds) -> float:
        return pairwise_claims(truth, selected, np.arange(self.n), ordered=True).tolerance

    def in_play(self, bounds: PairBounds) -> Ints:
        arms = np.flatnonzero(self.state != REJECTED)
        beats = bounds.lower(arms[:, None], arms) > 0
        parted = (beats | beats.T).sum(axis=1) == len(arms) - 1
        return arms.compress(~parted | (self.state[arms] == OPEN))
