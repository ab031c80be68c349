"""The rule on shared cases, and its questions, through whole runs."""

import asyncio
import random

import numpy as np
import pytest

from bestk_framework import Exhausted, current_draw, select, select_sync
from bestk_framework.plugin import ArmSet, Registry, case_order
from bestk_framework.stats import differences
from bestk_gaussian import Gaussian
from bestk_race.cases import rule as shared
from bestk_simulate.marking import miss

REGISTRY = Registry()


class Listed:
    """A table with a row for each case."""

    def __init__(self, table):
        self.table = table

    def draw(self, arms, starts, counts, seed):
        rows = self.table[case_order(len(self.table), seed)]
        parts = zip(arms, starts, counts, strict=True)
        return np.concatenate([rows[start : start + count, arm] for arm, start, count in parts])


def run(table, k=None, **options):
    table = np.asarray(table, dtype=float)
    names = [chr(ord("a") + arm) for arm in range(table.shape[1])]
    arms = ArmSet(names=names, simulator=Listed(table), cases=range(len(table)))
    return select_sync(arms, k, **{"scale": (0, 1), "seed": 0, "plugins": REGISTRY} | options)


def exam(skills, cases=300):
    """Right and wrong answers to questions that are hard or easy for all."""
    rng = np.random.default_rng(0)
    return rng.normal(skills, 0.5, (cases, len(skills))) > rng.normal(size=(cases, 1))


EXAM = exam([1.5, 1, 0.3, -0.5, -1.5])
COINS = np.arange(60) % 2
#: The first arm is the best by a hair.
NEAR_TIES = {
    "opposed": [COINS, 1 - COINS],
    "alike on most cases": [COINS, np.concatenate([1 - COINS[:20], COINS[20:]])],
    "independent": np.random.default_rng(0).permuted(np.tile(COINS, (4, 1)), axis=1),
    "a little worse on most, far better on a few": [
        np.resize([0.8] * 4 + [1], 60),
        np.resize([1] * 4 + [0.2], 60),
    ],
}


@pytest.mark.parametrize("kind", NEAR_TIES)
def test_near_ties_err_within_delta_and_beyond_it_on_a_broken_threshold(kind, monkeypatch):
    table = np.transpose(NEAR_TIES[kind]) * 0.999
    table[:, 0] += 0.001

    def errors():
        results = (run(table, 1, delta=0.2, seed=seed) for seed in range(20))
        return np.mean([miss(result, table.mean(axis=0)) > result.epsilon for result in results])

    assert errors() <= 0.2
    sound = differences.mixed_bound
    monkeypatch.setattr(differences, "mixed_bound", lambda *given: sound(*given[:3], 1.5))
    assert errors() > 0.2


def test_it_settles_both_sides_and_spares_the_far_arms():
    result = run(EXAM, 2)
    assert (result.status, result.selected, result.guarantee) == ("certified", ["a", "b"], "proven")
    assert result.arms[4].samples < result.arms[2].samples < 150
    for arm, mean in zip(result.arms, EXAM.mean(axis=0), strict=True):
        assert 0 <= arm.lower <= mean <= arm.upper <= 1


def test_watching_only_the_closest_pairs_still_ends_with_the_answer_on_a_tie(monkeypatch):
    monkeypatch.setattr(shared, "MOST_WATCHED", 0)
    result = run(EXAM[:100, [0, 1, 1, 1, 3, 4]], 2)
    assert (result.status, result.epsilon, result.selected[0]) == ("certified", 0, "a")
    assert result.samples < 500


def test_minimizing_is_the_mirror_image():
    high, low = run(EXAM, 2), run(1 - EXAM, 2, minimize=True)
    assert (low.selected, low.samples) == (high.selected, high.samples)


def test_a_budget_or_a_tolerance_ends_it_early_with_a_true_tolerance():
    whole, loose, poor = run(EXAM, 1), run(EXAM, 1, epsilon=0.1), run(EXAM, 1, budget=150)
    assert (loose.status, loose.samples < whole.samples) == ("certified", True)
    assert (poor.status, poor.samples) == ("budget", 150)
    assert miss(poor, EXAM.mean(axis=0)) < poor.epsilon < 1


@pytest.mark.parametrize(
    "options",
    [
        {"k": 1},
        {"k": 1, "scale": None},
        {"k": 1, "scale": None, "sigma": 1},
        {"k": 1, "drift": True},
        {"k": 1, "by": "wins"},
        {"k": 3, "order": True},
        {"versus": "b"},
    ],
)
def test_a_tie_ends_with_the_list(options):
    result = run([[0.1, 0.3, 0.3], [0.2, 0.2, 0.2], [0.3, 0.1, 0.1]] * 3, **options)
    assert (result.status, result.epsilon, result.samples <= 27) == ("certified", 0, True)


