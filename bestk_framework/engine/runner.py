"""Carrying out a run in an event loop: backend, journal, workers and a clean end."""

from __future__ import annotations

import math
import os
import sqlite3
import time
from collections.abc import AsyncIterator, Callable, Iterable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, nullcontext, suppress
from functools import partial
from typing import Any

import anyio
import attrs
from anyio.abc import TaskGroup

from ..extension.registry import Registry
from ..model.errors import BackendError, InputError, SampleError
from ..model.events import Observer
from ..model.settings import Settings
from ..model.vocabulary import Status
from ..results.result import Result
from ..sampling.backend import ArmSet, Backend
from ..sampling.desk import Desk, DeskSource
from ..sampling.lists import ListSimulator
from ..sampling.people import PeopleSource, RowDesk
from ..sampling.pool import Pool
from ..sampling.row_pool import RowPool
from ..sampling.simulated import SimulatedSource
from ..sampling.source import RunTerms, Source
from ..storage.journal import Journal
from .execution import Execution
from .opening import Opening
from .resuming import bind, kind_of, resumed

#: How often a run looks for a stop and commits what has arrived, in seconds.
TICK = 0.05
#: How often it tells the observers and the journal how far it is.
HEARTBEAT = 0.25


@attrs.define(kw_only=True)
class Job:
    """A run that is yet to start."""

    backend: Backend
    settings: Settings
    registry: Registry
    opening: Opening = attrs.Factory(Opening)
    observers: Iterable[Observer] = ()
    #: The values of the options that observers' plugins add.
    observer_options: Mapping[str, Any] = attrs.Factory(dict)
    journal: str | os.PathLike[str] | None = None
    #: How `bestk resume` can make the backend again.
    recipe: Mapping[str, Any] | None = None
    #: Gets the result as soon as there is one, which may be long before the backend closes.
    on_result: Callable[[Result], object] | None = None
    #: Is told how many calls are under way, when a stop begins to wait for them.
    on_waiting: Callable[[int], object] | None = None
    #: Gets the arms' names before anything is drawn or stored, and may refuse them.
    check: Callable[[Sequence[str]], object] | None = None
    run: Execution | None = attrs.field(default=None, init=False)

    async def carry_out(self) -> Result:
        observers = [*self.observers, *self._plugin_observers()]
        for observer in observers:
            if not callable(getattr(observer, "on_event", None)):
                raise InputError(f"{observer!r} is no observer: it needs an on_event() method.")
        async with _ungrouped(), AsyncExitStack() as stack:
            arm_set = await stack.enter_async_context(self.backend.open(self.settings))
            if self.check:
                self.check(arm_set.names)
            journal, path = None, self.journal or arm_set.journal
            open_run = partial(self.opening.prepare, self.settings, arm_set, self.registry)
            if not (path and os.path.exists(path)):  # A run that is refused leaves no file.
                arm_set, prepared = open_run(None)
            if path:
                journal = stack.enter_context(Journal(path, create=True))
                journal.lock()
                arm_set, prepared = open_run(journal)
            workers = anyio.create_task_group()
            with journal.transaction() if journal else nullcontext():  # None lacks standings.
                if journal:
                    bind(journal, prepared, arm_set, kind_of(arm_set), self.recipe)
                    prepared = resumed(journal, prepared)
                source = partial(_source, arm_set, workers)
                run = Execution(prepared, arm_set, journal, source, observers)
                if journal and journal.get("standings") is None:
                    run.save()
            if arm_set.attend:
                await stack.enter_async_context(arm_set.attend(run))
            self.run = run
            run.start(self.recipe)
            result = await _supervise(run, workers, self.on_waiting)
            if self.on_result:
                self.on_result(result)
        if isinstance(error := run.control.error, SampleError):
            error.result = result
            raise error
        return result

    def _plugin_observers(self) -> list[Observer]:
        options = dict(self.observer_options)
        specs = self.registry.all("observer").values()
        known = {param.name for spec in specs for param in spec.params}
        if unknown := sorted(options.keys() - known):
            known |= {*attrs.fields_dict(Settings), *self.registry.question_keywords()}
            names = sorted(
                map(str, known - {"question_options"} | {"scale", "sigma", "journal", "known"})
            )
            raise InputError(f'There is no option "{unknown[0]}". Known: {", ".join(names)}.')
        made = (
            spec.create(**{p.name: options[p.name] for p in spec.params if p.name in options})
            for spec in specs
        )
        return [observer for observer in made if observer is not None]


def _source(arm_set: ArmSet, workers: TaskGroup, terms: RunTerms) -> Source:
    if arm_set.simulator:
        if terms.slot_map.cases is None:
            return SimulatedSource(terms, arm_set.simulator)
        return SimulatedSource(terms, ListSimulator(arm_set.simulator, terms.slot_map))
    if isinstance(arm_set.desk, RowDesk):
        return PeopleSource(terms, arm_set.desk)
    if isinstance(arm_set.desk, Desk):
        return DeskSource(terms, arm_set.desk)
    judge = arm_set.judge
    arm_of = arm_set.arms.__getitem__ if judge is None else lambda pair: judge
    return (RowPool if terms.together else Pool)(terms, arm_of, workers)


async def _supervise(
    run: Execution, workers: TaskGroup, on_waiting: Callable[[int], object] | None
) -> Result:
    """However the run ends, its samples and standings reach the journal and the observers."""
    ending: Status = "interrupted"
    try:
        async with workers:
            workers.start_soon(_tick, run, on_waiting)
            ending = await run.solve()
            await run.source.wind_down()
            workers.cancel_scope.cancel()
    except BaseException as error:
        with suppress(sqlite3.Error):  # The first fault is the one to report.
            run.source.close()
            run.finish("failed" if isinstance(error, Exception) else "interrupted")
        raise
    run.source.close()
    return run.finish(ending)


async def _tick(run: Execution, on_waiting: Callable[[int], object] | None) -> None:
    """A replay never yields, so the journal's standings do not fall back while it lasts."""
    due, control = 0.0, run.control
    while True:
        await anyio.sleep(TICK)
        run.source.commit()
        if control.stopping or control.ended:
            run.source.notify()
        patient = control.stopping and math.isinf(control.patience)
        if on_waiting and patient and (calls := run.source.under_way()):
            on_waiting(calls)
            on_waiting = None
        if (now := time.monotonic()) >= due:
            run.heartbeat()
            run.save()
            # With very many arms this is slow: it may take a twentieth of the time.
            due = now + max(HEARTBEAT, 20 * (time.monotonic() - now))


@asynccontextmanager
async def _ungrouped() -> AsyncIterator[None]:
    """Callers catch the error itself, not the task groups that it came through."""
    try:
        yield
    except (BaseExceptionGroup, sqlite3.Error) as caught:
        error: BaseException = caught
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, sqlite3.Error):
            raise BackendError(f"The journal could not be read or written: {error}.") from error
        raise error from error.__cause__
