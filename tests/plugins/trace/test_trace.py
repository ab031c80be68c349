import json

import numpy as np

from bestk_framework import select_sync
from bestk_framework.testing import check_observer
from bestk_gaussian import Gaussian
from bestk_trace.progress import Progress
from bestk_trace.trace import Trace

RUN = ("run", "gaussian", "--means", "1,0.8,0.3,0", "-k", "2")


def test_both_observers_keep_the_contract(tmp_path, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    check_observer(lambda: Trace(tmp_path / "trace"))
    check_observer(Progress)


def test_the_rounds_of_a_trace_add_up_to_the_result(bestk, tmp_path):
    result = bestk(*RUN, "--trace", "trace", "--json").json
    lines = [json.loads(line) for line in (tmp_path / "trace").read_text().splitlines()]
    assert (lines[0]["event"], lines[0]["format"]) == ("run_started", 1)
    rounds = [line for line in lines if line["event"] == "round_finished"]
    assert [line["round"] for line in rounds] == list(range(1, result["rounds"] + 1))
    assert (rounds[0]["k_large"], rounds[0]["k_small"]) == (2, 2)
    assert sum(line["samples"] for line in rounds) == result["samples"]
    assert sorted(name for line in rounds for name in line["accepted"]) == ["0", "1"]
    assert sorted(name for line in rounds for name in line["rejected"]) == ["2", "3"]


def test_a_trace_follows_each_arms_mean_and_bounds_to_the_result(bestk, tmp_path):
    result = bestk(*RUN, "--minimize", "--trace", "trace", "--json").json
    lines = [json.loads(line) for line in (tmp_path / "trace").read_text().splitlines()]
    steps = [line for line in lines if line["event"] == "progress" and line["samples"]]
    assert len(steps) > 10
    for step in steps:
        assert sum(arm["samples"] for arm in step["arms"]) == step["samples"]
        assert all(arm["lower"] < arm["mean"] < arm["upper"] for arm in step["arms"])
    for last, arm in zip(lines[-1]["arms"], result["arms"], strict=True):
        assert last == {name: arm[name] for name in ("name", "samples", "mean", "lower", "upper")}


def test_a_trace_of_very_many_arms_has_those_near_the_boundary(tmp_path):
    select_sync(Gaussian(10.0 * np.arange(3000)), 1000, trace=tmp_path / "trace")
    last = json.loads((tmp_path / "trace").read_text().splitlines()[-1])
    assert sorted(int(arm["name"]) for arm in last["arms"]) == list(range(1950, 2050))


def test_a_refused_run_leaves_an_old_trace_whole(bestk, tmp_path):
    (tmp_path / "trace").write_text("old")
    assert bestk(*RUN, "--budget", "1", "--trace", "trace").code == 2
    assert (tmp_path / "trace").read_text() == "old"


def test_a_terminal_sees_progress_on_standard_error_only(bestk, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    outcome = bestk(*RUN, "--json")
    assert "of 4 arms settled" in outcome.err
    assert outcome.json["status"] == "certified"
    assert bestk(*RUN, "--no-progress").err == ""
