"""Journals of format 2, and raters' tables of format 2, as release 5007131 wrote them.

They are never made again. `format-2/expected.json` has what that release made of each: its status,
its export, and its answer on resuming. The raters are simulated.
"""

import csv
import json
import random
import shutil
import signal
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest

from bestk_framework import Duels, Study, current_draw, select_sync

STORED = Path(__file__).with_name("format-2")
CHANCES = {"café": 0.9, "=B": 0.5, "007": 0.15}
CASES = [f"q{number}" for number in range(120)]
#: The list was cut off twice with calls under way, and its third arm fails on one case in four.
RUNS = {
    "list": {"k": 1, "cases": CASES, "scale": "0:1", "failure_score": 0, "retries": 0},
    "paired": {"k": 1, "paired": True, "scale": "0:1"},
    "drift": {"k": 1, "paired": True, "drift": True, "scale": "0:1"},
    "versus": {"versus": "=B", "cases": CASES, "scale": "0:1"},
    "duels": {"k": 1},
}
STUDIES = ["sessions", "budget"]


def expected(name):
    return json.loads((STORED / "expected.json").read_text("utf-8"))[name]


@pytest.fixture
def copy(tmp_path):
    shutil.copy(STORED / "items.csv", tmp_path)
    return lambda name: shutil.copy(STORED / f"{name}.bestk", tmp_path)


def value(arm, key):
    return float(random.Random(f"{arm} {key}").random() < CHANCES[arm])


def run(name, journal, before_call, **more):
    async def score(case=None):
        draw = current_draw()
        await before_call(draw.arm, draw.slot)
        if name == "list" and draw.arm == "007" and int(case[1:]) % 4 == 0:
            raise ValueError("no answer")
        return value(draw.arm, case or draw.seed)

    async def judge(a, b):
        await before_call(a, b, current_draw().slot)
        chance = 0.85 if CHANCES[a] > CHANCES[b] else 0.15
        return float(random.Random(current_draw().seed).random() < chance)

    arms = Duels(list(CHANCES), judge) if name == "duels" else dict.fromkeys(CHANCES, score)
    return arms, {"journal": journal, "seed": 7, "concurrency": 1} | RUNS[name] | more


def resume(name, journal):
    """The answer, and the calls that it took."""
    calls = []

    async def note(*call):
        calls.append(list(call))

    arms, options = run(name, journal, note, budget=5000)
    return select_sync(arms, **options), calls


def finish(study):
    while questions := study.pending() or study.ask(6):
        for question in questions:
            study.tell(question.id, value(question.arm, question.case))
    return study.result()


def rate(http, rater, most=100):
    joined = http.post("/api/sessions", json={"key": "the raters' key", "rater": rater})
    headers = {"Authorization": f"Bearer {joined.json()['token']}"}
    for _ in range(most):
        if (task := http.post("/api/tasks", headers=headers)).status_code != 200:
            return
        answer = {"value": {"a": 5, "b": 2, "c": 1}[task.json()["text"][0]]}
        http.put(f"/api/tasks/{task.json()['task']}", json=answer, headers=headers)


def rows(text):
    return list(csv.DictReader(text.splitlines()))


def answer(result):
    return [result["status"], sorted(result["selected"])]


@pytest.mark.parametrize("name", [*RUNS, "study", *STUDIES])
def test_a_journal_gives_its_status_export_and_report(bestk, copy, name):
    path, before = copy(name), expected(name)
    status = bestk("status", path, "--json").json
    assert answer(status) == answer(before["status"])
    for key in ("samples", "guarantee", "epsilon", "rows", "cases", "people", "versus", "duels"):
        assert status[key] == before["status"][key], key
    for old, new in zip(before["status"]["arms"], status["arms"], strict=True):
        assert old.items() <= new.items()

    for flags, text in before["exports"].items():
        stored, exported = rows(text), rows(bestk("export", path, *flags.split()).out)
        assert stored
        assert all(old.items() <= new.items() for old, new in zip(stored, exported, strict=True))

    assert bestk("report", path, "-o", "report.html").code == 0
    assert "café" in Path("report.html").read_text("utf-8")
    assert Path(path).read_bytes() == (STORED / f"{name}.bestk").read_bytes()


@pytest.mark.parametrize("name", RUNS)
def test_a_run_resumes_to_the_releases_answer_with_the_releases_calls(copy, name):
    result, calls = resume(name, copy(name))
    assert answer(result.to_dict()) == expected(name)["resumed"]
    if name != "list":  # Its failure score now counts at its worst, which takes more calls.
        assert sorted(calls) == expected(name)["calls"]
    stored = {(row["arm"], int(row["slot"])) for row in rows(expected(name)["exports"][""])}
    assert not stored & set(map(tuple, calls))


def test_a_study_keeps_its_open_questions_and_goes_on_to_the_releases_answer(copy):
    study, before = Study.open(copy("study")), expected("study")
    assert [[q.id, q.arm, q.case, q.seed] for q in study.pending()] == before["pending"]
    result = finish(study)
    assert (answer(result.to_dict()), result.samples) == (before["resumed"], before["samples"])


@pytest.mark.parametrize("name", STUDIES)
def test_raters_go_on_to_the_releases_answer_and_keep_every_rating(bestk, copy, name):
    path, before = copy(name), expected(name)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    def crowd():
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60) as http:
            for _ in range(1200):
                try:
                    http.get("/")
                    break
                except httpx.ConnectError:
                    time.sleep(0.05)
            rate(http, "half done")
            for number in range(200):
                rate(http, f"new {number}")

    watchdog = threading.Timer(120, signal.raise_signal, [signal.SIGINT])
    watchdog.start()
    with ThreadPoolExecutor() as threads:
        threads.submit(crowd)  # It ends with an error when the server closes.
        try:
            outcome = bestk("resume", path, "--port", port, "--grace", 0, "--json")
        finally:
            watchdog.cancel()
    assert answer(outcome.json) == before["resumed"]

    def ratings(text):
        return {(row["rater"], row["stimulus"], row["value"], row["time"]) for row in rows(text)}

    assert ratings(before["exports"][""]) < ratings(bestk("export", path).out)
