"""Scores that cost nothing, and the seed of a run on a list."""

import csv
import io
import sqlite3
from contextlib import closing

import numpy as np
import pytest

from bestk_framework import (
    BackendError,
    InputError,
    Sample,
    Study,
    current_draw,
    score_all,
    select_sync,
)
from bestk_framework.plugin import Journal, case_order, write_export

N = 300
CASES = [f"q{i}" for i in range(N)]
_DICE = np.random.default_rng(0).random(N)
TABLE = {name: 1.0 * (mean > _DICE) for name, mean in {"a": 0.8, "b": 0.7, "c": 0.5}.items()}
ON_LIST = {"cases": CASES, "scale": "0:1"}


class Calls(list):
    def arms(self, names, table=TABLE):
        def arm(name):
            async def score(case):
                index = int(str(case["id"] if isinstance(case, dict) else case).rsplit("q")[-1])
                self.append((name, index))
                return float(table[name][index])

            return score

        return {name: arm(name) for name in names}


def test_a_run_on_a_list_draws_its_seed_and_a_journal_keeps_it(tmp_path):
    first, second, path = Calls(), Calls(), tmp_path / "run.bestk"
    one = select_sync(first.arms("ab"), 1, budget=20, journal=path, **ON_LIST)
    other = select_sync(second.arms("ab"), 1, budget=20, **ON_LIST)
    assert one.seed != other.seed
    assert set(first) != set(second)
    for seed in None, one.seed:
        again = select_sync(first.arms("ab"), 1, journal=path, seed=seed, **ON_LIST)
        assert (again.seed, again.seed_given) == (one.seed, False)
    assert len(set(first)) == len(first)


def test_a_given_seed_is_kept_even_if_it_is_0():
    result = select_sync(Calls().arms("ab"), 1, seed=0, **ON_LIST)
    assert (result.seed, result.seed_given) == (0, True)


def test_a_study_draws_its_seed_once(tmp_path):
    seeds = [
        Study.create(tmp_path / name, ["a", "b"], 1, **ON_LIST).result().seed for name in "xxy"
    ]
    assert seeds[0] == seeds[1] != seeds[2]


def test_mending_the_failures_of_one_run_does_not_fool_the_next():
    seen, options = Calls(), {"k": 1, **ON_LIST}
    table = {"main": 1.0 * (_DICE < 0.5), "new": np.zeros(N)}
    select_sync(seen.arms(table, table), budget=200, **options)
    table["new"][[index for _, index in seen]] = 1
    assert table["new"].mean() < table["main"].mean()
    assert select_sync(Calls().arms(table, table), **options).selected == ["main"]


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ({"k": 1}, ["a"]),
        ({"k": 2, "order": True}, ["a", "b"]),
        ({"k": 1, "by": "wins"}, ["a"]),
        ({"k": 1, "minimize": True}, ["c"]),
        ({"k": 1, "generalize": True}, ["a"]),
        ({"k": 1, "algorithm": "sar", "budget": 400}, ["a"]),
        ({"versus": "b"}, ["a"]),
    ],
)
def test_a_known_score_is_never_called_for(question, answer):
    calls = Calls()
    known = {"b": TABLE["b"], "c": [score or None for score in TABLE["c"]]}
    result = select_sync(calls.arms("ac"), known=known, seed=1, **ON_LIST, **question)
    assert result.selected == answer
    assert result.status == "certified" or "algorithm" in question
    assert not any(name == "c" and TABLE["c"][index] for name, index in calls)
    assert result.samples == len(calls) == len(set(calls))
    counts = {"a": 0, "b": N, "c": TABLE["c"].sum()}
    assert {arm.name: arm.known for arm in result.arms} == counts
    assert result.samples_known == sum(counts.values()) == 3 * N - result.calls_in_full


@pytest.mark.parametrize("question", [{"k": 1}, {"versus": "a"}])
def test_knowing_only_an_arms_successes_does_not_favour_it(question):
    table = {"a": TABLE["a"][:100], "b": TABLE["b"][99::-1]}
    assert table["a"].sum() > table["b"].sum()
    options = {"cases": CASES[:100], "scale": "0:1", "delta": 0.2, **question}
    known = {"b": [score or None for score in table["b"]]}
    runs = [
        select_sync(Calls().arms("ab", table), known=known, seed=s, **options) for s in range(20)
    ]
    assert sum(run.selected == ["b"] for run in runs) <= 4


def test_the_order_is_new_even_with_the_seed_of_the_run_that_is_reused(tmp_path):
    first, second, options = Calls(), Calls(), {"seed": 0, "budget": 40, "order": True, **ON_LIST}
    select_sync(first.arms("ab"), 1, journal=tmp_path / "old", **options)
    select_sync(second.arms("abc"), 1, known=tmp_path / "old", **options)
    new = {index for name, index in second if name == "c"}
    assert len(new & {index for _, index in first}) < len(new) / 2


