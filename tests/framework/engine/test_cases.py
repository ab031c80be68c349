"""What the engine does with cases and duels, whatever the rule makes of them."""

import csv
import random
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import anyio
import numpy as np
import pytest

from bestk_framework import Duels, InputError, Study, current_draw, select_sync
from bestk_framework.plugin import Journal, case_order
from bestk_gaussian import Gaussian

CASES = [f"question {number}" for number in range(40)]


def scorer(chance, calls):
    async def score(case):
        draw = current_draw()
        assert (case, CASES[draw.case_index]) == (draw.case, case)
        calls.append((draw.arm, case, draw.seed))
        await anyio.sleep(random.random())
        return float(random.Random(case).random() < chance)

    return score


def test_the_order_of_cases_is_fixed_for_all_time():
    assert case_order(6, 0).tolist() == [5, 1, 2, 3, 4, 0]


def test_tied_arms_get_each_case_once_with_one_seed_and_the_run_ends(race):
    calls = []
    result = race({name: scorer(0.5, calls) for name in "ab"}, cases=CASES, concurrency=30)
    assert sorted(call[:2] for call in calls) == sorted((a, c) for a in "ab" for c in CASES)
    assert len({call[1:] for call in calls}) == len({call[2] for call in calls}) == 40
    assert (result.status, result.scope, result.calls_in_full) == ("certified", "cases", 80)


def test_plain_functions_objects_and_functions_of_nothing_all_get_the_case():
    class Object:
        name = "object"

        def sample(self):
            return current_draw().case / 10

    for arms in [Object()], {"bare": lambda: current_draw().case / 10}, {"plain": lambda c: c / 10}:
        zero = type("Zero", (), {"name": "zero", "sample": lambda self: 0})()
        arms = [*arms, zero] if isinstance(arms, list) else arms | {"zero": lambda case: 0}
        result = select_sync(arms, 1, cases=np.array([5, 5, 5]), scale="0:1")
        assert (result.status, result.arms[0].mean) == ("certified", 0.5)


def test_paired_arms_share_a_seed_in_each_row(race):
    seeds = []

    async def sample():
        seeds.append((current_draw().slot, current_draw().seed))
        return 0.5

    assert race(dict.fromkeys("abc", sample), paired=True, budget=60).scope == "population"
    assert len(set(seeds)) == len(dict(seeds)) == len({seed for _, seed in seeds}) < len(seeds)


@pytest.mark.parametrize("drift", [False, True])
def test_a_case_that_keeps_failing_ends_the_run_or_gets_the_declared_score(race, tmp_path, drift):
    async def flaky(case):
        if case == CASES[7]:
            raise OSError("too long")
        return 1.0

    async def sound(case):
        return 1.0

    arms = {"flaky": flaky, "sound": sound}
    options = {"cases": CASES, "journal": tmp_path / "run.bestk", "drift": drift}
    failed = race(arms, **options)
    assert failed.status == "failed"
    assert "keeps failing on case 8: OSError: too long" in failed.error
    result = race(arms, failure_score=0, **options)
    assert (result.status, result.selected) == ("certified", ["sound"])
    assert result.arms[0].mean == pytest.approx(39 / 40, abs=0.001)
    assert any("got the --failure-score: 1." in warning for warning in result.warnings)
    with pytest.raises(InputError, match=r"its failure_score is 0\.0, not 1\.0"):
        race(arms, failure_score=1, **options)


@dataclass
class Split:
    rows: np.ndarray


