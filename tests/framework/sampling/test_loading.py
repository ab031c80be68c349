"""At most `resident` arms are loaded, and each is released however the run ends."""

import gc
import random
import threading
import weakref
from contextlib import asynccontextmanager, contextmanager, nullcontext, suppress
from functools import partial
from itertools import groupby

import anyio
import pytest

from bestk_framework import Batched, Duels, InputError, SampleError, select, select_sync

OPTIONS = {"cases": range(300), "scale": "0:1", "noise": None}


class Memory:
    """Four models that take a second to load. `trouble` is awaited in each call."""

    def __init__(self, trouble=None):
        self.held, self.loads, self.most, self.trouble = set(), [], 0, trouble
        self.arms = {name: Batched(self.score, 8, partial(self.load, name)) for name in "abcd"}

    @asynccontextmanager
    async def load(self, name):
        assert name not in self.held
        async with anyio.create_task_group():  # It must be left by the task that entered it.
            await anyio.sleep(1)
            self.held.add(name)
            self.loads.append(name)
            self.most = max(self.most, len(self.held))
            yield name
            await anyio.sleep(0.1)
            self.held.remove(name)

    async def score(self, name, cases):
        try:
            await anyio.sleep(random.Random(cases[0]).random() / 10)
            if self.trouble and len(self.loads) == 2:
                return await self.trouble(cases)
        finally:
            assert name in self.held
        chance = 0.9 - 0.2 * "abcd".index(name)
        return [random.Random(case).random() < chance for case in cases]


@pytest.mark.parametrize("concurrency", [None, 8])
@pytest.mark.parametrize("resident", [1, 2, None])
def test_no_more_are_loaded_than_fit(race, resident, concurrency):
    memory = Memory()
    result = race(memory.arms, resident=resident, concurrency=concurrency, **OPTIONS)
    assert (result.status, result.selected) == ("certified", ["a"])
    assert (memory.most, memory.held) == (resident or 4, set())
    assert not any(arm.failures for arm in result.arms)
    assert resident or len(memory.loads) == 4


def test_independent_samples_are_drawn_in_a_few_long_visits(coins, tmp_path):
    called = []

    async def note(coin, value):
        called.append(coin.name)

    arms, options = (
        coins(0.6, 0.5, 0.45, 0.2, wait=note),
        {"scale": "0:1", "journal": tmp_path / "j"},
    )
    result = select_sync(arms, 1, resident=1, **options)
    assert (result.status, result.guarantee, result.selected) == ("certified", "proven", ["a"])
    assert len(list(groupby(called))) <= 12
    with pytest.raises(InputError, match="its resident is 1, not None"):
        select_sync(arms, 1, **options)


def test_a_request_loads_each_arm_once_and_begins_with_the_one_that_is_loaded(race, coins):
    from bestk_framework.plugin import Algorithm

    async def three_rounds(problem, sampler, board):
        for _ in range(3):
            await sampler.draw(range(problem.n), 20)

    async def wait(coin, value):
        calls.append(coin.name)
        await anyio.sleep(random.Random(len(calls)).random() / 10)

    calls = []
    race(coins(1, 1, 1, 1, wait=wait), resident=1, algorithm=Algorithm("a", three_rounds, "proven"))
    assert (len(calls), len(list(groupby(calls)))) == (240, 4 + 3 + 3)


async def fails(cases):
    raise OSError


async def is_off_the_scale(cases):
    return [7] * len(cases)


async def hangs(cases):
    await anyio.sleep_forever()


@pytest.mark.parametrize("trouble", [fails, is_off_the_scale, hangs])
@pytest.mark.parametrize("resident", [1, None])
def test_an_arm_is_released_after_an_error_or_a_cancellation(in_virtual_time, trouble, resident):
    async def run():
        with anyio.move_on_after(20), suppress(SampleError):
            await select(memory.arms, 1, resident=resident, **OPTIONS)

    memory = Memory(trouble)
    in_virtual_time(run)
    assert (len(memory.loads), memory.held) == (2, set())


def test_a_plain_load_that_is_under_way_at_a_cancellation_is_waited_for_and_released():
    steps, cancelled = [], threading.Event()

    @contextmanager
    def load():
        steps.append("loading")
        cancelled.wait(30)
        yield
        steps.append("released")

    async def run():
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(select, dict.fromkeys("ab", Batched(divmod, load=load)), 1)
            while not steps:
                await anyio.sleep(0.001)
            tasks.cancel_scope.cancel()
            threading.Timer(0.05, cancelled.set).start()

    anyio.run(run)
    assert steps == ["loading", "released"]


def test_nothing_keeps_a_released_model_alive():
    class Model:
        pass

    def load():
        gc.collect(1)
        assert not alive
        alive.add(model := Model())
        return nullcontext(model)

    alive = weakref.WeakSet()
    arms = {name: Batched(lambda model, cases: [0.5] * len(cases), 4, load) for name in "abc"}
    assert select_sync(arms, 1, cases=range(4), scale="0:1", resident=1).error is None


@pytest.mark.parametrize(
    ("load", "cause"), [(partial(open, "no such model"), "FileNotFoundError"), (dict, "not dict")]
)
def test_a_load_that_fails_ends_the_run_and_gets_no_failure_score(load, cause):
    arms = dict.fromkeys("ab", Batched(divmod, load=load))
    result = select_sync(arms, 1, failure_score=0, **OPTIONS)
    assert (result.status, result.samples) == ("failed", 0)
    assert "could not be loaded" in result.error
    assert cause in result.error


def test_a_release_that_fails_is_a_warning():
    @contextmanager
    def load():
        yield
        raise OSError("stuck")

    arms = {name: Batched(lambda _, cases: [1] * len(cases), load=load) for name in "ab"}
    result = select_sync(arms, 1, cases=range(4), scale="0:1")
    assert result.status == "certified"
    assert 'Arm "a" failed to unload: OSError: stuck' in result.warnings


def test_what_needs_all_arms_at_hand_is_refused():
    with pytest.raises(InputError, match="all must be loaded"):
        select_sync(Memory().arms, 1, resident=1, drift=True)
    with pytest.raises(InputError, match="loads no arm"):
        select_sync(Duels(["a", "b"], max), 1, resident=1)
