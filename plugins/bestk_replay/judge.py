"""A file's votes as the judge of duels."""

from __future__ import annotations

import random

import numpy as np

from bestk_framework import Exhausted, InputError, current_draw
from bestk_framework.plugin import Floats, Goal, MatrixBounds, Problem, Settings, question_of
from bestk_reading import Ratings
from bestk_reading.wording import quoted

MOST_ITEMS = 2_000
_MOST_SHUFFLED = 50_000_000
_ROUNDING = 1e-8
_VERDICTS = (0.0, 0.5, 1.0)


class VoteJudge:
    """A duel is one of the votes between its two items: picked anew, or each once."""

    name = "votes"

    def __init__(self, ratings: Ratings, settings: Settings, *, resample: bool) -> None:
        assert ratings.authors is not None
        votes, n = ratings.authors.bare, len(ratings.names)
        assert votes.rivals is not None
        if n > MOST_ITEMS or (not resample and votes.counts.sum() > _MOST_SHUFFLED):
            raise InputError(
                f"Votes are replayed among at most {MOST_ITEMS:,} items, and --no-resample takes "
                f"at most {_MOST_SHUFFLED:,} votes. Use `bestk analyze`."
            )
        cells = votes.beside(votes.items) * n + votes.beside(votes.rivals)
        halves = (2 * votes.values).astype(np.int64)
        tally = np.bincount(3 * cells + halves, votes.counts, 3 * n * n).reshape(n, n, 3)
        #: How often each item lost to, tied with and beat each other one.
        self.tally = (tally + tally.transpose(1, 0, 2)[..., ::-1]).astype(np.int64)
        self._ratings, self._seed, self._resample = ratings, settings.seed, resample
        self._is_unlimited = not (settings.epsilon or settings.budget or settings.max_cost)
        self._index = {name: index for index, name in enumerate(ratings.names)}
        self._shuffled: dict[tuple[int, int], Floats] = {}

    def check(self, problem: Problem) -> None:
        """Refuse a resampling that could not go on, or could never end."""
        if self._resample:
            goal = question_of(problem).goal(problem)
            self._check_all_met(goal)
            if self._is_unlimited:
                self._check_end(goal)

    def _check_all_met(self, goal: Goal) -> None:
        names = self._ratings.names
        firsts, seconds = np.nonzero(np.triu(self.tally.sum(axis=2) == 0, 1))
        if goal.reference is not None:
            is_asked = (firsts == goal.reference) | (seconds == goal.reference)
            firsts, seconds = firsts[is_asked], seconds[is_asked]
        if len(firsts):
            raise InputError(
                f"{quoted(names[firsts[0]])} and {quoted(names[seconds[0]])} never met in "
                f"{self._ratings.source}, so their duel cannot be resampled. Add --no-resample to "
                "use the votes that there are."
            )

    def _check_end(self, goal: Goal) -> None:
        """An exact tie that the answer rests on would be asked about for ever."""
        leads = (self.tally[..., 2] - self.tally[..., 0]) / self.tally.sum(axis=2).clip(1)
        claims = goal.read(MatrixBounds(leads - _ROUNDING), np.sign(leads).sum(axis=1))
        if len(claims.firsts) and not len(claims.cycle):
            first, second = (self._ratings.names[i[0]] for i in (claims.firsts, claims.seconds))
            tie = (
                "are exactly at the margin" if claims.levels[0] else "beat each other equally often"
            )
            raise InputError(
                f"{quoted(first)} and {quoted(second)} {tie}, so this run would never end. Give "
                "--epsilon, the lead that is too small to matter, or a --budget."
            )

    async def sample(self) -> float:
        draw = current_draw()
        first, second = self._index[draw.arm], self._index[draw.rival or ""]
        if self._resample:
            ends = self.tally[first, second].cumsum()
            pick = random.Random(draw.seed).randrange(ends[-1])
            return _VERDICTS[ends.searchsorted(pick, "right")]
        pair = min(first, second), max(first, second)
        if pair not in self._shuffled:
            rng = np.random.default_rng([self._seed, 3, *pair])
            self._shuffled[pair] = rng.permutation(np.repeat(_VERDICTS, self.tally[pair]))
        if draw.slot >= len(verdicts := self._shuffled[pair]):
            raise Exhausted
        return float(verdicts[draw.slot] if first < second else 1 - verdicts[draw.slot])
