"""`analyze` on files that say who rated, or on which case."""

import runpy
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from bestk_analyze import method
from bestk_framework import InputError
from bestk_reading import authors
from bestk_replay import analyze

MODES = [{"scale": "0:100"}, {"scale": "0:100", "approximate": True}, {"by": "wins"}]


def wide(scores):
    return pd.DataFrame(scores, columns=list("abcdefgh"[: np.shape(scores)[1]]))


def survey(rng, people, levels):
    """People differ far more in how harsh they are than in what they think."""
    harshness = rng.uniform(-25, 25, (people, 1))
    return (np.array(levels) + harshness + rng.normal(0, 4, (people, len(levels)))).clip(0, 100)


def test_four_people_settle_nothing_however_much_they_rate(bestk, files):
    path = files / "repeated_raters.csv"
    outcome = bestk("analyze", path, "-k", 1, "--scale", "1:5")
    assert "Not settled" in outcome.out
    assert "4 people" in outcome.out
    for options in {}, {"by": "wins"}, {"sigma": 2}:
        assert analyze(path, k=1, **options).status == "exhausted"


@pytest.mark.parametrize("name", ["WorkerId", "listener", "participant_id", "session_uuid"])
def test_raters_are_found_by_their_usual_names(saved, name):
    assert analyze(saved(f"{name},item,score\nu,a,1\nu,a,2\nv,b,3\n"), k=1).people == 2


def test_a_person_counts_once_in_the_mean(saved):
    path = saved("by,item,score\n" + "u,a,5\n" * 9 + "v,a,1\nv,b,2\n")
    assert analyze(path, k=1, rater="by").arms[0].mean == 3


def test_an_id_pairs_the_items_only_if_they_share_it(saved):
    assert analyze(saved("id,item,score\n7,a,1\n7,b,2\n9,a,3\n9,b,3\n"), k=1).cases == 2
    assert analyze(saved("id,item,score\n7,a,1\n7,a,2\n9,b,3\n9,b,3\n"), k=1).rows is None


@pytest.mark.parametrize("many", [0, 100])
def test_someone_who_sent_the_form_twice_counts_once(saved, monkeypatch, many):
    monkeypatch.setattr(authors, "_MANY_ROWS", many)
    assert analyze(saved("id,a,b\nU7,1,2\nU8,1,3\n"), k=1).people == 2
    assert analyze(saved("id,a,b\nU7,1,2\n u7.,1,3\n"), k=1).people == 1
    assert analyze(saved("id,a,b\nU7,1,2\n u7.,1,3\n9,2,5\n,3,1\n,4,1\n"), k=1).people == 4


def test_a_single_judge_is_compared_on_its_cases(saved):
    rows = "".join(f"j,{n},a,9\nj,{n},b,1\n" for n in range(30))
    result = analyze(saved("judge,question,model,score\n" + rows), k=1, scale="0:10")
    assert (result.status, result.rows, result.cases) == ("certified", "cases", 30)


def test_models_that_judge_are_no_people(saved):
    rows = "".join(f"gpt-4 {way},{n},a,9\ngpt-4 {way},{n},b,1\n" for n, way in enumerate("xyx"))
    assert analyze(saved("judge,question,model,score\n" + rows), k=1).cases == 3


def test_columns_that_were_sorted_one_by_one_are_not_paired():
    scores = np.sort(np.random.default_rng(0).normal(size=(50, 2)), axis=0)
    assert analyze(wide(scores), k=1).rows is None


@pytest.mark.parametrize("options", MODES[:2])
def test_raters_dealt_into_identical_items_seldom_give_a_winner(options):
    """δ = 0.1 allows 4 of 40 on average, and 8 is two deviations more."""
    rng = np.random.default_rng(0)
    found = 0
    for _ in range(40):
        ratings = survey(rng, 12, [50] * 60).round(-1)
        frame = pd.DataFrame({"rater": np.arange(12).repeat(60), "score": ratings.ravel()})
        frame["item"] = rng.permutation(["a", "b"] * 6).repeat(60)
        found += analyze(frame, k=1, delta=0.1, **options).status == "certified"
    assert found <= 8


@pytest.mark.parametrize("options", MODES)
def test_identical_items_are_parted_in_at_most_delta_of_surveys(options):
    """δ = 0.2 allows 8 of 40 on average, and 13 is two deviations more."""
    rng = np.random.default_rng(1)
    frames = (wide(rng.choice([0, 100], (30, 6))) for _ in range(40))
    results = (analyze(frame, k=6, order=True, delta=0.2, **options) for frame in frames)
    assert sum(any(arm.beats for arm in result.arms) for result in results) <= 13


