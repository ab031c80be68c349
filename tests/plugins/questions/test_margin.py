import random

import numpy as np
import pytest

from bestk_framework import Bounded, Duels, InputError, Result, Study, current_draw, select_sync
from bestk_framework.plugin import Algorithm, CaseEvidence, Problem, posed
from bestk_gaussian import Gaussian
from bestk_questions.margin import NoWorse


@pytest.mark.parametrize(
    ("right", "margin", "passed"),
    [
        (300, 0.02, True),
        (292, 0.02, True),  # Exactly at the margin.
        (291, 0.02, False),
        (300, 0, True),
        (299, 0, False),
        (308, -0.02, True),
        (307, -0.02, False),
        (285, "5%", True),
        (284, "5%", False),
    ],
)
@pytest.mark.parametrize("minimize", [False, True])
def test_a_list_is_judged_exactly_at_the_margin(on_list, right_on, right, margin, passed, minimize):
    scores = {"main": right_on(300), "new": right_on(right, first=20)}
    if minimize:
        scores["new"] = right_on(600 - right, first=20)
    result = on_list(scores, versus="main", margin=margin, minimize=minimize)
    assert (result.status, result.guarantee) == ("certified", "proven")
    assert result.passed("new") is passed
    assert result.selected == ["new"] * passed


@pytest.mark.parametrize(("right", "passes"), [(260, True), (259, False)])
def test_errors_at_the_margin_stay_within_delta(on_list, right_on, right, passes):
    scores = {"main": right_on(300), "new": right_on(right, first=60)}
    results = [on_list(scores, versus="main", margin=0.1, delta=0.4, seed=s) for s in range(20)]
    # One end can mislead, and it has δ/2: 4 of 20, and 8 is over two standard deviations more.
    assert sum(result.passed("new") is not passes for result in results) <= 8


def test_each_end_of_each_difference_has_its_share_of_delta():
    problem = Problem(n=5, k=0, delta=0.08, epsilon=0, noise=Bounded(0, 1), rows="cases")
    problem = posed(NoWorse("0", 0.1), problem)
    evidence = CaseEvidence(problem, problem.question.goal(problem))
    assert (evidence.pairs.alpha, evidence.by_arms) == (pytest.approx(0.01), False)


def test_an_identical_arm_passes_on_a_small_part_of_the_list(right_on):
    main = right_on(1500, cases=2000).tolist()

    async def new(case):
        return float(main[case])

    options = {"cases": range(2000), "scale": "0:1", "versus": "main", "margin": 0.02}
    result = select_sync({"new": new}, known={"main": main}, **options)
    assert result.passed("new")
    assert result.samples <= 280


def test_a_wide_margin_is_as_sharp_as_none(on_list, right_on):
    """The bets aim at the margin, or a steady gap would look like variance."""
    scores = {"main": np.full(400, 0.9), "new": np.full(400, 0.45)}
    assert on_list(scores, versus="main", margin=0.5).samples <= 2 * 50


@pytest.mark.parametrize(
    "options",
    [{}, {"drift": True}, {"paired": True}, {"by": "wins"}, {"noise": None, "sigma": None}],
)
def test_it_works_on_endless_samples(options):
    def arm(mean):
        async def sample():
            draw = current_draw()
            return random.Random(f"{draw.arm}{draw.seed}").gauss(mean, 0.3)

        return sample

    arms = {"main": arm(0), "same": arm(0), "worse": arm(-1.5)}
    result = select_sync(arms, versus="main", margin=0.4, **{"sigma": 0.3} | options)
    assert (result.passed("same"), result.passed("worse")) == (True, False)


def test_it_works_on_duels():
    async def judge(a, b):
        return 0.5 if "weak" not in (a, b) else float(b == "weak")

    result = select_sync(Duels(["main", "same", "weak"], judge), versus="main", margin=0.2)
    assert (result.passed("same"), result.passed("weak")) == (True, False)


@pytest.mark.parametrize(("slowdown", "passed"), [(1.02, True), (1.09, False)])
def test_timings_take_a_relative_margin(slowdown, passed):
    def timed(factor):
        async def sample():
            draw = current_draw()
            moment = random.Random(draw.seed).lognormvariate(0, 1)
            return factor * moment * random.Random(f"{draw.arm}{draw.seed}").uniform(0.98, 1.02)

        return sample

    arms = {"main": timed(1), "new": timed(slowdown)}
    result = select_sync(arms, versus="main", margin="5%", minimize=True, by="wins", drift=True)
    assert (result.passed("new"), result.guarantee) == (passed, "proven")
    assert 'more than 5% worse than "main"' in result.summary()
    assert '1.05 times "main"' in result.summary()


def test_a_relative_margin_reports_the_reference_as_it_scored(on_list):
    result = on_list({"main": [0.5] * 20, "new": [0.4] * 20}, versus="main", margin="20%")
    main = result.arms[0]
    assert (main.mean, main.lower, main.upper) == pytest.approx((0.5, 0.5, 0.5))


def test_a_run_that_ends_early_passes_nobody(on_list, right_on):
    result = on_list(
        {"main": right_on(300), "new": right_on(300)}, versus="main", margin=0.02, budget=40
    )
    assert (result.status, result.passed("new")) == ("budget", None)
    assert "✓" not in str(result.table())


def test_a_stored_result_says_the_same(on_list, right_on):
    result = on_list({"main": right_on(300), "new": right_on(100)}, versus="main", margin=0.02)
    stored = Result.from_dict(result.to_dict())
    assert (stored, stored.summary(), stored.passed("new")) == (result, result.summary(), False)


