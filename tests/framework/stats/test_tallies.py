import math

import numpy as np
import pytest

from bestk_framework import Bounded, SubGaussian
from bestk_framework.stats import tallies


def bets(rows, noise, sign):
    """From a row of ratings for each item."""
    levels, counts = zip(*(np.unique(row, return_counts=True) for row in rows), strict=True)
    edges = np.cumsum([0, *map(len, levels)])
    values = sign * np.concatenate(levels).astype(float)
    return tallies.TallyBets.of(values, np.concatenate(counts), edges, noise.scaled(sign))


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("chance", [0.03, 0.5])
@pytest.mark.parametrize("noise", [Bounded(0, 1), SubGaussian(0.5)])
def test_a_bound_holds_even_when_collecting_stops_at_the_best_moment(noise, chance, sign):
    """Each of 400 items stops when it looks best. α = 0.1 allows 40; a fixed-n bound fails more."""
    tosses = np.random.default_rng(0).random((400, 1000)) < chance
    sizes = np.arange(1, 1001)
    stops = (sign * (tosses.cumsum(axis=1) - chance * sizes) / np.sqrt(sizes)).argmax(axis=1) + 1
    ratings = [row[:stop] for row, stop in zip(tosses, stops, strict=True)]
    bounds = bets(ratings, noise, sign).lower(math.log(10))
    assert (bounds > sign * chance).sum() <= 40


def test_the_wealth_of_a_bet_against_the_true_mean_averages_one():
    n, chance = 30, 0.3
    ratings = [[1] * ones + [0] * (n - ones) for ones in range(n + 1)]
    odds = [math.comb(n, ones) * chance**ones * (1 - chance) ** (n - ones) for ones in range(n + 1)]
    growth = bets(ratings, Bounded(0, 1), 1).against(np.full(n + 1, chance))
    assert np.exp(growth(np.ones(n + 1))) @ odds == pytest.approx(1)


def test_grouping_many_distinct_ratings_widens_the_intervals_only_slightly(monkeypatch):
    ratings = list(np.random.default_rng(0).random((3, 500)))
    exact = bets(ratings, Bounded(0, 1), 1).lower(5)
    monkeypatch.setattr(tallies, "_CELLS", 100)
    grouped = bets(ratings, Bounded(0, 1), 1).lower(5)
    assert (grouped < exact).all()
    assert grouped == pytest.approx(exact, abs=1e-3)
