import numpy as np

from bestk_framework.stats.median import median_interval


def test_a_bound_seldom_fails_although_it_is_looked_at_after_every_value():
    # Each bound may fail in 20% of runs, so over 55 of 200 has a chance under 0.005. With α tripled
    # they fail more often than that.
    low = high = 0
    for values in np.random.default_rng(0).lognormal(sigma=2, size=(200, 40)):
        bounds = np.array([b for s in range(41) if (b := median_interval(values[:s], 0.2))])
        low += bounds[:, 0].max() > 1
        high += bounds[:, 1].min() < 1
    assert 5 < low <= 55
    assert 5 < high <= 55


def test_six_values_bound_the_median_at_95_percent_and_five_do_not():
    assert median_interval(np.arange(6.0), 0.025) == (0, 5)
    assert median_interval(np.arange(5.0), 0.025) is None


def test_each_doubtful_value_moves_both_bounds_out_by_one():
    low, high = median_interval(np.arange(100.0), 0.025)
    assert 30 < low < 50 < high < 70
    assert median_interval(np.arange(100.0), 0.025, doubtful=3) == (low - 3, high + 3)
