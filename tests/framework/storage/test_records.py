"""Stored records from older and newer releases, and from damaged files."""

import csv
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest

from bestk_framework import InputError, Result, Sample, Study
from bestk_framework.plugin import Journal

RUN = ["run", "command", "--arm", "a=echo 1", "--arm", "b=echo 0", "-k", 1, "--scale", "0:1"]


@pytest.fixture
def stored(bestk):
    assert bestk(*RUN, "--budget", 4, "--journal", "run.bestk").code == 0
    return Path("run.bestk")


def rewrite(path, key, change):
    with Journal(path) as journal:
        journal.put(key, change(journal.get(key)))


def version(path):
    with closing(sqlite3.connect(path)) as db:
        return db.execute("PRAGMA user_version").fetchone()[0]


def test_an_older_record_gets_the_defaults(bestk, stored):
    before = bestk("status", stored, "--json").json
    for key, field in ("standings", "calls_unfinished"), ("settings", "retries"):
        rewrite(
            stored, key, lambda record, gone=field: {k: record[k] for k in record.keys() - {gone}}
        )
    assert bestk("status", stored, "--json").json == before
    assert bestk("resume", stored, "--budget", 6, "--json").json["samples"] == 6


@pytest.mark.parametrize(
    ("key", "field", "command"),
    [
        ("settings", {"teleport": True}, "resume"),
        ("settings", {"noise": {"model": "heavy"}}, "resume"),
        ("standings", {"schema": 2}, "status"),
    ],
)
def test_a_newer_record_gets_a_message(bestk, stored, key, field, command):
    rewrite(stored, key, lambda record: record | field)
    outcome = bestk(command, stored)
    assert (outcome.code, "Upgrade bestk" in outcome.err) == (2, True)


def test_a_result_with_keys_from_a_later_release_is_read(race, coins):
    stored = (result := race(coins(0.9, 0.1))).to_dict()
    stored["arms"][0]["later"] = stored["later"] = 1
    assert Result.from_dict(stored) == result


def test_a_journal_has_the_oldest_format_that_holds_it(bestk, stored):
    bestk(*RUN, "--budget", 4, "--paired", "--journal", "paired.bestk")
    assert (version(stored), version("paired.bestk")) == (1, 2)


@pytest.mark.parametrize("cut", [1, 100, 4096, 20_000])
@pytest.mark.parametrize("command", [["resume"], ["status"], ["export"], ["report", "-o", "page"]])
def test_a_journal_that_is_cut_short_is_named_and_left_untouched(bestk, stored, command, cut):
    stored.write_bytes(damaged := stored.read_bytes()[:-cut])
    outcome = bestk(*command, stored)
    assert (outcome.code, "is damaged" in outcome.err) == (2, True)
    assert stored.read_bytes() == damaged


def test_a_study_that_is_cut_short_is_named(tmp_path):
    Study.create(path := tmp_path / "study.bestk", ["a", "b"], 1).close()
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(InputError, match="is damaged"):
        Study.open(path)


def test_on_disk_means_on_the_drive(stored):
    with Journal(stored) as journal:
        assert journal.query("PRAGMA fullfsync") + journal.query("PRAGMA synchronous") == [
            (1,),
            (2,),
        ]


def test_any_text_can_be_exported_and_a_terminal_only_shows_it(bestk, race, monkeypatch):
    async def sample():
        return Sample(1, {"rater": "\ud800", "stimulus": "\x1b[2J\n", "list": ["\udfff"]})

    race({"\udc80": sample, "b": sample}, budget=2, journal="run.bestk")
    rows = list(csv.DictReader(bestk("export", "run.bestk").out.splitlines(keepends=True)))
    assert {row["arm"] for row in rows} == {"\\udc80", "b"}
    assert (rows[0]["rater"], rows[0]["stimulus"]) == ("\\ud800", "\x1b[2J\n")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    shown = bestk("export", "run.bestk").out
    assert ("\x1b" in shown, "\\x1b[2J\\n" in shown, shown.count("\n")) == (False, True, 3)


def test_resuming_does_not_turn_an_assumed_scale_into_a_declared_one(bestk, root):
    words = ["run", "replay", root / "examples/ratings.csv", "--no-resample", "-k", 3, "--json"]
    first = bestk(*words, "--budget", 50, "--journal", "run.bestk").json
    assert bestk("resume", "run.bestk", "--json").json == first
    rewrite("run.bestk", "declared", lambda _: None)  # As the first release left it.
    assert bestk("resume", "run.bestk", "--json").json["guarantee"] == "approximate"
