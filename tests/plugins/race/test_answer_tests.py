"""The steps in the proofs of the answer's tests that simulations have too much slack to see."""

import numpy as np
import pytest

from bestk_framework import Bounded
from bestk_framework.plugin import Board, Differences, Problem
from bestk_race.uneven.pairs import UnevenPairs


def evidence_on(n, by="mean"):
    problem = Problem(n=n, k=1, delta=0.05, epsilon=0, noise=Bounded(0, 1), rows="people", by=by)
    return UnevenPairs(problem, Board(list(map(str, range(n))), 1))


def tell(evidence, first, second, differences):
    evidence.strengths.seen[[first, second]] += 1
    evidence.add(np.array([first]), np.array([second]), np.array([1]), differences)
    evidence.post()


@pytest.mark.parametrize("by", ["mean", "wins"])
@pytest.mark.parametrize("sign", [1, -1])
def test_wins_that_are_all_in_doubt_prove_nothing(by, sign):
    evidence = evidence_on(2, by)
    for _ in range(30):
        tell(evidence, 0, 1, Differences.of([sign]).doubting(np.array([True]), 1))
    assert evidence.claims.tolerance == 1


def test_bets_on_other_arms_give_no_tolerance_to_an_arm_that_was_never_compared():
    evidence = evidence_on(3)
    test, pair = evidence._test, (np.array([1]), np.array([2]), np.array([1]))
    for _ in range(100):
        test.read(evidence.goal, evidence.table, np.array([0.0, 2, 1]))
        evidence.add(*pair, Differences.of([0]))
    assert test.read(evidence.goal, evidence.table, np.array([3.0, 2, 1])).tolerance == 1


def test_the_loss_of_a_nominee_that_is_given_up_must_be_made_good():
    evidence = evidence_on(2, "wins")
    test, start = evidence._test, evidence._test.threshold
    while test._nominee is None:
        tell(evidence, 0, 1, Differences.of([1]))
    nominee = test._nominee
    while test._nominee is nominee:
        tell(evidence, 0, 1, Differences.of([-1]))
    assert nominee.gains.min() < 0
    assert test.threshold == pytest.approx(start - nominee.gains.min())
