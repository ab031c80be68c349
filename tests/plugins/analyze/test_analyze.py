import attrs
import numpy as np
import pytest

from bestk_analyze.analysis import analyze_ratings
from bestk_framework import Bounded, SubGaussian
from bestk_framework.plugin import Registry, Settings
from bestk_reading import Ratings

SURVEY = (
    "item,one,two,three,four,five\n"
    "top,0,0,10,40,150\nnear,10,30,60,60,40\nnext,15,35,60,60,30\nlast,120,60,20,0,0\n"
)
COUNTS = ["--counts", "one=1,two=2,three=3,four=4,five=5"]
REGISTRY = Registry()


def analyze(ratings, settings):
    return analyze_ratings(ratings, settings, REGISTRY.question(settings), None, ())


def ratings_of(rows):
    """From a row of ratings for each item."""
    levels, counts = zip(*(np.unique(row, return_counts=True) for row in rows), strict=True)
    return Ratings(
        source="simulated",
        names=[str(i) for i in range(len(rows))],
        levels=np.concatenate(levels).astype(float),
        counts=np.concatenate(counts),
        edges=np.cumsum([0, *map(len, levels)]),
    )


def test_verdicts_are_given_in_plain_words(bestk, saved):
    out = bestk("analyze", saved(SURVEY), "-k", 2, "--scale", "1:5", *COUNTS).out
    words = ["Clearly in: 1", "top", "Too close to call: 2", "near", "next", "Clearly out: 1"]
    places = [out.index(word) for word in [*words, "last", "Not settled", "more ratings"]]
    assert places == sorted(places)


def test_the_json_has_the_shape_of_a_result(bestk, saved):
    result = bestk("analyze", saved(SURVEY), "-k", 2, "--scale", "1:5", "--json", *COUNTS).json
    assert result["selected"] == ["top", "near"]
    assert (result["status"], result["scope"], result["samples"]) == (
        "exhausted",
        "population",
        800,
    )
    assert [arm["state"] for arm in result["arms"]] == ["accepted", "open", "open", "rejected"]
    _, near, following, _ = result["arms"]
    assert result["epsilon"] == pytest.approx(following["upper"] - near["lower"])
    assert result["more_ratings"] == near["more_ratings"] + following["more_ratings"] > 0


@pytest.mark.parametrize(
    ("words", "guarantee"),
    [([], "approximate"), (["--scale", "1:5"], "proven"), (["--sigma", 2], "proven")],
)
def test_only_a_declared_noise_model_makes_it_proven(bestk, saved, words, guarantee):
    result = bestk("analyze", saved(SURVEY), "-k", 1, "--json", *COUNTS, *words).json
    assert (result["guarantee"], result["status"]) == (guarantee, "certified")
    assert bool(result["warnings"]) == (guarantee == "approximate")


def test_minimizing_mirrors_the_verdicts_and_keeps_the_intervals(bestk, saved):
    highest, lowest = (
        bestk("analyze", saved(SURVEY), "--json", *COUNTS, *words).json
        for words in (["-k", 3], ["-k", 1, "--minimize"])
    )
    assert (lowest["selected"], lowest["status"]) == (["last"], "certified")
    for high, low in zip(highest["arms"], lowest["arms"], strict=True):
        assert (low["lower"], low["upper"]) == pytest.approx((high["lower"], high["upper"]))


def test_a_tolerance_settles_a_close_call(bestk, saved):
    result = bestk("analyze", saved(SURVEY), "-k", 2, "--epsilon", 1, "--json", *COUNTS).json
    assert (result["status"], result["more_ratings"]) == ("certified", 0)


def test_a_tie_points_to_epsilon_and_has_no_forecast(bestk, saved):
    path = saved("a,b\n1,5\n5,1\n")
    assert "tie for place 1" in bestk("analyze", path, "-k", 1).out
    assert bestk("analyze", path, "-k", 1, "--json").json["more_ratings"] is None
    assert bestk("analyze", path, "-k", 1, "--epsilon", 0.5, "--json").json["more_ratings"] > 0


def test_k_may_be_the_number_of_items_and_no_more(bestk, saved):
    assert bestk("analyze", saved(SURVEY), "-k", 4, "--json", *COUNTS).json["epsilon"] == 0
    assert bestk("analyze", saved(SURVEY), "-k", 5, *COUNTS).code == 2


def test_names_cannot_steer_the_terminal(bestk, saved):
    outcome = bestk("analyze", saved("item,score\na\x9b2J\u202e,1\nb,2\n"), "-k", 1)
    assert not {"\x9b", "\u202e"} & set(outcome.out + outcome.err)


def test_a_file_sorted_by_value_proves_the_same(bestk, saved):
    rows = [f"{item},{rating}" for rating in range(1, 6) for item in "ab" * rating] + ["b,5"]
    first, second = (
        bestk("analyze", saved("\n".join(["item,score", "a,3", *order])), "-k", 1, "--json").json
        for order in (rows, rows[::-1])
    )
    assert first == second


@pytest.mark.parametrize("k", [1, 4])
def test_identical_items_are_told_apart_in_at_most_delta_of_surveys(k):
    """At δ = 0.2 this allows 12 of 60. With a threshold of 0, most surveys have a verdict."""
    rng, settings = np.random.default_rng(k), Settings(k=k, delta=0.2, noise=Bounded(1, 5))
    surveys = (ratings_of(rng.choice([1, 5], size=(8, 40))) for _ in range(60))
    results = (analyze(survey, settings).result for survey in surveys)
    assert sum(any(arm.state != "open" for arm in result.arms) for result in results) <= 12


@pytest.mark.parametrize("noise", [Bounded(1, 5), SubGaussian(1)])
@pytest.mark.parametrize("epsilon", [0, 0.2])
def test_the_forecast_is_enough_if_the_means_stay_and_half_of_it_is_not(noise, epsilon):
    rng = np.random.default_rng(0)
    ratings = ratings_of(1 + rng.binomial(4, np.linspace(0.8, 0.4, 6)[:, None], size=(6, 50)))
    settings = Settings(k=2, epsilon=epsilon, noise=noise)
    growth = np.array(analyze(ratings, settings).more) / ratings.sizes

    def status(share):
        counts = ratings.counts * (1 + share * growth)[ratings.owners]
        return analyze(attrs.evolve(ratings, counts=counts), settings).result.status

    assert (status(0.5), status(1)) == ("exhausted", "certified")
