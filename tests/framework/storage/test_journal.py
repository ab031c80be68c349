import csv
import io
import json
import os
import random
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import attrs
import pytest

from bestk_framework import (
    Bounded,
    Exhausted,
    InputError,
    Sample,
    SampleError,
    current_draw,
    select_sync,
)
from bestk_framework.plugin import Algorithm, Journal, Registry, write_export


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a run? 100%.bestk"


def stored(path):
    with Journal(path) as journal:
        return {(journal.names[arm], slot) for arm, slot, _ in journal.read()}


def asked(arms):
    return {(arm.name, slot) for arm in arms for slot in arm.slots}


def test_resuming_with_more_budget_pays_for_no_sample_twice(race, coins, decisions, path):
    first, second = coins(0.7, 0.5, 0.2), coins(0.7, 0.5, 0.2)
    assert race(first, budget=101, journal=path).status == "budget"
    assert stored(path) == asked(first)
    result = race(second[::-1], journal=path, concurrency=3)
    assert not asked(first) & asked(second)
    assert decisions(result) == decisions(race(coins(0.7, 0.5, 0.2)))


def test_a_finished_run_is_resumed_without_a_sample(race, coins, path):
    result, again = race(coins(0.9, 0.1), journal=path), coins(0.9, 0.1)
    with Journal(path) as journal:
        events = journal.events()
    assert race(again, journal=path) == result
    assert not asked(again)
    with Journal(path) as journal:
        assert (journal.result(), journal.events()) == (result, events)


def test_a_sample_is_on_disk_before_the_algorithm_sees_it(race, coins, path):
    async def probe(problem, sampler, board):
        for step in range(1, 4):
            await sampler.draw([0, 1], 2)
            assert len(stored(path)) == 4 * step

    algorithm = Algorithm(name="probe", run=probe, guarantee="heuristic")
    assert race(coins(0.5, 0.5), algorithm=algorithm, journal=path, ahead=0).samples == 12


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"k": 2}, "its k is 1, not 2"),
        ({"delta": 0.1}, "its delta is 0.05, not 0.1"),
        ({"noise": Bounded(0, 2)}, "its noise is .*high 1.0.*not .*high 2.0"),
        ({"minimize": True}, "its minimize is False, not True"),
        ({"seed": 1}, "its seed is 0, not 1"),
        ({"algorithm": "bilateral"}, "its algorithm is bilateral-race, not bilateral"),
        ({"chances": (0.9, 0.5)}, 'its arms include "c"'),
        ({"chances": (0.9, 0.5, 0.1, 0.1)}, 'its arms do not include "d"'),
    ],
)
def test_resuming_another_run_is_refused_by_name(race, coins, path, change, message):
    race(coins(0.9, 0.5, 0.1), budget=9, journal=path)
    before, change = path.read_bytes(), dict(change)
    with pytest.raises(InputError, match=message):
        race(coins(*change.pop("chances", (0.9, 0.5, 0.1))), journal=path, **change)
    assert path.read_bytes() == before


def test_resuming_under_a_new_revision_reuses_the_samples_and_says_so(race, coins, path):
    race(coins(0.9, 0.1), journal=path)
    current, arms = Registry().get("algorithm", "bilateral-race"), coins(0.9, 0.1)
    result = race(arms, journal=path, algorithm=attrs.evolve(current, revision=99))
    assert "revision 99. Every sample was reused" in result.warnings[0]
    assert not asked(arms)


def test_a_run_that_goes_on_after_a_value_off_the_scale_is_no_longer_proven(race, coins, path):
    async def seven():
        return 7.0

    with pytest.raises(SampleError):
        race({"a": seven, "b": seven}, journal=path, concurrency=1)
    result = race(coins(0.9, 0.1), journal=path)
    assert (result.status, result.guarantee) == ("certified", "approximate")
    assert "gave 7.0" in result.warnings[0]
    with Journal(path) as journal:
        assert [a.value for a in journal.answers() if a.status == "excluded"] == [7.0]


def test_a_second_run_is_refused_while_readers_are_welcome(coins, path):
    def intrude():
        if current_draw().slot == 1:
            with pytest.raises(InputError, match="another run"):
                select_sync({"a": float, "b": float}, k=1, sigma=1, journal=path)
            with Journal(path) as journal:
                seen.append(journal.result())
        return 0.0

    seen = []
    select_sync({"a": intrude, "b": float}, k=1, sigma=1, budget=8, concurrency=1, journal=path)
    assert seen[0].status == "running"
    assert seen[0].samples >= 1


