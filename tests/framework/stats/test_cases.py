import numpy as np
import pytest

from bestk_framework import Bounded
from bestk_framework.plugin import Batch, CaseEvidence, Goal, Problem
from bestk_framework.stats.cases import shares

CASES = 60


def evidence_on(n, delta=0.05, **settings):
    problem = Problem(n=n, k=1, delta=delta, epsilon=0, noise=Bounded(0, 1), **settings)
    return CaseEvidence(problem, Goal.of(n, 1))


def test_the_shares_of_delta_add_up_to_no_more_than_delta():
    for n, k in (2, 1), (10, 3), (10**6, 5), (50, 49):
        pairs, lower, upper = shares(n, k, 0.1)
        assert pairs + (n - k) * lower + k * upper <= 0.1 * (1 + 1e-12)


@pytest.mark.parametrize("cases", [None, CASES])
@pytest.mark.parametrize("mean", [0.5, 0.9])
def test_an_arms_upper_bound_fails_within_its_share_and_uses_some_of_it(mean, cases):
    n, rng = 300, np.random.default_rng(0)
    listed = rng.permuted(np.tile(np.arange(CASES) < mean * CASES, (n, 1)), axis=1)
    scores = 1.0 * (listed if cases else rng.random((n, CASES)) < mean)
    evidence, failed = evidence_on(n, 0.25, rows="cases", cases=cases), np.zeros(n, dtype=bool)
    for part in np.split(scores, 12, axis=1):
        evidence.add(Batch.of(np.arange(n), np.full(n, 5), part.ravel()))
        failed |= evidence.arms.high < mean - 1e-9
    share = shares(n, 1, 0.25)[2]
    assert share / 10 < failed.mean() <= share


def test_an_arm_that_catches_up_is_compared_on_the_same_cases():
    evidence, hard = evidence_on(2, rows="cases"), np.random.default_rng(0).random(CASES) / 2
    evidence.add(Batch.of(np.array([0]), np.array([CASES]), hard + 0.25))
    for part in np.split(hard, [1, 7, 30]):
        evidence.add(Batch.of(np.array([1]), np.array([len(part)]), part))
        assert evidence.scores() == pytest.approx([0, -0.25])
    assert evidence.lower(0, 1) > 0


@pytest.mark.parametrize("by", ["mean", "wins"])
def test_repeated_calls_prove_nothing_for_their_arm(by):
    evidence, first = evidence_on(2, rows="cases", by=by), np.repeat([True, False], CASES)
    evidence.add(Batch.of(np.arange(2), np.full(2, CASES), 1.0 * first, first))
    evidence.catch_up(0, 1)
    assert evidence.lower(0, 1) < 0
    assert evidence.arms.low[0] == 0
