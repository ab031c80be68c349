"""`score-all`, the algorithm that scores every arm on every case, and so knows every mean."""

from __future__ import annotations

import numpy as np

from ..model.algorithm import Algorithm, Problem
from ..model.board import Board
from ..model.errors import InputError
from ..model.sampler import Sampler


async def _run(problem: Problem, sampler: Sampler, board: Board) -> None:
    arms = np.arange(problem.n)
    batch = await sampler.draw(arms, problem.cases or 0)
    means = batch.sums / batch.counts
    board.bounds(arms, means, means)
    board.lead(np.argsort(-means, kind="stable")[: problem.k], 0.0)


def _check(problem: Problem) -> None:
    if problem.cases is None or problem.generalize:
        raise InputError("To score every case, give a list with --cases, and no --generalize.")


SCORE_ALL = Algorithm(
    name="score-all",
    run=_run,
    guarantee="proven",
    help="Scores every arm on every case of a list, as `bestk score` does.",
    check=_check,
    handles_drift=True,
    handles_rows=True,
    charges_repeats=True,
    exhaustive=True,
)
