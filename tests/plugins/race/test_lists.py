"""The rule in which each arm takes a list in an order of its own."""

import csv
import io
from contextlib import nullcontext

import numpy as np
import pytest

from bestk_framework import Batched, Sample, current_draw, select_sync
from bestk_framework.plugin import Journal, write_export
from bestk_race.lists import rule
from bestk_race.lists.standings import shares


def exam(skills, cases=200, seed=0):
    rng = np.random.default_rng(seed)
    ease = rng.normal(0, 2, (cases, 1)) + skills
    return 1.0 * (rng.logistic(size=ease.shape) < ease)


MANY = exam(np.linspace(2, -2, 24))
BEST = MANY.mean(axis=0).argsort()[::-1]


def race(table, k=1, calls=None, known=(), answer=float, **options):
    def arm(index):
        async def score(case):
            assert current_draw().case_index == case
            if calls is not None:
                calls.append((index, case))
            return answer(table[case, index])

        return score

    arms = {str(i): arm(i) for i in range(table.shape[1]) if i not in known}
    options = {"seed": 0, "scale": "0:1", "cases": range(len(table))} | options
    return select_sync(arms, k, known={str(i): table[:, i] for i in known} or None, **options)


@pytest.fixture
def shared_order(monkeypatch):
    def run(*arguments, **options):
        with monkeypatch.context() as patch:
            patch.setattr(rule, "FEWEST_ARMS", 1000)
            return race(*arguments, **options)

    return run


@pytest.mark.parametrize(("k", "sign"), [(1, 1), (3, 1), (2, -1)])
def test_it_certifies_the_best_of_many_with_intervals_that_hold(k, sign):
    calls, table = [], 3 + 2 * sign * MANY
    result = race(table, k, calls, minimize=sign < 0, scale="1:5")
    assert (result.status, result.guarantee) == ("certified", "proven")
    assert sorted(map(int, result.selected)) == sorted(BEST[:k])
    assert result.samples == len(calls) == len(set(calls)) < 0.4 * MANY.size
    truth = table.mean(axis=0)
    assert sum(arm.lower <= truth[int(arm.name)] <= arm.upper for arm in result.arms) >= 22
    # The scores that were seen are the worst ones, and the reported means allow for that.
    seen = [np.mean([table[c, i] for arm, c in calls if arm == i]) for i in range(24)]
    bias, raw_bias = np.mean([arm.mean for arm in result.arms] - truth), np.mean(seen - truth)
    assert abs(bias) < 0.75 * abs(raw_bias)


def test_known_arms_say_where_a_new_one_will_fail():
    table, calls = exam([0.8, *np.linspace(1.5, 0.5, 12)], 1000), []
    assert race(table, calls=calls, known=range(1, 13)).status == "certified"
    cases = [case for _, case in calls]
    assert table[cases, 1:].mean() < table[:, 1:].mean() - 0.1


@pytest.mark.parametrize("live", range(1, 9))
def test_the_shares_of_delta_cover_every_truth(live):
    for k in range(1, 6):
        out, into = shares(live, k, 0.1)
        assert max(t * out + (live - t) * into for t in range(min(k, live) + 1)) == pytest.approx(
            0.1
        )


@pytest.mark.parametrize("better", [True, False])
def test_errors_stay_within_delta_when_every_prediction_is_wrong(better):
    """The new arm differs by one case, and fails only where all the known ones pass."""
    known, new = np.tile(1.0 * (np.arange(60) >= 20), (3, 1)).T, np.ones(60)
    new[20 : 39 if better else 41] = 0
    runs = [race(np.c_[new, known], known=[1, 2, 3], delta=0.3, seed=s, ahead=0) for s in range(20)]
    assert sum((run.selected == ["0"]) != better for run in runs) <= 6


def test_a_tie_ends_and_a_tolerance_saves_calls():
    table = np.c_[MANY[::-1, BEST[0]], MANY]
    exact, near = race(table), race(table, epsilon=0.1)
    assert (exact.status, exact.epsilon, near.status) == ("certified", 0, "certified")
    assert near.samples < 0.8 * exact.samples


