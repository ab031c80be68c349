import numpy as np
import pytest

from bestk_analyze import analyze
from bestk_framework import Bounded, InputError, select_sync
from bestk_framework.plugin import CaseEvidence, MatrixBounds, Problem, posed
from bestk_gaussian import Gaussian
from bestk_questions.cheapest import Cheapest, CheapestGoal

PRICES = {"tiny": 1, "small": 3, "large": 20, "huge": 50}


@pytest.mark.parametrize(
    ("right", "margin", "answer"),
    [
        ((200, 296, 300, 280), 0.01, "small"),  # Exactly at the margin.
        ((200, 295, 300, 280), 0.01, "large"),
        ((300, 200, 200, 300), 0, "tiny"),
        ((100, 200, 250, 300), 0.05, "huge"),
        ((280, 200, 250, 300), 0.2, "tiny"),
    ],
)
@pytest.mark.parametrize("minimize", [False, True])
def test_the_answer_on_a_list_is_exact(on_list, right_on, right, margin, answer, minimize):
    scores = {name: right_on(right[i], first=15 * i) ^ minimize for i, name in enumerate(PRICES)}
    result = on_list(scores, cheapest=True, margin=margin, cost=PRICES, minimize=minimize)
    assert (result.status, result.selected) == ("certified", [answer])
    assert [result.passed(name) for name in PRICES] == [name == answer for name in PRICES]


def test_the_tolerance_holds_wherever_the_run_ends(on_list, right_on):
    right = np.array([270, 281, 290, 300])
    scores = {name: right_on(right[i], first=40 * i) for i, name in enumerate(PRICES)}
    beyond, broken = (300 - right) / 400 - 0.05, 0
    for seed in range(20):
        options = {"cost": PRICES, "delta": 0.3, "seed": seed, "budget": 100 + 75 * seed}
        result = on_list(scores, cheapest=True, margin=0.05, **options)
        place = list(PRICES).index(result.selected[0])
        broken += max([beyond[place], *-beyond[:place]]) > result.epsilon + 1e-9
    assert broken <= 6  # δ of the runs.


def test_every_ordered_pair_has_a_share_of_delta():
    usual = {"epsilon": 0, "noise": Bounded(0, 1), "rows": "cases", "prices": np.arange(4.0)}
    problem = posed(Cheapest(True, 0.1), Problem(n=4, k=0, delta=0.12, **usual))
    evidence = CaseEvidence(problem, problem.question.goal(problem))
    assert (evidence.pairs.alpha, evidence.by_arms) == (pytest.approx(0.01), False)


@pytest.mark.parametrize("drift", [False, True])
def test_it_works_on_independent_samples(drift):
    cost = {"0": 1, "1": 2, "2": 9, "3": 2}
    arms = Gaussian([-1, 0.9, 1, -0.5])
    result = select_sync(arms, cheapest=True, margin=0.5, cost=cost, drift=drift)
    assert result.selected == ["1"]
    assert '"1" is the cheapest of 4 that is within 0.5 of the best' in result.summary()


def test_a_tolerance_ends_a_close_call_sooner(on_list, right_on):
    scores = {name: right_on(1400 + 20 * i, 10 * i, 2000) for i, name in enumerate(PRICES)}
    exact, loose = (
        on_list(scores, cheapest=True, margin=0.02, cost=PRICES, epsilon=x) for x in (0, 0.03)
    )
    assert loose.cost < exact.cost / 2


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"cost": None}, "needs each arm's price"),
        ({"margin": None}, "--cheapest needs --margin too"),
        ({"margin": -0.1}, "0 or more"),
        ({"margin": 1}, "would decide nothing"),
        ({"margin": "5%"}, "in the scores' units"),
        ({"by": "wins"}, "wins can go in a circle"),
        ({"versus": "a"}, "ask different questions"),
        ({"known": {"c": [1, 1]}, "cost": {"a": 1, "b": 2}}, 'no price for "c"'),
    ],
)
def test_what_makes_no_sense_is_refused(options, words):
    usual = {"cheapest": True, "margin": 0.1, "cost": 1, "cases": range(2), "scale": "0:1"}
    with pytest.raises(InputError, match=words):
        select_sync({"a": float, "b": float}, **usual | options)


@pytest.mark.parametrize("minimize", [False, True])
def test_an_arm_that_would_do_at_the_same_price_is_not_certified_out(on_list, right_on, minimize):
    scores = {"a": right_on(300), "b": right_on(300), "poor": right_on(40), "dear": right_on(300)}
    scores = {name: own != minimize for name, own in scores.items()}
    cost = {"a": 1, "b": 1, "poor": 1, "dear": 2}
    result = on_list(scores, cheapest=True, margin=0.05, cost=cost, minimize=minimize)
    assert {result.passed("a"), result.passed("b")} == {True, None}
    assert result.passed("dear") is False
    short = {name: scores[name][290:310] for name in ("a", "b")} | {"b": [float(minimize)] * 20}
    assert on_list(short, cheapest=True, margin=0, cost=1, minimize=minimize).passed("b") is False
    assert "Not ruled out at the same price" in result.summary()


def test_bounds_that_have_failed_never_make_a_rejected_arm_the_answer():
    goal, scores = CheapestGoal(np.array([1.0, 2, 3]), 0.1, 0), np.array([0.0, 1, 2])
    lower = np.array([[0, -1, -0.05], [-1, 0, -1], [-1, 0.01, 0]])
    goal.read(MatrixBounds(lower), scores)
    lower[1, 0] = 0.2
    assert goal.read(MatrixBounds(lower), scores).selected.tolist() == [2]


def test_an_analysis_rules_out_only_the_far_worse_at_the_same_price(tmp_path):
    rows = [f"{i},a,1\n{i},b,1\n{i},poor,0\n" for i in range(99)]
    (tmp_path / "t.csv").write_text("case,model,score\n" + "".join(rows))
    result = analyze(tmp_path / "t.csv", scale="0:1", cheapest=True, margin=0.3, cost=1)
    assert [arm.state for arm in result.arms] == ["accepted", "open", "rejected"]
    assert [result.passed(name) for name in ("a", "b", "poor")] == [True, None, False]
