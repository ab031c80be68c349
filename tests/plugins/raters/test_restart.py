"""What the journal keeps, and the command line around it."""

import csv
import json
import re
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from bestk_framework import BackendError, InputError
from bestk_framework.plugin import Journal
from bestk_raters.fieldwork.tables import lay_out

pytestmark = pytest.mark.slow

HERE = Path(__file__).parent
RUN = ("run", "raters", "items.csv", "-k", 1, "--port", 0, "--grace", 0)
PAIR = "item,text\ngood,good\nbad,bad\n"
BLOCKS = "item,text\na,a1\na,a2\nb,b1\nb,b2\n"


def test_a_restart_keeps_links_tokens_tasks_and_half_done_blocks(serve):
    before = serve(BLOCKS, "block_size = 2")
    ann = before.join("ann")
    first = ann.task()
    ann.put(first, 2)
    second = ann.task()
    before.interrupt()

    reordered = "item,text\nb,b2\nb,b1\na,a2\na,a1\n"
    after = serve(reordered, "block_size = 2")
    assert (after.key, after.dashboard_key) == (before.key, before.dashboard_key)
    back = after.join("ann")
    assert back.headers == ann.headers
    assert after.join("bob").task()["text"][0] != first["text"][0]
    assert back.put(first, 5).json() == {"value": 2}
    assert back.task()["task"] == second["task"]
    back.put(second, 3)
    assert [(row.value, row.slot) for row in after.rows("counted")] == [(2, 0), (3, 0)]
    assert len(back.rate_all()[0]) == 2


@pytest.mark.parametrize(
    "change",
    [
        {"study": "samples_per_item = 2"},
        {"study": "block_size = 2"},
        {"question": "Another question?"},
        {"items": BLOCKS.replace("a2", "a3")},
    ],
)
def test_a_study_cannot_go_on_with_another_meaning(serve, change):
    serve(BLOCKS).interrupt()
    with pytest.raises(InputError, match="holds another run"):
        serve(**{"items": BLOCKS} | change)


def test_an_open_check_that_has_left_the_study_file_is_withdrawn(serve):
    before = serve(study='[[checks]]\ntext = "check"\nanswer = 1')
    check = before.join("ann").task()
    before.interrupt()
    ann = serve().join("ann")
    assert ann.task()["text"].startswith("about")
    assert ann.put(check, 5).status_code == 200


def test_an_answer_that_cannot_be_written_is_not_acknowledged(serve, monkeypatch):
    def full(*arguments):
        raise sqlite3.OperationalError("database or disk is full")

    study = serve()
    ann = study.join("ann")
    task = ann.task()
    with monkeypatch.context() as patch:
        patch.setattr(Journal, "append", full)
        assert ann.put(task, 4).status_code == 503
        study.wait()
    assert isinstance(study.error, BackendError)
    assert study.rows() == []
    again = serve()
    assert again.join("ann").put(task, 4).status_code == 200
    assert len(again.rows("counted")) == 1


def test_a_journal_of_format_1_still_goes_on(serve, tmp_path):
    shutil.copy(HERE / "format-1.bestk", tmp_path / "items.bestk")
    study = serve(BLOCKS, "block_size = 2", question="How good?")
    assert study.join("ann").ask().json()["outcome"] == "completed"
    assert len(study.join("bob").rate_all()[0]) == 3
    assert study.dashboard()["counted"] == len(study.rows("counted")) == 8


@pytest.mark.parametrize(("name", "skips"), [("sessions", 0), ("budget", 0), ("budget", 1)])
def test_tables_of_format_2_keep_every_cell_and_own_up_to_their_skips(root, tmp_path, name, skips):
    shutil.copy(root / f"tests/formats/format-2/{name}.bestk", tmp_path)
    tables = {"raters_people": ("[]",), "raters_blocks": (), "raters_tasks": ("{}",)}
    with Journal(tmp_path / f"{name}.bestk") as journal:
        with journal.transaction() as db:
            db.execute("UPDATE raters_tasks SET state = 'answered' WHERE state = 'skipped'")
            if skips:
                db.execute("UPDATE raters_tasks SET state = 'skipped' WHERE block IS NOT NULL")
        before = {table: journal.query(f"SELECT * FROM {table}") for table in tables}
        lay_out(journal)
        for table, added in tables.items():
            assert before[table]
            assert journal.query(f"SELECT * FROM {table}") == [row + added for row in before[table]]
        state = journal.get("raters")
    assert (state["format"], state["skips_left_out"]) == (3, bool(skips))
    assert state["designs"] == ["adaptive"] * (name == "sessions")


def test_a_study_of_a_newer_format_is_refused(serve):
    study = serve()
    study.interrupt()
    with Journal(study.journal) as journal:
        journal.put("raters", journal.get("raters") | {"format": 4})
    with pytest.raises(InputError, match="Upgrade bestk"):
        serve()


