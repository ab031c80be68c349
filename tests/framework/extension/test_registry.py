import importlib.metadata

import pytest

from bestk_framework.extension import registry

RUN = ("run", "gaussian", "--means", "3,0", "-k", "1")
HEAD = """
import click
from bestk_framework import hookimpl
from bestk_framework.plugin import *
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Makes a module count as an installed plugin."""
    monkeypatch.syspath_prepend(tmp_path)

    def add(source):
        name = f"plugin_{tmp_path.name}"
        (tmp_path / f"{name}.py").write_text(HEAD + source)
        points = (*registry._installed(), importlib.metadata.EntryPoint(name, name, "bestk"))
        monkeypatch.setattr(registry, "_installed", lambda: points)
        return name

    return add


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import a_missing_package", "a_missing_package"),
        ("raise SystemExit(3)", "SystemExit"),
        ("@hookimpl\ndef bestk_backends(): return 1 / 0", "ZeroDivisionError"),
        ("@hookimpl\ndef bestk_backends(): return ['x']", "must give BackendSpec"),
        ("@hookimpl\ndef bestk_backend(): return []", "there is no hook bestk_backend;"),
    ],
)
def test_a_broken_plugin_is_named_and_the_others_work(bestk, install, source, cause):
    name = install(source)
    outcome = bestk(*RUN, "--json")
    assert (outcome.code, outcome.json["selected"]) == (0, ["0"])
    assert f"The plugin {name} could not be loaded" in outcome.err
    assert cause in outcome.err


def test_a_contested_name_is_refused_with_both_claimants_and_spoils_no_other(bestk, install):
    name = install(
        "@hookimpl\ndef bestk_algorithms():"
        " return [Algorithm(name='bilateral', run=None, guarantee='proven')]"
    )
    refused = bestk(*RUN, "--algorithm", "bilateral")
    assert refused.code == 2
    assert (
        f'Error: The algorithm "bilateral" is claimed by bestk_framework and {name}' in refused.err
    )
    assert bestk(*RUN).code == 0


def test_a_plugin_file_adds_a_command_and_an_option_to_the_help(bestk, tmp_path):
    (tmp_path / "extra.py").write_text(
        HEAD
        + """
@hookimpl
def bestk_commands():
    return [click.Command("hello", callback=lambda: click.echo("hi"))]

@hookimpl
def bestk_observers():
    option = click.Option(["--bell"], is_flag=True)
    return [ObserverSpec(name="bell", help="", create=lambda bell: None, params=[option])]
"""
    )
    assert bestk("--plugin", "extra.py", "hello").out == "hi\n"
    assert "--bell" in bestk("run", "gaussian", "--help", "--plugin=extra.py").out
    assert str(tmp_path / "extra.py") in bestk("plugins", "--plugin", "extra.py").out


def test_an_observer_cannot_take_an_option_of_the_core(bestk, install):
    install(
        "@hookimpl\ndef bestk_observers(): return [ObserverSpec("
        "name='greedy', help='', create=lambda: None, params=[click.Option(['--delta'])])]"
    )
    outcome = bestk(*RUN, "--delta", "0.01", "--json")
    assert outcome.json["delta"] == 0.01
    assert '"greedy" cannot have --delta' in outcome.err


def test_a_plugin_file_that_cannot_be_loaded_is_bad_input(bestk):
    outcome = bestk(*RUN, "--plugin", "absent.py")
    assert outcome.code == 2
    assert "absent.py could not be loaded" in outcome.err
