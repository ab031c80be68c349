"""The contract of an observer."""

from __future__ import annotations

import copy
import inspect
import random
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import attrs

from ..engine.selection import select_sync
from ..model.arms import current_draw
from ..model.errors import SampleError
from ..model.events import Event, Observer, describe
from ..model.noise import Bounded
from ..sampling.duels import Duels

_NAMES = ("plain", "<b>&\"'[/x]{0}%s", "=1+1 Ünïcode 評価\n")


def check_observer(create: Callable[[], Observer]) -> None:
    """Show a new observer from `create()` each kind of run and question, certified to failed.

    It must neither raise nor change an event, whatever the arms are called, and must let events
    and fields that it does not know pass.
    """

    def coin(chance: float) -> Callable[[], Any]:
        async def toss() -> float:
            return float(random.Random(current_draw().seed).random() < chance)

        return toss

    async def broken() -> float:
        raise OSError("this arm fails on purpose")

    async def off_scale() -> float:
        return 7.0

    async def next_wins(first: str, second: str) -> float:
        return float(_NAMES[_NAMES.index(first) - 1] == second)

    arms = dict(zip(_NAMES, map(coin, (0.95, 0.4, 0.05)), strict=True))
    runs: dict[str, dict[str, Any]] = {
        "a certified run": {},
        "a minimising run with drift": {"minimize": True, "drift": True},
        "a run that ends on its budget": {"budget": 3, "noise": None},
        "a run that selects every arm": {"k": 3},
        "a run on a list of cases": {"cases": range(30)},
        "a run by wins, with no noise model": {"by": "wins", "noise": None},
        "a run that asks for an order": {"k": 3, "order": True, "cases": range(30)},
        "a run in which no arm beats the one to beat": {"k": None, "versus": _NAMES[0]},
        "a run of duels that ends in a cycle": {"arms": Duels(_NAMES, next_wins), "noise": None},
        "a failed run": {"arms": arms | {"broken": broken}, "retries": 0},
        "a run with a bad sample": {"arms": arms | {"off": off_scale}},
    }
    for story, options in runs.items():
        watch = _Watch(create())
        with suppress(SampleError):
            usual: dict[str, Any] = {"arms": arms, "k": 1, "noise": Bounded(0, 1), "budget": 2000}
            select_sync(**usual | options, observers=[watch])
        assert not watch.faults, f"In {story}, the observer {watch.faults[0]}"


@attrs.define
class _Watch:
    observer: Observer
    faults: list[str] = attrs.Factory(list)

    def on_event(self, event: Event) -> None:
        if event.name == "run_finished":
            self.on_event(Event("an_event_of_a_later_release", {"anything": [1, None]}))
        before = copy.deepcopy(event)
        if inspect.iscoroutinefunction(self.observer.on_event):
            self.faults.append("has an async on_event(), which would never be awaited.")
            return
        try:
            self.observer.on_event(event)
        except Exception as error:
            self.faults.append(f"raised on {event.name}: {describe(error)}")
        if event != before:
            self.faults.append(f"changed the event {event.name}, which others also see.")