def test_a_proven_analysis_says_when_t_tests_would_settle_more(bestk, files):
    words = "analyze", files / "paired.csv", "-k", 1, "--scale", "0:100"
    assert "With --approximate, paired t-tests" in bestk(*words).out
    for more, guarantee in (["--approximate"], "approximate"), (["--by", "wins"], "proven"):
        result = bestk(*words, *more, "--json").json
        assert (result["status"], result["guarantee"]) == ("certified", guarantee)
        assert result["selected"] == ["Oat"]


def test_pairing_proves_what_the_items_own_intervals_cannot():
    frame = wide(survey(np.random.default_rng(0), 150, [54, 46]))
    assert analyze(frame, k=1, scale="0:100").status == "certified"
    assert analyze(frame, k=1, scale="0:100", rater="none").status == "exhausted"


@pytest.mark.parametrize("missing", [0, 0.2])
@pytest.mark.parametrize("seed", range(3))
def test_approximate_parts_the_pairs_that_paired_t_tests_under_holm_do(seed, missing):
    rng = np.random.default_rng(seed)
    frame = wide(survey(rng, 25, [60, 57, 55, 54, 50, 44])).mask(rng.random((25, 6)) < missing)
    tests = {
        pair: stats.ttest_rel(frame[pair[0]], frame[pair[1]], nan_policy="omit")
        for pair in combinations(frame, 2)
    }
    expected = set()
    for step, pair in enumerate(sorted(tests, key=lambda pair: tests[pair].pvalue)):
        if tests[pair].pvalue > 0.05 / (len(tests) - step):
            break
        expected.add(pair if tests[pair].statistic > 0 else pair[::-1])
    means = frame.mean()
    result = analyze(frame, k=6, order=True, approximate=True)
    parted = {(arm.name, other) for arm in result.arms for other in arm.beats}
    assert 5 < len(expected) < 15
    assert parted == {(first, second) for first, second in expected if means[first] > means[second]}


@pytest.mark.parametrize("options", MODES[:2])
@pytest.mark.parametrize(
    "groups",
    [
        [[30, 30], [80, None]],  # Only the harsh rate b.
        [[55, 45], [20, None], [None, 80]],  # Those who rate both are unlike the rest.
        [[70, 30, None], [None, 70, 30], [30, None, 70]],  # The pairs form a cycle.
    ],
)
def test_missing_cells_give_no_verdict_that_either_reading_denies(groups, options):
    means = np.array(groups, dtype=float).repeat(300, axis=0)
    result = analyze(
        wide(means + np.random.default_rng(0).uniform(-9, 9, means.shape)), k=1, **options
    )
    assert {arm.state for arm in result.arms} == {"open"}
    assert "Some ratings are missing" in result.warnings[-1]


def test_a_missing_cell_counts_at_its_worst_in_a_bet():
    """a leads by 10 wherever both are rated, and its missing tenth may all be 0."""
    scores = survey(np.random.default_rng(0), 400, [55, 45])
    assert analyze(wide(scores[:120]), k=1, scale="0:100").status == "certified"
    scores[:120:4, 0] = np.nan
    assert analyze(wide(scores[:120]), k=1, scale="0:100").status == "exhausted"


@pytest.mark.parametrize("options", MODES)
def test_the_order_of_the_rows_makes_no_difference(options):
    scores = survey(np.random.default_rng(0), 40, [55, 54, 40])
    ordered = scores[np.argsort(scores[:, 1] - scores[:, 0])]
    first, second = (analyze(wide(each), k=1, **options) for each in (scores, ordered))
    assert first.epsilon == pytest.approx(second.epsilon)


@pytest.mark.parametrize("options", MODES)
@pytest.mark.parametrize("minimize", [False, True])
def test_versus_gives_each_difference_in_the_users_sign(options, minimize):
    frame = wide(survey(np.random.default_rng(0), 200, [65, 50, 35]))
    result = analyze(frame, versus="b", minimize=minimize, **options)
    higher, reference, lower = result.arms
    assert (result.status, result.selected) == ("certified", ["c" if minimize else "a"])
    assert 0 < higher.difference_lower <= higher.difference <= higher.difference_upper
    assert lower.difference_lower <= lower.difference <= lower.difference_upper < 0
    assert reference.difference is None


@pytest.mark.parametrize("options", MODES)
def test_an_order_gives_each_item_its_range_of_ranks(options):
    frame = wide(survey(np.random.default_rng(0), 200, [30, 50, 50, 70]))
    result = analyze(frame, k=4, order=True, **options)
    ranks = [(arm.rank_best, arm.rank_worst) for arm in result.arms]
    assert (result.status, ranks) == ("exhausted", [(4, 4), (2, 3), (2, 3), (1, 1)])


