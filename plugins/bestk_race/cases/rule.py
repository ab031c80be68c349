"""The rule for arms that are scored on the same cases. docs/method/cases.md proves it.

It also answers every question but the top k on independent samples, where slot s stands for case s.
"""

from __future__ import annotations

import numpy as np

from bestk_framework import Estimated
from bestk_framework.plugin import (
    Batch,
    Board,
    CaseEvidence,
    Claims,
    Floats,
    Problem,
    Sampler,
    Stopped,
)

from ..posting import Poster
from .pacing import ENDLESS, catching_up, together, whole_batches
from .visits import Visits, unknown_shares

#: With no noise model, two arms that are alike on this many endless cases are given up on, if
#: their bound is still this many times too wide. Its width falls as one over the cases.
MOST_ALIKE, MOST_TOO_WIDE = 200, 100
#: Among this many arms, all pairs are compared at the end, which narrows the ranks.
MOST_FULLY_COMPARED = 200
#: Beyond this many open pairs, the arms' own intervals do most of the work if they count.
MOST_WATCHED = 5000


class CasesRule:
    def __init__(self, problem: Problem, sampler: Sampler, board: Board) -> None:
        self.problem, self.sampler, self.board = problem, sampler, board
        self.poster = Poster(problem, board)
        self.goal = self.poster.goal
        self.evidence = CaseEvidence(problem, self.goal)
        #: How many cases each arm can have.
        self.limits = np.full(problem.n, problem.cases or ENDLESS)
        self._unknown = unknown_shares(problem)
        self._visits = Visits(problem, self.goal.reference) if problem.resident else None
        self._tie_breaks = sampler.rng.random(problem.n)
        self._read(self._tie_breaks)

    async def run(self) -> None:
        try:
            while not self._post():
                self._give_up_on_twins()
                await self._step()
        except Stopped:
            self._post(last=True)
            raise

    async def _step(self) -> None:
        evidence, problem = self.evidence, self.problem
        drift, epsilon = problem.drift, problem.epsilon
        if drift:
            wanted = together(evidence, self.goal.in_play(evidence), self.limits)
        else:
            needed, small = self.watched.beyond(epsilon), self.goal.small_steps
            if self._visits:
                wanted = self._visits.next(evidence.counts, needed, self.limits)
            else:
                wanted = catching_up(evidence, needed, problem, self.limits, self._unknown, small)
            wanted = whole_batches(wanted, problem.batch_sizes)
            wanted = np.minimum(wanted, self.limits - evidence.counts)
        arms = np.flatnonzero(wanted)
        if not len(arms):
            raise Stopped("exhausted")
        try:
            batch = await self.sampler.draw(arms, wanted[arms], allow_short=not drift)
        except Stopped as stop:  # The bounds hold case by case, wherever the step was cut.
            self._take_in(stop.partial)
            raise
        self._take_in(batch)
        dry = arms[batch.counts < wanted[arms]]
        self.limits[dry] = evidence.counts[dry]

    def _take_in(self, batch: Batch) -> None:
        self.evidence.add(batch)
        arms, bounds = batch.arms, self.evidence.arms
        self.board.bounds(arms, bounds.low[arms], bounds.high[arms])
        self.evidence.catch_up(self.watched.firsts, self.watched.seconds)

    def _post(self, last: bool = False) -> bool:
        """Bring the board up to date, and say whether the run is over."""
        evidence, problem, arms = self.evidence, self.problem, np.arange(self.problem.n)
        scores = self._scores()
        self._read(scores)
        while evidence.catch_up(self.watched.firsts, self.watched.seconds):
            self._read(scores)
        last = last or self.claims.tolerance <= problem.epsilon
        if last and problem.order and problem.n <= MOST_FULLY_COMPARED:
            evidence.catch_up(arms[:, None], arms)
        if (reference := self.poster.reference(self.claims)) is not None:
            evidence.catch_up(arms, reference)
        return self.poster.post(self.claims, evidence, evidence.pairs)

    def _read(self, scores: Floats) -> None:
        """Set `claims`, and the pairs among them that are `watched`: compared as cases come."""
        self.claims = claims = self.goal.read(self.evidence, scores)
        self.watched = claims
        if self.evidence.by_arms and len(claims.firsts) > MOST_WATCHED:
            self.watched = _closest(claims.beyond(self.problem.epsilon), scores)

    def _scores(self) -> Floats:
        """An arm takes a leader's place only once it has as many cases as some leader."""
        counts, chosen = self.evidence.counts, self.claims.selected
        if not (self.goal.is_top or self.goal.ordered):
            return self.evidence.scores(self.goal.reference)
        scores = self.evidence.scores()
        scores += 1e-15 * (abs(scores).max() or 1) * self._tie_breaks
        if self._visits:  # An arm that waits for its visit must not lead meanwhile.
            scores[counts == 0] -= 1 + np.ptp(scores)
        if len(leaders := chosen[np.isin(chosen, self.board.active)]):
            behind = counts < counts[leaders].min()
            behind[chosen] = False
            scores[behind] -= 2 * np.ptp(scores)
        return scores

    def _give_up_on_twins(self) -> None:
        problem, pairs = self.problem, self.evidence.pairs
        if problem.cases or np.isfinite(pairs.span) or not isinstance(problem.noise, Estimated):
            return
        claims = self.claims.beyond(problem.epsilon)
        firsts, seconds = claims.firsts, claims.seconds
        widths, allowed = -pairs.lower(firsts, seconds), problem.epsilon - claims.levels
        twins = pairs.is_steady(firsts, seconds) & (pairs.means(firsts, seconds) == 0)
        twins &= (pairs.counts(firsts, seconds) >= MOST_ALIKE) & (widths > MOST_TOO_WIDE * allowed)
        if twins.any():
            a, b = self.board.names([firsts[twins][0], seconds[twins][0]])
            advice = "That would take too long to prove to so fine a tolerance. Allow a wider one."
            raise Stopped(
                "exhausted",
                warning=f"{a} and {b} scored the same on each of {MOST_ALIKE} cases or more. "
                + (advice if allowed[twins][0] > 0 else "Allow for a tie with --epsilon."),
            )


def _closest(claims: Claims, scores: Floats) -> Claims:
    """Of these claims, the closest that each arm is in."""
    firsts, seconds = claims.firsts, claims.seconds
    gaps, least = scores[firsts] - scores[seconds], np.full(len(scores), np.inf)
    for arms in firsts, seconds:
        np.minimum.at(least, arms, gaps)
    closest = (gaps == least[firsts]) | (gaps == least[seconds])
    return claims.only(closest)