def test_a_call_has_the_seed_and_slot_of_its_case_whatever_is_known():
    seeds = {}

    async def score(case):
        assert seeds.setdefault(case, current_draw().seed) == current_draw().seed
        assert case_order(N, 7)[current_draw().slot] == current_draw().case_index
        return 0.5

    known = {"a": [0.5, None] * (N // 2)}
    result = select_sync({"a": score, "b": score}, 1, known=known, seed=7, retries=0, **ON_LIST)
    assert result.status == "certified"
    assert len(set(seeds.values())) == N


def test_a_run_resumes_without_its_source_and_serves_the_next(tmp_path):
    calls, (old, new) = Calls(), (tmp_path / "old", tmp_path / "new")
    select_sync(calls.arms("bc"), 1, journal=old, **ON_LIST)
    select_sync(calls.arms("abc"), 1, known=old, journal=new, budget=20, **ON_LIST)
    old.unlink()
    for source in old, [old], None:
        result = select_sync(calls.arms("abc"), 1, known=source, journal=new, **ON_LIST)
    assert (result.status, result.selected) == ("certified", ["a"])
    paid = len(calls)
    last = select_sync(calls.arms("abc"), 1, known=new, **ON_LIST | {"cases": CASES[::-1]})
    assert last.samples_known == paid
    assert len(set(calls)) == len(calls)
    with Journal(new) as journal:
        write_export(journal, file := io.StringIO())
    rows = list(csv.DictReader(io.StringIO(file.getvalue())))
    assert len(rows) == paid
    assert all(float(row["value"]) == TABLE[row["arm"]][int(row["case"][1:])] for row in rows)
    with pytest.raises(InputError, match="other known scores"):
        select_sync(calls.arms("abc"), 1, known={"a": TABLE["a"]}, journal=new, **ON_LIST)


def test_only_a_journal_with_known_scores_has_format_3(tmp_path):
    for version, known in (2, None), (3, {"a": TABLE["a"]}):
        path = tmp_path / str(version)
        select_sync(Calls().arms("ab"), 1, known=known, journal=path, **ON_LIST)
        with closing(sqlite3.connect(path)) as db:
            assert db.execute("PRAGMA user_version").fetchone() == (version,)


def test_long_cases_are_matched_by_all_of_their_content(tmp_path):
    cases, path = [{"prompt": "x" * 300, "a": "y" * 300, "id": c} for c in CASES], tmp_path / "old"
    old = select_sync(Calls().arms("ab"), 1, cases=cases[:200], scale="0:1", journal=path)
    options = {"k": 1, "scale": "0:1", "known": path}
    assert (
        select_sync(Calls().arms("ab"), cases=cases[::-1], **options).samples_known == old.samples
    )
    with pytest.raises(InputError, match="No case of"):
        select_sync(Calls().arms("ab"), cases=[c | {"prompt": "z"} for c in cases], **options)
    with Journal(path) as journal:  # As the last release stored it.
        journal.put(
            "case_list", {k: v for k, v in journal.get("case_list").items() if k != "digests"}
        )
    assert select_sync(Calls().arms("ab"), cases=cases, **options).samples_known == old.samples
    with pytest.raises(InputError, match="add any new ones at the end"):
        select_sync(Calls().arms("ab"), cases=cases[::-1], **options)


def test_scores_are_matched_by_id_from_a_mapping_or_a_data_frame():
    pandas = pytest.importorskip("pandas")
    wide = pandas.DataFrame({"case": CASES, "b": TABLE["b"]})[::-1]
    long = wide.melt("case", var_name="arm", value_name="score")
    by_id = {"b": dict(zip(wide["case"], wide["b"], strict=True))}
    options = {"k": 1, "cases": [{"id": case} for case in CASES], "scale": "0:1", "seed": 0}
    plain = select_sync(Calls().arms("a"), known={"b": TABLE["b"]}, **options)
    for known in wide, wide.set_index("case"), wide[::-1][["b"]], long, by_id:
        assert select_sync(Calls().arms("a"), known=known, **options) == plain


def test_a_study_asks_only_for_what_is_not_known(tmp_path):
    known = {"b": TABLE["b"], "c": [score or None for score in TABLE["c"]]}
    Study.create(tmp_path / "study", ["a", "c"], 1, known=known, seed=0, **ON_LIST).close()
    with Study.open(tmp_path / "study") as study:
        while questions := study.ask(50):
            for question in questions:
                score = TABLE[question.arm][question.case_index]
                assert question.arm == "a" or (question.arm, score) == ("c", 0)
                study.tell(question.id, score)
        assert (study.result().status, study.result().selected) == ("certified", ["a"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"known": {"b": [1, 0]}}, "2 known scores for 300 cases"),
        ({"known": {"b": [2] * N}}, "on case 1 is 2, which is not from 0 to 1"),
        ({"known": {"b": ["1"] * N}}, "Give a number"),
        ({"known": {"b": {"q1": 1, "elsewhere": 1}}}, 'match no case, such as that of "elsewhere"'),
        ({"known": [{"b": {"q1": 1}}, {"b": {"q1": 0}}]}, 'conflict on the case "q1"'),
        ({"known": {"z": {"q1": 1}}}, "not among the arms that can be called"),
        ({"known": {"b": TABLE["b"]}, "drift": True}, "--no-drift"),
        ({"known": {"b": TABLE["b"]}, "cases": None}, "--cases"),
        ({"known": 3}, "known must map"),
    ],
)
def test_bad_known_scores_are_refused_before_any_call(tmp_path, options, message):
    calls = Calls()
    with pytest.raises(InputError, match=message):
        select_sync(calls.arms("ab"), 1, journal=tmp_path / "run", **ON_LIST | options)
    assert not calls
    assert not (tmp_path / "run").exists()