def test_wins_are_matched_on_the_case_and_not_taken_from_means(saved):
    scores = [("s1", 2, 1), ("s2", 2, 1), ("s3", 2, 1), ("s4", 1, 99)]
    rows = (f"{p},{s},a,{x}\n{p},{s},b,{y}\n" for p in range(40) for s, x, y in scores)
    result = analyze(saved("rater,sentence,item,score\n" + "".join(rows)), versus="b", by="wins")
    assert (result.selected, result.arms[0].difference) == (["a"], 0.5)


@pytest.mark.parametrize(("missing", "guarantee"), [(2, "proven"), (60, "approximate")])
def test_wins_with_gaps_are_proven_only_if_no_missing_rating_could_undo_them(missing, guarantee):
    scores = survey(np.random.default_rng(0), 100, [60, 40])
    scores[:missing, 0] = np.nan
    result = analyze(wide(scores), k=1, by="wins")
    assert (result.status, result.guarantee) == ("certified", guarantee)
    assert bool(result.warnings) == (guarantee == "approximate")


def test_identical_columns_are_never_certified_apart():
    scores = np.random.default_rng(0).normal(size=(200, 1)).repeat(2, axis=1)
    assert analyze(wide(scores), k=1).status == "exhausted"
    assert analyze(wide(scores), k=1, epsilon=0.5).status == "certified"


def test_the_forecast_of_people_is_enough_if_the_means_stay(bestk, files):
    frame = pd.read_csv(files / "paired.csv").drop(columns="rater")
    words = "analyze", files / "paired.csv", "-k", 1, "--scale", "0:100", "--json"
    more = bestk(*words).json["more_rows"]
    for added, status in (more // 2, "exhausted"), (more + 1, "certified"):
        assert analyze(pd.concat([frame, frame[:added]]), k=1, scale="0:100").status == status


def test_two_people_are_told_that_more_are_needed_whatever_the_tolerance():
    assert "About 2 more people" in analyze(wide([[1, 2], [2, 4]]), k=1, epsilon=9).remarks[-1]


def test_very_many_items_are_compared_by_their_intervals(monkeypatch):
    monkeypatch.setattr(method, "MOST_PAIRED", 2)
    frame = wide(survey(np.random.default_rng(0), 100, [70, 35, 30]))
    assert [analyze(frame, k=1, **options).status for options in MODES[:2]] == ["certified"] * 2
    with pytest.raises(InputError, match="at most 2"):
        analyze(frame, k=1, by="wins")


@pytest.mark.parametrize(
    ("file", "words", "message"),
    [
        ("hyperfine.json", ["-k", 1, "--by", "wins"], "--rater or --case"),
        ("paired.csv", ["--versus", "Wheat"], '"Oat", "Rye"'),
        ("paired.csv", ["--versus", "Oat", "--order"], "--order"),
        ("paired.csv", ["-k", 1, "--rater", "who"], 'no column "who"'),
        ("paired.csv", ["-k", 1, "--report", "FILE"], "overwrite"),
        ("win_matrix.csv", ["-k", 1, "--votes", "--minimize"], "who won"),
    ],
)
def test_a_senseless_question_is_refused(bestk, files, saved, file, words, message):
    path = saved((files / file).read_text())
    outcome = bestk("analyze", path, *(path if word == "FILE" else word for word in words))
    assert (outcome.code, message in outcome.err) == (2, True)


def test_the_report_tells_of_the_analysis(bestk, files, tmp_path):
    words = "-k", 2, "--order", "--by", "wins", "--report", "page.html"
    assert "beats" in bestk("analyze", files / "paired.csv", *words).out
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert all(text in page for text in ("Oat", "30 people", "bestk analyze"))


def test_the_benchmark_of_verdicts_runs(root, tmp_path, capsys):
    wide(survey(np.random.default_rng(0), 30, [70, 60, 50, 30])).to_csv(tmp_path / "probly.csv")
    runpy.run_path(root / "examples" / "benchmarks" / "verdicts.py")["main"](tmp_path, 1)
    assert capsys.readouterr().out.count("4 (6)") == 2


def test_equal_differences_must_be_many_since_they_may_hide_a_rare_large_loss():
    statuses = [analyze(wide([[4, 5]] * rows), k=1).status for rows in (10, 30)]
    assert statuses == ["exhausted", "certified"]
    assert analyze(wide([[4, 5]] * 10), k=1, by="wins", approximate=True).status == "certified"
