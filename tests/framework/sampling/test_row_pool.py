"""Under drift, the calls of a row are made at the same time, whatever goes wrong."""

import math
import random
from collections import defaultdict
from contextlib import asynccontextmanager

import anyio
import attrs
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bestk_framework import Exhausted, RetryAfter, current_draw
from bestk_framework.plugin import Journal, Registry, as_backend

REGISTRY = Registry()
OPTIONS = {"noise": None, "sigma": 1, "drift": True, "plugins": REGISTRY}


def rising(trouble):
    """Arms 0.1σ apart with no noise, on a level that rises by 2σ after half a second."""
    began = []

    def arm(mean):
        async def sample():
            began.append(anyio.current_time())
            level = 2.0 * (began[-1] > began[0] + 0.5)
            await anyio.sleep(0.01)
            if not mean:
                await trouble(anyio.current_time() - began[0])
            return mean + level

        return sample

    return {"better": arm(0.1), "worse": arm(0)}


async def rests(seconds):
    if seconds < 0.02:
        raise RetryAfter(1)


async def fails(seconds):
    if seconds < 0.5:
        raise OSError


async def hangs(seconds):
    await anyio.sleep(9 * (seconds < 0.02))


@pytest.mark.parametrize("concurrency", [8, 32])
@pytest.mark.parametrize("trouble", [rests, fails, hangs])
def test_an_arm_in_trouble_lets_no_other_run_ahead(race, trouble, concurrency):
    """The rise may fall into one row. A pool that ignores rows certifies the worse arm."""
    options = OPTIONS | {"concurrency": concurrency, "timeout": 1, "retries": 9, "budget": 300}
    result = race(rising(trouble), **options)
    assert (result.status, result.guarantee) == ("budget", "proven")
    better, worse = result.arms
    rows = (result.samples - result.samples_unused) / 2
    assert abs(better.mean - worse.mean - 0.1) * rows < 2.01


@settings(max_examples=12, deadline=None, derandomize=True, database=None)
@given(
    concurrency=st.integers(1, 12),
    budget=st.integers(3, 90),
    rate=st.sampled_from([None, 500]),
    dice=st.randoms(use_true_random=True),
)
def test_the_calls_that_count_in_a_row_start_together(
    race, tmp_path_factory, concurrency, budget, rate, dice
):
    calls = []

    async def sample():
        calls.append(now := anyio.current_time())
        await anyio.sleep(dice.random() / 1000)
        if (fate := dice.random()) < 0.06:
            raise RetryAfter(5) if fate < 0.03 else OSError
        return now - calls[0]  # The value is the time.

    path = tmp_path_factory.mktemp("rows") / "run.bestk"
    options = {"concurrency": concurrency, "budget": budget, "rate": rate, "retries": 9}
    result = race(dict.fromkeys("abc", sample), **OPTIONS | options | {"sigma": 999}, journal=path)
    rows = defaultdict(list)
    with Journal(path) as journal:
        assert len(list(journal.answers())) == result.samples <= budget
        for _, slot, value in journal.read():
            rows[slot].append(value)
    assert all(len(row) == 3 and max(row) - min(row) < 0.05 for row in rows.values())
    assert result.status == "budget"
    assert result.samples > budget - 3
    assert result.samples + sum(arm.failures for arm in result.arms) == len(calls)


def test_rows_that_can_never_be_whole_end_with_a_lower_label(race):
    dice = random.Random(0)

    async def sample():
        if dice.random() < 0.3:
            raise OSError
        return 10.0 * (current_draw().arm == "0")

    result = race({str(arm): sample for arm in range(40)}, retries=30, **OPTIONS)
    assert (result.status, result.selected, result.guarantee) == ("certified", ["0"], "approximate")
    assert "at the same time" in result.warnings[0]


def test_one_worker_runs_each_row_back_to_back_in_random_order(race):
    calls = []

    async def sample():
        calls.append(current_draw())
        return 0.0

    race(dict.fromkeys("abc", sample), concurrency=1, budget=90, **OPTIONS)
    assert [draw.slot for draw in calls] == sorted(list(range(30)) * 3)
    assert len({"".join(draw.arm for draw in calls[i : i + 3]) for i in range(0, 90, 3)}) == 6


def test_an_arm_that_runs_out_or_keeps_failing_ends_the_run(race):
    def until(error):
        async def sample():
            await anyio.sleep(0.01)
            if current_draw().slot >= 5 and current_draw().arm == "b":
                raise error
            return 0.0

        return dict.fromkeys("ab", sample)

    assert race(until(Exhausted), **OPTIONS).status == "exhausted"
    assert race(until(OSError), **OPTIONS).error == 'Arm "b" keeps failing: OSError'


def test_rows_that_an_arm_missed_are_not_completed_at_another_level(race, tmp_path):
    def arms(level, quota):
        async def sample():
            draw = current_draw()
            await anyio.sleep(random.Random(draw.seed + 1).lognormvariate(0, 1))
            if draw.arm == "worse" and draw.slot >= quota:
                raise Exhausted
            return random.Random(draw.seed).gauss(level + 0.1 * (draw.arm == "better"), 1)

        return dict.fromkeys(["better", "worse"], sample)

    options = OPTIONS | {"concurrency": 32, "budget": 400, "journal": tmp_path / "run.bestk"}
    assert race(arms(0, 10), **options).arms[0].samples > 20
    result = race(arms(2, 999), **options)
    assert (result.status, result.guarantee) == ("budget", "approximate")


def test_a_stop_does_not_wait_for_a_rest_to_end(race):
    times = []

    async def sample():
        times.append(anyio.current_time())
        call = len(times)
        await anyio.sleep(0.01 + random.Random(call).random() / 100)
        if call == 20:
            raise RetryAfter(600)
        return 0.0

    @asynccontextmanager
    async def attend(run):
        async def interrupt():
            await anyio.sleep(5)
            run.control.stop(patience=math.inf)  # As the first Ctrl-C does.

        async with anyio.create_task_group() as tasks:
            tasks.start_soon(interrupt)
            yield
        times.append(anyio.current_time())

    arms = attrs.evolve(as_backend(dict.fromkeys("abc", sample)), attend=attend)
    assert race(arms, **OPTIONS).status == "interrupted"
    assert times[-1] - times[0] < 6


def test_rows_drawn_ahead_leave_the_budget_to_draw_a_stuck_one_again(race):
    calls = []

    async def sample():
        calls.append(current_draw())
        await anyio.sleep(9 if len(calls) == 1 else 0.01)
        return 0.0

    result = race(dict.fromkeys("ab", sample), timeout=1, budget=60, **OPTIONS)
    assert (result.samples, result.samples_unused) == (59, 1)
