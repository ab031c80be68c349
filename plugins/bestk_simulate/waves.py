"""Run the rule for people on a simulated crowd, with no server and no journal."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from bestk_framework.plugin import Algorithm, Batch, Board, Ints, Problem, Row, Sampler, Stopped


async def run_in_waves(
    algorithm: Algorithm,
    problem: Problem,
    person: Callable[[Board], Row],
    wave: int,
    watch: Callable[[int, Board], None] = lambda people, board: None,
) -> tuple[int, Board]:
    """The people who were paid, and the last standings.

    A wave's people all get their sessions before any of them finishes, and all are paid.
    `watch` sees the standings after each number of people.
    """
    board = problem.board()
    at_work: deque[Row] = deque()
    paid = 0

    async def row() -> Row:
        nonlocal paid
        watch(paid - len(at_work), board)
        if not at_work:
            places = wave if problem.people is None else min(wave, problem.people - paid)
            if not places:
                raise Stopped("budget")
            at_work.extend(person(board) for _ in range(places))
            paid += places
        return at_work.popleft()

    async def fetch(arms: Ints, counts: Ints, sums_only: bool) -> Batch:
        raise TypeError("Where people are rows, there are no other samples.")

    sampler = Sampler(fetch, problem.noise, np.random.default_rng(0), row)
    with suppress(Stopped):
        await algorithm.run(problem, sampler, board)
        watch(paid - len(at_work), board)
    return paid, board
