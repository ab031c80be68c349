import math
import random
import re
import statistics
import subprocess
import sys
from pathlib import Path

import pytest

from bestk_framework import select_sync
from bestk_gaussian import Gaussian

pytestmark = pytest.mark.slow

GUESS = ["plan", "gaussian", "--means", "2,0,1", "-k", 1]


def write_pilot(name, **items):
    rows = [f"{item},{rating}" for item, ratings in items.items() for rating in ratings]
    Path(name).write_text("\n".join(["item,rating", *rows]))
    return name


def test_the_samples_for_each_tolerance_are_those_of_real_runs_or_a_little_more(bestk):
    plan = bestk(*GUESS, "--simulations", 40, "--epsilon", 0.3, "--cost", 0.25, "--json").json
    assert [row["epsilon"] for row in plan["tolerances"]] == [0.5, 0.3, 0.2, 0.1, 0.05, 0]
    assert plan["algorithms"] == []
    for row in plan["tolerances"][::5]:
        runs = [
            select_sync(Gaussian([2, 0, 1]), 1, epsilon=row["epsilon"], seed=s) for s in range(40)
        ]
        samples = sorted(result.samples for result in runs)
        # A real run checks a tolerance above 0 more finely than it reports one.
        most = 1.25 if row["epsilon"] else 1
        assert samples[19] <= row["median"] <= most * samples[19]
        assert samples[35] <= row["p90"] <= most * samples[35]
        assert (row["median_cost"], row["p90_cost"]) == (row["median"] / 4, row["p90"] / 4)


def test_the_chance_that_a_budget_buys_is_that_of_the_normal_distribution(bestk):
    # Two samples of each arm put the difference one standard error from 0. Allow 3 of ours.
    words = ["--means", "1,0", "-k", 1, "--budget", 4, "--limit", 4, "--simulations", 20]
    plan = bestk("plan", "gaussian", *words, "--minimize", "--json").json
    names = [outlook["algorithm"] for outlook in plan["algorithms"]]
    assert names == ["bilateral-race", "sar", "top-two", "uniform"]
    chance = statistics.NormalDist().cdf(1)
    for outlook in plan["algorithms"]:
        assert abs(outlook["chance_right"] - chance) < 3 * math.sqrt(chance * (1 - chance) / 40)
        assert outlook["chance_right"] < 1
        assert outlook["epsilon"] > 1
        assert outlook["chance_certified"] < 0.5


def test_the_plan_in_words_has_samples_money_and_what_it_rests_on(bestk):
    pilot = write_pilot("pilot.csv", a=[5, 4] * 10, b=[1, 2] * 10)
    words = ["-k", 1, "--budget", 40, "--cost", 1.5, "--simulations", 2, "--drift"]
    outcome = bestk("plan", "replay", pilot, *words)
    for text in ("best of 2", "95%", "0 (exact)", "costing 60.00", "all equally", "40 ratings"):
        assert text in outcome.out
    assert "2 items" in outcome.err
    assert "2 of 2" in outcome.err
    assert "resamples" not in outcome.err


def test_a_small_pilot_promises_less_than_a_large_one_with_the_same_means(bestk):
    def p90(times, *more):
        pilot = write_pilot("pilot.csv", a=[5, 5, 1] * times, b=[1, 1, 5] * times)
        words = ["-k", 1, "--simulations", 10, "--limit", 1500, "--json", *more]
        return bestk("plan", "replay", pilot, *words).json["tolerances"][-1]["p90"] or math.inf

    assert p90(1, "--no-resample") > 2 * p90(500)


def test_a_tie_is_reported_as_beyond_the_limit(bestk):
    words = ["plan", "gaussian", "--means", "0,0", "-k", 1, "--simulations", 1, "--limit", 2000]
    rows = bestk(*words, "--cost", 1, "--json").json["tolerances"]
    assert rows[0]["median"] < 2000
    assert (rows[-1]["median"], rows[-1]["median_cost"]) == (None, None)
    assert "over 2,000" in bestk(*words).out


def test_only_the_default_number_of_studies_gives_way_to_the_clock(bestk, monkeypatch):
    monkeypatch.setattr("bestk_simulate.planning.command._SECONDS", -1)
    words = [*GUESS, "--limit", 3, "--json"]
    hurried = bestk(*words)
    assert hurried.json["tolerances"][0]["simulations"] == 10
    assert "Stopped at 10" in hurried.err
    assert bestk(*words, "--simulations", 11).json["tolerances"][0]["simulations"] == 11


def test_the_same_seed_gives_the_same_plan(bestk):
    pilot = write_pilot("pilot.csv", a=[5, 4] * 10, b=[1, 2] * 10)
    words = ["plan", "replay", pilot, "-k", 1, "--simulations", 2, "--json"]
    assert bestk(*words).json == bestk(*words).json
    assert bestk(*words).json["tolerances"] != bestk(*words, "--seed", 5).json["tolerances"]


