import json
import logging
import signal

import pytest
import structlog

from bestk_framework import (
    Bounded,
    Duels,
    Estimated,
    InputError,
    Interrupted,
    Result,
    SubGaussian,
    current_draw,
    select_sync,
)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": 0}, "k must be"),
        ({"k": 4}, "k must be from 1 to 3"),
        ({"k": 1.5}, "k must be a whole number"),
        ({"k": True}, "k must be a whole number"),
        ({"delta": 0}, "delta must be"),
        ({"delta": 1}, "delta must be"),
        ({"delta": float("nan")}, "delta must be"),
        ({"epsilon": -1}, "epsilon must be"),
        ({"epsilon": float("inf")}, "epsilon must be"),
        ({"budget": 2}, "under one sample for each of the 3 arms"),
        ({"budget": 0}, "budget must be"),
        ({"concurrency": 0}, "concurrency must be"),
        ({"scale": "5:1"}, "lower finite number"),
        ({"scale": "1-5"}, "LOW:HIGH"),
        ({"sigma": 0}, "sigma must be"),
        ({"sigma": 1, "scale": (0, 1)}, "once"),
        ({"noise": (0, 1)}, "noise must be Bounded"),
        ({"algorithm": "nope"}, "Known: .*bilateral-race"),
        ({"subroutines": "nope"}, "Known: .*paper"),
        ({"use": {"split": "paper"}}, "partition, estimate, eliminate"),
        (
            {"algorithm": "bilateral-race", "subroutines": "paper"},
            "belong to --algorithm bilateral",
        ),
        ({"algorithm": "bilateral", "drift": True}, "cannot allow for --drift"),
        ({"budgte": 10}, 'no option "budgte"'),
        ({"observers": [print]}, "no observer"),
        ({"trace": "no/such/folder/t.jsonl"}, "folder does not exist"),
    ],
)
def test_bad_input_is_refused_before_any_sample_or_file(coins, tmp_path, options, message):
    arms = coins(0.9, 0.5, 0.1)
    with pytest.raises(InputError, match=message):
        select_sync(arms, **{"k": 1, **options}, journal=tmp_path / "j")
    assert not any(arm.slots for arm in arms)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arms", "message"),
    [
        ([], "no arms"),
        ("ab", "must be a backend"),
        ([1, 2], "is no arm"),
        ({"a": 1}, "a function"),
        ({1: print}, "text"),
    ],
)
def test_things_that_are_not_arms_are_refused(arms, message):
    with pytest.raises(InputError, match=message):
        select_sync(arms, k=1)


def test_duplicate_names_are_refused(coins):
    with pytest.raises(InputError, match='2 arms are called "a"'):
        select_sync(coins(0.5) + coins(0.6), k=1)


def test_selecting_every_arm_takes_no_sample(coins):
    result = select_sync(coins(0.5, 0.5), k=2)
    assert (result.status, result.selected, result.samples) == ("certified", ["a", "b"], 0)


@pytest.mark.parametrize(
    ("noise", "guarantee"),
    [(Bounded(0, 1), "proven"), (SubGaussian(0.5), "proven"), (None, "approximate")],
)
def test_minimize_selects_the_smallest_and_reports_in_the_samples_units(coins, noise, guarantee):
    result = select_sync(coins(0.9, 0.4, 0.1), k=2, minimize=True, noise=noise)
    assert (result.selected, result.guarantee) == (["c", "b"], guarantee)
    assert result.noise == (noise or Estimated())
    assert 0.3 < result.arms[0].lower < 0.9 < result.arms[0].upper


def test_a_result_is_strict_json_and_comes_back_whole(coins):
    result = select_sync(coins(0.9, 0.4, 0.1), k=1, budget=3)
    stored = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert (stored["schema"], stored["status"], stored["epsilon"]) == (1, "budget", None)
    assert stored["arms"][0]["lower"] is None
    assert Result.from_dict(stored) == result


@pytest.mark.asyncio
async def test_select_sync_works_inside_a_running_loop(coins):
    assert select_sync(coins(0.9, 0.1), k=1).selected == ["a"]


def test_ctrl_c_raises_with_the_answer_so_far(coins):
    async def press(coin, value):
        if coin.name == "a" and current_draw().slot == 50:
            signal.raise_signal(signal.SIGINT)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(Interrupted) as caught:
            select_sync(coins(0.55, 0.5, wait=press), k=1, noise=Bounded(0, 1))
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, before)
    assert caught.value.result.status == "interrupted"
    assert caught.value.result.arms[0].samples == 51


def test_an_observer_that_raises_costs_one_warning(coins, event_log):
    class Clumsy:
        def on_event(self, event):
            raise RuntimeError("oops")

    result = select_sync(coins(0.9, 0.1), k=1, observers=[Clumsy(), event_log])
    assert result.status == "certified"
    assert result.warnings == ["The observer Clumsy failed on run_started: RuntimeError: oops"]
    assert (event_log[0].name, event_log[-1].name) == ("run_started", "run_finished")


def test_the_library_prints_and_configures_nothing(coins, capfd, tmp_path):
    handlers = list(logging.root.handlers)
    select_sync(coins(0.9, 0.1), k=1, trace=tmp_path / "trace.jsonl")
    assert tuple(capfd.readouterr()) == ("", "")
    assert not structlog.is_configured()
    assert logging.root.handlers == handlers


@pytest.mark.parametrize("option", [{"approximate": True}, {"known": {"a": [1]}}])
def test_a_refusal_for_duels_advises_nothing_that_would_be_refused_too(option):
    with pytest.raises(InputError, match=f"Leave out --{next(iter(option))}"):
        select_sync(Duels(["a", "b"], lambda a, b: 1), 1, **option)
