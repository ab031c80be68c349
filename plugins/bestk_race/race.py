"""Which rule a problem gets."""

from __future__ import annotations

from bestk_framework.plugin import Board, Problem, Sampler, Scorer

from .lockstep import Lockstep
from .shared import SharedCases
from .steady import Steady


async def race(problem: Problem, sampler: Sampler, board: Board) -> None:
    if problem.rows or problem.order or problem.versus is not None:
        return await SharedCases(problem, sampler, board).run()
    scorer = await Scorer.prepare(sampler, problem.n)
    rule = Lockstep if problem.drift else Steady
    await rule(problem, sampler, board, scorer).run()
