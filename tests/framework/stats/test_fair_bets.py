"""Each bet is fair at the true mean, and a bound is claimed only where the bets have won.

The expectations are exact, over every path of a short stream. Ville's inequality does the rest.
"""

import itertools

import numpy as np
import pytest

from bestk_framework import Bounded, SubGaussian
from bestk_framework.plugin import Batch, Differences, Intervals, PairTable, Scorer
from bestk_framework.stats.differences import (
    STAKE_WEIGHTS,
    STAKES,
    LowerBounds,
    mixed_bound,
)

ALPHA, LENGTH = 0.05, 8
PATHS = np.array(list(itertools.product([0.0, 1.0], repeat=LENGTH)))
ARMS = np.arange(len(PATHS))


def chances(p):
    return np.where(PATHS == 1, p, 1 - p).prod(axis=1)


def in_steps(values):
    for part in np.split(values, [1, 4], axis=1):
        yield np.full(len(part), part.shape[1]), part.ravel()


@pytest.mark.parametrize(("cells", "aim"), [(1, 0), (1, -0.3), (1, 0.3), (10, 0)])
@pytest.mark.parametrize("listed", [False, True])
@pytest.mark.parametrize("p", [1 / 8, 1 / 2, 7 / 8])
def test_bets_on_differences_are_fair_at_the_true_mean(p, listed, cells, aim):
    """A list has one case more than the paths, and each of its orders is as likely."""
    cases, weights = None, chances(p)
    if listed:
        cases, ones = LENGTH + 1, round(p * (LENGTH + 1))
        weights, p = 1.0 * np.isin(ones - PATHS.sum(axis=1), [0, 1]), ones / cases
    streams = LowerBounds(ALPHA, Bounded(-1, 1), cases, False, cells)
    streams.reserve(len(PATHS))
    for counts, values in in_steps(2 * PATHS - 1):
        streams.add(ARMS, counts, values, values, aims=np.full(len(PATHS), aim))
    (bets,) = streams.bounds
    gains, staked = bets.accounts(streams.states[0])
    wealth = np.exp(np.where(weights > 0, gains - (2 * p - 1 - bets._levels - aim) * staked, 0))
    assert (wealth @ weights / weights.sum()).max() <= 1 + 1e-9
    assert bets.weights.sum(axis=0) == pytest.approx(1)


@pytest.mark.parametrize("cases", [None, 500])
def test_a_pairs_bound_is_where_its_bets_are_worth_one_over_alpha(cases):
    table = PairTable(2, ALPHA, Bounded(1, 5), cases=cases)
    table.add(0, 1, 60, Differences.of(np.random.default_rng(0).uniform(-2, 4, 60)))
    wealth = table.bet_weights @ np.exp(table.log_wealth(0, 1, float(table.lower(0, 1))))
    assert 1 <= ALPHA * wealth < 1.01


def test_a_bound_with_a_declared_sigma_is_where_normal_bets_are_worth_one_over_alpha():
    table, values = PairTable(2, ALPHA, SubGaussian(1.5)), np.linspace(-2, 4, 60)
    table.add(0, 1, 60, Differences.of(values))
    leads = (values - table.lower(0, 1)) / 3
    wealth = STAKE_WEIGHTS @ np.exp(STAKES * leads.sum() - 60 * STAKES**2 / 2)
    assert 1 <= ALPHA * wealth < 1.01
    assert STAKE_WEIGHTS.sum() <= 1 + 1e-12


def test_newtons_steps_never_pass_the_mean_that_the_bets_rule_out():
    gains, staked = np.random.default_rng(0).uniform([[[-5]], [[0.1]]], 20, (2, 14, 500))
    bounds = mixed_bound(gains, staked, STAKE_WEIGHTS, ALPHA)
    assert (ALPHA * STAKE_WEIGHTS @ np.exp(gains - bounds * staked)).min() >= 1 - 1e-9