def test_a_resumed_run_keeps_its_path_whatever_its_new_settings(tmp_path):
    """Otherwise each resumption would be another chance to be wrong."""
    orders = []
    for name, changes in {"a": [{}], "b": [{"budget": 400, "epsilon": 0.3}, {"cost": 2}]}.items():
        calls, path = [], tmp_path / name
        assert race(MANY, calls=calls, journal=path, budget=150, epsilon=0.05).status == "budget"
        for change in changes:
            result = race(MANY, calls=calls, journal=path, **change)
        assert (result.status, result.selected) == ("certified", [str(BEST[0])])
        assert len(calls) == len(set(calls))
        with Journal(path) as journal:
            orders.append(journal.slot_map.orders)
            write_export(journal, file := io.StringIO())
        rows = list(csv.DictReader(io.StringIO(file.getvalue())))
        assert sorted((int(row["arm"]), int(row["case"])) for row in rows) == sorted(calls)
        assert all(float(row["value"]) == MANY[int(row["case"]), int(row["arm"])] for row in rows)
    assert orders[0] == orders[1]


def test_a_replay_that_leaves_its_path_keeps_its_scores_and_stops_betting(tmp_path, monkeypatch):
    calls, path, usual = [], tmp_path / "run", race(MANY)
    race(MANY, calls=calls, journal=path, budget=300)
    monkeypatch.setattr(rule.pacing, "FLOOR", 5.0)
    result = race(MANY, calls=calls, journal=path)
    assert (result.status, result.selected) == ("certified", usual.selected)
    assert len(set(calls)) == len(calls) > 1.2 * usual.samples
    assert any("other cases than the journal has" in warning for warning in result.warnings)


def test_a_journal_that_began_on_the_shared_order_stays_on_it(tmp_path, shared_order):
    shared_order(MANY, journal=tmp_path / "run", budget=100)
    resumed, whole = race(MANY, journal=tmp_path / "run"), shared_order(MANY)
    assert [arm.upper for arm in resumed.arms] == [arm.upper for arm in whole.arms]


def test_a_repeated_call_never_counts_against_its_arm():
    table = exam([0, 2], 100)
    result = race(table, known=[1], answer=lambda score: Sample(score, repeats=1))
    assert (result.status, result.selected, result.samples) == ("certified", ["1"], 100)
    assert race(table, known=[1]).samples < 60


def test_trusting_repeats_too_late_does_not_change_the_path(tmp_path):
    table, path = exam([0, 2], 100), tmp_path / "run"
    race(table, known=[1], answer=lambda score: Sample(score, repeats=1), journal=path, budget=20)
    result = race(table, known=[1], journal=path, trust_repeats=True)
    assert "still count at their worst" in result.warnings[0]


@pytest.mark.parametrize(
    "question",
    [
        {"k": 1},
        {"k": 2, "resident": 2},
        {"k": 1, "epsilon": 0.05},
        {"k": 1, "scale": None},
        {"k": 1, "by": "wins"},
        {"k": 2, "order": True},
        {"versus": "3"},
        {"versus": "3", "known": {"3": exam([0, 1, -1, 2, 0.5], 400)[:, 3]}},
        {"cheapest": True, "margin": 0.02, "cost": {str(i): 5 - i for i in range(5)}},
    ],
)
def test_each_arm_is_loaded_once_and_gets_whole_batches(question):
    table, loads, sizes = exam([0, 1, -1, 2, 0.5], 400), [], []

    async def score(arm, cases):
        sizes.append(len(cases))
        return table[cases, arm].tolist()

    def loader(arm):
        return lambda: loads.append(arm) or nullcontext(arm)

    arms = {str(arm): Batched(score, size=16, load=loader(arm)) for arm in range(5)}
    options = {"scale": "0:1", "resident": 1, "seed": 0, "cases": range(400)} | question
    result = select_sync(arms, **options)
    assert result.status == "certified"
    assert len(loads) == len(set(loads))
    assert set(sizes) == {16}
    assert result.samples < table.size


@pytest.mark.parametrize("limit", [{"budget": 200}, {"cost": 2, "max_cost": 400}])
def test_a_small_budget_is_not_spent_on_the_first_arm_that_is_loaded(limit):
    result = race(exam([0, 0.1, 0.2, 0.3], 1000), resident=1, **limit)
    assert [arm.samples for arm in result.arms] == [50] * 4


def test_a_stop_makes_no_bet_on_cases_that_were_drawn_ahead(monkeypatch):
    """A resumed run bets on them with other aims, which would be a second chance."""
    added = []
    monkeypatch.setattr(rule.Standings, "add", lambda self, batch, draws, aims: added.extend(draws))
    own = object.__new__(rule.ListRule)
    own.standings = object.__new__(rule.Standings)
    own._queues = [rule.Draws.of(np.arange(9), np.arange(6), np.ones(9), np.full(9, 0.5))]
    own._take_in(rule.Batch.of(np.array([0]), np.array([5]), np.ones(5)), np.array([2]), None)
    assert np.isinf(added[0].terms[1]).tolist() == [False] * 2 + [True] * 3
