"""The rule where a person is a row. Every crowd here is simulated, unless a file is named."""

import asyncio
import math

import numpy as np
import pytest

from bestk_framework import Bounded
from bestk_framework.plugin import Problem, Row, Settings
from bestk_framework.sampling.sessions import session_duels, session_ratings
from bestk_race import bestk_algorithms
from bestk_race.uneven.candidates import CandidateTest
from bestk_replay import Replay
from bestk_simulate.waves import run_in_waves

(RACE,) = bestk_algorithms()


def run(person, n, k=1, wave=1, delta=0.05, epsilon=0.0, **more):
    noise = Bounded(0, 1)
    problem = Problem(n=n, k=k, delta=delta, epsilon=epsilon, noise=noise, rows="people", **more)
    return asyncio.run(run_in_waves(RACE, problem, person, wave))


def study(rate, n, session=None, **options):
    """`rate(arms)` gives one person's ratings. Returns the people paid and the board."""
    rng = np.random.default_rng(0)

    def person(board):
        counts = session_ratings(board.urgency, session or n, rng, 3 if session else 1)
        arms = np.repeat(np.arange(n), counts)
        return Row(arms, np.array(rate(arms), dtype=float), np.zeros_like(arms))

    return run(person, n, **options)


def answer(board):
    return sorted([*np.flatnonzero(board.state == 1).tolist(), *board.leaders.tolist()])


def steady(*levels):
    rng = np.random.default_rng(0)
    return lambda arms: rng.normal(np.take(levels, arms), 1e-4)


@pytest.fixture(params=["candidates", "nomination"])
def either_test(request, monkeypatch):
    monkeypatch.setattr(CandidateTest, "are_few", lambda n, k: request.param == "candidates")


def test_a_certificate_pays_for_delta_and_for_no_count_of_pairs(either_test):
    # No proof can be quicker than `least`: a rare person who says the opposite must be ruled out.
    least = math.log(20) / math.log(1.2)
    people, board = study(steady(0.7, 0.7, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5), 8, k=2)
    assert (answer(board), board.tolerance) == ([0, 1], 0)
    assert least <= people <= least + 7


def test_the_tolerance_of_a_short_study_allows_for_the_people_it_has_not_seen(either_test):
    # One person in 14 might give 0 and 1, and 40 people would still miss them once in 20 times.
    _, board = study(steady(0.52, 0.5, 0.3), 3, people=40)
    unseen = 1 - 0.05 ** (1 / 40)
    assert unseen - 0.02 * (1 - unseen) <= board.tolerance <= 0.08


def harsh_raters(rng):
    return lambda arms: rng.uniform(0, 0.2) + 0.8 * (rng.random(len(arms)) < 0.5 - 0.002 * arms)


def opposed_tastes(rng):
    return lambda arms: (arms == 0) == (rng.random() < 0.501)


def changing_crowd(rng):
    chances = iter(np.linspace(0.2, 0.8, 14))
    return lambda arms: rng.random(len(arms)) < next(chances) - 0.002 * arms


def rare_hatred(rng):
    return lambda arms: np.take([1, 0] if rng.random() < 0.14 else [0.42, 0.58], arms)


@pytest.mark.parametrize(
    ("crowd", "options"),
    [
        (harsh_raters, {}),
        (opposed_tastes, {}),
        (changing_crowd, {}),
        (rare_hatred, {}),
        (opposed_tastes, {"by": "wins"}),
    ],
)
def test_near_ties_are_seldom_certified(crowd, options):
    # Either answer may be certified in about δ of the runs: over 4 of 10 has probability 0.002.
    boards = [
        study(crowd(np.random.default_rng(seed)), 2, people=14, **options)[1] for seed in range(10)
    ]
    assert sum(board.tolerance == 0 for board in boards) <= 4


def test_a_nominee_that_loses_leaves_a_debt():
    def people_after(*first):
        ratings = iter([*first, *[[0.6, 0.4]] * 99])
        return study(lambda arms: next(ratings), 2, by="wins")[0] - len(first)

    # Both begin with three wins each way, but only the first nominates the wrong arm, and loses.
    wrong, right = [0, 1], [1, 0]
    misled = people_after(wrong, wrong, wrong, right, right, right, right, right, right)
    assert misled > people_after(right, wrong, right, wrong, right, wrong, right, right, right)


def test_the_approximation_needs_fewer_people_than_any_proof():
    rng = np.random.default_rng(0)
    levels = np.array([0.53, 0.5, 0.4])
    people, board = study(lambda arms: rng.normal(levels[arms], 0.02), 3, approximate=True)
    assert (answer(board), board.tolerance) == ([0], 0)
    assert 20 < people < 0.5 * math.log(20) / math.log(1.03)


def test_sessions_hold_every_open_item_and_dwell_on_the_boundary():
    rng, sessions = np.random.default_rng(0), []

    def rate(arms):
        sessions.append(np.bincount(arms, minlength=5))
        return rng.normal(np.take([0.8, 0.6, 0.58, 0.4, 0.2], arms), 0.03)

    _, board = study(rate, 5, session=7, k=2, people=6)
    assert len(board.active) == 5
    assert np.min(sessions) == 1
    assert sessions[-1][1:3].sum() == 4


