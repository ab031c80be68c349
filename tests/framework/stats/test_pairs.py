"""Each bound on a pair, on thousands of streams whose true mean is 0."""

import numpy as np
import pytest

from bestk_framework import Bounded, Estimated, SubGaussian
from bestk_framework.plugin import Differences, PairTable
from bestk_framework.stats.differences import TTest

ALPHA, STREAMS, LENGTH = 0.05, 600, 120
UNIT = Bounded(0, 1)


def false_share(values, noise, alpha=ALPHA, repeated=None, **options):
    """The share of streams, one a row, that are ever bounded above 0."""
    table, arms = PairTable(len(values) + 1, alpha, noise, **options), np.arange(len(values))
    ever = np.zeros(len(values), dtype=bool)
    for cases in np.array_split(np.arange(values.shape[1]), 20):
        doubtful = None if repeated is None else repeated[:, cases].ravel()
        differences = Differences.of(values[:, cases].ravel()).doubting(doubtful, table.span)
        table.add(arms + 1, 0, len(cases), differences)
        ever |= table.lower(arms + 1, 0) > 0
    return ever.mean()


def lists_of(values):
    return np.random.default_rng(0).permuted(np.tile(values, (STREAMS, 1)), axis=1)


@pytest.mark.parametrize("cases", [None, LENGTH])
@pytest.mark.parametrize("pattern", [[1, -1], [0.25] * 4 + [-1]])
def test_bets_fail_within_alpha_and_beyond_it_on_a_lower_threshold(pattern, cases):
    rng = np.random.default_rng(0)
    values = lists_of(np.resize(pattern, LENGTH)) if cases else rng.choice(pattern, (STREAMS, 120))
    assert false_share(values, UNIT, cases=cases) <= ALPHA
    assert false_share(values, UNIT, 8 * ALPHA, cases=cases) > ALPHA


@pytest.mark.parametrize("cases", [None, LENGTH])
def test_a_declared_sigma_covers_opposed_arms(cases):
    values = lists_of(np.resize([2.0, -2], LENGTH if cases else 50 * LENGTH))[:, :LENGTH]
    assert false_share(values, SubGaussian(1), cases=cases) <= ALPHA
    assert false_share(values, SubGaussian(0.4), cases=cases) > ALPHA


@pytest.mark.parametrize("cases", [None, LENGTH])
@pytest.mark.parametrize(("tail", "mean"), [("exponential", 1), ("lognormal", np.exp(0.5))])
def test_the_t_test_needs_its_guard_to_stay_within_twice_alpha(tail, mean, cases, monkeypatch):
    values = mean - getattr(np.random.default_rng(0), tail)(size=(STREAMS, LENGTH))
    if cases:
        values -= values.mean(axis=1, keepdims=True)
    assert false_share(values, Estimated(), cases=cases) <= 2 * ALPHA
    monkeypatch.setattr(TTest, "GUARD", 0)
    assert false_share(values, Estimated(), cases=cases) > 2 * ALPHA


def test_repeated_calls_are_charged_at_their_worst():
    """The first 20 losses are cut off, and each comes back as a win."""
    values = np.random.default_rng(0).choice([1.0, -1], (200, LENGTH))
    repeated = (values < 0) & ((values < 0).cumsum(axis=1) <= 20)
    values[repeated] = 1
    assert false_share(values, UNIT, repeated=repeated) <= ALPHA
    assert false_share(values, UNIT) > 0.9


def test_only_the_repeated_arm_is_put_at_the_ends_of_the_scale():
    table, repeated = PairTable(2, ALPHA, Bounded(1, 5)), (np.array([True]), np.array([False]))
    found = table.differences(np.array([4.0]), np.array([2.0]), repeated)
    assert (found.low, found.values, found.high) == (-1, 2, 3)


@pytest.mark.parametrize("noise", [UNIT, SubGaussian(1), Estimated()])
def test_a_whole_list_gives_the_mean_itself_and_a_tie_despite_rounding(noise):
    table = PairTable(3, ALPHA, noise, cases=3)
    table.add([1, 2], 0, 3, Differences.of([0.1, 0.2, -0.3, 0.5, 0.5, -0.4]))
    assert table.lower(1, 0) == table.upper(1, 0) == 0
    assert table.lower(2, 0) == table.upper(2, 0) == pytest.approx(0.2)


@pytest.mark.parametrize("noise", [UNIT, SubGaussian(1), Estimated()])
def test_a_stream_fed_in_parts_is_bounded_as_if_fed_at_once(noise):
    values = np.random.default_rng(1).uniform(0.2, 0.9, 60)
    table = PairTable(3, ALPHA, noise, cases=200)
    table.add(1, 0, 60, Differences.of(values))
    table.add(2, 0, 7, Differences.of(values[:7]))
    table.add(0, 2, 53, Differences.of(-values[7:]))
    assert table.lower(2, 0) == pytest.approx(table.lower(1, 0))
    assert table.means(2, 0) == pytest.approx(values.mean())


def test_a_million_arms_take_memory_only_for_the_pairs_that_were_fed():
    table = PairTable(10**6, ALPHA, Estimated(), wins=True)
    table.add(999_999, 5, 20, table.differences(np.full(20, 7e9), np.zeros(20)))
    assert np.array_equal(table.wins(), [[999_999], [5]])
    assert (table.lower(3, 4), table.counts(3, 4)) == (-1, 0)


def test_repeated_calls_count_at_their_worst_until_the_list_ends():
    """Three of five losses were cut off, and came back as wins."""
    table, repeated = PairTable(2, ALPHA, UNIT, cases=10), np.arange(9) < 3
    table.add(0, 1, 9, Differences.of([1] * 8 + [-1]).doubting(repeated, table.span))
    assert table.lower(0, 1) == 0
    table.add(0, 1, 1, Differences.of([-1]))
    assert table.lower(0, 1) == table.upper(0, 1) == pytest.approx(0.6)
