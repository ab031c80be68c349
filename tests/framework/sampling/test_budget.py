"""Money: no call starts whose price could pass the limit, and every call is counted."""

import random

import anyio
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bestk_framework import (
    Batched,
    Duels,
    InputError,
    RetryAfter,
    Sample,
    Study,
    current_draw,
    select,
    select_sync,
)
from bestk_framework.plugin import Registry
from bestk_gaussian import Gaussian

PRICES = {"a": 0.01, "b": 0.07, "c": 0.5}
REGISTRY = Registry()


@settings(max_examples=20, deadline=None, derandomize=True, database=None)
@given(
    concurrency=st.integers(1, 12),
    cents=st.integers(1, 1500),
    size=st.sampled_from([1, 5]),
    more=st.sampled_from([{}, {"drift": True}, {"cases": range(999)}, {"resident": 1}]),
    dice=st.randoms(use_true_random=True),
)
def test_the_limit_holds_through_failures_and_rests(race, concurrency, cents, size, more, dice):
    async def score(cases):
        price = round(100 * PRICES[current_draw().arm])
        if (fate := dice.random()) < 0.03:
            raise RetryAfter(1)
        billed.append(price * len(cases))
        await anyio.sleep(dice.random())
        if fate < 0.1:
            raise OSError
        return [0.5] * len(cases)

    async def single():
        return (await score([None]))[0]

    billed = []
    arms = dict.fromkeys(PRICES, single if size == 1 else Batched(score, size))
    options = {"concurrency": concurrency, "retries": 20, "plugins": REGISTRY} | more
    result = race(arms, cost=PRICES, max_cost=cents / 100, **options)
    assert (result.status, result.cost) == ("budget", sum(billed) / 100)
    assert cents - 58 < sum(billed) <= cents
    assert sum(arm.cost for arm in result.arms) == pytest.approx(result.cost)


def test_a_limit_that_is_just_enough_changes_nothing(race, coins):
    options = {"cost": PRICES, "concurrency": 1, "cases": range(200), "seed": 0}
    free = race(coins(0.9, 0.5, 0.1), **options)
    held = race(coins(0.9, 0.5, 0.1), max_cost=free.cost, **options)
    assert (held.status, held.cost, held.cost_in_full) == ("certified", free.cost, 116)
    assert race(coins(0.5, 0.5), cost=0.01, max_cost=1).samples == 100


async def reports():
    return Sample(0.5, cost=0.25)


@pytest.mark.parametrize("cost", [None, 0.1, 1])
def test_a_reported_cost_replaces_the_price_and_is_resumed(race, tmp_path, cost):
    options = {"cost": cost, "concurrency": 1, "cases": range(99), "journal": tmp_path / "j"}
    first = race(dict.fromkeys("ab", reports), max_cost=5, **options)
    assert (first.status, first.samples) == ("budget", 17 if cost == 1 else 20)
    second = race(dict.fromkeys("ab", reports), max_cost=10, **options)
    assert (second.samples, second.cost) == (first.samples + 20, first.cost + 5)
    assert second.cost_in_full == 2 * 99 * 0.25


def test_calls_that_a_crash_cut_off_stay_paid_for(in_virtual_time, race, coins, tmp_path):
    options = {"cost": 2, "max_cost": 50, "concurrency": 5, "journal": tmp_path / "j"}

    async def crash():
        with anyio.move_on_after(1.5):
            await select(first, 1, scale="0:1", **options)

    first, second = coins(0.5, 0.5, wait=lambda coin, value: anyio.sleep(1)), coins(0.5, 0.5)
    in_virtual_time(crash)
    result = race(second, **options)
    assert (result.cost, result.samples, result.calls_unfinished) == (50, 20, 5)
    assert sum(len(arm.slots) for arm in first + second) == 25


def test_a_limit_that_cannot_be_kept_is_never_ignored(race, coins):
    result = race(coins(0.5, 0.5), max_cost=5, concurrency=1)
    assert (result.status, result.samples) == ("failed", 1)
    assert "has no price, and reported none" in result.error
    with pytest.raises(InputError, match="Give --cost"):
        select_sync(Gaussian([1, 0]), 1, max_cost=5)


@pytest.mark.parametrize(
    ("cost", "reason"),
    [
        (-1, "0 or more"),
        ("cheap", "finite number"),
        ({"a": 1, "b": float("nan")}, 'cost of "b"'),
        ({"a": 1}, 'no price for "b"'),
        ({"a": 1, "b": 1, "z": 1}, '"z", which is no arm'),
    ],
)
def test_a_bad_price_is_refused(coins, cost, reason):
    with pytest.raises(InputError, match=reason):
        select_sync(coins(0.5, 0.5), 1, cost=cost)


def test_a_simulator_keeps_the_limit():
    result = select_sync(Gaussian([0.01, 0]), 1, cost={"0": 1, "1": 3}, max_cost=1001)
    assert (result.status, result.warnings) == ("budget", [])
    assert 997 < result.cost == result.arms[0].samples + 3 * result.arms[1].samples <= 1001


@pytest.mark.parametrize(("cost", "each"), [(2, 2), ({"a": 1, "b": 4}, 5)])
def test_a_duel_has_one_price_or_those_of_its_two_arms(race, cost, each):
    async def judge(a, b):
        return 0.5

    result = race(Duels(["a", "b"], judge), cost=cost, max_cost=100)
    assert (result.cost, result.samples) == (100, 100 / each)


def test_a_study_asks_for_no_more_than_it_can_pay_and_takes_reported_costs(tmp_path):
    def answer(study, cost):
        other = Study.open(study.path)
        while questions := study.ask(7):
            for question in questions:
                value = random.Random(question.seed).random()
                other.tell(question.id, Sample(value, cost=cost))
        return study.result()

    path = tmp_path / "study.bestk"
    first = answer(
        Study.create(path, ["a", "b", "c"], 1, scale="0:1", cost=PRICES, max_cost=3), None
    )
    assert first.status == "budget"
    assert 2.5 < first.cost == pytest.approx(sum(a.samples * a.price for a in first.arms))
    assert first.cost <= 3
    second = answer(Study.open(path, max_cost=3.7), 0.01)
    assert 3.2 < second.cost == pytest.approx(first.cost + 0.01 * (second.samples - first.samples))
    assert second.cost <= 3.7


def test_the_command_line_takes_prices_and_says_how_to_go_on(bestk):
    words = ["run", "gaussian", "--means", "0.01,0", "-k", 1, "--journal", "run.bestk", "--json"]
    first = bestk(*words, "--cost", "1=0.5", "--cost", "0=0.5", "--max-cost", 10)
    assert (first.json["cost"], first.json["status"]) == (10, "budget")
    assert "run.bestk --max-cost X" in first.err
    assert bestk("resume", "run.bestk", "--max-cost", 20, "--json").json["samples"] == 40
    assert "NAME=X" in bestk(*words, "--cost", 1, "--cost", "2=3").err
