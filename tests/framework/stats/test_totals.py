"""The bounds on a total from cases that are drawn with unequal chances."""

import itertools

import numpy as np
import pytest

from bestk_framework.stats.totals import Draws, TotalBounds, draw_by_weight

LOSSES = np.array([1, 0, 0.3, 1, 0, 0.5])
WEIGHTS, PREDICTED = np.array([0.1, 2, 1, 0.3, 1, 0.05]), np.array([0, 1, 0.5, 0.2, 0.9, 0.99])


def chance(picks):
    left = WEIGHTS.sum() - WEIGHTS[picks].cumsum() + WEIGHTS[picks]
    return (WEIGHTS[picks] / left).prod()


def test_a_block_is_drawn_as_if_one_case_at_a_time():
    rng, times = np.random.default_rng(0), 4000
    drawn = [tuple(draw_by_weight(WEIGHTS, 2, rng)) for _ in range(times)]
    for pair in itertools.permutations(range(6), 2):
        expected = times * chance(list(pair))
        assert abs(drawn.count(pair) - expected) < 4 * expected**0.5 + 2


@pytest.mark.parametrize("shift", [-1.5, 0, 1])
def test_no_bet_gains_on_average_at_the_true_total_whatever_it_predicts_and_aims_at(shift):
    """Summed over every way to draw three cases, so this is exact."""
    totals, wealth = np.array([[LOSSES.sum()], [6 - LOSSES.sum()]]), 0
    for picks in map(list, itertools.permutations(range(6), 3)):
        bounds = TotalBounds(np.zeros(1), np.zeros(1), 6, (0.1, 0.1))
        draws = Draws.of(np.arange(6), np.array(picks), WEIGHTS, PREDICTED)
        bounds.add(np.array([0]), np.array([3]), draws, LOSSES[picks], None, totals + shift)
        wealth += chance(picks) * np.exp(bounds._gains - totals * bounds._staked)
    assert 0.999 < wealth.max() <= 1 + 1e-9