def test_a_journal_knows_its_cases_by_their_content(race, tmp_path):
    async def score(case):
        return 0.5

    def splits(middle):
        return [Split(np.r_[np.zeros(999), middle, np.zeros(999)]), {"b": {2, 1}, "a": object()}]

    arms, path = dict.fromkeys("ab", score), tmp_path / "run.bestk"
    first = race(arms, cases=splits(1), journal=path)
    assert race(arms, cases=splits(1), journal=path) == first
    for other in splits(2), splits(1)[::-1], splits(1)[:1], None:
        with pytest.raises(InputError, match="another list of cases, 2 long"):
            race(arms, cases=other, journal=path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_of_cases_runs_resumes_without_the_file_and_exports(bestk, encoding):
    Path("cases.txt").write_bytes("=café\r\n\r\n two words \r\nthree\r\n".encode(encoding))
    module = f"lengths_{encoding.replace('-', '')}"
    Path(f"{module}.py").write_text("arms = {'length': len, 'one': lambda case: 1}")
    words = ["run", "python", f"{module}:arms", "-k", 1, "--scale", "0:9", "--cases", "cases.txt"]
    assert bestk(*words, "--budget", 2, "--journal", "run.bestk", "--json").json["cases"] == 3
    Path("cases.txt").unlink()
    assert bestk("resume", "run.bestk", "--budget", 6, "--json").json["selected"] == ["length"]
    rows = csv.DictReader(bestk("export", "run.bestk").out.splitlines())
    scored = {(r["case_index"], r["case"], r["value"]) for r in rows if r["arm"] == "length"}
    assert len(scored) >= 2
    assert scored <= {("0", "'=café", "5.0"), ("1", "two words", "9.0"), ("2", "three", "5.0")}


def test_a_study_on_cases_decides_as_select_does(race, decisions, tmp_path):
    chances, path = {"a": 0.9, "b": 0.2, "c": 0.1}, tmp_path / "study.bestk"
    Study.create(path, chances, 1, scale="0:1", cases=CASES, seed=0)
    while questions := Study.open(path).ask(25):
        with Study.open(path) as study:
            for q in questions:
                study.tell(q.id, random.Random(q.case).random() < chances[q.arm])
    expected = race({name: scorer(p, []) for name, p in chances.items()}, cases=CASES, seed=0)
    assert decisions(Study.open(path).result()) == decisions(expected)
    with pytest.raises(InputError, match="plain JSON"):
        Study.create(tmp_path / "other", chances, 1, cases=[object()])


def test_duels_are_stored_as_they_were_judged_and_resume(bestk, race, decisions):
    calls = []

    async def judge(a, b):
        calls.append((a, b, float((a < b) == (random.Random(current_draw().seed).random() < 0.9))))
        return calls[-1][2]

    race(Duels(list("abc"), judge), budget=20, journal="run.bestk")
    result = race(Duels(list("abc"), judge), journal="run.bestk")
    rows = csv.DictReader(bestk("export", "run.bestk").out.splitlines())
    assert Counter((r["arm"], r["rival"], float(r["value"])) for r in rows) == Counter(calls)
    assert {("a", "b"), ("b", "a")} <= {call[:2] for call in calls}
    assert (result.selected, result.guarantee, result.samples) == (["a"], "proven", len(calls))
    with Journal("run.bestk") as journal:
        assert journal.result() == result
    assert decisions(result) == decisions(race(Duels(list("abc"), judge), concurrency=1))


def test_on_a_list_a_duel_is_asked_both_ways_round(race):
    calls = []

    async def first_wins(a, b, case):
        calls.append((a, b, case))
        return 1

    result = race(Duels(["a", "b"], first_wins), cases=CASES)
    assert sorted(calls) == sorted((*pair, case) for pair in ("ab", "ba") for case in CASES)
    assert [arm.mean for arm in result.arms] == [0.5, 0.5]


def test_a_study_of_duels_asks_for_verdicts(tmp_path):
    study = Study.create(tmp_path / "study.bestk", Duels(["c", "a", "b"]), 1)
    while questions := study.ask(10):
        for question in questions:
            study.tell(question.id, question.arm < question.rival)
    assert (study.result().status, study.result().selected) == ("certified", ["a"])


def never(*case):
    raise AssertionError


FUNCTIONS, DUELS = dict.fromkeys("ab", never), Duels(["a", "b"], never)


@pytest.mark.parametrize(
    ("arms", "options", "reason"),
    [
        (FUNCTIONS, {"paired": True, "algorithm": "lucb++"}, "needs independent samples"),
        (FUNCTIONS, {"cases": [1], "algorithm": "bilateral"}, "needs independent samples"),
        (FUNCTIONS, {"order": True, "algorithm": "uniform"}, "cannot answer --order"),
        (FUNCTIONS, {"cases": []}, "from 1 to"),
        (FUNCTIONS, {"cases": "questions.txt"}, "must be a list"),
        (FUNCTIONS, {"cases": {1, 2}}, "in a fixed order"),
        (FUNCTIONS, {"generalize": True, "paired": True}, "there is no list"),
        (FUNCTIONS, {"approximate": True}, "Add --paired"),
        (FUNCTIONS, {"failure_score": 0}, "needs --cases or --paired"),
        (FUNCTIONS, {"failure_score": 2, "paired": True, "scale": "0:1"}, "not on the scale"),
        (FUNCTIONS, {"versus": "a"}, "Leave out -k"),
        (FUNCTIONS, {"versus": "z", "k": None}, "which is no arm"),
        (FUNCTIONS, {"versus": "a", "k": None, "order": True}, "Choose one"),
        (FUNCTIONS, {"by": "median"}, 'must be "mean" or "wins"'),
        (FUNCTIONS, {"by": "wins", "epsilon": 2}, "must be under 1"),
        (DUELS, {"algorithm": "uniform"}, "cannot take duels"),
        (DUELS, {"minimize": True}, "makes no sense for duels"),
        (DUELS, {"scale": "1:5"}, "from 0 to 1"),
        (DUELS, {"drift": True}, "at one moment"),
        (Duels(["a", "b"]), {}, "needs a judge"),
        (Gaussian([1, 0]), {"cases": [1]}, "cannot be given cases"),
        (Gaussian([1, 1, 0]), {"k": 2, "order": True}, "would never end"),
        (Gaussian([1, 0, 0]), {"k": None, "versus": "2"}, "would never end"),
    ],
)
def test_what_makes_no_sense_is_refused_with_the_reason(arms, options, reason):
    with pytest.raises(InputError, match=reason):
        select_sync(arms, **{"k": 1, **options})