@pytest.mark.parametrize(
    "backend",
    [["command", "--arm", "a=touch drawn", "--arm", "b=touch drawn"], ["raters", "items.csv"]],
    ids=["command", "raters"],
)
def test_backends_with_real_samples_are_refused(bestk, tmp_path, backend):
    outcome = bestk("plan", *backend, "-k", 1)
    assert outcome.code == 2
    assert "plan replay" in outcome.err
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["-k", 3], "under 3"),
        (["--budget", 2], "--budget 3"),
        (["--scale", "1:5"], "--sigma"),
        (["--limit", 2], "--limit"),
        (["--cost", -1], "0 or more"),
        (["--cost", "nan"], "finite"),
        (["--simulations", 0], "--simulations"),
        (["--people", 50], "--rater"),
        (["--people", 50, "--budget", 99], "budget once"),
        (["--approximate"], "--people"),
        (["--cases", 100], "plan replay"),
        (["--hourly", 9], "--people"),
        (["--cost", "0=1"], 'no price for "1"'),
        (["--by", "wins"], "cannot forecast --by"),
    ],
)
def test_bad_input_is_refused(bestk, words, message):
    outcome = bestk(*GUESS, *words)
    assert (outcome.code, outcome.out) == (2, "")
    assert message in outcome.err


def write_people(gap):
    rng = random.Random(0)
    rows = [
        f"p{person},{item},{harshness + level + rng.random():.2f}"
        for person, harshness in enumerate([1, 2] * 20)
        for item, level in [("a", gap), ("b", 0)] * 2
    ]
    Path("pilot.csv").write_text("\n".join(["who,item,rating", *rows]))
    return ["plan", "replay", "pilot.csv", "--rater", "who", "-k", 1, "--scale", "1:5"]


@pytest.mark.parametrize("more", [[], ["--minimize"]])
def test_people_are_forecast_in_whole_waves_and_priced_by_the_head(bestk, more):
    # A gap of a quarter of the scale takes at least ln 20 / ln 1.25 = 13.4 people to prove.
    words = ["--people", 50, "--session", 8, "--wave", 10, "--cost", 1.5, "--simulations", 3]
    plan = bestk(*write_people(1), *words, *more, "--json").json
    exact = plan["tolerances"][-1]
    assert (plan["unit"], exact["median"], exact["median_cost"]) == ("people", 20, 30)
    assert (plan["people_paid"], plan["people_cost"], plan["budget_cost"]) == (20, 30, 75)
    assert plan["algorithms"][0]["chance_right"] == plan["algorithms"][0]["chance_certified"] == 1


def test_too_few_people_buy_the_answer_without_its_proof(bestk):
    words = ["--people", 5, "--cost", 2, "--simulations", 2, "--limit", 8]
    out = bestk(*write_people(1), *words).out
    for text in ("at 4 ratings each", "over 8 people", "5 people, costing 10.00", "by 40 people"):
        assert text in out
    assert re.search(r"100% +0% ", out)


def test_the_speed_benchmark_runs(root):
    script = root / "examples" / "benchmarks" / "plan_speed.py"
    command = [sys.executable, script, "--simulations=1", "--limit=100"]
    printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    assert printed.count(" s\n") == 3


def write_scores(cases=200):
    rng = random.Random(0)
    hardness = [rng.random() for _ in range(cases)]
    rows = [f"{n},{int(x < 0.9)},{int(x < 0.6)},{int(x < 0.2)}" for n, x in enumerate(hardness)]
    Path("scores.csv").write_text("\n".join(["question,a,b,c", *rows]))
    return ["replay", "scores.csv", "--scale", "0:1", "--json"]


def test_a_list_is_forecast_in_calls_and_in_money_at_each_arms_price(bestk):
    words = [*write_scores(), "-k", 1, "--paired", "--cost=a=10", "--cost=b=2", "--cost=c=0"]
    plan = bestk("plan", *words, "--simulations", 5).json
    assert (plan["cases"], plan["calls_in_full"], plan["cost_in_full"]) == (200, 600, 2400)
    runs = [bestk("run", *words, "--seed", seed).json for seed in range(9)]
    calls = [run["samples"] for run in runs]
    money = [10 * run["arms"][0]["samples"] + 2 * run["arms"][1]["samples"] for run in runs]
    exact = plan["tolerances"][-1]
    assert min(calls) <= exact["median"] <= max(calls) < 600
    assert min(money) <= exact["median_cost"] <= max(money)


def test_a_pilot_forecasts_a_longer_list(bestk):
    Path("questions.txt").write_text("".join(f"q{n}\n" for n in range(5000)))
    words = ["plan", *write_scores(50), "--versus", "b", "--simulations", 2, "--budget", 30]
    plan = bestk(*words, "--cases", 5000).json
    assert plan == bestk(*words, "--cases", "questions.txt").json
    assert plan["tolerances"][-1]["p90"] < 1000 < plan["calls_in_full"] == 15_000
    assert [outlook["algorithm"] for outlook in plan["algorithms"]] == ["bilateral-race"]


