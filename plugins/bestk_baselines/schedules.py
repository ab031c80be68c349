"""Rules that sample all arms in play alike. The core's intervals certify them, with all of δ."""

from __future__ import annotations

import numpy as np

from bestk_framework import InputError
from bestk_framework.plugin import Floats, Intervals, Problem

from .bounds import Bounds
from .loop import Request, Rule
from .phases import Phases

#: The growth of a step while the critical intervals overlap fully. It falls with the overlap.
_HASTE = 0.4


def _pace(rule: Rule) -> None:
    """To lose a share s of their width, intervals need over 2s more samples, so a step is safe."""
    pair = list(rule.critical())
    width = float((rule.bounds.upper[pair] - rule.bounds.lower[pair]).mean())
    excess = rule.tolerance - rule.problem.epsilon
    rule.hurry(_HASTE * excess / width if excess < width else _HASTE)


class Uniform(Rule):
    """All arms alike, until the intervals part."""

    def request(self) -> Request:
        _pace(self)
        arms = np.arange(self.problem.n)
        return arms, self.allowance(arms)


class Sar(Rule):
    """Successive Accepts and Rejects: n − 1 phases share the budget, and each drops one arm.

    What it drops is a guess, so the board hears of it only as the choice of leaders.
    """

    def __init__(
        self, problem: Problem, bounds: Bounds | Intervals, rng: np.random.Generator
    ) -> None:
        super().__init__(problem, bounds, rng)
        self._phases = Phases(problem)
        self._depth = int(self.counts.max()) + 1

    def penalties(self) -> Floats:
        guesses = self._phases.guesses
        return np.where(guesses == 0, -self.merit.clip(-1e300), np.copysign(np.inf, -guesses))

    def request(self) -> Request:
        phases = self._phases
        phases.advance(self._depth, self.merit)
        _pace(self)  # A phase is drawn in steps, so that the run can stop once it is certified.
        arms = phases.in_play[~self.dry[phases.in_play]]
        step = phases.step(self._depth, self.growth)
        self._depth += step
        return arms, np.full(len(arms), step)


def check_sar(problem: Problem) -> None:
    if problem.budget is None:
        raise InputError("sar divides a fixed number of samples among the arms. Give a --budget.")
    if problem.rows not in (None, "cases"):
        raise InputError(
            f"sar needs cases that any arm can still be scored on, and {problem.rows} pass. "
            "Leave out --algorithm."
        )
