"""The parallel simulation that ends the proof of Theorem 1.2.

Algorithm 1 keeps to its bound only with probability 1 − δ. So copy j = 1, 2, … runs at δ/2ʲ on
samples of its own, with a 2⁻ʲ share of the sampling, and the first to end answers. Copy j is
needed only if all before it went astray, which bounds the expected count. With probability 1 − δ
no copy errs, so whichever has come furthest may speak for the run.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Coroutine, Generator
from typing import Any

import attrs
import numpy as np

from ..model.board import ACCEPTED, REJECTED, Board
from ..model.errors import BestkError
from ..model.events import Audience, Event
from ..model.sampler import Batch, Sampler
from ..model.vocabulary import Ints

#: An algorithm, from its sampler, its board and its δ.
Solve = Callable[[Sampler, Board, float], Coroutine[Any, Any, None]]


async def simulate_in_parallel(solve: Solve, sampler: Sampler, board: Board, delta: float) -> None:
    """Run copies of `solve` until one ends. `board` is fresh, and ends with that copy's answer."""
    numbers = itertools.count(1)
    copies: list[_Copy] = []

    def start() -> None:
        copies.append(_Copy(next(numbers), solve, sampler, board, delta))
        copies[-1].advance(None)

    try:
        start()
        while all(copy.request for copy in copies):
            copy = min(copies, key=_Copy.due)
            assert copy.request
            copy.advance(await sampler.fetch(*attrs.astuple(copy.request, recurse=False)))
            if copy.board.tolerance < board.tolerance:
                board.lead(copy.answer(), copy.board.tolerance)
            if copy is copies[-1] and copy.request:  # A later copy is never due before this one.
                start()
    finally:
        for copy in copies:
            copy.close()
        best = min(copies, key=lambda copy: (bool(copy.request), copy.board.tolerance))
        board.accept(np.flatnonzero(best.board.state == ACCEPTED))
        board.reject(np.flatnonzero(best.board.state == REJECTED))
        if best.board.leaders is not None:
            board.lead(best.board.leaders, best.board.tolerance)


@attrs.frozen(eq=False)
class _Request:
    """Awaiting it hands it to the loop above, which sends the batch back."""

    arms: Ints
    counts: Ints
    sums_only: bool

    def __await__(self) -> Generator[_Request, Batch, Batch]:
        return (yield self)


class _Copy:
    """An algorithm awaits only its sampler, so it can be stepped from one request to the next."""

    def __init__(self, j: int, solve: Solve, sampler: Sampler, run: Board, delta: float) -> None:
        self._j, self._run, self._used = j, run, 0
        self.board = Board(run.names(run.active), run.k_large, Audience([self]), lambda: self._used)
        #: What it waits for, or None once it has ended.
        self.request: _Request | None = None
        own = attrs.evolve(sampler, fetch=_Request)
        self._steps = solve(own, self.board, math.ldexp(delta, -j))

    def due(self) -> float:
        assert self.request
        return math.ldexp(self._used + self.request.counts.sum(dtype=float), self._j)

    def advance(self, batch: Batch | None) -> None:
        self._used += int(batch.counts.sum()) if batch else 0
        try:
            awaited = self._steps.send(batch)
        except StopIteration:
            self.request = None
            return
        if not isinstance(awaited, _Request):
            raise BestkError(
                "A subroutine awaited something other than its sampler, which "
                "--parallel-simulation cannot allow for."
            )
        self.request = awaited

    def close(self) -> None:
        self._steps.close()

    def answer(self) -> Ints:
        assert self.board.leaders is not None
        return np.union1d(np.flatnonzero(self.board.state == ACCEPTED), self.board.leaders)

    def on_event(self, event: Event) -> None:
        """Its rounds are the run's, marked with its number."""
        if event.name == "round_finished":
            fields = {key: value for key, value in event.fields.items() if key != "total_samples"}
            self._run.finish_round(**fields, copy=self._j)