def test_what_is_no_journal_of_ours_is_named_and_left_untouched(race, coins, tmp_path):
    (tmp_path / "text").write_text("item,score\n" * 99)
    race(coins(0.9, 0.1), journal=tmp_path / "newer")
    for name, statement in [("other", "CREATE TABLE t (x)"), ("newer", "PRAGMA user_version = 4")]:
        with closing(sqlite3.connect(tmp_path / name)) as db:
            db.execute(statement)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    for name, message in [("text", "not a bestk"), ("other", "not a bestk"), ("newer", "newer")]:
        with pytest.raises(InputError, match=message):
            race(coins(0.9, 0.1), journal=tmp_path / name)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_an_empty_file_becomes_a_journal(race, coins, path):
    path.touch()
    assert race(coins(0.9, 0.1), journal=path).samples == len(stored(path))


def test_exported_text_stays_text_and_numbers_stay_numbers(race, path):
    async def sample():
        return Sample(-1.5, {"rater": "@home", "stimulus": " =cmd()", "note": float("nan")})

    names = ["=1+1", "+1", "-1", "@x", "\tx", 'a,"b"\n']
    race(dict.fromkeys(names, sample), noise=Bounded(-2, 0), budget=6, journal=path)
    with Journal(path) as journal:
        write_export(journal, file := io.StringIO(newline=""))
    file.seek(0)
    rows = list(csv.DictReader(file))
    assert ",".join(rows[0]) == "arm,slot,value,status,rater,stimulus,time,meta"
    assert {row["arm"] for row in rows} == {"'=1+1", "'+1", "'-1", "'@x", "'\tx", 'a,"b"\n'}
    assert {(r["value"], r["status"], r["rater"], r["stimulus"]) for r in rows} == {
        ("-1.5", "counted", "'@home", "' =cmd()")
    }
    assert json.loads(rows[0]["meta"])["note"] is None


ARMS = """
import os, random, anyio
from bestk_framework import current_draw

calls = []

def coin(chance):
    async def toss():
        draw = current_draw()
        calls.append(draw)
        with open("asked", "a") as log:
            print(draw.arm, draw.slot, file=log)
        if len(calls) == int(os.environ["AFTER"]):
            os.kill(os.getpid(), int(os.environ["SIGNAL"]))
        await anyio.sleep(random.random() / 1000)
        return float(random.Random(draw.seed).random() < chance)
    return toss

arms = {"a": coin(0.6), "b": coin(0.5), "c": coin(0.2)}
"""


@pytest.mark.skipif(os.name != "posix", reason="it sends POSIX signals")
@pytest.mark.slow
def test_a_run_survives_kills_and_interruptions(race, coins, decisions, tmp_path):
    (tmp_path / "mortal.py").write_text(ARMS)
    path, log = tmp_path / "run.bestk", tmp_path / "asked"
    command = ["run", "python", "mortal:arms", "-k", "1", "--scale", "0:1", "--journal", path]
    command.append("--trust-repeats")
    kept = set()
    fates = [(signal.SIGKILL, n, -9) for n in (3, 57, 41)]
    fates += [(signal.SIGINT, 30, 130), (signal.SIGTERM, 30, 143), (0, 0, 0)]
    for number, after, code in fates:
        log.write_text("")
        done = subprocess.run(
            [sys.executable, "-m", "bestk_framework", *command, "--json"],
            cwd=tmp_path,
            env=os.environ | {"SIGNAL": str(int(number)), "AFTER": str(after)},
            capture_output=True,
            text=True,
        )
        assert done.returncode == code, done.stderr
        assert "Traceback" not in done.stderr
        drawn = {(arm, int(slot)) for arm, slot in map(str.split, log.read_text().splitlines())}
        assert not drawn & kept
        assert kept <= (kept := stored(path))
        with Journal(path) as journal:
            result = journal.result()
        assert (result.status, result.samples) == (
            "interrupted" if code else "certified",
            len(kept),
        )
        if code > 0:
            assert json.loads(done.stdout) == result.to_dict()
        command = ["resume", path]
    assert decisions(result) == decisions(race(coins(0.6, 0.5, 0.2)))


def test_a_spent_budget_replays_the_same_though_an_arm_ran_out(tmp_path):
    def arm(mean, size):
        def sample():
            draw = current_draw()
            if draw.slot >= size:
                raise Exhausted
            return random.Random(draw.seed).gauss(mean, 1)

        return sample

    arms = {"a": arm(0.1, 40), "b": arm(0.2, 10**6), "c": arm(0, 10**6)}
    options = {"sigma": 1, "budget": 600, "ahead": 0, "journal": tmp_path / "run.bestk"}
    first = select_sync(arms, 1, **options)
    assert (first.status, first.arms[0].samples) == ("budget", 40)
    assert select_sync(arms, 1, **options) == first
