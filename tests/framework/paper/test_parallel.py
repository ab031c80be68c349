import itertools

import anyio
import numpy as np
import pytest

from bestk_framework import BestkError, Bounded, SubGaussian, select, select_sync
from bestk_framework.model.board import Board
from bestk_framework.paper.parallel import simulate_in_parallel
from bestk_framework.plugin import Batch, Sampler, Stopped
from bestk_gaussian import Gaussian


def simulate(solve, budget=10**6):
    """The board after copies of `solve` on three arms, whose values count the samples."""
    board, values = Board("abc", 1), itertools.count()

    async def fetch(arms, counts, sums_only):
        drawn = np.fromiter(values, float, counts.sum())
        if drawn[-1] >= budget:
            raise Stopped("budget")
        return Batch.of(arms, counts, drawn)

    async def run():
        sampler = Sampler(fetch, SubGaussian(1), np.random.default_rng(0))
        try:
            await simulate_in_parallel(solve, sampler, board, 0.5)
        except Stopped:
            board.stopped = True

    anyio.run(run)
    return board


def test_each_copy_has_half_the_delta_and_half_the_samples_of_the_one_before():
    seen = {}

    async def solve(sampler, board, delta):
        for _ in range(64):
            seen.setdefault(delta, []).extend((await sampler.draw([0], 1)).values)

    simulate(solve)
    counts = {delta: len(values) for delta, values in seen.items() if values}
    assert counts == {0.25: 64, 0.125: 31, 0.0625: 15, 2**-5: 7, 2**-6: 3, 2**-7: 1}
    assert sorted(itertools.chain(*seen.values())) == list(range(121))  # None is shared.


def test_a_copy_that_never_ends_does_not_hold_up_the_answer():
    async def solve(sampler, board, delta):
        await sampler.sums([0], 10)
        if delta == 0.25:
            board.reject([2])
            board.lead([0], 0.5)
            while True:
                await sampler.sums([0], 10)
        board.accept([2])

    board = simulate(solve, budget=40)
    board.close()
    assert not hasattr(board, "stopped")
    assert (board.state.tolist(), board.tolerance) == ([2, 2, 1], 0)


def test_a_stop_leaves_the_standings_of_the_copy_that_came_furthest():
    closed = []

    async def solve(sampler, board, delta):
        try:
            board.reject([0])
            for step in itertools.count(1):
                await sampler.sums([0], 1)
                board.lead([1 if delta == 0.25 else 2], 1 / step)
        finally:
            closed.append(delta)

    board = simulate(solve, budget=5)
    assert board.stopped
    assert (board.state.tolist(), board.leaders.tolist(), board.tolerance) == ([2, 0, 0], [1], 0.25)
    assert closed == [0.25, 0.125, 0.0625]


def test_a_subroutine_that_sleeps_is_refused():
    async def solve(sampler, board, delta):
        await anyio.sleep(0)

    with pytest.raises(BestkError, match="awaited something other than its sampler"):
        simulate(solve)


def test_the_option_finds_the_same_arms_and_traces_each_copy(event_log):
    arms, options = Gaussian(np.linspace(0.5, 0, 10)), {"subroutines": "paper"}
    alone = select_sync(arms, 3, **options)
    result = select_sync(arms, 3, parallel_simulation=True, observers=[event_log], **options)
    assert (result.status, result.selected) == ("certified", alone.selected)
    assert alone.samples < result.samples < 3 * alone.samples
    firsts = {r["copy"]: r["delta_r"] for r in event_log.named("round_finished") if r["round"] == 1}
    assert [firsts[1], firsts[2]] == pytest.approx([0.05 / 2 / 20, 0.05 / 4 / 20])


@pytest.mark.parametrize(
    ("options", "status"), [(["--budget", 20_000], "budget"), (["--epsilon", 0.1], "certified")]
)
def test_a_tie_ends_with_a_tolerance(bestk, options, status):
    words = ["run", "gaussian", "--means", "1,1,0", "-k", 1, "--parallel-simulation", "--json"]
    result = bestk(*words, *options).json
    assert result["status"] == status
    assert result["selected"] in (["0"], ["1"])
    assert 0 < result["epsilon"] < 0.2


@pytest.mark.parametrize("library", ["asyncio", "trio"])
def test_copies_share_arms_that_take_time(coins, library):
    async def run():
        arms = coins(0.1, 0.9, wait=lambda coin, value: anyio.lowlevel.checkpoint())
        return await select(arms, 1, noise=Bounded(0, 1), epsilon=0.1, parallel_simulation=True)

    result = anyio.run(run, backend=library)
    assert (result.status, result.selected) == ("certified", ["b"])
