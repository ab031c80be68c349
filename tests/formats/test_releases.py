"""Everything that a program could use of a release is still there.

`release-1.json` is what `interface()` gave at commit d4064da, and `release-2.json` at 5007131.
They are never made again: a new release adds its own.
"""

import importlib
import inspect
import json
import re
from contextlib import asynccontextmanager
from pathlib import Path

import attrs
import click
import pytest

from bestk_framework import hookimpl, select_sync
from bestk_framework.cli.main import bestk
from bestk_framework.plugin import ArmSet, Registry, Run
from bestk_gaussian import Gaussian

RELEASES = sorted(Path(__file__).parent.glob("release-*.json"))
MODULES = [f"bestk_framework{part}" for part in ("", ".plugin", ".cli", ".complexity", ".testing")]
MODULES += ["bestk_gaussian", "bestk_live", "bestk_replay"]
#: Of these, only the functions and the classes themselves are held to, not the classes' members.
KIT = [f"bestk_kit.{part}" for part in ("cluster", "counter_rng", "pac", "sessions", "tables")]
#: Of a `Run`, the release gave backends these, and called the rest the core's.
RUN = ("names", "settings", "noise", "journal", "result", "stopping", "standings", "stop")


def parameters(function):
    """For each parameter: its position, if it has one, and whether it must be given."""
    try:
        found = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return {}
    return {
        p.name: [place if p.kind == p.POSITIONAL_OR_KEYWORD else None, p.default is p.empty]
        for place, p in enumerate(found)
        if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)
    }


def names():
    for module in map(importlib.import_module, MODULES):
        for name in module.__all__:
            thing, path = getattr(module, name), f"{module.__name__}.{name}"
            own = getattr(thing, "__module__", "").startswith("bestk_")
            yield path, parameters(thing) if own and name != "Run" else {}
            if own and inspect.isclass(thing):
                for member in RUN if name == "Run" else _members(thing):
                    method = getattr(thing, member, None)
                    yield f"{path}.{member}", parameters(method) if callable(method) else {}


def kit_names():
    for path in KIT:
        module = importlib.import_module(path)
        for name, thing in vars(module).items():
            own = getattr(thing, "__module__", None) == module.__name__ and name[0] != "_"
            if own or name in getattr(module, "__all__", ()):
                yield f"{path}.{name}", parameters(thing) if inspect.isfunction(thing) else {}


def _members(cls):
    classes = [base for base in cls.__mro__ if base.__module__.startswith("bestk_")]
    members = {name for base in classes for name in vars(base)}
    members |= set(attrs.fields_dict(cls) if attrs.has(cls) else ())
    return sorted(name for name in members if not name.startswith("_"))


def flags(command, context):
    yield context.command_path
    for param in command.params:
        yield from (f"{context.command_path} {flag}" for flag in param.opts + param.secondary_opts)
    for name in command.list_commands(context) if isinstance(command, click.Group) else ():
        inner = command.get_command(context, name)
        yield from flags(inner, click.Context(inner, context, name))


def routes():
    folder = Path(importlib.import_module("bestk_raters").__file__).parent
    source = "".join(file.read_text("utf-8") for file in folder.rglob("*.py"))
    for path, methods in re.findall(
        r'Route\(\s*"([^"]+)",[^,)]+(?:,\s*methods=(\[.*?\]))?', source
    ):
        yield from (f"{method} {path}" for method in json.loads(methods or '["GET"]'))


def hooks():
    called = []
    kinds = ["algorithms", "backends", "commands", "observers", "subroutines"]
    plugin = {f"bestk_{kind}": hookimpl(lambda _, kind=kind: called.append(kind)) for kind in kinds}
    Registry([type("Plugin", (), plugin)()])
    return [f"bestk_{kind}" for kind in called]


def interface():
    registry = Registry()
    with click.Context(bestk, info_name="bestk", obj=registry) as context:
        command_line = sorted(flags(bestk, context))
    result = select_sync(Gaussian([3, 0]), 1, order=True).to_dict()
    arm = select_sync(Gaussian([3, 0]), versus=result["selected"][0]).to_dict()["arms"][1]
    return {
        "names": dict(names()) | dict(kit_names()),
        "flags": command_line,
        "routes": sorted(routes()),
        "registered": sorted(f"{entry.kind} {entry.name}" for entry in registry.entries),
        "hooks": sorted(hooks()),
        "result": [*result, *(f"arms.{key}" for key in result["arms"][0] | arm)],
    }


@pytest.fixture(scope="module")
def today():
    return interface()


@pytest.fixture(scope="module", params=RELEASES, ids=lambda path: path.stem)
def released(request):
    return json.loads(request.param.read_text("utf-8"))


@pytest.mark.parametrize("kind", ["names", "flags", "routes", "registered", "hooks", "result"])
def test_nothing_released_is_gone(today, released, kind):
    assert [item for item in released.get(kind, ()) if item not in today[kind]] == []


def test_every_released_call_still_binds(today, released):
    for name, before in released["names"].items():
        now = today["names"][name]
        for parameter, (place, _) in before.items():
            assert parameter in now, f"{name} has lost {parameter}"
            assert place in (None, now[parameter][0]), f"{name} has moved {parameter}"
        for parameter, (_, required) in now.items():
            assert not required or before.get(parameter, [0, False])[1], f"{name}: {parameter}"


def test_a_backend_still_gets_what_a_run_offered(tmp_path):
    runs = []

    @asynccontextmanager
    async def attend(run):
        runs.append(run)
        assert (run.result, run.standings().status) == (None, "running")
        assert run.journal.names == list(run.names) == ["a", "b"]
        run.stop()
        yield

    arms = [type("Arm", (), {"name": name, "sample": None}) for name in "ab"]
    result = select_sync(ArmSet(arms, attend=attend), 1, sigma=2, journal=tmp_path / "j")
    (run,) = runs
    assert isinstance(run, Run)
    assert (run.result, run.stopping) == (result, "interrupted")
    assert (run.settings.k, run.noise.sigma) == (1, 2)