def test_one_arm_is_scored_on_every_case_across_a_stop(tmp_path):
    calls, path = Calls(), tmp_path / "main"
    with pytest.raises(BackendError, match=r'Not every case was scored.*"budget"'):
        score_all(calls.arms("b"), CASES, journal=path, budget=50)
    assert score_all(calls.arms("b"), CASES, journal=path) == {"b": TABLE["b"].tolist()}
    assert len(calls) == N
    result = select_sync(calls.arms("a"), 1, known=path, **ON_LIST)
    assert (result.selected, result.arms[1].mean) == (["a"], TABLE["b"].mean())


def test_the_command_line_keeps_scores_and_resumes_a_run_that_reused_them(bestk, tmp_path):
    (tmp_path / "cases.txt").write_text("\n".join(CASES[:40]))
    words = ["command", "--cases", "cases.txt", "--scale", "0:1", "--json", "--journal"]
    assert bestk("score", *words, "main.bestk", "--arm", "main=echo 0.5").json["samples"] == 40
    new = ["--arm", "new=echo 1", "--known", "main.bestk", "-k", 1, "--budget", 2]
    assert bestk("run", *words, "new.bestk", *new).json["status"] == "budget"
    (tmp_path / "main.bestk").unlink()
    result = bestk("resume", "new.bestk", "--budget", 40, "--json").json
    assert (result["selected"], result["samples_known"]) == (["new"], 40)
    assert result["status"] == "certified"


def test_a_file_is_matched_by_its_cases_and_so_is_an_export(tmp_path):
    rows = [f"{case},{TABLE['b'][i]:g},{TABLE['c'][i]:g}" for i, case in enumerate(CASES)]
    (tmp_path / "wide.csv").write_text("\n".join(["question,b,c", *rows[::-1]]))
    options = {"k": 1, "seed": 0, **ON_LIST}
    plain = select_sync(Calls().arms("a"), known={n: TABLE[n] for n in "bc"}, **options)
    path = tmp_path / "run"
    assert (
        select_sync(Calls().arms("a"), known=tmp_path / "wide.csv", journal=path, **options)
        == plain
    )
    with Journal(path) as journal, (tmp_path / "export.csv").open("w", newline="") as file:
        write_export(journal, file)
    again = select_sync(Calls().arms("a"), known=tmp_path / "export.csv", **options)
    assert [arm.known for arm in again.arms] == [plain.samples, N, N]
    assert [arm.mean for arm in again.arms[1:]] == [TABLE["b"].mean(), TABLE["c"].mean()]


def test_an_index_that_fits_both_positions_and_other_ids_is_refused():
    pandas = pytest.importorskip("pandas")
    frame, options = pandas.DataFrame({"b": TABLE["b"]}), {"k": 1, "scale": "0:1"}
    for known, cases in (frame, range(N)[::-1]), (frame[1:], range(1, N + 1)):
        with pytest.raises(InputError, match="rename_axis"):
            select_sync(Calls().arms("a"), known=known, cases=cases, **options)
    named = frame.rename_axis("case")
    assert select_sync(
        Calls().arms("a"), known=named, cases=range(N)[::-1], **options
    ).samples_known


def test_an_arms_own_note_of_a_failure_does_not_lose_its_score():
    scores = score_all({"a": lambda case: Sample(1, {"failed": "test 3"})}, CASES[:3])
    assert scores == {"a": [1, 1, 1]}
