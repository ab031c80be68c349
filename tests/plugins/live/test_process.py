import json
import signal
import subprocess
import sys

import anyio
import psutil
import pytest

from bestk_framework import select
from bestk_live import Commands, process

pytestmark = pytest.mark.slow

#: Starts a child that ignores SIGTERM, and notes its number.
STUBBORN = "(trap '' TERM; exec sleep 600) & echo $! >> children"


@pytest.fixture
def children(tmp_path, monkeypatch):
    """Gives those of the noted children that are alive, once there has been one."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(process, "GRACE", 0.1)
    noted = tmp_path / "children"
    noted.touch()

    def alive():
        found = []
        for number in noted.read_text().split():
            try:
                if psutil.Process(int(number)).status() != psutil.STATUS_ZOMBIE:
                    found.append(number)
            except psutil.NoSuchProcess:
                pass
        return found if noted.read_text() else None

    return alive


@pytest.mark.parametrize("library", ["asyncio", "trio"])
def test_a_timeout_ends_the_whole_process_group(children, eventually, library):
    arms = Commands({"hangs": f"{STUBBORN}; wait", "b": "echo 1"}, shell=True)
    result = anyio.run(lambda: select(arms, 1, timeout=1, retries=0), backend=library)
    assert "timeout" in result.error
    assert eventually(lambda: children() == [])


@pytest.mark.asyncio
async def test_a_child_left_behind_is_neither_awaited_nor_left_running(children, eventually):
    arms = Commands({"a": f"{STUBBORN}; echo 2", "b": "echo 1"}, shell=True)
    assert (await select(arms, 1, budget=2)).selected == ["a"]
    assert eventually(lambda: children() == [])


@pytest.mark.asyncio
async def test_a_command_that_is_cut_short_may_clean_up_first(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(process, "GRACE", 30)
    script = "trap 'touch cleaned; exit' TERM; touch ready; while :; do sleep 0.02; done"
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(select, Commands({"a": script, "b": "echo 1"}, shell=True), 1)
        while not (tmp_path / "ready").exists():
            await anyio.sleep(0.01)
        tasks.cancel_scope.cancel()
    assert (tmp_path / "cleaned").exists()


def test_a_second_ctrl_c_ends_every_command_and_leaves_the_answer(children, eventually):
    words = ["run", "command", "--shell", "--arm", f"a={STUBBORN}; wait", "--arm", "b=echo 1"]
    with subprocess.Popen(
        [sys.executable, "-m", "bestk_framework", *words, "-k", "1", "--json"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    ) as run:
        eventually(children)
        run.send_signal(signal.SIGINT)
        assert b"A second Ctrl-C" in run.stderr.readline()
        assert children()
        run.send_signal(signal.SIGINT)
        out, err = run.communicate(timeout=60)
    assert (run.returncode, json.loads(out)["status"], err) == (130, "interrupted", b"")
    assert eventually(lambda: children() == [])
