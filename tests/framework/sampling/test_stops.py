"""A stop cuts off the slow calls. It must bias no arm, and lose no paid call."""

import itertools
import json
import os
import random
import signal
import subprocess
import sys
import time
from functools import partial

import anyio
import pytest

from bestk_framework import Bounded, Sample, current_draw, select
from bestk_framework.plugin import ArmSet, Journal, Registry

REGISTRY = Registry()


def slow_ones(seed, slow):
    """Arms that ignore their seeds. `good` has the mean 0.5, and its ones take `slow` seconds."""
    rng = random.Random(seed)

    async def good():
        value = float(rng.random() < 0.5)
        await anyio.sleep(0.001 + slow * value)
        return value

    async def poor():
        await anyio.sleep(0.001)
        return 0.42

    return {"good": good, "poor": poor}


@pytest.fixture
def cut_off(in_virtual_time):
    """Runs for a second, and is cancelled. Nothing can finish then, as in a crash."""

    async def run(arms, **options):
        with anyio.move_on_after(1) as scope:
            await select(arms, 1, plugins=REGISTRY, **options)
        assert scope.cancelled_caught

    return lambda arms, **options: in_virtual_time(run, arms, **options)


def winners(cut_off, race, tmp_path, runs=3, **options):
    options = {"noise": Bounded(0, 1), "concurrency": 120, "ahead": 1000, "budget": 900, **options}
    options["retries"] = 0  # Or a run under drift would hold some budget back.
    for seed in range(runs):
        options |= {"journal": tmp_path / f"{seed}.bestk", "seed": seed}
        cut_off(slow_ones(seed, 3), **options)
        yield race(slow_ones(seed + 99, 0), plugins=REGISTRY, **options)


@pytest.mark.parametrize("drift", [False, True])
def test_fast_neighbours_of_cut_off_calls_certify_no_wrong_arm(cut_off, race, tmp_path, drift):
    for result in winners(cut_off, race, tmp_path, drift=drift):
        assert (result.status, result.selected) != ("certified", ["poor"])
        assert result.guarantee == "proven"
        assert result.calls_unfinished == 120
        assert result.samples + 120 <= 900
        assert "each counts at its worst" in result.warnings[0]


def test_the_same_check_fails_if_such_calls_are_trusted(cut_off, race, tmp_path):
    results = winners(cut_off, race, tmp_path, trust_repeats=True)
    assert sum((r.status, r.selected) == ("certified", ["poor"]) for r in results) >= 2


@pytest.mark.parametrize(
    "options", [{"noise": None}, {"noise": None, "sigma": 0.5}, {"algorithm": "kl-lucb"}]
)
def test_with_no_worst_to_charge_the_neighbours_are_set_aside(cut_off, race, tmp_path, options):
    for result in winners(cut_off, race, tmp_path, runs=2, **options):
        assert result.guarantee == "approximate"
        assert result.arms[0].mean > 0.38  # With the neighbours it is about 0.3.
        assert result.samples + result.calls_unfinished <= 900
    with Journal(tmp_path / "1.bestk") as journal:
        statuses = [answer.status for answer in journal.answers()]
        assert journal.result() == result
    assert statuses.count("excluded") > 50
    assert len(statuses) == result.samples


def test_an_arm_can_say_that_an_earlier_call_was_cut_off(race):
    async def lost():
        return Sample(0.0, repeats=current_draw().slot % 2)

    async def steady():
        return 0.3

    result = race({"lost": lost, "steady": steady}, budget=600)
    assert (result.status, result.guarantee) == ("budget", "proven")
    assert result.arms[0].upper > 0.5  # Half of its calls may have been ones.
    assert result.calls_unfinished == result.arms[0].samples // 2


@pytest.mark.parametrize("drift", [False, True])
def test_every_call_is_a_sample_a_failure_or_unfinished(race, coins, drift):
    calls = itertools.count()

    async def wait(coin, value):
        call = next(calls)
        await anyio.sleep(random.Random(call).expovariate(1))
        if call == 3:
            raise OSError

    result = race(coins(0.7, 0.3, wait=wait), concurrency=50, drift=drift)
    failures = sum(arm.failures for arm in result.arms)
    assert result.calls_unfinished > 0 < failures
    assert result.samples + result.calls_unfinished + failures == next(calls)


def test_with_a_journal_calls_under_way_at_the_end_get_time_to_arrive(race, coins, tmp_path):
    async def wait(coin, value):
        await anyio.sleep(random.Random(current_draw().seed).random())

    arms = coins(0.8, 0.2, wait=wait)
    result = race(arms, concurrency=50, journal=tmp_path / "run.bestk")
    assert (result.calls_unfinished, result.samples) == (0, sum(len(arm.slots) for arm in arms))


