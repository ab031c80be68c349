"""Whole runs with no noise model, on the scores that mislead a t-test most."""

import random

import numpy as np
import pytest

from bestk_framework import Estimated, current_draw, select_sync
from bestk_framework.plugin import PairTable, Registry

DELTA = 0.05
OPTIONS = {"concurrency": 1, "plugins": Registry()}


def failing_share(differences, mean, cases=None):
    """The share of streams, one a row, whose bound is ever above their true mean."""
    table = PairTable(len(differences) + 1, DELTA, Estimated(), cases=cases)
    arms = np.arange(len(differences)) + 1
    # An easy or a hard case moves both arms, so equal differences are equal only up to rounding.
    shared = np.random.default_rng(1).normal(4, 0.01, differences.shape)
    ever = np.zeros(len(arms), dtype=bool)
    for case in range(differences.shape[1]):
        scores = shared[:, case] + differences[:, case], shared[:, case]
        table.add(arms, 0, 1, table.differences(*scores))
        ever |= table.lower(arms, 0) > mean + 1e-7
    return ever.mean()


@pytest.mark.parametrize("cases", [None, 60])
@pytest.mark.parametrize(
    "pattern",
    [[1] * 9 + [-9], [0] * 9 + [-1], [1] * 11 + [-3] * 4, [1, -1], [1, 0] * 9 + [-4.5] * 2],
    ids=[
        "a tenth lose",
        "alike but for a tenth",
        "27% lose",
        "half lose",
        "three values",
    ],
)
def test_a_bound_on_few_values_fails_within_twice_delta(pattern, cases):
    rng, shape = np.random.default_rng(0), (400, 60)
    lists = rng.permuted(np.resize(pattern, shape), axis=1)
    differences = lists if cases else rng.choice(pattern, shape)
    assert failing_share(differences, np.mean(pattern), cases) <= 2 * DELTA


def against_four(loses, **options):
    """An arm that always scores 4, against one that scores 5, or 1 with this chance."""

    async def steady():
        return 4

    async def risky():
        return 1 if random.Random(current_draw().seed).random() < loses else 5

    return select_sync({"steady": steady, "risky": risky}, 1, **OPTIONS | options)


def test_an_arm_that_usually_wins_and_is_worse_is_seldom_certified():
    """A t-test that trusts five equal differences is wrong in 0.73 ** 5 = 21% of runs."""
    runs = [against_four(0.27, paired=True, budget=30, seed=seed) for seed in range(30)]
    assert sum(run.status == "certified" and run.selected == ["risky"] for run in runs) <= 1


@pytest.mark.parametrize("layout", [{"paired": True}, {}, {"drift": True}], ids=str)
@pytest.mark.parametrize("delta", [0.05, 0.001])
def test_scores_that_never_vary_are_certified_once_a_rare_loss_would_have_shown(layout, delta):
    result = against_four(0, delta=delta, **layout)
    assert (result.status, result.selected) == ("certified", ["risky"])
    assert delta / 20 < 0.9 ** result.arms[1].samples <= delta


def twins(score, **options):
    async def arm():
        return score(random.Random(current_draw().seed))

    return select_sync(dict.fromkeys("ab", arm), paired=True, seed=0, **OPTIONS | options)


@pytest.mark.parametrize("score", [random.Random.random, lambda _: 0, lambda _: 4])
@pytest.mark.parametrize("options", [{}, {"drift": True}, {"order": True}], ids=str)
def test_identical_arms_are_certified_to_a_tolerance(score, options):
    result = twins(score, k=1, epsilon=0.5, **options)
    assert (result.status, result.guarantee) == ("certified", "approximate")
    assert 0 < result.epsilon <= 0.5
    assert 2 * 29 <= result.samples <= 2 * 45


def test_a_finer_tolerance_takes_identical_arms_as_long_as_a_rare_loss_needs():
    """A loss of 1 in over 2% of cases would break it, and takes ln(1/δ)/0.02 = 150 to show."""
    result = twins(lambda rng: rng.random() < 0.5, k=1, epsilon=0.02)
    assert result.status == "certified"
    assert 2 * 148 <= result.samples <= 2 * 200


@pytest.mark.parametrize("epsilon", [0, 1e-9])
def test_identical_arms_are_given_up_on_where_no_run_could_certify_them(epsilon):
    result = twins(random.Random.random, k=1, epsilon=epsilon, budget=2000)
    assert (result.status, result.samples < 600) == ("exhausted", True)
    assert ("--epsilon" in result.warnings[0]) == (epsilon == 0)


def test_an_identical_arm_is_within_a_margin():
    result = twins(random.Random.random, versus="a", margin=0.1)
    assert result.passed("b")
