"""`analyze` answers any question that is registered."""

import attrs
import numpy as np
import pandas as pd
import pytest

from bestk_analyze import analyze
from bestk_framework import hookimpl
from bestk_framework.plugin import EachArmGoal, Question, describe_each

MODES = [{"scale": "0:100"}, {}]


def scores(rng, cases, **means):
    hardness = rng.uniform(-20, 20, cases)
    columns = {name: mean + hardness + rng.uniform(-9, 9, cases) for name, mean in means.items()}
    return pd.DataFrame({"question": range(cases)} | columns)


FOUR = scores(np.random.default_rng(0), 400, main=60, same=60, near=57, poor=40)


@pytest.mark.parametrize("options", MODES)
@pytest.mark.parametrize("margin", [8, "15%"])
def test_a_margin_passes_the_items_that_are_no_worse(options, margin):
    result = analyze(FOUR, versus="main", margin=margin, **options)
    assert [result.passed(name) for name in ("same", "near", "poor")] == [True, True, False]
    assert [arm.mean for arm in result.arms] == pytest.approx(FOUR.mean()[1:].tolist())
    assert all(arm.lower < arm.mean < arm.upper for arm in result.arms)


@pytest.mark.parametrize("options", MODES)
def test_a_relative_margin_on_times_allows_for_that_much_more(options):
    result = analyze(FOUR, versus="poor", margin="46%", minimize=True, **options)
    assert result.selected == ["near"]


@pytest.mark.parametrize("options", MODES)
def test_items_at_the_margin_get_a_verdict_in_at_most_delta_of_files(options):
    """δ = 0.2 allows 6 of 30 on average, and 10 is two deviations more."""
    rng = np.random.default_rng(0)
    frames = (scores(rng, 60, main=60, a=50, b=50, c=50) for _ in range(30))
    results = (analyze(each, versus="main", margin=10, delta=0.2, **options) for each in frames)
    assert sum(any(arm.state != "open" for arm in result.arms[1:]) for result in results) <= 10


@pytest.mark.parametrize("options", MODES)
def test_the_cheapest_item_within_a_margin(options):
    cost = {"main": 9, "same": 8, "near": 2, "poor": 1}
    result = analyze(FOUR, cheapest=True, margin=8, cost=cost, **options)
    assert (result.status, result.selected) == ("certified", ["near"])
    assert result.arms[2].price == 2


@pytest.mark.parametrize(
    ("name", "margin", "code"), [("same", 8, 0), ("poor", 8, 3), ("near", 3, 4)]
)
def test_require_sets_the_exit_status(bestk, saved, name, margin, code):
    words = "--versus", "main", "--margin", margin, "--require", name
    assert bestk("analyze", saved(FOUR.to_csv(index=False)), *words).code == code


@attrs.frozen
class Over(Question):
    name, uses_intervals = "over", True

    over: float

    def goal(self, problem):
        class Goal(EachArmGoal):
            def leads(goal, bounds, arms):
                own = bounds.intervals()
                return own.low[arms] - self.over, self.over - own.high[arms]

        return Goal(problem.n)

    def describe(self, result, noun):
        return describe_each(result, noun, "over the bar", "under it")


class Plugin:
    @hookimpl
    def bestk_questions(self):
        return [Over]


@pytest.mark.parametrize("options", MODES)
def test_a_plugins_question_about_each_mean_is_answered_and_forecast(options):
    result = analyze(FOUR, over=50, plugins=[Plugin()], **options)
    assert (result.status, sorted(result.selected)) == ("certified", ["main", "near", "same"])
    close = analyze(FOUR, over=FOUR.near.mean() - 0.5, plugins=[Plugin()], **options)
    assert any("more cases" in remark for remark in close.remarks)


@pytest.mark.parametrize("options", MODES)
def test_a_difference_is_that_of_the_means_shown_even_with_gaps(options):
    frame = FOUR.assign(near=FOUR.near.mask(FOUR.main > 70))
    main, _, near, _ = analyze(frame, versus="main", **options).arms
    assert near.difference == pytest.approx(near.mean - main.mean)
    assert near.difference_lower <= near.difference <= near.difference_upper


def test_an_item_that_never_met_the_reference_is_not_selected(saved):
    result = analyze(saved("a,b,c\n0,90,0\n10,0,90\n0,10,0\n"), versus="c", votes=True)
    assert (result.selected, result.arms[0].difference) == (["b"], None)


def test_the_report_repeats_the_question_and_the_prices(bestk, saved, tmp_path):
    prices = [f"--cost={name}=2" for name in FOUR.columns[1:]]
    words = "--cheapest", "--margin", 8, *prices, "--report", "a.html", "--markdown", "a.md"
    assert bestk("analyze", saved(FOUR.to_csv(index=False)), *words).code == 0
    page = (tmp_path / "a.html").read_text(encoding="utf-8")
    assert all(flag in page for flag in ("--cheapest", "--margin 8", "--cost near=2"))
    assert "cheapest" in (tmp_path / "a.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"scale": "1:5", "approximate": True}, "less, leave out --approximate."),
        ({"approximate": True}, "less, leave out --approximate and give --scale."),
        ({}, "less, give --scale."),
        ({"scale": "1:5", "rater": "none"}, "counted as another person's. Two items tie"),
    ],
)
def test_advice_asks_for_no_option_that_was_given(options, advice):
    frame = pd.DataFrame({"a": [1, 5] * 9, "b": [5, 1] * 9})
    assert advice in " ".join(analyze(frame, k=1, **options).remarks)


def test_a_tolerance_that_was_given_is_not_asked_for():
    frame = pd.DataFrame({"a": [1, 5] * 9, "b": [5, 1] * 9})
    result = analyze(frame, k=1, scale="1:5", epsilon=1e-9)
    assert "--epsilon" not in " ".join(result.remarks)
