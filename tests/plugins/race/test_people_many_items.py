"""Sessions that hold few of the items. Every crowd here is simulated."""

import asyncio

import numpy as np
import pytest

from bestk_framework import Bounded
from bestk_framework.plugin import Problem, Row, session_ratings
from bestk_race import bestk_algorithms
from bestk_race.people import intervals
from bestk_race.people.rule import PeopleRule
from bestk_race.uneven.candidates import CandidateTest
from bestk_simulate.waves import run_in_waves

(RACE,) = bestk_algorithms()


def problem(n, k, **more):
    options = {"delta": 0.05, "epsilon": 0.0, "noise": Bounded(1, 5), "rows": "people"} | more
    return Problem(n=n, k=k, **options)


def study(problem, session, rate):
    """`rate(arms, rng, t)` gives the t-th person's ratings."""
    rng, numbers = np.random.default_rng(0), iter(range(problem.people))

    def person(board):
        arms = np.flatnonzero(session_ratings(board.urgency, session, rng, 1))
        return Row(arms, rate(arms, rng, next(numbers)), 0 * arms)

    return asyncio.run(run_in_waves(RACE, problem, person, 20))[1]


def test_among_many_items_a_third_are_ruled_out_and_the_assumption_is_stated():
    def rate(arms, rng, t):
        return np.rint(rng.normal(4 - 0.03 * arms, 0.9)).clip(1, 5)

    board = study(problem(100, 4, people=160), 40, rate)
    rejected = np.flatnonzero(board.state == 2)
    assert len(rejected) >= 33
    assert rejected.min() >= 4
    assert board.assumptions == [intervals.STEADY_CROWD]


@pytest.mark.parametrize(("session", "more"), [(30, {}), (5, {"drift": True}), (5, {"by": "wins"})])
def test_no_steady_crowd_is_assumed_where_pairs_will_do_or_the_user_says_it_drifts(session, more):
    board = study(problem(40, 2, people=2, **more), session, lambda arms, *_: 3.0 + 0 * arms)
    assert board.assumptions == []


@pytest.mark.parametrize("n", [12, 200])
def test_the_intervals_the_pairs_and_the_test_of_the_answer_together_spend_delta(n):
    rule = PeopleRule(asked := problem(n, 3), None, asked.board())
    rule._share_delta(intervals.INTERVALS_SHARE)
    own, evidence = rule.intervals._intervals, rule.evidence
    assert isinstance(evidence._test, CandidateTest) == (n == 12)
    ends = sum(np.exp(-thresholds).sum() for thresholds in own._thresholds)
    spent = n * ends + 3 * (n - 3) * evidence.table.alpha + np.exp(-evidence._test.threshold)
    assert 0.045 < spent <= 0.05 * (1 + 1e-9)


def test_a_skip_widens_an_interval_as_any_rating_would():
    def ends(last, charges=True):
        own = intervals.OwnIntervals(1, Bounded(1, 5), 0.05)
        for value in [3.0] * 20 + [last] + [3.0] * 20:
            own.add(Row(np.array([0]), np.array([value]), np.array([0])), charges)
        return own.bounds().low[0], own.bounds().high[0]

    assert ends(np.nan) == pytest.approx((ends(1.0)[0], ends(5.0)[1]), abs=0.02)
    assert ends(np.nan)[0] < ends(np.nan, charges=False)[0] - 0.05


def test_a_crowd_that_turns_harsh_after_all_does_not_sink_the_best_item():
    """The intervals alone reject it: it is rated mostly after the turn, and the others before."""
    rng, asked = np.random.default_rng(0), problem(12, 1, people=160)

    def sessions():
        for t in range(160):
            arms = np.array([0, 1, 2] if t >= 80 else [1, 2, 3])
            yield Row(arms, rng.normal(4.3 - 2.5 * (t >= 80) + 0.2 * (arms == 0), 0.1), 0 * arms)

    rows = sessions()
    board = asyncio.run(run_in_waves(RACE, asked, lambda board: next(rows), 1))[1]
    assert board.upper[0] < board.lower[3]
    assert board.state[0] != 2


def test_near_ties_are_seldom_parted_though_tastes_are_opposed():
    """Allows the best item to be rejected in 2 of 10 studies at δ = 0.2."""

    def crowd(seed):
        tastes = np.random.default_rng(seed)
        return lambda arms, *_: 3 + 1.9 * tastes.choice([-1, 1]) * (-1.0) ** arms - 0.001 * arms

    boards = (study(problem(9, 1, people=30, delta=0.2), 4, crowd(seed)) for seed in range(10))
    assert sum(board.state[0] == 2 for board in boards) <= 2