@pytest.mark.parametrize("fee", ["25", "25%"])
def test_people_are_priced_by_the_hour_with_the_panels_fee(bestk, fee):
    words = ["--people", 50, "--session", 8, "--wave", 10, "--simulations", 1, "--json"]
    plan = bestk(*write_people(1), *words, "--hourly", 12, "--minutes", 10, "--fee", fee).json
    assert (plan["cost"], plan["tolerances"][-1]["median_cost"]) == (2.5, 50)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--hourly", 12], "--minutes"),
        (["--hourly", 12, "--minutes", 5, "--cost", 1], "pay once"),
        (["--fee", 30], "--hourly or --cost"),
        (["--cost", 1, "--fee", 0.3], "30%"),
    ],
)
def test_pay_that_is_unclear_is_refused(bestk, words, message):
    outcome = bestk(*write_people(1), "--people", 50, *words)
    assert (outcome.code, message in outcome.err) == (2, True)


@pytest.mark.parametrize("flags", [[], ["--votes"]])
@pytest.mark.parametrize(
    "votes", ["a,b,c\n0,9,0\n1,0,9\n0,1,0\n", "left,right,winner\n" + "x,y,x\ny,x,y\ny,x,x\n" * 9]
)
def test_votes_are_refused_at_once_with_a_command_that_works(bestk, votes, flags):
    Path("FILE").write_text(votes)
    said = bestk("plan", "replay", "FILE", *flags, "-k", 1).err
    assert "Add --votes" not in said
    assert bestk(*re.search("`bestk (.*) K`", said)[1].split(), 1).code == 0


def write_old_and_new(name, cases, arms=("old", "new")):
    """Old is right on three cases in four, and new on one in four."""
    scores = {"old": lambda case: case % 4 > 0, "new": lambda case: case % 4 == 1}
    rows = [f"q{case},{arm},{scores[arm](case):d}" for case in cases for arm in arms]
    Path(name).write_text("\n".join(["question,model,score", *rows]))
    return name


@pytest.mark.parametrize("layout", [["--paired"], ["--cases", "list.txt"]])
def test_known_scores_cost_nothing(bestk, layout):
    Path("list.txt").write_text("\n".join(f"q{case}" for case in range(200)))
    pilot = write_old_and_new("pilot.csv", range(40 if "--cases" in layout else 200))
    asked = ["plan", "replay", pilot, *layout, "-k", 1, "--scale", "0:1", "--simulations", 3]
    known = write_old_and_new("known.csv", range(200), ["old"])
    plain = bestk(*asked, "--json").json
    plan = bestk(*asked, "--known", known, "--cost", "new=2", "--budget", 60, "--json").json
    assert (plan["samples_known"], plan["calls_in_full"], plan["cost_in_full"]) == (200, 200, 400)
    exact = plan["tolerances"][-1]
    assert exact["median_cost"] == 2 * exact["median"] < 2 * plain["tolerances"][-1]["median"]
    assert plan["algorithms"][0]["chance_right"] == 1


def test_a_plan_keeps_each_known_score_with_its_case(bestk):
    """Only the successes are known, and the rest must come out as failures."""
    pilot = write_old_and_new("pilot.csv", range(200))
    known = write_old_and_new("known.csv", range(1, 200, 4), ["new"])
    asked = ["plan", "replay", pilot, "--paired", "-k", 1, "--scale", "0:1", "--known", known]
    plan = bestk(*asked, "--budget", 400, "--simulations", 3, "--json").json
    assert (plan["algorithms"][0]["chance_right"], plan["algorithms"][0]["chance_certified"]) == (
        1,
        1,
    )


@pytest.mark.parametrize("layout", [[], ["--cases", 500], ["--people", 50]])
def test_known_scores_need_the_list_itself(bestk, layout):
    pilot = write_old_and_new("pilot.csv", range(40))
    assert "--cases FILE" in bestk("plan", "replay", pilot, *layout, "-k", 1, "--known", pilot).err


@pytest.mark.parametrize(
    ("question", "people"),
    [
        (["-k", 2, "--order"], range(14, 30)),
        (["--versus", "b"], range(14, 30)),
        (["--versus", "a", "--margin", 3], range(2, 14)),
        (["--versus", "a", "--margin", 1], [None]),
    ],
)
def test_people_are_forecast_for_any_question_that_compares(bestk, question, people):
    """a leads b by 1, so a margin of 3 is far off, and a margin of 1 is never settled."""
    words = [word for word in write_people(1) if word not in ("-k", 1)]
    more = ["--people", 40, "--wave", 1, "--limit", 40, "--simulations", 1, "--json"]
    plan = bestk(*words, *question, *more).json
    assert plan["tolerances"][-1]["median"] in people
