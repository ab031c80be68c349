"""The best k on a finite list, with hard cases first. docs/method/lists.md proves it."""

from __future__ import annotations

import numpy as np

from bestk_framework import Bounded
from bestk_framework.plugin import (
    ArmBounds,
    Batch,
    Board,
    Claims,
    Draws,
    Floats,
    Ints,
    Problem,
    Sampler,
    Stopped,
    draw_by_weight,
    question_of,
)

from ..cases.visits import has_one_visit, unknown_shares
from ..posting import Poster
from . import pacing
from .standings import Standings

#: With nothing known, the rule needs this many arms for each place, and a list so short that
#: scoring one arm in full is a small part of the run: at most this many cases for each arm.
FEWEST_ARMS, FEWEST_A_PLACE, MOST_CASES_AN_ARM = 20, 4, 30
#: Or it needs k arms that lack at most this part of their scores. This many complete ones are many.
NEARLY_KNOWN, MANY_KNOWN = 0.1, 8


def suits(problem: Problem) -> bool:
    """Whether this rule can take the problem, and is the cheaper. Nothing drawn bears on that."""
    if not (problem.begun and problem.cases and isinstance(problem.noise, Bounded)):
        return False
    if problem.generalize or problem.approximate or problem.by != "mean":
        return False
    n, k, cases = problem.n, problem.k, problem.cases
    gaps = np.sort(unknown_shares(problem))
    is_short = cases <= MOST_CASES_AN_ARM * n
    many_arms = is_short and n >= max(FEWEST_ARMS, FEWEST_A_PLACE * k)
    # Several new arms may all beat the known ones, and then do better to share their cases.
    few_are_new = np.count_nonzero(gaps == 1) <= 1 or np.count_nonzero(gaps == 0) >= MANY_KNOWN
    has_bar = bool(gaps[k - 1] <= NEARLY_KNOWN and (few_are_new or is_short))
    return question_of(problem).is_top and (many_arms or has_bar or has_one_visit(problem.begun))


class ListRule:
    """Only `problem.begun` chooses cases, so a run that resumes takes the path that it took."""

    def __init__(self, problem: Problem, sampler: Sampler, board: Board) -> None:
        assert problem.begun and problem.cases and isinstance(problem.noise, Bounded)  # noqa: PT018
        self.problem, self.begun, self.sampler, self.board = problem, problem.begun, sampler, board
        self.poster = Poster(problem, board)
        high, span = problem.noise.high, problem.noise.high - problem.noise.low
        self.standings = Standings(problem, problem.cases, high, span)
        #: The tolerance that the steps work towards.
        self._epsilon = self.begun.epsilon
        #: Each arm's cases that are lined up. Nothing but their number may steer the run.
        self._queues = [Draws.joined([])] * problem.n
        self._dry = np.zeros(problem.n, dtype=bool)
        self._tie_breaks = 1e-9 * sampler.rng.random(problem.n)
        self._seed = int(sampler.rng.integers(2**63))
        prices = np.zeros(problem.n) if self.begun.prices is None else self.begun.prices
        self._visits = np.lexsort([prices, self.standings.totals])

    async def run(self) -> None:
        try:
            while claims := self._post():
                await self._step(claims)
        except Stopped:
            self._post()
            raise

    def _post(self) -> Claims | None:
        """Bring the board up to date. Gives the claims, unless the run is over."""
        standings, goal, k = self.standings, self.poster.goal, self.problem.k
        bounds = ArmBounds(standings.means(standings.most), standings.means(standings.least))
        unmet = standings.left == standings.cases
        scores = -np.where(unmet, standings.cases, standings.totals + standings.errors)
        scores -= self._tie_breaks * (standings.left > 0)
        safest = standings.most.argsort(kind="stable")
        if bounds.high[safest[k:]].max() - bounds.low[safest[:k]].min() <= self.problem.epsilon:
            scores = bounds.low
        claims = goal.read(bounds, scores)
        self.board.bounds(np.arange(len(unmet)), bounds.low, bounds.high)
        self.board.estimates = np.where(unmet, np.nan, standings.means(standings.totals))
        return None if self.poster.post(claims, bounds, self.board.estimates) else claims

    async def _step(self, claims: Claims) -> None:
        while not (plan := self._plan(claims)):
            if not self._epsilon:
                raise Stopped("exhausted")
            self._epsilon = self._epsilon / 2 if self._epsilon > 1e-12 else 0.0
        wanted, targets = plan
        arms = np.flatnonzero(wanted)
        queues = pacing.with_stock(wanted, self.standings, targets, self.begun)
        for arm in arms.tolist():
            if queues[arm] > len(self._queues[arm]):
                self._line_up(arm, queues[arm] - len(self._queues[arm]), targets)
        counts = np.minimum(wanted[arms], [len(self._queues[arm]) for arm in arms])
        try:
            batch = await self.sampler.draw(arms, counts, allow_short=True)
        except Stopped as stop:  # The bounds hold case by case, wherever the step was cut.
            self._take_in(stop.partial, wanted, targets.aims)
            raise
        self._take_in(batch, wanted, targets.aims)
        self._dry[arms[batch.counts < counts]] = True

    def _plan(self, claims: Claims) -> tuple[Ints, pacing.Targets] | None:
        """How many cases each arm gets, if any does."""
        standings = self.standings
        leaders, others = (np.unique(side) for side in claims.needed(self._epsilon))
        if not len(leaders):
            return None
        slack = self._epsilon / standings.span * standings.cases
        targets = pacing.Targets.of(standings, leaders, others, slack)
        able = (standings.left > 0) & ~self._dry
        if self.begun.resident:  # An arm that leaves must never be needed again.
            bar = np.sort(standings.most)[self.problem.k - 1]
            able &= (standings.least < bar - slack) & np.isin(
                np.arange(len(able)), self.board.active
            )
            wanted = pacing.in_visits(
                standings, targets, self._visits[able[self._visits]], self.begun
            )
        else:
            needed = np.union1d(leaders, others)
            wanted = pacing.side_by_side(standings, targets, needed[able[needed]], self.begun)
        return (wanted, targets) if wanted.any() else None

    def _line_up(self, arm: int, count: int, targets: pacing.Targets) -> None:
        cases = self.standings.unscored(arm, but=self._queues[arm].cases)
        predicted, error = self.standings.predict(arm)[cases], self.standings.errors[arm]
        weights = pacing.weights(predicted, targets.leads[arm], error, targets.leading[arm])
        fresh = np.random.default_rng([self._seed, arm, len(cases)])
        draws = Draws.of(cases, draw_by_weight(weights, count, fresh), weights, predicted)
        lined_up, is_on_path = self.sampler.line_up(arm, draws.cases)
        draws = draws if is_on_path else Draws.without_bets(lined_up)
        self._queues[arm] = Draws.joined([self._queues[arm], draws])

    def _take_in(self, batch: Batch, wanted: Ints, aims: Floats) -> None:
        """A stop also hands over what was drawn ahead, but only a later step may bet on that."""
        taken = []
        for arm, count in zip(batch.arms.tolist(), batch.counts.tolist(), strict=True):
            due, ahead = (
                self._queues[arm][:count][: wanted[arm]],
                self._queues[arm][wanted[arm] : count],
            )
            taken.append(Draws.joined([due, Draws.without_bets(ahead.cases)]) if ahead else due)
            self._queues[arm] = self._queues[arm][count:]
        self.standings.add(batch, taken, aims)