def test_a_list_that_stands_for_more_cases_runs_out_on_a_tie():
    result = run(np.transpose(NEAR_TIES["opposed"]), 1, generalize=True)
    assert (result.status, result.samples, result.epsilon > 0.1) == ("exhausted", 120, True)


@pytest.mark.asyncio
async def test_no_case_is_scored_twice_and_concurrency_changes_nothing():
    async def outcome(concurrency):
        calls = []

        async def score(case):
            calls.append((current_draw().arm, case))
            for _ in range(random.randrange(4)):
                await asyncio.sleep(0)
            return float(EXAM[case, int(current_draw().arm)])

        options = {"scale": (0, 1), "seed": 0, "concurrency": concurrency, "plugins": REGISTRY}
        result = await select(dict.fromkeys("0234", score), 1, cases=range(300), **options)
        assert len(set(calls)) == len(calls)
        return [(arm.state, arm.mean, arm.lower, arm.upper) for arm in result.arms]

    assert await outcome(1) == await outcome(32)


def test_with_no_scale_arms_that_never_differ_end_the_run_with_a_hint():
    arms = dict.fromkeys("ab", lambda: random.Random(current_draw().seed).random())
    result = select_sync(arms, 1, paired=True, plugins=REGISTRY)
    assert (result.status, "--epsilon" in result.warnings[0]) == ("exhausted", True)


@pytest.mark.parametrize("drift", [False, True])
def test_an_arm_that_runs_out_does_not_keep_a_tie_going(drift):
    def score():
        if current_draw().arm == "c" and current_draw().slot >= 5:
            raise Exhausted
        return 0.5

    options = {"scale": (0, 1), "paired": True, "drift": drift, "budget": 2000}
    result = select_sync(dict.fromkeys("abc", score), 3, order=True, plugins=REGISTRY, **options)
    assert (result.status, result.samples < 300) == ("exhausted", True)


def test_a_clear_timing_by_wins_takes_at_most_twenty_runs():
    arms = {"quick": lambda: 0.01, "slow": lambda: 0.3}
    result = select_sync(arms, 1, by="wins", drift=True, minimize=True, plugins=REGISTRY)
    assert (result.selected, result.guarantee, result.samples <= 20) == (["quick"], "proven", True)


@pytest.mark.parametrize("drift", [False, True])
def test_by_wins_the_usual_winner_beats_a_better_mean_and_a_cycle_is_named(drift):
    options = {"scale": None, "by": "wins", "drift": drift}
    assert run([[2, 1]] * 30 + [[0, 99]] * 10, 1, **options).selected == ["a"]
    result = run([[1, 2, 3], [2, 3, 1], [3, 1, 2]] * 10, 1, **options)
    assert (result.status, "".join(result.cycle) in "cbacb") == ("cycle", True)


@pytest.mark.parametrize("drift", [False, True])
def test_order_and_versus_work_on_independent_samples(drift):
    means, options = [0, 3, 1.5, -1.5], {"seed": 0, "drift": drift, "plugins": REGISTRY}
    ranked = select_sync(Gaussian(means), 4, order=True, **options)
    assert [(arm.rank_best, arm.rank_worst) for arm in ranked.arms] == [
        (r, r) for r in (3, 1, 2, 4)
    ]
    compared = select_sync(Gaussian(means), versus="0", **options)
    assert (compared.status, compared.selected) == ("certified", ["1", "2"])
    for arm, mean in zip(compared.arms[1:], means[1:], strict=True):
        assert arm.difference_lower < mean < arm.difference_upper


def test_an_order_that_ends_early_has_ranges_that_hold_the_true_ranks():
    result = run(EXAM, 5, order=True, budget=250)
    ranges = [range(arm.rank_best, arm.rank_worst + 1) for arm in result.arms]
    assert all(rank in span for rank, span in enumerate(ranges, 1))
    assert 5 < sum(map(len, ranges)) < 25


def test_moments_cancel_a_level_that_moves_and_no_arm_catches_up():
    requests = []

    class Rising:
        def draw(self, arms, starts, counts, seed):
            requests.append(set(zip(starts.tolist(), counts.tolist(), strict=True)))
            return (np.array([0.3, 0.2, 0])[arms] + min(len(requests) / 50, 0.7)).repeat(counts)

    arms = ArmSet(names=list("abc"), simulator=Rising())
    result = select_sync(arms, 1, scale=(0, 1), paired=True, drift=True, plugins=REGISTRY)
    assert (result.selected, {len(request) for request in requests}) == (["a"], {1})
    assert result.arms[2].samples < result.arms[1].samples
    assert result.arms[1].difference == pytest.approx(-0.1)