def test_calls_that_a_stop_cuts_off_count_against_the_budget(cut_off, race, coins, tmp_path):
    options = {"budget": 60, "concurrency": 20, "journal": tmp_path / "run.bestk"}
    first, second = coins(0.5, 0.5, wait=lambda coin, value: anyio.sleep(0.6)), coins(0.5, 0.5)
    cut_off(first, noise=Bounded(0, 1), **options)
    result = race(second, **options)
    assert sum(len(arm.slots) for arm in first + second) == 60
    assert (result.samples, result.calls_unfinished) == (40, 20)


def test_a_call_that_fails_during_a_stop_is_one_that_was_cut_off(race, coins, tmp_path):
    """Ctrl-C in a terminal also reaches the programs that an arm has started."""
    runs = []

    async def wait(coin, value):
        await anyio.sleep(0.01)
        runs[0].control.stop(patience=9)
        raise ChildProcessError

    def attend(run):
        runs.append(run)
        return anyio.Semaphore(1)

    race(ArmSet(coins(0.9, 0.1, wait=wait), attend=attend), journal=tmp_path / "run.bestk")
    assert "at its worst" in race(coins(0.9, 0.1), journal=tmp_path / "run.bestk").warnings[1]


def test_gaps_in_a_journal_that_lists_no_calls_are_taken_as_cut_off(race, coins, tmp_path):
    race(coins(0.5, 0.5), budget=40, journal=(path := tmp_path / "run.bestk"))
    with Journal(path) as journal, journal.transaction() as db:
        db.execute("DELETE FROM samples WHERE slot = 3")
        db.execute("DELETE FROM meta WHERE key = 'calls'")
    assert "made again: 2." in race(coins(0.5, 0.5), budget=40, journal=path).warnings[0]


def test_drawing_far_ahead_is_not_the_default_and_draws_a_warning(race, coins):
    async def wait(coin, value):
        await anyio.sleep(random.Random(current_draw().seed).lognormvariate(0, 1))

    needed = race(coins(0.58, 0.5, 0.4), concurrency=1).samples
    thrifty = race(coins(0.58, 0.5, 0.4, wait=wait), concurrency=200)
    assert needed < thrifty.samples + thrifty.calls_unfinished <= 1.25 * needed
    assert thrifty.warnings == []
    lavish = race(coins(0.58, 0.5, 0.4, wait=wait), concurrency=200, ahead=3200)
    assert "lower --ahead" in lavish.warnings[0]


ARMS = """
import os, time
def call():
    print("started", file=open("calls", "a"), flush=True)
    while not os.path.exists("go"):
        time.sleep(0.01)
    return 0.5
arms = {"a": call, "b": call}
"""


@pytest.mark.skipif(os.name != "posix", reason="it sends POSIX signals")
@pytest.mark.parametrize(("twice", "counts"), [(False, (8, 0)), (True, (0, 8))])
def test_the_first_signal_waits_and_the_second_does_not(tmp_path, twice, counts):
    (tmp_path / "waiting.py").write_text(ARMS)
    (calls := tmp_path / "calls").touch()
    words = ["run", "python", "waiting:arms", "-k", "1", "--scale", "0:1", "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    command = [sys.executable, "-m", "bestk_framework", *words]
    with subprocess.Popen(command, cwd=tmp_path, **pipes) as run:
        while calls.read_text().count("started") < 8:
            assert run.poll() is None
            time.sleep(0.01)
        run.send_signal(signal.SIGTERM)
        assert "under way have finished: 8" in run.stderr.readline()
        run.send_signal(signal.SIGTERM) if twice else (tmp_path / "go").touch()
        result = json.loads(run.communicate(timeout=60)[0])
    assert (run.returncode, result["samples"], result["calls_unfinished"]) == (143, *counts)


def test_after_a_crash_a_list_that_is_scored_to_its_end_is_certified(cut_off, race, tmp_path):
    async def score(wrong, case):
        await anyio.sleep(0.3)
        return float(case >= wrong)

    arms = {"better": partial(score, 20), "worse": partial(score, 22)}
    options = {"cases": range(100), "concurrency": 32, "journal": tmp_path / "run.bestk"}
    cut_off(arms, scale="0:1", **options)
    result = race(arms, **options)
    assert (result.status, result.guarantee, result.selected) == ("certified", "proven", ["better"])
    assert result.calls_unfinished == 32