def test_a_mean_is_ruled_out_only_by_the_bets_of_its_own_cell():
    """Each cell has all of α, so the best of all cells' bounds would fail more often."""
    rng, arms = np.random.default_rng(0), np.arange(300)
    streams = LowerBounds(ALPHA, Bounded(-1, 1), None, False, 10)
    streams.reserve(len(arms))
    values = (rng.uniform(-0.9, 0.9, (300, 1)) + rng.uniform(-0.1, 0.1, (300, 40))).ravel()
    streams.add(arms, np.full(len(arms), 40), values, values)
    (bets,) = streams.bounds
    gains, staked = bets.accounts(streams.states[0])
    means = streams.lower - 1e-9
    cells = bets._edges[:, 0].searchsorted(means) - 1
    log_wealth = gains[:, cells, arms] - (means - bets._levels[cells, 0]) * staked[:, cells, arms]
    wealth = (bets.weights[:, cells] * np.exp(log_wealth)).sum(axis=0)
    assert (ALPHA * wealth[cells >= 0]).min() >= 1 - 1e-6


def test_on_a_list_a_declared_sigma_gives_only_the_width_of_the_last_checkpoint_passed():
    table, arms = PairTable(100, ALPHA, SubGaussian(0.5), cases=100), np.arange(1, 100)
    table.add(arms, 0, arms, Differences.of(np.zeros(arms.sum())))
    checkpoints = np.unique((1.25 ** np.arange(21)).astype(int))
    passed = np.array([checkpoints[checkpoints <= seen].max() for seen in arms])
    widths = np.sqrt(2 * np.log(len(checkpoints) / ALPHA) / passed)
    assert table.lower(arms, 0) == pytest.approx(-widths)


def test_differences_that_are_all_in_doubt_bound_neither_end():
    table = PairTable(2, ALPHA, Bounded(0, 1))
    table.add(0, 1, 50, Differences.of(np.zeros(50)).doubting(np.full(50, True), table.span))
    assert (table.lower(0, 1), table.upper(0, 1)) == (-1, 1)


@pytest.mark.parametrize("noise", [Bounded(1, 5), SubGaussian(2)])
@pytest.mark.parametrize("sums_only", [False, True])
@pytest.mark.parametrize("p", [0.05, 0.5, 0.9])
def test_bets_on_an_arm_are_fair_at_its_true_mean(p, sums_only, noise):
    intervals = Intervals(Scorer.of(noise, len(PATHS)), ALPHA, ALPHA)
    for counts, values in in_steps(1 + 4 * PATHS):
        batch = Batch.of(ARMS, counts, values)
        intervals.update(Batch(ARMS, counts, batch.sums, None) if sums_only else batch)
    for above in True, False:
        wealth = np.exp(intervals.evidence(ARMS, np.array([1 + 4 * p]), above=above))[..., 0]
        assert (wealth @ chances(p)).max() <= 1 + 1e-9


@pytest.mark.parametrize("noise", [Bounded(1, 5), SubGaussian(2)])
@pytest.mark.parametrize("n", [1, 100])
def test_each_end_of_an_interval_is_where_a_bet_is_worth_one_over_its_share(noise, n):
    intervals, arms = Intervals(Scorer.of(noise, n), 0.01, 0.1), np.arange(n)
    intervals.update(Batch.of(arms, np.full(n, 50), np.tile(np.linspace(1, 5, 50), n)))
    for above, end, delta in (True, intervals.lower, 0.01), (False, intervals.upper, 0.1):
        wealth = np.exp(intervals.evidence(arms[:1], end[:1], above=above)).ravel()
        assert (intervals.weights * wealth).max() == pytest.approx(1 / delta)
    assert intervals.weights.sum() <= 1


def test_a_repeated_call_gains_no_bet_more_than_any_value_would_have():
    def wealth(value, repeated, above):
        intervals, one = Intervals(Scorer.of(Bounded(0, 1), 1), ALPHA, ALPHA), np.array([0])
        intervals.update(Batch.of(one, one + 1, np.array([value]), np.array([repeated])))
        return intervals.evidence(one, np.array([0.5]), above=above)

    for value, above in itertools.product([0.0, 1.0], [True, False]):
        assert (wealth(0.5, True, above) <= wealth(value, False, above)).all()