def test_harsh_people_do_not_sink_the_items_that_they_happen_to_get():
    levels, rng = np.array([0.1] * 39 + [0.4]), np.random.default_rng(0)
    harshness = iter(np.linspace(0.6, 0, 200))

    def person(board):
        arms = np.flatnonzero(session_ratings(board.urgency, 20, rng, 1))
        return Row(arms, levels[arms] + next(harshness), np.zeros_like(arms))

    _, board = run(person, 40, wave=5, people=200)
    assert (answer(board), board.tolerance) == ([39], 0)


def test_a_thousand_items_take_turns():
    offered = np.zeros(1000)

    def rate(arms):
        offered[arms] += 1
        return arms / 1000

    _, board = study(rate, 1000, session=200, wave=4, people=12)
    assert np.count_nonzero(offered) > 950
    assert answer(board)[0] > 900


def test_a_rare_skip_counts_at_its_worst_and_keeps_the_proof():
    rate, skips = steady(0.7, 0.5), iter([0] * 8 + [[np.nan, 0]])
    people, board = study(lambda arms: rate(arms) + next(skips, 0), 2)
    assert (board.tolerance, board.doubts) == (0, [])
    assert people >= study(steady(0.7, 0.5), 2)[0] + 4


def test_an_item_that_only_its_admirers_rate_is_never_proven_the_best():
    rng = np.random.default_rng(0)
    _, board = study(lambda arms: [0.6, 1 if rng.random() < 0.4 else np.nan], 2)
    assert (answer(board), board.tolerance) == ([1], 0)
    assert "among those who rated both" in board.doubts[0]


def test_real_respondents_who_skip_give_an_answer_that_is_not_called_proven(shared_data):
    async def respondents():
        survey = shared_data / "food_world_cup.csv"
        replay = Replay(survey, columns=["Please rate*"], rater="RespondentID")
        async with replay.open(Settings(k=1)) as arm_set:
            return list(arm_set.names), arm_set.observed.rows()

    names, rows = asyncio.run(respondents())
    people, italy, offers = iter(rows), names.index("Italy"), []

    def rate(arms):
        row, ratings = next(people), np.full(40, np.nan)
        ratings[row.arms] = (row.values - 1) / 4
        offers.append(italy in arms)
        return ratings[arms]

    _, board = study(rate, 40, wave=35, people=140)
    assert answer(board) == [italy]
    assert all(offers)
    assert len(board.active) < 25
    assert board.doubts


def test_wins_are_counted_on_the_same_content():
    # Arm 0 wins on both contents, but has the lower mean, since it also has a third and hard one.
    row = Row(np.array([0, 0, 0, 1, 1]), np.array([0.6, 0.9, 0, 0.5, 0.8]), np.arange(5) % 3)
    people, board = run(lambda board: row, 2, by="wins")
    assert (answer(board), board.tolerance) == ([0], 0)
    assert people < 15


def duelling(beats):
    rng = np.random.default_rng(0)

    def person(board):
        pairs = rng.permuted(board.pairs.repeat(session_duels(board.pairs, 4, rng), 0), axis=1)
        firsts, seconds = pairs.T
        return Row(firsts, 1.0 * beats(firsts, seconds), np.zeros_like(firsts), seconds)

    return person


def test_people_who_give_duels_find_the_winner_or_name_the_cycle():
    _, board = run(duelling(np.greater), 4, duels=True, by="wins")
    assert (answer(board), board.tolerance) == ([3], 0)
    _, board = run(duelling(lambda a, b: (b - a) % 3 == 1), 3, duels=True, by="wins")
    assert (np.diff(board.cycle) % 3).tolist() == [1, 1]


def test_an_order_and_a_reference_get_their_bounds():
    _, board = study(steady(0.1, 0.9, 0.5), 3, k=3, order=True)
    assert board.order.tolist() == [1, 2, 0]
    assert board.rank_best.tolist() == board.rank_worst.tolist() == [3, 1, 2]
    _, board = study(steady(0.1, 0.9, 0.5), 3, k=0, versus=2)
    assert answer(board) == [1]
    estimate, lower, upper = board.differences[:, 1]
    assert 0 < lower < estimate < upper
    assert estimate == pytest.approx(0.4, abs=0.001)


def test_the_same_rows_certify_the_same_whatever_tolerance_is_asked():
    def tolerances(epsilon):
        rng = np.random.default_rng(0)
        rate = lambda arms: rng.random(len(arms)) < 0.5  # noqa: E731
        return study(rate, 3, by="wins", people=25, epsilon=epsilon)[1].tolerance

    assert 0.1 < tolerances(0) == tolerances(0.1) < 1


def test_the_approximation_trusts_no_agreement_that_a_loss_for_one_in_ten_could_hide_behind():
    rng = np.random.default_rng(0)
    rate = lambda arms: [0.899, 1, 0.89 + 0.005 * rng.random()]  # noqa: E731
    people, board = study(rate, 3, approximate=True)
    assert (answer(board), board.tolerance) == ([1], 0)
    assert people >= math.log(0.05) / math.log(0.9)
