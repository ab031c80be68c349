"""Keeping at most so many arms loaded, and releasing each one however the run ends."""

from __future__ import annotations

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, nullcontext

import anyio
import attrs
from anyio.abc import TaskGroup

from ..model.arms import Arm
from ..model.errors import LoadError
from ..model.events import describe
from .attempts import as_failure
from .batches import BatchedArm


@attrs.define(eq=False)
class _Resident:
    users: int = 0
    error: Exception | None = None
    ready: anyio.Event = attrs.Factory(anyio.Event)
    leave: anyio.Event = attrs.Factory(anyio.Event)
    gone: anyio.Event = attrs.Factory(anyio.Event)


class Loader:
    """Arms are loaded one at a time, in the order asked for. To cancel `tasks` releases them all.

    An arm with no `load` takes a place like any other: its server may be the one that loads it.
    An arm for which `is_wanted` is false is the first to make room.
    """

    def __init__(
        self,
        tasks: TaskGroup,
        most: int | None,
        is_wanted: Callable[[str], bool] = lambda name: True,
        is_closing: Callable[[], bool] = lambda: False,
    ) -> None:
        self._tasks, self._most = tasks, most
        self._is_wanted, self._is_closing = is_wanted, is_closing
        #: By name, the least recently used first.
        self._residents: dict[str, _Resident] = {}
        self._turn, self._idled = anyio.Lock(), anyio.Event()
        self.warnings: list[str] = []
        tasks.start_soon(self._release_when_cancelled)

    def __contains__(self, name: str) -> bool:
        return name in self._residents and self._residents[name].ready.is_set()

    @asynccontextmanager
    async def holding(self, arm: Arm) -> AsyncIterator[None]:
        """The arm is loaded meanwhile, unless the run is closing. Raises `LoadError`."""
        if arm.name not in self:
            async with self._turn:
                if arm.name not in self:
                    await self._load(arm)
        if resident := self._residents.pop(arm.name, None):
            self._residents[arm.name] = resident
        resident = resident or _Resident()
        resident.users += 1
        try:
            yield
        finally:
            resident.users -= 1
            self._idled.set()
            self._idled = anyio.Event()

    async def _load(self, arm: Arm) -> None:
        residents = self._residents
        while len(residents) == self._most:
            if idle := [name for name, resident in residents.items() if not resident.users]:
                leaving = residents.pop(min(idle, key=self._is_wanted))
                leaving.leave.set()
                await leaving.gone.wait()
            else:
                await self._idled.wait()
        if self._is_closing():
            return
        residents[arm.name] = resident = _Resident()
        self._tasks.start_soon(self._keep, arm, resident)
        await resident.ready.wait()
        if resident.error:
            raise LoadError(f'Arm "{arm.name}" could not be loaded: {describe(resident.error)}')

    async def _keep(self, arm: Arm, resident: _Resident) -> None:
        """A context manager must be left by the task that entered it, so each has its own."""
        try:
            with anyio.CancelScope() as scope:
                async with arm.loaded() if isinstance(arm, BatchedArm) else nullcontext():
                    scope.shield = True
                    resident.ready.set()
                    await resident.leave.wait()
                    while resident.users:
                        await self._idled.wait()
        except (Exception, SystemExit) as error:
            resident.error = as_failure(error)
            if resident.ready.is_set():
                self.warnings.append(f'Arm "{arm.name}" failed to unload: {describe(error)}')
            else:
                del self._residents[arm.name]
        finally:
            resident.ready.set()
            resident.gone.set()

    async def _release_when_cancelled(self) -> None:
        try:
            await anyio.sleep_forever()
        finally:
            for resident in self._residents.values():
                resident.leave.set()
