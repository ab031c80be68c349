"""Codes, the list of people, and withdrawing."""

import codecs
import csv
import logging
import shutil
import struct
import time
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

HERE = Path(__file__).parent
STUDY = '[attention]\nallowed_misses = 0\n[[checks]]\ntext = "check"\nanswer = 3\n'
RUN = ("run", "raters", "items.csv", "-k", 1, "--port", 0, "--grace", 0, "--json")
LIMITS = [("people", 4), ("budget", 12)]


def listed(bestk, journal="items.bestk"):
    outcome = bestk("export", journal, "--raters")
    return {row["rater"]: row for row in csv.DictReader(outcome.out.splitlines())}, outcome.err


@pytest.mark.parametrize("limit", [{"people": 3}, {}])
def test_every_code_that_was_given_is_stored_with_its_outcome(serve, bestk, limit):
    study = serve(study=f"max_raters = 3\n{STUDY}", grace=600, **limit)
    endings = {
        "done": study.join("done", parameters={"STUDY_ID": "s1"}).rate_all()[1],
        "=careless": study.join("=careless").rate_all(lambda text: 1)[1],
    }
    busy = study.join("busy")
    busy.put(busy.task(), 3)
    study.join("gone").task()
    endings["extra"] = study.join("extra").ask()
    study.dashboard("stop")
    endings["busy"] = busy.ask()
    shown, served = study.dashboard(), study.export("raters.csv")
    study.wait()

    rows, totals = listed(bestk)
    assert list(rows.values()) == served
    for name, ending in endings.items():
        row = rows[name.replace("=", "'=")]
        assert (row["outcome"], row["code"] or None) == tuple(
            map(ending.json().get, ("outcome", "code"))
        )
    outcomes = [row["outcome"] for row in rows.values()]
    assert outcomes == ["completed", "failed", "completed", "unfinished", "full"]
    assert (rows["done"]["ratings"], rows["done"]["STUDY_ID"]) == ("3", "s1")
    assert rows["busy"]["note"] == "the study ended"
    assert "completed 2" in totals
    assert shown["outcomes"] == {"completed": 2, "failed": 1, "unfinished": 1, "full": 1}


def test_a_code_can_be_had_again_and_again_for_the_whole_grace_after_a_restart(serve):
    before = serve(people=5)
    before.join("asleep").task()
    before.interrupt()
    study = serve(people=5, grace=3600)
    study.dashboard("stop")
    for _ in range(2):
        time.sleep(0.15)  # Long enough for the server to look at the clock.
        study.let_pass(1700)
        time.sleep(0.15)
        ending = study.join("asleep").ask().json()
        assert (ending["outcome"], ending["study_over"]) == ("completed", True)


def test_the_dashboards_exports_are_the_files_that_the_command_writes(serve, bestk):
    study = serve("item,text\nÄ,größer\n語,語\n")
    study.join("Zoë").rate_all()
    for name, flags in [("export.csv", []), ("raters.csv", ["--raters"])]:
        bestk("export", "items.bestk", *flags, "-o", name)
        assert study.download(name) == Path(name).read_bytes()
        assert study.download(name).startswith(codecs.BOM_UTF8)
        assert "Zoë".encode() in study.download(name)


def test_no_key_reaches_a_log(serve, caplog):
    with caplog.at_level(logging.INFO, "uvicorn"):
        study = serve()
        study.dashboard()
        study.interrupt()
    assert study.dashboard_key not in caplog.text


def test_the_people_of_a_format_1_journal_are_listed_without_changing_it(bestk):
    shutil.copy(HERE / "format-1.bestk", "old.bestk")
    rows, _ = listed(bestk, "old.bestk")
    found = [(name, row["outcome"], row["ratings"]) for name, row in rows.items()]
    assert found == [("ann", "completed", "4"), ("bob", "unfinished", "1")]
    assert Path("old.bestk").read_bytes() == (HERE / "format-1.bestk").read_bytes()


@pytest.mark.parametrize(("limit", "size"), LIMITS)
def test_withdrawing_leaves_no_trace_on_disk_and_an_approximate_result(serve, bestk, limit, size):
    study = serve(**{limit: size + 3})
    study.join("ann").rate_all(lambda text: 4)
    leaver = study.join("private-id", parameters={"SESSION_ID": "private-session"})
    leaver.rate_all(lambda text: 1.2345678)
    for name in ("bob", "cy"):
        study.join(name).rate_all(lambda text: 4)
    assert "Ctrl-C" in bestk("withdraw", "items.bestk", "private-id").err
    study.interrupt()
    fewer = (f"--{limit}", size * 3 // 4)
    assert "erased" not in str(bestk(*RUN, f"--{limit}", size).json["warnings"])
    assert bestk("resume", "items.bestk", "--exclude-rater", "private-id", *fewer).code == 0

    assert bestk("withdraw", "items.bestk", "private-id").err.count("Erased from") == 2
    on_disk = b"".join(path.read_bytes() for path in Path().glob("*.bestk*"))
    assert b"ann" in on_disk
    for trace in (b"private", b"1.2345678", struct.pack(">d", 1.2345678)):
        assert trace not in on_disk
    status = bestk("status", "items.bestk", "--json").json
    assert (status["epsilon"], status["samples"]) == (None, 9)
    for journal in ("items.bestk", "items-excluded-1.bestk"):
        result = bestk("resume", journal, *fewer, "--json").json
        assert (result["guarantee"], result["samples"]) == ("approximate", 9)
        assert [arm["mean"] for arm in result["arms"]] == [4] * 3
        assert any(word in str(result["warnings"]) for word in ("erased", "excluded"))
    rows, totals = listed(bestk)
    assert (list(rows), "withdrawn 1" in totals) == (["ann", "bob", "cy"], True)
    assert 'no rater "private-id"' in bestk("withdraw", "items.bestk", "private-id").err


def test_withdrawing_someone_who_never_counted_leaves_the_result_proven(serve, bestk):
    study = serve(people=2)
    gone = study.join("gone")
    gone.put(gone.task(), 2)
    study.join("ann").rate_all()
    study.interrupt()
    assert bestk("withdraw", "items.bestk", "gone").code == 0
    result = bestk(*RUN, "--people", 1).json
    assert (result["people"], result["guarantee"]) == (1, "proven")


def test_a_corrected_code_reaches_someone_who_had_the_old_one_and_both_are_listed(serve):
    study = serve(study='[endings.completed]\ncode = "TYPO"', people=5)
    study.join("ann").rate_all()
    study.interrupt()
    study = serve(study='[endings.completed]\ncode = "RIGHT"', people=5)
    assert study.join("ann").ask().json()["code"] == "RIGHT"
    (row,) = study.export("raters.csv")
    assert (row["code"], row["note"]) == ("RIGHT", "was first given the code TYPO")