def test_a_port_in_use_is_a_clear_error(bestk):
    Path("items.csv").write_text(PAIR)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        outcome = bestk(*RUN, "--budget", 10, "--port", taken.getsockname()[1])
    assert outcome.code == 2
    assert "in use" in outcome.err
    assert "--port" in outcome.err


def test_a_killed_command_loses_nothing_and_goes_on_at_the_same_links(tmp_path):
    (tmp_path / "items.csv").write_text(PAIR)
    words = [*RUN, "--budget", 4, "--json", "--grace", 60, "--rater-key", "a key&"]
    command = [sys.executable, "-m", "bestk_framework", *map(str, words)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    links = []
    for rater in ("ann", "bob"):
        with subprocess.Popen(command, cwd=tmp_path, **pipes) as process:
            try:
                links.append([process.stderr.readline().split()[-1] for _ in range(2)])
                base = re.fullmatch(r"(http://127.0.0.1:\d+)/\?key=a%20key%26", links[-1][0])[1]
                with httpx.Client(base_url=base, trust_env=False, timeout=60) as http:
                    session = http.post("/api/sessions", json={"key": "a key&", "rater": rater})
                    http.headers["Authorization"] = f"Bearer {session.json()['token']}"
                    while (task := http.post("/api/tasks")).status_code == 200:
                        http.put(f"/api/tasks/{task.json()['task']}", json={"value": 3})
                if rater == "bob":
                    result = json.loads(process.stdout.readline())
                    next(line for line in process.stderr if "Ctrl-C ends this" in line)
                    process.send_signal(signal.SIGTERM)
                    assert process.wait(30) == 0
            finally:
                process.kill()
    assert links[0] == links[1]
    assert (result["status"], result["samples"]) == ("budget", 4)
    assert result["drift"]


@pytest.fixture
def finished(serve, bestk):
    """A study that spent its budget, with a rater `troll` early in it."""
    study = serve(PAIR, budget=12)
    study.join("ann").rate_all(lambda text: 5 if text == "good" else 1)
    study.join("troll").rate_all(lambda text: 1 if text == "good" else 5)
    for number in range(3):
        study.join(f"r{number}").rate_all(lambda text: 4 if text == "good" else 2)
    study.interrupt()
    assert bestk(*RUN, "--budget", 10, "--json").json["status"] == "budget"
    return study


def test_excluding_a_rater_writes_a_new_journal_with_an_approximate_result(finished, bestk):
    before = finished.rows()
    outcome = bestk("resume", "items.bestk", "--exclude-rater", "troll", "--budget", 8, "--json")
    assert (outcome.json["guarantee"], outcome.json["samples"]) == ("approximate", 8)
    assert [arm["mean"] for arm in outcome.json["arms"]] == [4.25, 1.75]
    assert finished.rows() == before
    assert "Raters excluded" in str(outcome.json["warnings"])
    assert "Raters excluded" not in bestk("status", "items.bestk", "--json").out

    rows = list(csv.DictReader(bestk("export", "items-excluded-1.bestk").out.splitlines()))
    good = [(row["rater"], row["slot"], row["status"]) for row in rows if row["arm"] == "good"]
    assert good[:3] == [("ann", "0", "counted"), ("troll", "", "excluded"), ("r0", "1", "counted")]
    assert len(rows) == 10


def test_an_exclusion_cannot_be_shed_or_silently_redone(finished, bestk):
    bestk("resume", "items.bestk", "--exclude-rater", "troll", "--budget", 8)
    assert "Raters excluded" in bestk("resume", "items-excluded-1.bestk", "--json").out
    assert bestk(*RUN, "--budget", 8, "--journal", "items-excluded-1.bestk").code == 2
    assert "already" in bestk("resume", "items.bestk", "--exclude-rater", "troll").err
    assert 'no rater "tr"' in bestk("resume", "items.bestk", "--exclude-rater", "tr").err
    more = ("--exclude-rater", "ann", "--budget", 6, "--json")
    result = bestk("resume", "items-excluded-1.bestk", *more).json
    assert [arm["mean"] for arm in result["arms"]] == [4, 2]


@pytest.mark.parametrize("is_released", [True, False])
def test_a_study_of_many_items_goes_on_under_the_rule_that_it_began_with(serve, is_released):
    items = "item,text\n" + "".join(f"{n},{n}\n" for n in range(12))
    study = serve(items, people=9, session=3)
    study.join("ann").rate_all()
    study.interrupt()
    if is_released:
        with Journal(study.journal) as journal, journal.transaction() as db:
            db.execute("DELETE FROM meta WHERE key = 'own_intervals'")
    result = serve(items, people=9, session=3).interrupt()
    assert any("harsher or kinder" in each for each in result.assumptions) != is_released
