import itertools

import numpy as np
import pytest

from bestk_framework import Bounded
from bestk_framework.plugin import ArmBounds, Differences, Goal, PairTable


def known(n, wins):
    """A table in which these pairs are won, and all others tied."""
    table = PairTable(n, 0.05, Bounded(0, 1), cases=1)
    for i, j in itertools.combinations(range(n), 2):
        table.add(i, j, 1, Differences.of([((i, j) in wins) - ((j, i) in wins)]))
    return table


INTERVALS = ArmBounds(np.array([9.0, 5, 4, 0]), np.array([10.0, 7, 6, 1]))
SCORES = np.array([9.5, 6, 5, 0.5])


def test_the_top_settles_both_sides_and_names_the_pair_that_is_left():
    goal = Goal.of(4, 2)
    claims = goal.read(INTERVALS, SCORES)
    assert (claims.selected.tolist(), claims.tolerance) == ([0, 1], 1)
    assert np.array_equal(claims.needed(0.5), [[1], [2]])
    assert goal.state.tolist() == [1, 0, 0, 2]


def test_an_order_needs_the_pairs_within_the_answer_too():
    goal = Goal.of(4, 3, order=True)
    assert Goal.of(4, 3).read(INTERVALS, SCORES).tolerance == 0
    assert goal.read(INTERVALS, SCORES).tolerance == 1
    assert goal.in_play(INTERVALS).tolist() == [1, 2]
    assert np.array_equal(goal.ranks(INTERVALS)[:2], [[1, 2, 2, 4], [1, 3, 3, 4]])


def test_versus_places_an_open_arm_on_its_likelier_side():
    goal = Goal.of(4, 0, versus=2)
    claims = goal.read(INTERVALS, SCORES)
    assert (claims.selected.tolist(), claims.tolerance) == ([0, 1], 1)
    assert goal.in_play(INTERVALS).tolist() == [1, 2]


@pytest.mark.parametrize("order", [False, True])
def test_by_wins_an_answer_is_found_if_there_is_one_and_else_a_cycle(order):
    rng, cycles = np.random.default_rng(0), 0
    for _ in range(25):
        pairs = itertools.combinations(range(5), 2)
        wins = {pair[:: rng.choice([1, -1])] for pair in pairs if rng.random() < 0.8}
        k = int(rng.integers(1, 5))
        answers = [
            ranking[:k]
            for ranking in itertools.permutations(range(5))
            if not any(
                (ranking[j], ranking[i]) in wins
                for i in range(k)
                for j in range(i if order else k, 5)
            )
        ]
        claims = Goal.of(5, k, wins=True, order=order).read(known(5, wins), rng.random(5))
        if answers:
            assert (tuple(claims.selected) in answers, claims.tolerance) == (True, 0)
        else:
            cycles += 1
            assert len(claims.cycle) >= 3
            assert set(zip(claims.cycle, np.roll(claims.cycle, -1), strict=True)) <= wins
    assert 3 < cycles < 22


def test_no_chain_of_wins_stands_in_for_a_pair():
    table = PairTable(3, 0.05, Bounded(0, 1), wins=True)
    table.add([0, 1], [1, 2], 30, Differences.of(np.ones(60)))
    goal = Goal.of(3, 1, wins=True)
    assert np.array_equal(goal.read(table, np.zeros(3)).needed(0), [[0], [2]])
    assert goal.in_play(table).tolist() == [0, 2]


@pytest.mark.parametrize(
    "settings", [{"k": 4}, {"k": 4, "wins": True}, {"k": 8, "order": True}, {"k": 0, "versus": 0}]
)
def test_each_goal_is_misled_within_delta_and_beyond_it_if_delta_is_not_shared(settings):
    """Eight arms all but tie, the first the best. Only a false win can make a claim false."""
    delta, n, runs, cases = 0.2, 8, 50, 80
    worse, better = np.tril_indices(n, -1)
    if "order" in settings:  # It lists wins, and a win between tied arms is false either way.
        worse, better = np.concatenate([worse, better]), np.concatenate([better, worse])
    elif "versus" in settings:
        worse, better = np.arange(1, n), np.zeros(n - 1, dtype=int)
    elif settings == {"k": 4}:
        worse, better = np.arange(4, n).repeat(4), np.tile(np.arange(4), 4)
    firsts, seconds = ((n * np.arange(runs)[:, None] + arms).ravel() for arms in (worse, better))
    ahead, behind = np.unique(np.sort([firsts, seconds], axis=0), axis=1)
    scores = np.random.default_rng(0).random((n * runs, cases))

    def misled(alpha):
        table = PairTable(n * runs, alpha, Bounded(0, 1), wins=True)
        for x in np.split(scores, 16, axis=1):
            table.add(ahead, behind, 5, table.differences(x[ahead].ravel(), x[behind].ravel()))
        return (table.lower(firsts, seconds) > 0).reshape(runs, -1).any(axis=1).mean()

    alpha = Goal.of(n, **settings).alpha(delta)
    assert alpha * len(worse) <= delta * (1 + 1e-12)
    assert misled(alpha) <= delta < misled(delta)


@pytest.mark.parametrize("rivals", [1, 2])
def test_an_arm_is_settled_by_as_many_arms_as_there_are_places_and_no_fewer(rivals):
    loses, wins = Goal.of(5, 2), Goal.of(5, 3)
    scores = -np.arange(5.0)
    loses.read(known(5, [(i, 4) for i in range(rivals)]), scores)
    wins.read(known(5, [(0, 4 - i) for i in range(rivals)]), scores)
    assert (loses.state[4], wins.state[0]) == ((2, 1) if rivals == 2 else (0, 0))
