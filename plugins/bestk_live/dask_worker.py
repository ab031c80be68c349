"""What runs on a Dask worker."""

from __future__ import annotations

import asyncio
import contextvars
import inspect
import time
from collections.abc import Awaitable, Sequence
from functools import cached_property
from typing import Any

import distributed

from bestk_framework import BackendError, Draw, Exhausted, RetryAfter

from .shipping import Functions, unpack

#: A value or an exception for each draw, the seconds that they took, and how often the task had
#: been started before.
Drawn = tuple[list[Any], float, int]


class WorkerError(BackendError):
    """An arm's exception on a worker, as text: not every exception survives pickling."""


class Parcel(distributed.WorkerPlugin):
    """One run's arms. The scheduler gives it to every worker, also to those that join later."""

    def __init__(self, packed: bytes) -> None:
        self._packed = packed

    @cached_property
    def functions(self) -> Functions:
        """Unpacked by the first task, since a fault in a plugin's setup would stop the worker."""
        return unpack(self._packed)


def draw_batch(parcel: str, task: int, name: str, draws: Sequence[Draw]) -> Drawn:
    """Draws of one arm or of the judge, in order."""
    worker: Any = distributed.get_worker()
    function = worker.plugins[parcel].functions[name]
    earlier = distributed.utils.sync(worker.loop, _note_start, worker.scheduler, [parcel, task])
    answers: list[Any] = []
    started = time.perf_counter()
    with asyncio.Runner() as runner:
        for draw in draws:
            try:
                with draw:
                    answer = function()
                    if inspect.isawaitable(answer):
                        answer = runner.run(_awaited(answer), context=contextvars.copy_context())
                answers.append(answer)
            except (Exhausted, RetryAfter) as refusal:  # It holds for the later draws too.
                answers += [refusal] * (len(draws) - len(answers))
                break
            except (Exception, SystemExit) as error:
                answers.append(WorkerError(f"{type(error).__name__}: {error}"))
    return answers, time.perf_counter() - started, earlier


async def _note_start(scheduler: Any, keys: list[str | int]) -> int:
    """How often this task was started before. The scheduler knows of this start before any call.

    Dask's own count of a task's lost workers leaves out those that were closed in good order, and
    results that were lost before they were fetched.
    """
    earlier: int = await scheduler.get_metadata(keys=keys, default=0)
    await scheduler.set_metadata(keys=keys, value=earlier + 1)
    return earlier


async def _awaited(answer: Awaitable[Any]) -> Any:
    return await answer
