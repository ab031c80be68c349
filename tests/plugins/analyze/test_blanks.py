"""Ratings that are missing within a person, and cases that people share."""

import numpy as np
import pandas as pd
import pytest

from bestk_analyze import analyze
from bestk_framework import select_sync
from bestk_replay import Replay


def crossed(**scores):
    """A long table, from a matrix of people by cases for each item."""
    people, cases = np.indices(np.shape(scores["A"])).reshape(2, -1)
    return pd.concat(
        pd.DataFrame({"rater": people, "question": cases, "item": item, "score": np.ravel(own)})
        for item, own in scores.items()
    )


def with_bad_ratings_blank(seed):
    """A is truly the better, at 3.2 against 2.8, and wins 55% of the time. B's rest average 3.5."""
    rng = np.random.default_rng(seed)
    b = rng.choice([1.0, 5.0], (150, 20), p=[0.55, 0.45])
    b[(b == 1) & (rng.random(b.shape) < 0.5)] = np.nan
    return crossed(A=rng.choice([3.0, 4.0], b.shape, p=[0.8, 0.2]), B=b)


SHAPES = {
    "blank": lambda frame: frame,
    "absent": lambda frame: frame.dropna(),
    "no cases": lambda frame: frame.drop(columns="question"),
    "repeats of a case": lambda frame: frame.drop(columns="question").rename(
        columns={"rater": "question"}
    ),
    "wide": lambda frame: frame.pivot(
        index=["rater", "question"], columns="item", values="score"
    ).reset_index(),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("options", [{"scale": "1:5"}, {"by": "wins"}])
def test_blanks_that_hide_an_items_bad_ratings_certify_nothing(shape, options):
    result = analyze(SHAPES[shape](with_bad_ratings_blank(0)), k=1, **options)
    assert (result.status, result.guarantee) == ("exhausted", "proven")
    assert '"B" has more than its share' in result.warnings[-1]


def test_blanks_count_at_their_worst_when_less_is_better():
    frame = with_bad_ratings_blank(0).assign(score=lambda frame: 6 - frame.score)
    result = analyze(frame, versus="A", scale="1:5", minimize=True)
    assert result.arms[1].lower < 3.2 < result.arms[1].upper
    assert result.arms[1].difference_lower < 0.4 < result.arms[1].difference_upper


@pytest.mark.parametrize("options", [{"sigma": 2}, {"approximate": True}, {}])
def test_blanks_that_are_left_out_make_the_result_approximate(options):
    result = analyze(with_bad_ratings_blank(0), k=1, **options)
    assert result.guarantee == "approximate"
    assert "They were left out" in result.warnings[-1]


@pytest.mark.parametrize("options", [{"scale": "1:5"}, {"by": "wins"}])
@pytest.mark.parametrize(("share", "guarantee"), [(0.01, "proven"), (0.2, "approximate")])
def test_evenly_spread_blanks_leave_a_proof_only_if_they_could_not_undo_it(
    options, share, guarantee
):
    rng = np.random.default_rng(0)
    frame = crossed(A=rng.integers(2, 6, (150, 20)), B=rng.integers(1, 6, (150, 20)))
    frame["score"] = frame.score.mask(rng.random(len(frame)) < share)
    result = analyze(frame, k=1, **options)
    assert (result.status, result.selected, result.guarantee) == ("certified", ["A"], guarantee)


def test_a_latin_square_has_no_blanks():
    frame = crossed(A=np.full((80, 10), 4), B=np.full((80, 10), 2))
    frame = frame[(frame.rater + frame.question) % 2 == (frame.item == "A")]
    result = analyze(frame, k=1, scale="1:5")
    assert (result.status, result.guarantee, result.warnings) == ("certified", "proven", [])


def test_blanks_in_a_file_without_raters_draw_a_warning():
    frame = with_bad_ratings_blank(0)[["item", "score"]]
    assert "Some ratings are missing" in analyze(frame, k=1, scale="1:5").warnings[-1]


def eight_questions(seed):
    """Over all questions the items are equal, though each question favours one."""
    rng = np.random.default_rng(seed)
    a, b = (rng.random((100, 8)) < rng.random(8) for _ in "AB")
    return crossed(A=a.astype(int), B=b.astype(int))


def test_people_who_share_their_cases_prove_something_on_those_only(bestk, saved):
    path = saved(eight_questions(0).to_csv(index=False))
    assert "on these 8 cases" in bestk("analyze", path, "--versus", "A", "--scale", "0:1").out


@pytest.mark.parametrize("columns", [[], ["rater"]])
def test_a_replay_of_repeated_cases_is_not_proven(columns):
    backend = Replay(eight_questions(0).drop(columns=columns), resample=False)
    result = select_sync(backend, versus="A", scale="0:1")
    assert result.guarantee == "approximate"
    assert any("on these 8 cases" in warning for warning in result.warnings)


def test_a_replay_of_votes_on_repeated_cases_is_not_proven(saved):
    rows = "".join(f"q{n % 8},x,y,{'xy'[n % 8 > 5]}\n" for n in range(400))
    backend = Replay(saved("question,left,right,winner\n" + rows), votes=True, resample=False)
    assert select_sync(backend, k=1).guarantee == "approximate"


@pytest.mark.parametrize("options", [{"scale": "0:1"}, {"by": "wins"}])
def test_cases_can_be_taken_as_sampled_too(options):
    """δ = 0.1 allows 1.6 of 16 on average, and 4 is two deviations more."""
    frames = [eight_questions(seed) for seed in range(16)]
    fixed, sampled = (
        [analyze(frame, k=1, delta=0.1, generalize=flag, **options) for frame in frames]
        for flag in (False, True)
    )
    assert sum(result.status == "certified" for result in fixed) > 4
    assert sum(result.status == "certified" for result in sampled) <= 4
    assert {(result.guarantee, result.cases) for result in sampled} == {("approximate", None)}


def test_a_lead_that_holds_over_people_and_cases_generalizes():
    rng = np.random.default_rng(0)
    a, b = (mean + rng.normal(size=(30, 20)) + rng.normal(0, 0.3, 20) for mean in (0.6, 0))
    assert analyze(crossed(A=a, B=b), k=1, generalize=True).status == "certified"


def test_failed_runs_are_counted_as_asked_or_leave_no_proof(saved):
    """flaky is right whenever it answers, which is on half of the questions."""
    rows = (
        f"{n},steady,{int(n % 5 < 3)},\n{n},flaky,{['1,', ',timeout'][n % 2]}" for n in range(900)
    )
    path = saved("question,model,score,error\n" + "\n".join(rows))
    assert analyze(path, k=1, scale="0:1").guarantee == "approximate"
    assert select_sync(Replay(path, resample=False), k=1, scale="0:1").guarantee == "approximate"
    counted = analyze(path, k=1, scale="0:1", failure_score=0)
    assert (counted.selected, counted.guarantee) == (["steady"], "proven")
    assert select_sync(Replay(path), k=1, failure_score=0).selected == ["steady"]


def test_a_survey_in_which_people_skip_whole_items_stays_proven_and_says_what_it_assumes():
    frame = pd.DataFrame({"a": [5, 4, 5, np.nan] * 50, "b": [1, np.nan, 2, 1] * 50})
    result = analyze(frame, k=1, scale="1:5")
    assert result.guarantee == "proven"
    assert "any missing ratings are like those that were given" in result.summary()


@pytest.mark.parametrize("options", [{"scale": "1:5"}, {"by": "wins"}])
@pytest.mark.parametrize(
    "shape", ["absent", "wide", "absent with no cases", "absent repeats of a case"]
)
def test_an_item_that_lacks_most_of_its_lines_leaves_no_proof(shape, options):
    """With all of B's bad ratings gone, the design no longer looks crossed."""
    frame = with_bad_ratings_blank(0)
    frame["score"] = frame.score.mask(frame.score == 1)
    shapes = SHAPES | {
        "absent with no cases": lambda frame: SHAPES["no cases"](frame).dropna(),
        "absent repeats of a case": lambda frame: SHAPES["repeats of a case"](frame).dropna(),
    }
    result = analyze(shapes[shape](frame), k=1, **options)
    assert result.guarantee == "approximate"
    assert 'fewer of "B"' in result.warnings[-1]


@pytest.mark.parametrize("shares", [[0.5, 0.5], None], ids=["at random", "two to one"])
def test_items_that_were_asked_unequally_often_stay_proven(shares):
    rng = np.random.default_rng(0)
    items = rng.choice(["A", "B"], 3000, p=shares) if shares else np.resize(["A", "A", "B"], 3000)
    frame = pd.DataFrame({"rater": np.arange(3000) // 30, "item": items})
    result = analyze(frame.assign(score=np.where(items == "A", 4, 2)), k=1, scale="1:5")
    assert (result.status, result.guarantee, result.warnings) == ("certified", "proven", [])
    assert "any missing ratings are like" in result.summary()


def test_a_wide_line_with_no_rating_is_blank():
    frame = SHAPES["wide"](with_bad_ratings_blank(0))
    frame["A"] = frame.A.mask(frame.B.isna())
    assert analyze(frame, k=1, scale="1:5").guarantee == "approximate"


def test_charging_a_blank_does_not_hide_what_skipped_items_assume():
    a, b = np.full((80, 4), 5.0), np.full((80, 4), 1.0)
    b[:10], b[20, 0] = np.nan, np.nan
    result = analyze(crossed(A=a, B=b), k=1, scale="1:5")
    assert "The bounds hold whatever" in result.warnings[-1]
    assert "any missing ratings are like" in result.summary()


def test_by_wins_a_person_who_skips_both_items_counts_against_either():
    """Those who skipped may all prefer B, and they are the more."""
    a, b = (np.where(np.arange(900)[:, None] < 400, score, np.nan) for score in (5, 1))
    frame = crossed(A=a, B=b, C=np.full((900, 1), 5)).drop(columns="question")
    result = analyze(frame, versus="A", by="wins")
    assert (result.arms[1].state, result.guarantee) == ("rejected", "approximate")


def test_by_wins_a_person_with_no_case_in_common_is_a_gap():
    frame = crossed(A=np.full((90, 2), 4), B=np.full((90, 2), 2))
    frame = frame[(frame.rater < 30) | (frame.question == (frame.item == "A"))]
    assert analyze(frame, k=1, by="wins").guarantee == "approximate"


@pytest.mark.parametrize("options", [{"scale": "0:1"}, {"by": "wins"}])
def test_a_case_on_which_every_run_failed_leaves_no_proof(saved, options):
    rows = (
        f"{n},{model},{',timeout' if n % 2 else score}"
        for n in range(200)
        for model, score in [("a", "1,"), ("b", "0,")]
    )
    path = saved("question,model,score,error\n" + "\n".join(rows))
    assert analyze(path, k=1, **options).guarantee == "approximate"
