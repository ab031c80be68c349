"""`analyze --votes --model bradley-terry`, on simulated votes."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from bestk_analyze import analyze
from bestk_framework import InputError


def fit(votes, **options):
    return analyze(votes, votes=True, model="bradley-terry", **options)


def arena(rng, strengths, votes, *, met=1.0, voters=None, taste=0.0, ties=0.0):
    """Votes on a share `met` of the pairs, which has each item's next. Voters have tastes."""
    n = len(strengths)
    pairs = np.argwhere(np.triu((rng.random((n, n)) < met) | np.eye(n, k=1, dtype=bool), 1))
    left, right = rng.permuted(pairs[rng.integers(len(pairs), size=votes)], axis=1).T
    who = rng.integers(voters or votes, size=votes)
    liking = strengths + taste * rng.normal(size=(voters or votes, n))
    chances = expit(liking[who, left] - liking[who, right])
    tied, toss = 4 * ties * chances * (1 - chances), rng.random(votes)
    winner = np.where(toss < tied, "tie", np.where(toss < chances + tied / 2, "left", "right"))
    columns = {"left": [f"m{i}" for i in left], "right": [f"m{i}" for i in right], "winner": winner}
    return pd.DataFrame(columns | ({"voter": who} if voters else {}))


def parted(result):
    return [(int(arm.name[1:]), int(other[1:])) for arm in result.arms for other in arm.beats]


def test_a_sparse_leaderboard_is_ranked_where_pairs_alone_rank_nothing():
    truth = np.linspace(-1.5, 1.5, 40)
    votes = arena(np.random.default_rng(0), truth, 27_000, met=0.25, voters=3000, ties=0.2)
    result = fit(votes)
    assert (result.guarantee, result.warnings) == ("approximate", [])
    assert len(parted(result)) > 600
    assert all(winner > loser for winner, loser in parted(result))
    for arm in result.arms:
        place = int(arm.name[1:])
        assert arm.rank_best <= 40 - place <= arm.rank_worst < arm.rank_best + 13
        assert arm.lower < 1000 + 400 * truth[place] / np.log(10) < arm.upper
    assert "--model bradley-terry" in " ".join(analyze(votes, votes=True, order=True).remarks)


def test_odds_of_ten_to_one_are_400_points(saved):
    first, second = fit(saved("a,b\n0,100000\n10000,0\n")).arms
    assert (first.mean, second.mean) == pytest.approx((1200, 800), abs=0.01)


@pytest.mark.parametrize("crowd", [{"ties": 0.4}, {"voters": 15, "taste": 1.0}])
def test_equal_items_are_parted_in_at_most_delta_of_logs(crowd):
    """δ = 0.2 allows 6 of 30 on average, and 10 is two deviations more. Unclustered, it is 19."""
    rng = np.random.default_rng(0)
    results = [fit(arena(rng, np.zeros(8), 600, **crowd), delta=0.2) for _ in range(30)]
    assert sum(bool(parted(result)) for result in results) <= 10
    assert sum(bool(result.warnings) for result in results) <= 1


def test_the_top_k_has_ranks_too():
    result = fit(arena(np.random.default_rng(0), np.arange(4.0), 2000), k=1)
    assert (result.status, result.selected) == ("certified", ["m3"])
    assert [(arm.rank_best, arm.rank_worst) for arm in result.ranked()][:2] == [(1, 1), (2, 2)]


def test_a_cycle_draws_a_warning(saved):
    result = fit(saved("a,b,c\n0,90,10\n10,0,90\n90,10,0\n"))
    assert "fits these votes badly" in result.warnings[0]


def test_groups_that_no_vote_links_are_never_parted(saved):
    result = fit(saved("a,b,c,d\n0,90,0,0\n10,0,0,0\n0,0,0,700\n0,0,300,0\n"))
    assert [arm.beats for arm in result.arms] == [["b"], [], ["d"], []]
    assert "2 groups" in result.warnings[0]


def test_an_unbeaten_item_has_a_finite_strength_and_a_warning(saved):
    result = fit(saved("a,b,c\n0,50,50\n0,0,30\n0,20,0\n"), k=1)
    assert (result.selected, result.status) == (["a"], "certified")
    assert 1300 < result.arms[0].mean < 1800
    assert 'strength of "a"' in result.warnings[0]


def test_ratings_and_unknown_models_are_refused(files):
    with pytest.raises(InputError, match="--votes"):
        analyze(files / "paired.csv", model="bradley-terry")
    with pytest.raises(InputError, match="bradley-terry"):
        analyze(files / "win_matrix.csv", votes=True, model="elo")
