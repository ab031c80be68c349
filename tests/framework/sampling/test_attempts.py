import itertools
import random
import sys
import time
from email.utils import formatdate

import anyio
import numpy as np
import pytest

from bestk_framework import RetryAfter, current_draw


def test_a_failed_sample_is_asked_for_again_in_its_slot(race, coins, decisions):
    async def flaky(coin, value):
        slot = current_draw().slot
        if coin.name == "b" and slot in (2, 5) and coin.slots.count(slot) < 3:
            raise OSError("dropped")

    result = race(coins(0.9, 0.2, wait=flaky))
    assert decisions(result) == decisions(race(coins(0.9, 0.2)))
    assert [arm.failures for arm in result.arms] == [0, 4]
    assert "can bias a mean" in result.warnings[0]


def test_an_arm_that_keeps_failing_ends_the_run_with_the_answer_so_far(race, coins, tmp_path):
    times = []

    async def down(coin, value):
        if coin.name == "b" and current_draw().slot == 40:
            times.append(anyio.current_time())
            raise OSError("no route")

    result = race(coins(0.7, 0.5, wait=down), retries=9, journal=tmp_path / "j")
    assert (result.status, result.selected) == ("failed", ["a"])
    assert result.error == 'Arm "b" keeps failing: OSError: no route'
    assert 0 < result.epsilon < 1
    waits = np.diff(times)
    assert len(waits) == 9
    assert 0.099 < waits.min() <= waits[0] < 0.501 < waits.max() <= 30

    resumed = race(coins(0.7, 0.5), journal=tmp_path / "j")
    assert (resumed.status, resumed.arms[1].failures, resumed.error) == ("certified", 10, None)


def test_samples_in_flight_are_kept_when_another_arm_fails_unless_they_hang(race):
    async def slow():
        await anyio.sleep(1 if current_draw().slot == 0 else float("inf"))
        return 1.0

    async def broken():
        await anyio.sleep(0.1)
        raise ValueError

    result = race({"slow": slow, "broken": broken}, retries=0)
    assert (result.status, result.arms[0].samples) == ("failed", 1)


def test_a_timeout_is_a_failure_and_is_retried(race, coins):
    async def hangs_once(coin, value):
        if coin.name == "a" and coin.slots == [0]:
            await anyio.sleep_forever()

    result = race(coins(0.9, 0.1, wait=hangs_once), timeout=0.5, concurrency=1)
    assert (result.status, result.arms[0].failures) == ("certified", 1)

    never = race({"a": anyio.sleep_forever, "b": anyio.sleep_forever}, timeout=0.5, retries=1)
    assert "no answer within the timeout of 0.5 s" in never.error


def test_the_rate_spaces_all_attempts(race, coins):
    starts = []

    async def note(coin, value):
        starts.append(anyio.current_time())
        if len(starts) % 7 == 0:
            raise OSError

    race(coins(0.5, 0.5, wait=note), rate=20, budget=40)
    assert len(starts) > 40
    assert min(b - a for a, b in itertools.pairwise(starts)) >= 0.05 - 1e-9


def test_an_arm_that_asks_for_a_rest_gets_it_from_every_worker(race, coins):
    calls = []

    async def busy(coin, value):
        if coin.name == "a":
            calls.append(anyio.current_time())
            if len(calls) == 3:
                raise RetryAfter(7, "429")
        await anyio.sleep(0.01)

    result = race(coins(0.9, 0.1, wait=busy))
    assert result.status == "certified"
    assert calls[3] - calls[2] >= 7


@pytest.mark.parametrize("options", [{}, {"timeout": 5}, {"drift": True}])
def test_an_arm_that_exits_has_failed_an_attempt(race, options):
    async def exits():
        sys.exit(0)

    result = race({"a": exits, "b": exits}, retries=1, **options)
    assert result.status == "failed"
    assert "it called sys.exit(0)" in result.error


def test_a_plain_function_that_exits_gives_the_exit_status_1(bestk, tmp_path):
    (tmp_path / "quitters.py").write_text("import sys\narms = dict.fromkeys('ab', sys.exit)")
    outcome = bestk("run", "python", "quitters.py:arms", "-k", 1, "--retries", 0)
    assert (outcome.code, "Traceback" in outcome.err) == (1, False)


@pytest.mark.parametrize(
    ("header", "seconds"),
    [("5", 5), (" 0.5 ", 0.5), (None, 0), (-3, 0), ("Wed, 21 Oct 2015 07:28:00 GMT", 0)],
)
def test_a_rest_can_be_asked_for_with_a_raw_header(header, seconds):
    assert RetryAfter(header).seconds == seconds
    assert f"wait {seconds} s" in str(RetryAfter(header))


def test_a_header_with_a_date_rests_until_then_and_nonsense_is_named():
    assert 50 < RetryAfter(formatdate(time.time() + 60, usegmt=True)).seconds <= 60
    with pytest.raises(ValueError, match="not 'soon'"):
        RetryAfter("soon")


def test_other_calls_go_on_while_some_hang(race, coins, decisions):
    """Behind each hung call, the release's workers idle: it takes 12 s here."""

    async def wait(coin, value):
        times.append(anyio.current_time())
        draw = current_draw()
        hangs = random.Random(draw.seed + 1).random() < 0.02 and coin.slots.count(draw.slot) == 1
        await anyio.sleep(9 if hangs else 0.02)

    times, options = [], {"order": True, "k": 2, "concurrency": 64}
    result = race(coins(0.6, 0.53, 0.46, wait=wait), timeout=1, **options)
    assert decisions(result) == decisions(race(coins(0.6, 0.53, 0.46), **options))
    assert len(times) < 2.5 * (result.samples - result.samples_unused)
    assert times[-1] - times[0] < 9
