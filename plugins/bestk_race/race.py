"""Which rule a problem gets."""

from __future__ import annotations

from bestk_framework.plugin import Board, Problem, Sampler, Scorer

from .duels import Dueling
from .lockstep import Lockstep
from .people import People
from .shared import SharedCases
from .steady import Steady


async def race(problem: Problem, sampler: Sampler, board: Board) -> None:
    if problem.rows == "people":
        return await People(problem, sampler, board).run()
    if problem.duels:
        return await Dueling(problem, sampler, board).run()
    if problem.rows or problem.order or problem.versus is not None:
        return await SharedCases(problem, sampler, board).run()
    scorer = await Scorer.prepare(sampler, problem.n)
    rule = Lockstep if problem.drift else Steady
    await rule(problem, sampler, board, scorer).run()
