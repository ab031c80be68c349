import itertools
import json
import logging
import os
import random
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from functools import partial

import anyio
import distributed
import psutil
import pytest

from bestk_dask import cluster
from bestk_framework import (
    Batched,
    Bounded,
    Draw,
    Duels,
    Exhausted,
    InputError,
    RetryAfter,
    Sample,
    SampleError,
    current_draw,
    select,
    select_sync,
)
from bestk_framework.plugin import Journal
from bestk_framework.testing import check_backend
from bestk_gaussian import Gaussian
from bestk_live import OnDask, dask_arms, shipping

COINS = """
    import os, pathlib, random, time
    from functools import partial
    from bestk_framework import current_draw

    def toss(chance):
        draw = current_draw()
        print("tossing", flush=True)
        if (draw.arm, draw.slot) == ("a", 5) and os.path.exists("crash"):
            os.remove("crash")
            os._exit(1)
        if draw.arm == "a" and draw.slot > 5 and os.path.exists("hang"):
            pathlib.Path("hanging").touch()
            time.sleep(600)
        return float(random.Random(draw.seed).random() < chance)

    arms = {"a": partial(toss, 0.8), "b": partial(toss, 0.3)}
"""
OPTIONS = ["-k", "1", "--scale", "0:1", "--json"]


