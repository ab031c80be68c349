"""Each tool's own output gives the figures that the tool reports."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier

from bestk_framework import Bounded, InputError
from bestk_reading import Reading, read_ratings

FILES = Path(__file__).parent / "files"
JOURNALS = Path(__file__).parents[3] / "formats"


def read(source, **options):
    return read_ratings(FILES / source if isinstance(source, str) else source, Reading(**options))


def means(source, **options):
    ratings = read(source, **options)
    return pytest.approx(dict(zip(ratings.names, ratings.means.tolist(), strict=True)), rel=1e-4)


def loaded(name):
    return json.loads((FILES / name).read_text(encoding="utf-8"))


@pytest.fixture
def dump(tmp_path):
    def save(value, name="log.json"):
        (path := tmp_path / name).parent.mkdir(exist_ok=True)
        path.write_text(json.dumps(value), encoding="utf-8")
        return path

    return save


def test_inspects_epochs_are_one_case_and_an_error_is_a_failure():
    ratings = read("inspect")
    assert ratings.responses.cases.names == ["1", "2", "3", "4"]
    assert (ratings.failures, ratings.scale) == (1, Bounded(0, 1))
    assert "fell over" in ratings.warnings[0]
    assert means("inspect", failure_score=0) == {"mockllm/ash": 3 / 8, "mockllm/birch": 0.75}


def test_inspects_scorers_are_asked_about_and_a_key_picks_a_part_of_one():
    with pytest.raises(InputError, match=r'"match", "style\.brief".*--metric "match"'):
        read("inspect-json")
    assert means("inspect-json", metric="brief") == {"mockllm/ash": 2.5, "mockllm/birch": 1.75}
    hard = means("inspect-json", metric="match", where={"metadata.level": "hard"})
    assert hard == {"mockllm/ash": 0, "mockllm/birch": 0.5}


def test_a_grade_that_inspect_would_count_as_zero_needs_a_label(dump):
    log = loaded("inspect-json/birch.json")
    log["samples"][3]["scores"]["match"]["value"] = "SAFE"
    with pytest.raises(InputError, match='--label "SAFE=NUMBER"'):
        read(dump(log), metric="match")
    assert means(dump(log), metric="match", labels={"SAFE": 1}) == {"mockllm/birch": 1}


def test_one_model_under_two_settings_is_two_items_and_no_key_shows(dump):
    log = loaded("inspect-json/birch.json")
    for temperature in 0, 1:
        log["eval"]["model_generate_config"] = {"temperature": temperature}
        log["eval"]["model_args"] = {"api_key": f"secret{temperature}"}
        path = dump(log, f"{temperature}.json")
    names = read(path.parent, metric="match").names
    assert names == ["mockllm/birch (temperature=0)", "mockllm/birch (temperature=1)"]


@pytest.mark.parametrize(
    ("task", "metric", "name"),
    [("pick_one", "acc_norm", "none"), ("sums", "exact_match", "flexible-extract")],
)
def test_the_harness_gives_the_means_of_its_own_results_files(task, metric, name):
    results = [json.loads(p.read_text("utf-8")) for p in FILES.glob("harness/*/results_*")]
    expected = {each["model_name"]: each["results"][task][f"{metric},{name}"] for each in results}
    assert means("harness", metric=metric, where={"task": task, "filter": name}) == expected


@pytest.mark.parametrize("where", [{"task": "sums"}, {"task": "sums", "filter": "*"}])
def test_filters_are_never_averaged(where):
    with pytest.raises(InputError, match='"strict-match" and "flexible-extract"'):
        read("harness", where=where)


def test_filters_that_an_older_harness_left_unnamed_are_not_averaged(tmp_path):
    rows = [{"doc_id": 0, "doc": {}, "resps": [], "exact_match": score} for score in (0, 1)]
    (path := tmp_path / "ash.jsonl").write_text("\n".join(map(json.dumps, rows)))
    with pytest.raises(InputError, match='--where "filter=1"'):
        read(path)
    assert means(path, where={"filter": "2"}) == {"ash": 1}


def test_pooled_tasks_keep_their_cases_apart(tmp_path):
    for task in "a", "b":
        source = next(FILES.glob("harness/org__ash/samples_pick*"))
        shutil.copy(source, tmp_path / f"samples_{task}.jsonl")
    with pytest.raises(InputError, match=r'"task=\*".*--item task'):
        read(tmp_path, metric="acc")
    assert len(read(tmp_path, metric="acc", where={"task": "*"}).responses.cases.names) == 8
    assert len(read(tmp_path, metric="acc", item="task").responses.cases.names) == 4


@pytest.mark.parametrize("as_lines", [False, True])
def test_promptfoos_repeats_are_one_case_and_only_errors_are_failures(tmp_path, as_lines):
    path, results = FILES / "promptfoo.json", loaded("promptfoo.json")["results"]
    if as_lines:
        (path := tmp_path / "out.jsonl").write_text("\n".join(map(json.dumps, results["results"])))
    ratings = read(path)
    assert (len(ratings.responses.cases.names), ratings.failures) == (3, 4)
    expected = {
        f"{p['provider']} ({p['label']})": p["metrics"]["score"] / 6 for p in results["prompts"]
    }
    assert means(path, failure_score=0) == expected
    assert read(path, metric="latencyMs").minimize


def test_hyperfine_is_minimised_without_the_command_that_failed():
    own = {each["command"]: each["mean"] for each in loaded("hyperfine.json")["results"]}
    assert means("hyperfine.json", metric="time_of_any_run") == own
    del own["false"]
    assert means("hyperfine.json") == own == means("hyperfine.json", item="command", value="value")
    ratings = read("hyperfine.json")
    assert (ratings.minimize, ratings.unit, ratings.failures) == (True, "s", 6)


def test_one_command_is_kept_apart_by_its_parameters_and_its_file(dump):
    results = [{"command": "x", "times": [n], "parameters": {"n": n}} for n in (1, 2)]
    assert means(dump({"results": results})) == {"x (n=1)": 1, "x (n=2)": 2}
    paths = [
        dump({"results": [results[n]]}, f"{name}.json") for n, name in enumerate(["old", "new"])
    ]
    assert means(paths) == {"x (old)": 1, "x (new)": 2}


def test_google_benchmarks_units_agree_and_its_aggregates_are_no_items():
    own = {each["name"]: each["real_time"] for each in loaded("gbench.json")["benchmarks"]}
    expected = {"BM_slow": own["BM_slow_mean"] * 1e6, "BM_quick": own["BM_quick_mean"]}
    assert means("gbench.json") == expected
    assert means("gbench.csv") == {"BM_slow": 255_163, "BM_quick": 638.26}


def test_pytest_benchmark_gives_its_own_means():
    tests = loaded("pytest-benchmark.json")["benchmarks"]
    assert means("pytest-benchmark.json") == {t["name"]: t["stats"]["mean"] for t in tests}


@pytest.mark.parametrize(
    ("pattern", "option"),
    [
        ("pytest-summary.json", "--benchmark-save-data"),
        ("hyperfine.csv", "--export-json"),
        ("harness/org__ash/results_*", "--log_samples"),
    ],
)
def test_a_file_of_summaries_names_the_tools_option_that_keeps_the_data(pattern, option):
    with pytest.raises(InputError, match=option):
        read(next(FILES.glob(pattern)))


def test_a_search_gives_its_mean_test_scores_from_folds_that_overlap():
    search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1, 50]}, cv=3)
    results = search.fit(*load_iris(return_X_y=True)).cv_results_
    frame = pd.DataFrame(results)
    assert means(frame) == dict(zip(map(str, frame.params), frame.mean_test_score, strict=True))
    ratings = read("cv_results.csv")
    assert (ratings.noun, ratings.failures, len(ratings.names)) == ("fold", 5, 2)
    assert "not independent" in ratings.caveat


def test_a_searchs_metrics_and_halving_rounds_are_asked_about():
    with pytest.raises(InputError, match='"accuracy" and "neg_mean_squared_error"'):
        read("cv_results_multi.json")
    assert means("cv_results_multi.json", metric="accuracy") == {"C=0.01": 0.92667, "C=1": 0.96667}
    with pytest.raises(InputError, match='--where "iter='):
        read("cv_results_halving.csv")


@pytest.mark.parametrize("votes", [False, True])
def test_alpaca_evals_preferences_are_chances_of_beating_the_baseline(dump, votes):
    rows = [
        {"instruction": f"q{n}", "generator_1": "base", "generator_2": "ash", "preference": given}
        for n, given in enumerate([1.25, 2, 0, 1.05, None])
    ]
    assert means(dump(rows), votes=votes) == {"ash": (0.25 + 1 + 0.5 + 0.05) / 4}


def test_nested_scores_ask_for_the_metric(dump):
    tasks = {"t1": {"resolved": True, "cost": 0.5}, "t2": {"resolved": False, "cost": 2}}
    path = dump({"ash": tasks, "birch": tasks | {"t2": {"error": "timeout"}}})
    with pytest.raises(InputError, match='"resolved" and "cost"'):
        read(path)
    assert means(path, metric="resolved") == {"ash": 0.5, "birch": 1}
    assert means(path, metric="cost", item="case") == {"t1": 0.5, "t2": 2}
    assert "timeout" in read(path, metric="resolved").warnings[0]


def test_bare_nested_numbers_are_a_models_unless_the_keys_name_people(dump):
    scores = {f"t{n}": n % 2 for n in range(12)}
    assert read(dump({"ash": scores, "birch": scores})).names == ["ash", "birch"]
    assert len(read(dump({"rater1": scores, "rater2": scores})).names) == 12


def test_label_studio_counts_annotators_and_no_cancelled_work(dump):
    def annotation(who, rating, **more):
        result = [
            {"from_name": "quality", "type": "rating", "value": {"rating": rating}},
            {"from_name": "why", "type": "textarea", "value": {"text": ["so"]}},
        ]
        return {"completed_by": who, "result": result, **more}

    given = [annotation(1, 4), annotation(2, 5), annotation(3, 1, was_cancelled=True)]
    path = dump([{"id": 1, "data": {"model": "ash"}, "annotations": given}])
    with pytest.raises(InputError, match=r'--item; it may be "data\.model"'):
        read(path)
    assert means(path, item="data.model") == {"ash": 4.5}
    assert read(path, item="data.model").noun == "person"


def test_label_studios_flat_export_gives_its_ratings(dump):
    rows = [{"model": "ash", "annotator": n, "quality": [{"rating": n}]} for n in (3, 4)]
    assert means(dump(rows)) == {"ash": 3.5}


def test_a_journal_is_read_as_its_export_is_and_knows_its_scale():
    assert means(JOURNALS / "run-1.bestk") == means(JOURNALS / "run-1.csv").expected
    assert read(JOURNALS / "study-1.bestk").scale == Bounded(1, 5)
    assert read(JOURNALS / "format-2" / "paired.bestk").responses.cases is not None


def test_an_exports_questions_are_not_pooled_and_its_anchors_are_no_items(saved):
    rows = [("a", 4, "taste", ""), ("low", 1, "taste", "anchor"), ("a", 2, "look", "")]
    meta = '"{""task"": ""t"", ""seconds"": 6}"'
    lines = (f"{arm},0,{x},counted,r,{meta},{question},{role}" for arm, x, question, role in rows)
    path = saved("\n".join(["arm,slot,value,status,rater,meta,question,role", *lines]))
    assert means(path) == {"a": 4}
    assert means(path, where={"question": "look"}) == {"a": 2} == means(path, metric="look")
    assert read(path).seconds == 6


def test_the_options_that_a_journal_of_duels_names_read_its_export(bestk, tmp_path):
    journal = shutil.copy(JOURNALS / "format-2" / "duels.bestk", tmp_path)
    words = bestk("analyze", journal, "-k", 1).err.partition(" with ")[2].strip(".\n").split()
    (path := tmp_path / "duels.csv").write_text(bestk("export", journal).out, encoding="utf-8")
    assert bestk("analyze", path, "-k", 1, "--json", *words).json["selected"] == ["café"]
