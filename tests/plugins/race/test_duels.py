"""The rule for duels. Every judge here is simulated."""

import random
from collections import Counter

import pytest

from bestk_framework import Duels, current_draw, select_sync


def judge_with(chance, calls=None):
    """`chance(a, b)` is that of the first shown."""

    async def judge(a, b):
        if calls is not None:
            calls.append((a, b, current_draw().slot))
        return float(random.Random(current_draw().seed).random() < chance(a, b))

    return judge


def table(**chances):
    return lambda a, b: chances[a + b] if a + b in chances else 1 - chances[b + a]


def test_one_who_beats_each_rival_is_chosen_over_a_better_average():
    chance = table(ab=0.65, ac=0.65, ad=0.65, bc=1, bd=1, cd=0.5)
    result = select_sync(Duels(list("dcba"), judge_with(chance)), 1)
    assert (result.status, result.guarantee, list(result.selected)) == (
        "certified",
        "proven",
        ["a"],
    )


def test_a_cycle_ends_the_run_and_is_named():
    chance = table(ab=1, bc=1, ca=1, ad=1, bd=1, cd=1)
    result = select_sync(Duels(list("abcd"), judge_with(chance)), 1)
    assert result.status == "cycle"
    assert "".join(result.cycle) in "abcab"


def test_a_cycle_within_the_answer_or_the_tolerance_does_not_bar_it():
    chance = table(ab=1, bc=1, ca=1, ad=1, bd=1, cd=1)
    result = select_sync(Duels(list("dabc"), judge_with(chance)), 3)
    assert (result.status, sorted(result.selected)) == ("certified", ["a", "b", "c"])

    async def narrowly(a, b):
        return 0.6 if a + b in "abca" else 0.4

    result = select_sync(Duels(list("abc"), narrowly), 1, epsilon=0.25)
    assert result.status == "certified"
    assert 0.2 <= result.epsilon <= 0.25


def test_a_judge_who_always_picks_the_first_decides_nothing():
    async def first(a, b, case=None):
        return 1

    endless = select_sync(Duels(list("ab"), first), 1, budget=300)
    assert endless.status == "budget"
    listed = select_sync(Duels(list("abc"), first), 1, cases=range(9))
    assert listed.epsilon == 0
    assert {arm.mean for arm in listed.arms} == {0.5}


def test_a_list_is_judged_at_most_once_each_way_and_decides_by_one_case():
    asked = Counter()

    async def judge(a, b, case):
        asked[a, b, case] += 1
        return float((a > b) == (case <= 10))

    result = select_sync(Duels(list("abc"), judge), 1, cases=range(21))
    assert (result.status, result.scope, list(result.selected)) == ("certified", "cases", ["c"])
    assert max(asked.values()) == 1
    general = select_sync(Duels(list("abc"), judge), 1, cases=range(21), generalize=True)
    assert general.status == "exhausted"


def test_an_order_and_a_reference():
    duels = Duels(list("badc"), judge_with(lambda a, b: 0.9 if a < b else 0.1))
    ranked = select_sync(duels, 4, order=True)
    assert list(ranked.selected) == list("abcd")
    assert [(arm.rank_best, arm.rank_worst) for arm in ranked.arms][:2] == [(2, 2), (1, 1)]
    better = select_sync(duels, versus="c")
    assert sorted(better.selected) == ["a", "b"]
    assert 0 < better.arms[0].difference_lower < 0.8 < better.arms[0].difference_upper


def test_a_thousand_options_meet_few_rivals():
    calls = []
    names = [f"{i * 7 % 1000:03}" for i in range(1, 1001)]
    result = select_sync(Duels(names, judge_with(str.__lt__, calls)), 1, budget=2500, ahead=0)
    assert int(result.selected[0]) < 30
    assert len({name for call in calls for name in call[:2]}) > 900


def test_the_duels_asked_for_do_not_depend_on_the_tolerance():
    def asked(epsilon):
        calls = []
        duels = Duels(list("abc"), judge_with(table(ab=0.6, ac=0.7, bc=0.5), calls))
        select_sync(duels, 1, epsilon=epsilon, ahead=0, concurrency=1)
        return calls

    loose, tight = asked(0.4), asked(0.2)
    assert 30 < len(loose) < len(tight)
    assert loose == tight[: len(loose)]


@pytest.mark.parametrize("options", [{"k": 1}, {"k": 2, "order": True}, {"versus": "a"}])
def test_near_ties_are_seldom_certified(options):
    # Either answer may be certified in about δ of the runs: over 4 of 10 has probability 0.002.
    duels = Duels(list("ab"), judge_with(lambda a, b: 0.701 if a == "a" else 0.699))
    results = [select_sync(duels, budget=16, seed=seed, **options) for seed in range(10)]
    assert sum(result.status == "certified" for result in results) <= 4
