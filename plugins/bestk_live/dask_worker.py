"""What runs on a Dask worker."""

from __future__ import annotations

import asyncio
import contextvars
import inspect
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import ExitStack
from functools import cached_property, partial
from typing import Any

import anyio.from_thread
import distributed

from bestk_framework import BackendError, Draw, Exhausted, RetryAfter
from bestk_framework.plugin import batch_caller

from .shipping import Functions, unpack

#: A value or an exception for each draw, or one exception for the whole batch; the seconds that
#: they took; and how often the task had been started before.
Drawn = tuple[list[Any] | Exception, float, int]


class WorkerError(BackendError):
    """An arm's exception on a worker, as text: not every exception survives pickling."""


class Parcel(distributed.WorkerPlugin):
    """One run's arms. The scheduler gives it to every worker, also to those that join later."""

    def __init__(self, packed: bytes, resident: int | None = None) -> None:
        self._packed, self._resident = packed, resident

    def setup(self, worker: Any) -> None:
        """Arms that take batches stay loaded between tasks, so they share one event loop."""
        self._closing = ExitStack()
        portal = self._closing.enter_context(anyio.from_thread.start_blocking_portal())
        call = self._closing.enter_context(
            portal.wrap_async_context_manager(batch_caller(self._resident))
        )
        self.call_batch = partial(portal.call, call)

    async def teardown(self, worker: Any) -> None:
        await asyncio.to_thread(self._closing.close)

    @cached_property
    def functions(self) -> Functions:
        """Unpacked by the first task, since a fault in a plugin's setup would stop the worker."""
        return unpack(self._packed)


def draw_batch(parcel: str, task: int, name: str, draws: Sequence[Draw]) -> Drawn:
    """Draws of one arm or of the judge, in order."""
    worker: Any = distributed.get_worker()
    arms = worker.plugins[parcel]
    function = arms.functions[name]
    earlier = distributed.utils.sync(worker.loop, _note_start, worker.scheduler, [parcel, task])
    started = time.perf_counter()
    answers: list[Any] | Exception
    if not hasattr(function, "sample_batch"):
        answers = _one_by_one(function, draws)
    else:
        try:
            given = arms.call_batch(function, draws)
            answers = [_sendable(x) if isinstance(x, Exception) else x for x in given]
        except Exception as error:
            answers = _sendable(error)
    return answers, time.perf_counter() - started, earlier


def _one_by_one(function: Callable[[], Any], draws: Sequence[Draw]) -> list[Any]:
    answers: list[Any] = []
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
                answers.append(_sendable(error))
    return answers


def _sendable(error: BaseException) -> Exception:
    """bestk's own exceptions tell the run what to do, so they travel as they are."""
    if isinstance(error, Exception) and type(error).__module__ == BackendError.__module__:
        return error
    return WorkerError(f"{type(error).__name__}: {error}")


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
