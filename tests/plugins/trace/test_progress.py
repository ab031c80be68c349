import builtins

import pytest

from bestk_framework import Event, select_sync
from bestk_framework.plugin import Settings
from bestk_trace import ties

ARMS = """
import os, signal
from bestk_framework import current_draw

async def toss():
    if (current_draw().arm, current_draw().slot) == ("a", 2600):
        os.kill(os.getpid(), signal.SIGINT)
    return current_draw().slot % 2

arms = {"a": toss, "b": toss}
"""


@pytest.mark.parametrize("more", [("--scale", "0:1"), ("--no-progress",)])
def test_a_tie_with_no_limit_is_warned_of_once_when_piped(bestk, tmp_path, monkeypatch, more):
    monkeypatch.setattr(ties, "PATIENCE", 0)
    module = f"tie{len(more)}"  # Python imports each name once.
    (tmp_path / f"{module}.py").write_text(ARMS)
    outcome = bestk("run", "python", f"{module}:arms", "-k", 1, *more, "--json")
    assert outcome.json["status"] == "interrupted"
    assert outcome.err.count("Give --epsilon") == 1


@pytest.mark.parametrize(
    ("settings", "started", "epsilon", "warns"),
    [
        ({}, {}, 0.02, True),
        ({}, {}, 0.03, False),
        ({"by": "wins"}, {}, 0.03, True),
        ({"budget": 10**9}, {}, 0.02, False),
        ({"epsilon": 0.001}, {}, 0.02, False),
        ({}, {"cases": 10**6}, 0.02, False),
        ({}, {"people": 500}, 0.02, False),
    ],
)
def test_only_a_tiny_tolerance_in_a_run_without_an_end_is_warned_of(
    capsys, monkeypatch, settings, started, epsilon, warns
):
    monkeypatch.setattr(ties, "PATIENCE", 0)
    chosen, _ = Settings.from_options({"k": 1, "scale": "0:1", **settings})
    warning = ties.TieWarning()
    warning.on_event(Event("run_started", {"settings": chosen.to_dict(), **started}))
    warning.on_event(Event("heartbeat", {"samples": 500, "open": 2, "epsilon": epsilon}))
    assert ("--epsilon" in capsys.readouterr().err) == warns


def test_a_tie_for_an_order_is_warned_of_when_no_arm_is_open(capsys, monkeypatch):
    monkeypatch.setattr(ties, "PATIENCE", 0)
    warning = ties.TieWarning()
    warning.on_event(Event("run_started", {"settings": Settings(k=2, order=True).to_dict()}))
    warning.on_event(Event("heartbeat", {"samples": 4000, "open": 0, "epsilon": 0.1}))
    assert "--epsilon" in capsys.readouterr().err


def test_a_notebook_gets_a_line_that_is_written_over(coins, capsys, monkeypatch):
    kernel = type("ZMQInteractiveShell", (), {})
    monkeypatch.setattr(builtins, "get_ipython", kernel, raising=False)
    result = select_sync(coins(0.8, 0.3), 1, scale="0:1", progress=True)
    _, first, *_, last = capsys.readouterr().err.split("\r")
    assert "of 2 arms settled" in first
    assert last.startswith(f"{result.samples:,} samples · ended: certified")
    assert len(last) > len(first)


def test_the_line_gives_the_money_beside_the_samples(coins, capsys, monkeypatch):
    monkeypatch.setattr(builtins, "get_ipython", type("ZMQInteractiveShell", (), {}), raising=False)
    select_sync(coins(0.5, 0.5), 1, cost=0.25, max_cost=10, progress=True)
    assert "40 samples · cost 10 of 10 · ended: budget" in capsys.readouterr().err
