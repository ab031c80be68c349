"""The keywords that release 5007131 took through `**options`, which no signature shows."""

import asyncio
from pathlib import Path

import pytest

from bestk_framework import Bounded, Study, current_draw, select, select_sync
from bestk_framework.plugin import ArmSet, check_options
from bestk_replay import Replay, analyze

#: Between them, each list's calls use every keyword that its functions had.
QUESTIONS = [
    {"k": 1, "delta": 0.1, "epsilon": 0.1, "minimize": True, "noise": Bounded(0, 5)},
    {"k": 1, "scale": "0:5", "order": True},
    {"k": 1, "sigma": 1},
    {"versus": "a", "by": "wins"},
]
STATISTICS = [
    *QUESTIONS,
    {"k": 1, "sigma": 1, "seed": 3, "drift": True, "algorithm": "bilateral-race", "plugins": []},
    {"k": 1, "sigma": 1, "subroutines": "sequential", "use": {"partition": "sequential"}},
    {"k": 1, "sigma": 1, "algorithm": "bilateral", "parallel_simulation": True},
    {"k": 1, "scale": (0, 5), "cases": ["x", "y", "z"], "generalize": True, "failure_score": 0},
    {"k": 1, "scale": (0, 5), "paired": True, "approximate": True, "trust_repeats": True},
    {"k": 1, "sigma": 1, "concurrency": 2, "ahead": 0, "timeout": 60, "retries": 1, "rate": 1e6},
]
OUTPUTS = {"journal": "j", "report": "r.html", "trace": "t", "progress": False, "observers": []}
LONG = "who,what,q,score,wave\n" + "".join(
    f"p{i},{item},q{i % 2},{score},1\n" for i in range(4) for item, score in ("a1", "b4")
)
FILES = [
    (LONG, {"item": "what", "value": "score", "rater": "who", "case": "q", "min_ratings": 2}),
    (LONG, {"item": "what", "value": "score", "where": {"wave": "1"}, "sheet": None}),
    ("x\na;b\n1,5;4\n2;3\n", {"header_row": 2, "decimal": "comma", "columns": ["a", "b"]}),
    ("a,b\n1,good\n2,?\n2,3\n", {"labels": {"good": 4}, "missing": ["?"], "columns": "*"}),
    ("name,x,y\na,1,2\nb,3,4\n", {"rows": True}),
    ("name,low,high\na,5,2\nb,3,4\n", {"counts": {"low": 1, "high": 2}}),
    ("model_a,model_b,winner\na,b,model_a\nb,a,model_b\n", {"votes": True}),
]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


async def score(case=None):
    return current_draw().seed % 3 + (current_draw().arm == "b")


@pytest.mark.parametrize("options", [*STATISTICS, {"k": 1, **OUTPUTS}], ids=" ".join)
def test_select_takes_its_released_keywords(options):
    arms = dict.fromkeys("ab", score)
    assert 0 < select_sync(arms, budget=6, **options).samples <= 6
    assert 0 < asyncio.run(select(arms, budget=6, **options)).samples <= 6
    check_options(ArmSet([type("Arm", (), {"name": n, "sample": score}) for n in "ab"]), **options)


@pytest.mark.parametrize("options", STATISTICS, ids=" ".join)
def test_a_study_takes_its_released_keywords(options):
    assert Study.create("study.bestk", ["a", "b"], budget=6, **options).ask(2)


@pytest.mark.parametrize(
    "options", [*QUESTIONS, {"k": 1, "approximate": True, "report": "r.html"}], ids=" ".join
)
def test_analyze_takes_its_released_keywords(options):
    Path("ratings.csv").write_text(LONG)
    assert analyze("ratings.csv", **FILES[0][1], **options).samples == 8


@pytest.mark.parametrize(("text", "options"), FILES, ids=[" ".join(o) for _, o in FILES])
def test_a_file_is_read_with_the_released_keywords(text, options):
    Path("ratings.csv").write_text(text)
    replayed = select_sync(Replay("ratings.csv", resample=True, **options), 1, budget=6)
    for result in (replayed, analyze("ratings.csv", 1, **options)):
        assert sorted(arm.name for arm in result.arms) == ["a", "b"]
