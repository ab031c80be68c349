import gc
import itertools
import json
import random
from pathlib import Path

import attrs
import pytest

from bestk_framework import current_draw
from bestk_framework.cli.main import main

ROOT = Path(__file__).parent.parent


def pytest_collection_modifyitems(items):
    for item in items:
        folders = item.path.relative_to(ROOT).parts
        starts_something = "browser" in item.fixturenames or "dask" in item.path.name
        if starts_something or "examples" in folders or "benchmark" in item.name:
            item.add_marker(pytest.mark.slow)
    # Otherwise each full collection of garbage walks every module and test again.
    gc.freeze()


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public ratings files, which is not part of the project."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public ratings files are not beside this checkout")
    return folder


@attrs.frozen
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def bestk(capsys, tmp_path, monkeypatch):
    """Runs the command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("BESTK_TRACEBACK", raising=False)

    def run(*words):
        code = main([str(word) for word in words])
        return Outcome(code, *capsys.readouterr())

    return run


@attrs.define
class Coin:
    """A Bernoulli arm whose tosses depend only on the draw. It remembers the slots asked of it."""

    name: str
    chance: float
    wait: object = None
    slots: list = attrs.Factory(list)

    def toss(self, seed):
        return float(random.Random(seed).random() < self.chance)

    async def sample(self):
        draw = current_draw()
        self.slots.append(draw.slot)
        value = self.toss(draw.seed)
        if self.wait:
            await self.wait(self, value)
        return value


@pytest.fixture(scope="session")
def coins():
    """Makes coins named a, b, …. `wait(coin, value)` is awaited before each answer."""

    def make(*chances, wait=None):
        return [Coin(chr(ord("a") + i), chance, wait) for i, chance in enumerate(chances)]

    return make


class Log(list):
    def on_event(self, event):
        self.append(event)

    def named(self, name):
        return [event.fields for event in self if event.name == name]


@pytest.fixture
def event_log():
    """An observer that keeps what it is told."""
    return Log()


@pytest.fixture(autouse=True)
def _drawn_seeds(monkeypatch):
    """Within a test, the runs that draw their seed get 0, 1, 2 and so on."""
    monkeypatch.setattr("bestk_framework.engine.opening.draw_seed", itertools.count().__next__)