@contextmanager
def two_workers():
    """A client of a cluster in this process, which is quick to start."""
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            processes=False,
            protocol="tcp",
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            silence_logs=logging.CRITICAL,
        ) as local,
        distributed.Client(local, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def client():
    with two_workers() as client:
        yield client


@pytest.fixture
def arms():
    """Local functions, so that they are sent by value: no worker can import a test file."""

    def toss(chance):
        return float(random.Random(current_draw().seed).random() < chance)

    async def awaited():
        await anyio.sleep(0)
        return Sample(toss(0.1), {"slot": current_draw().slot})

    return {"plain": partial(toss, 0.9), "awaited": awaited}


def standings(result):
    return [(arm["state"], arm["mean"], arm["lower"], arm["upper"]) for arm in result["arms"]]


def test_dask_keeps_the_contract_of_a_backend(arms, client):
    check_backend(OnDask(arms, client), seeded=True)


@pytest.mark.parametrize("library", ["asyncio", "trio"])
def test_a_cluster_makes_the_same_decisions_as_one_process(arms, client, library, tmp_path):
    options = {"k": 1, "noise": Bounded(0, 1), "seed": 3}
    run = partial(select, OnDask(arms, client), journal=tmp_path / "run.db", **options)
    there = anyio.run(run, backend=library)
    assert standings(there.to_dict()) == standings(select_sync(arms, **options).to_dict())
    with Journal(tmp_path / "run.db") as journal:
        assert all(a.meta == {"slot": a.slot} for a in journal.answers() if a.arm == "awaited")


def test_cases_and_shared_seeds_reach_the_workers(client):
    def score(skill, case):
        return float(skill > case["hard"] + current_draw().seed % 2 / 100)

    arms = {"able": partial(score, 0.9), "weak": partial(score, 0.3)}
    options = {"k": 1, "scale": "0:1", "cases": [{"hard": i / 40} for i in range(40)]}
    there = select_sync(OnDask(arms, client), **options)
    assert (there.status, there.selected) == ("certified", ["able"])
    assert standings(there.to_dict()) == standings(
        select_sync(arms, seed=there.seed, **options).to_dict()
    )


@pytest.mark.parametrize("cases", [None, range(20)])
def test_a_judge_gives_its_verdicts_on_the_workers(client, cases):
    def judge(first, second, case=None):
        assert distributed.get_worker()
        assert (case is None) == (cases is None)
        return float(first < second)

    result = select_sync(OnDask(Duels(["b", "a"], judge), client), 1, cases=cases, retries=0)
    assert (result.status, result.selected) == ("certified", ["a"])


def test_a_case_that_cannot_be_sent_is_refused_before_any_sample(arms, client):
    with pytest.raises(InputError, match="cases cannot be copied"):
        select_sync(OnDask(arms, client), 1, cases=[1, threading.Lock()])


def test_a_resting_arm_lets_no_other_run_ahead_under_drift(client, tmp_path):
    def note():
        draw = current_draw()
        if (draw.arm, draw.slot) == ("rests", 3) and not (tmp_path / "rested").exists():
            (tmp_path / "rested").touch()
            time.sleep(0.05)
            raise RetryAfter(0.5)
        return Sample(0.5, {"at": time.time()})

    backend = OnDask({"rests": note, "runs": note}, client)
    select_sync(backend, 1, scale="0:1", drift=True, budget=30, journal=tmp_path / "run.db")
    with Journal(tmp_path / "run.db") as journal:
        counted = [answer for answer in journal.answers() if answer.status == "counted"]
    rest = (tmp_path / "rested").stat().st_mtime + 0.5
    before = [
        {a.slot for a in counted if a.arm == arm and a.meta["at"] < rest}
        for arm in ("rests", "runs")
    ]
    assert 3 not in before[0] | before[1]
    assert len(before[0] ^ before[1]) <= 2  # A slow machine may leave two rows under way.
    assert len(counted) > 20


def test_a_call_that_dask_makes_again_is_charged_as_one_that_was_cut_off(tmp_path):
    def cut_off_once():
        if current_draw().slot == 0 and not (tmp_path / "lost").exists():
            (tmp_path / "lost").touch()
            worker = distributed.get_worker()
            worker.loop.add_callback(worker.close, executor_wait=False)
            while not (tmp_path / "again").exists():
                time.sleep(0.01)
        (tmp_path / "again").touch()
        return 1.0

    options = {"k": 1, "scale": "0:1", "concurrency": 1}
    arms = {"a": cut_off_once, "b": lambda: 0.0}
    with two_workers() as client:
        result = select_sync(OnDask(arms, client), **options)
    assert (result.status, result.guarantee, result.calls_unfinished) == ("certified", "proven", 1)
    unbroken = select_sync(arms, **options)
    assert result.samples > unbroken.samples


def test_calls_that_were_cut_off_are_remembered_through_a_failure():
    class Cluster:
        outcomes = iter([([OSError()], 1.0, 2), ([0.5], 1.0, 1), ([0.5], 1.0, 0)])

        async def draw(self, name, draws):
            return next(self.outcomes)

    arm = dask_arms.RemoteArm("a", Cluster())
    answers = [anyio.run(arm.sample_batch, [Draw("a", slot)])[0] for slot in (0, 0, 1)]
    assert answers[1:] == [Sample(0.5, repeats=3), 0.5]


def test_a_given_client_is_left_open_and_clean(arms, client):
    select_sync(OnDask(arms, client), 1, budget=4)
    held = client.run(lambda dask_worker: list(dask_worker.plugins))
    assert not [name for names in held.values() for name in names if name.startswith("bestk")]


def test_cheap_samples_go_in_batches_and_costly_ones_alone():
    class Cluster:
        async def draw(self, name, draws):
            return [0.0] * len(draws), self.cost * len(draws), 0

    arm = dask_arms.RemoteArm("a", Cluster())
    sizes = []
    for arm.deployment.cost in [0.001] * 5 + [1.0]:
        anyio.run(arm.sample_batch, [Draw("a", slot) for slot in range(arm.batch_size)])
        sizes.append(arm.batch_size)
    assert sizes == [4, 16, 64, 100, 100, 1]


def test_unseeded_samples_are_all_drawn_afresh_in_few_tasks(client, tmp_path, monkeypatch):
    tasks, submit = [], client.submit
    monkeypatch.setattr(client, "submit", lambda *a, **k: tasks.append(a) or submit(*a, **k))
    rng = random.Random(0)
    arms = {name: lambda: rng.random() for name in "ab"}
    options = {"algorithm": "uniform", "delta": 1e-9, "journal": tmp_path / "run.db"}
    select_sync(OnDask(arms, client), 1, budget=400, **options)
    with Journal(tmp_path / "run.db") as journal:
        assert len({value for _, _, value in journal.read()}) == 400
    assert len(tasks) < 300


def test_failures_on_a_worker_are_retried_in_their_slot(arms, client, tmp_path, event_log):
    def flaky():
        slot = current_draw().slot
        if slot < 2 and not (tmp_path / str(slot)).exists():
            (tmp_path / str(slot)).touch()
            raise RetryAfter(0.01, "busy") if slot else OSError("unlucky")
        if slot >= 5:
            raise Exhausted
        return slot

    backend = OnDask({"flaky": flaky, "plain": arms["plain"]}, client)
    result = select_sync(backend, 1, budget=40, sigma=50, observers=[event_log])
    assert (result.arms[0].samples, result.arms[0].mean) == (5, 2)
    causes = " ".join(failure["cause"] for failure in event_log.named("sample_failed"))
    assert "OSError: unlucky" in causes
    assert "RetryAfter: busy" in causes


def test_an_arm_that_keeps_failing_is_named_with_its_cause(arms, client):
    class Unpicklable(Exception):
        def __init__(self, *, code):
            super().__init__(f"code {code}")

    def broken():
        raise Unpicklable(code=7)

    result = select_sync(OnDask(arms | {"broken": broken}, client), 1, retries=0)
    assert result.error == 'Arm "broken" keeps failing: WorkerError: Unpicklable: code 7'


def test_a_cluster_at_an_address_needs_no_copy_of_the_module(bestk, module, client, monkeypatch):
    name, pack = module(COINS), shipping.pack

    def pack_and_remove(*arguments):
        parcel = pack(*arguments)
        os.remove(sys.modules.pop(name).__file__)
        return parcel

    monkeypatch.setattr(shipping, "pack", pack_and_remove)
    outcome = bestk("run", "python", f"{name}:arms", "--dask", client.scheduler.address, *OPTIONS)
    assert outcome.json["selected"] == ["a"]


def test_a_local_cluster_survives_a_lost_worker_and_ctrl_c(bestk, module, tmp_path, eventually):
    target = f"{module(COINS)}:arms"
    unbroken = bestk("run", "python", target, *OPTIONS).json
    (tmp_path / "crash").touch()
    (tmp_path / "hang").touch()
    words = ["run", "python", target, "--dask", "local", "--journal", "run.db", *OPTIONS]
    words.append("--trust-repeats")
    with subprocess.Popen(
        [sys.executable, "-m", "bestk_framework", *words, "--concurrency", "1"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
    ) as run:
        eventually((tmp_path / "hanging").exists)
        family = [psutil.Process(run.pid), *psutil.Process(run.pid).children(recursive=True)]
        sockets = [s for p in family for s in p.net_connections() if s.status == "LISTEN"]
        os.killpg(run.pid, signal.SIGINT)  # As a terminal does.
        assert any(b"A second Ctrl-C" in line for line in run.stderr)
        os.killpg(run.pid, signal.SIGINT)
        out, err = run.communicate(timeout=60)
    assert not (tmp_path / "crash").exists()
    assert {s.laddr.ip for s in sockets} == {"127.0.0.1"}
    assert (run.returncode, json.loads(out)["status"]) == (130, "interrupted")
    assert b"Traceback" not in err
    (tmp_path / "hang").unlink()
    with Journal(tmp_path / "run.db") as journal:
        assert (journal.value(0, 5) is not None, journal.failures()) == (True, {})
    resumed = bestk(
        "run", "python", target, "--journal", "run.db", "--trust-repeats", *OPTIONS
    ).json
    assert standings(resumed) == standings(unbroken)


def test_a_missing_extra_is_named(bestk, module, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    outcome = bestk("run", "python", f"{module(COINS)}:arms", "--dask", "local", *OPTIONS)
    assert outcome.code == 2
    assert 'pip install ".[dask]"' in outcome.err


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("127.0.0.1:{}", "No Dask scheduler answered"),
        ("http://127.0.0.1:{}", "not a Dask address"),
        ("Local", "not the address"),
    ],
)
def test_an_address_that_leads_nowhere_is_bad_input(arms, monkeypatch, address, message):
    monkeypatch.setattr(cluster, "PATIENCE", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as mute, pytest.raises(InputError, match=message):
        select_sync(OnDask(arms, address.format(mute.getsockname()[1])), 1)


def test_a_simulator_or_something_that_is_no_cluster_is_refused(arms):
    with pytest.raises(InputError, match="without Dask"):
        select_sync(OnDask(Gaussian([1, 0])), 1)
    with pytest.raises(InputError, match="cluster must be"):
        OnDask(arms, 8786)


@pytest.mark.parametrize("options", [{}, {"timeout": 60, "rate": 1000}])
def test_batches_stay_whole_and_each_worker_loads_and_releases(client, tmp_path, options):
    def note(line):
        with open(tmp_path / "log", "a") as log:
            print(line, file=log)

    @contextmanager
    def load(chance):
        note("load")
        yield chance
        note("release")

    def score(chance, cases):
        note(len(cases))
        if not (tmp_path / "failed").exists():
            (tmp_path / "failed").touch()
            raise OSError("unlucky")
        return [random.Random(case).random() < chance for case in cases]

    arms = {str(p): Batched(score, 16, partial(load, p)) for p in (0.9, 0.5, 0.1)}
    result = select_sync(
        OnDask(arms, client), 1, cases=range(96), scale="0:1", resident=1, **options
    )
    assert (result.status, result.selected) == ("certified", ["0.9"])
    lines = (tmp_path / "log").read_text().split()
    assert set(lines) == {"load", "release", "16"}
    held = list(itertools.accumulate((line == "load") - (line == "release") for line in lines))
    assert (max(held) <= 2, held[-1]) == (True, 0)


def test_a_batch_of_the_wrong_length_on_a_worker_is_an_error(client):
    with pytest.raises(SampleError, match="gave 1 scores for a batch of 32"):
        select_sync(OnDask(dict.fromkeys("ab", Batched(lambda cases: [1])), client), 1)