def test_a_study_keeps_its_margin(tmp_path):
    options = {"versus": "main", "scale": "0:1", "cases": range(4)}
    Study.create(tmp_path / "s", ["main", "new"], margin=0.3, **options)
    with pytest.raises(InputError, match=r"its margin is 0\.3, not 0\.1"):
        Study.create(tmp_path / "s", ["main", "new"], margin=0.1, **options)
    study = Study.open(tmp_path / "s")
    while questions := study.ask(8):
        for question in questions:
            study.tell(question.id, float(question.arm == "main" or question.case > 0))
    assert study.result().passed("new")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"margin": 1, "scale": "0:1"}, "would decide nothing"),
        ({"margin": "lots"}, "must be a number"),
        ({"margin": float("nan")}, "must be a finite number"),
        ({"margin": "100%"}, "must leave a part"),
        ({"margin": "5%", "scale": "-9:9"}, "needs scores of 0 or more"),
        ({"margin": 0.5}, "would never end"),
        ({"margin": 0.1, "k": 1}, "Leave out -k"),
        ({"margin": 0.1, "versus": None}, "needs --versus or --cheapest too"),
        ({"margin": 0.1, "algorithm": "lucb1"}, "cannot answer --versus --margin"),
    ],
)
def test_what_makes_no_sense_is_refused(options, words):
    arms = Gaussian([1, 0.5]) if "scale" not in options else {"0": float, "1": float}
    with pytest.raises(InputError, match=words):
        select_sync(arms, **{"versus": "0"} | options)


def test_a_released_algorithm_is_not_given_a_margin_that_it_would_ignore():
    old = Algorithm("old", lambda *_: None, "proven", handles_questions=True)
    with pytest.raises(InputError, match="old cannot answer"):
        select_sync(Gaussian([1, 0]), versus="0", margin=0.1, algorithm=old)


@pytest.mark.parametrize(
    ("words", "code"),
    [
        (["--means", "0,0"], 0),
        (["--means", "0,-2"], 3),
        (["--means", "0,0", "--budget", 4], 4),
        (["--means", "0,0,-2", "--require", "2"], 3),
        (["--means", "0,0", "--require", "nobody"], 2),
        (["--means", "0,0", "--require", "0"], 2),
    ],
)
def test_require_gives_the_exit_status(bestk, words, code):
    gate = ["--versus", "0", "--margin", 0.5, "--require", "1", "--journal", "j"]
    done = bestk("run", "gaussian", *gate, *words)
    assert done.code == code
    assert bool(done.out) == (code != 2)
    if code in (0, 4):
        assert bestk("status", "j", "--require", "1").code == code
        assert bestk("resume", "j", "--budget", 10**6, "--require", "1").code == 0


def test_a_tolerance_alone_points_to_the_margin():
    assert "--margin" in select_sync(Gaussian([1, 0]), versus="0", epsilon=0.1).summary()
    gate = select_sync(Gaussian([1, 0]), versus="0", epsilon=0.1, margin=0.2)
    assert "--margin" not in gate.summary()


@pytest.mark.parametrize("options", [{"sigma": 0.1}, {"by": "wins"}, {}])
def test_a_share_of_a_negative_score_gives_no_verdict(options):
    arms = {"main": lambda: -2.0, "better": lambda: -1.98}
    result = select_sync(arms, versus="main", margin="5%", **options)
    assert (result.status, result.passed("better")) == ("failed", None)
    assert "nothing is certified: there is no guess" in result.summary()
    assert "Give the margin as a number" in result.summary()


@pytest.mark.parametrize("by", ["mean", "wins"])
def test_rounding_does_not_fail_an_arm_at_a_relative_margin(on_list, by):
    scores = {"main": [100] * 20, "new": [115] * 20}
    gate = {"versus": "main", "margin": "15%", "minimize": True, "scale": "0:200", "by": by}
    assert on_list(scores, **gate).passed("new")


def test_analyze_is_as_careful_with_a_relative_margin(bestk, tmp_path):
    for sign, code in (1, 0), (-1, 2):
        rows = [f"{i},main,{sign * 100}\n{i},new,{sign * 115}\n" for i in range(60)]
        (tmp_path / "t.csv").write_text("case,model,score\n" + "".join(rows))
        gate = ["--versus", "main", "--margin", "15%", "--minimize", "--by", "wins"]
        done = bestk("analyze", tmp_path / "t.csv", *gate, "--json")
        assert done.code == code
        assert ('"difference": 0.0' in done.out.replace("-0.0,", "0.0,")) == (code == 0)


def test_giving_up_on_twins_is_not_called_running_out():
    summary = select_sync({"a": lambda: 0.0, "b": lambda: 0.0}, versus="a", margin="5%").summary()
    assert summary.startswith("The run could get no further")
    assert "is no more" not in summary


def test_a_change_that_only_crashes_gets_no_guess():
    gate = {"versus": "main", "margin": 0.1, "scale": "0:1", "retries": 0}
    result = select_sync({"new": lambda _: 1 / 0}, known={"main": [1] * 9}, cases=range(9), **gate)
    assert (result.status, result.passed("new")) == ("failed", None)
    assert "there is no guess" in result.summary()


@pytest.mark.parametrize("known", [None, {"main": [1.0] * 60}])
def test_the_cases_that_got_worse_are_the_ones_named(known):
    arms = {"main": lambda case: 1.0, "new": lambda case: float(case % 10 != 3)}
    gate = {"versus": "main", "margin": 0.1, "scale": "0:1", "seed": 1}
    worse = select_sync(arms, cases=range(60), known=known, **gate).regressions["new"]["cases"]
    assert [int(each["case"]) % 10 for each in worse] == [3] * 5
