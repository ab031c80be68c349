import itertools
import re
from functools import partial

import attrs
import pytest

from bestk_framework import Sample, select_sync
from bestk_live import Commands, process
from bestk_live.timings import Timings

pytestmark = pytest.mark.slow

TIMED = ("-k", 1, "--time", "--minimize", "--shell")


def timings_of(**seconds):
    timings = Timings()
    for arm, times in seconds.items():
        for slot, time in enumerate(times):
            timings.add(arm, slot, Sample(time))
    return timings


@pytest.fixture(scope="module")
def result():
    return select_sync({"a": lambda: 1, "b": lambda: 2}, 1, sigma=0.01, minimize=True, ahead=0)


def test_a_process_left_behind_draws_a_warning_also_after_resuming(bestk):
    arms = ["--arm", "slow=sleep 5 & > /dev/null", "--arm", "tidy=true & wait"]
    words = ["run", "command", *arms, *TIMED, "--budget", 4, "--journal", "run.db", "--json"]
    for _ in range(2):
        (warning,) = bestk(*words).json["warnings"]
        assert warning.startswith('Arm "slow" left a process behind')


def test_the_ratio_is_the_median_over_rows_with_bounds_that_are_rounded_outwards(result):
    timings = timings_of(a=[1, 10, 100, 1, 1, 1, 1], b=[1.8, 18, 180, 1.79, 1.8, 1.81, 1.8, 50])
    assert list(timings.ratios(result)) == [
        'In a typical run, "a" is 1.8 times as fast as "b" (95% interval: 1.7 to 1.9).'
    ]


def test_the_faster_command_is_named_first_whichever_was_selected(result):
    (remark,) = timings_of(a=[3] * 9, b=[1] * 9).ratios(result)
    assert '"b" is 3.0 times as fast as "a"' in remark


@pytest.mark.parametrize(("runs", "unfinished"), [(3, 0), (7, 1)])
def test_too_few_sound_runs_give_no_interval(result, runs, unfinished):
    timings = timings_of(a=[1] * runs, b=[2] * runs)
    (remark,) = timings.ratios(attrs.evolve(result, calls_unfinished=unfinished))
    assert remark.endswith("(seen: 2.0 to 2.0; too few runs for a 95% interval).")


@pytest.mark.parametrize(
    ("times", "is_cold"),
    [
        ([2, 0.1, 0.1, 0.1], True),
        ([2, 0.1, 3, 0.1], False),
        ([0.15, 0.1, 0.1, 0.1], False),
        ([0.005, 0.001, 0.001, 0.001], False),
        ([2, 0.1], False),
    ],
)
def test_only_a_first_run_that_stands_out_is_called_cold(times, is_cold):
    assert bool(list(timings_of(a=times).cold_starts())) == is_cold


@pytest.mark.parametrize("warmup", [0, 1])
def test_a_cold_first_run_draws_a_warning_that_a_warm_up_ends(bestk, warmup):
    arms = ["--arm", "a=test -e warm || { sleep 0.8; : > warm; }", "--arm", "b=true"]
    result = bestk("run", "command", *arms, *TIMED, "--budget", 12, "--warmup", warmup, "--json")
    assert any("--warmup 1" in warning for warning in result.json["warnings"]) == (not warmup)
    assert (result.json["arms"][0]["mean"] < 0.1) == bool(warmup)


def test_no_bound_on_a_time_is_negative():
    commands = Commands({"a": "true", "b": "true"}, time=True)
    result = select_sync(commands, 1, minimize=True, sigma=5, budget=4)
    assert [arm.lower for arm in result.arms] == [0, 0]


def test_wins_prove_a_plain_gap_in_a_few_runs_and_say_how_large_it_is():
    commands = Commands({"slow": "sleep 0.3", "fast": "true"}, time=True)
    result = select_sync(commands, 1, minimize=True, by="wins", drift=True)
    assert (result.status, result.guarantee, result.selected) == ("certified", "proven", ["fast"])
    assert re.search(r'"fast" is \S+ times as fast as "slow" \(95% interval', result.remarks[0])


def test_timings_allow_for_drift_unless_told_not_to_or_begun_without(tmp_path):
    run = partial(select_sync, Commands({"a": "true", "b": "true"}, time=True), 1, budget=4)
    assert run().drift
    assert not run(algorithm="lucb++", sigma=1).drift
    assert not run(drift=False, journal=tmp_path / "run.bestk").drift
    assert not run(budget=6, journal=tmp_path / "run.bestk").drift


def test_a_machine_that_speeds_up_favours_no_command(monkeypatch):
    """Without drift, an arm that catches up is timed on a faster machine, and is certified."""

    async def execute(words, environment, **options):
        speed = (1 - 0.003) ** next(calls)
        return process.Outcome(0, (1 + 0.001 * int(words[1])) * speed, "", "", False)

    monkeypatch.setattr(process, "execute", execute)
    commands = Commands({str(n): f"true {n}" for n in range(6)}, time=True)

    def is_wrong(**options):
        result = select_sync(commands, 1, by="wins", minimize=True, budget=1500, **options)
        return result.status == "certified" and result.selected != ["0"]

    calls = itertools.count()
    assert any(is_wrong(seed=seed, drift=False) for seed in range(3))
    assert not any(is_wrong(seed=seed) for seed in range(3))
