"""Functions as arms. A plain one is called in a thread."""

from __future__ import annotations

import contextvars
import inspect
import threading
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future
from contextlib import (
    AbstractAsyncContextManager,
    AbstractContextManager,
    AsyncExitStack,
    asynccontextmanager,
    suppress,
)
from functools import partial
from typing import Any

import attrs

from ..model.arms import Draw, current_draw


@attrs.frozen
class FunctionArm:
    name: str
    function: Callable[..., Any]
    #: What the function is called with. Without this, it is called with nothing.
    arguments: Callable[[Draw], tuple[Any, ...]] | None = None

    async def sample(self) -> Any:
        arguments = self.arguments(current_draw()) if self.arguments else ()
        return await call(self.function, *arguments)


async def call(function: Callable[..., Any], *arguments: Any) -> Any:
    """What a plain or an async function returns."""
    if inspect.iscoroutinefunction(function):
        return await function(*arguments)
    answer = await _call_in_thread(partial(function, *arguments), contextvars.copy_context())
    return await answer if inspect.isawaitable(answer) else answer


@asynccontextmanager
async def entered(manager: Any) -> AsyncIterator[list[Any]]:
    """Inside a plain or an async context manager, with its value in a list that is then emptied.

    A thread cannot be stopped, so a plain one is waited for, and left, even if this is cancelled.
    """
    import anyio

    if inspect.iscoroutine(manager):
        manager = await manager
    held: list[Any] = []
    context = contextvars.copy_context()

    async def in_thread(method: Callable[..., Any], *arguments: Any) -> Any:
        with anyio.CancelScope(shield=True):
            return await _call_in_thread(partial(method, *arguments), context)

    async with AsyncExitStack() as stack:
        if isinstance(manager, AbstractAsyncContextManager):
            held.append(await stack.enter_async_context(manager))
        elif isinstance(manager, AbstractContextManager):
            held.append(await in_thread(manager.__enter__))
            stack.push_async_callback(in_thread, manager.__exit__, None, None, None)
        else:
            raise TypeError(
                f"load must give a context manager, not {type(manager).__name__}. Write it with "
                "@contextlib.contextmanager, or return contextlib.nullcontext(model)."
            )
        stack.callback(held.clear)  # Or leaving could not free the value's memory.
        yield held


def case_arguments(function: Callable[..., Any], draw: Draw) -> tuple[Any, ...]:
    """What an arm's function is called with: the case, if there is one and it takes one."""
    return (draw.case,) if draw.case_index is not None and takes(function, 1) else ()


def duel_arguments(function: Callable[..., Any], draw: Draw) -> tuple[Any, ...]:
    """What a judge is called with: the two names, and the case as for an arm."""
    case = (draw.case,) if draw.case_index is not None and takes(function, 3) else ()
    return draw.arm, draw.rival, *case


def takes(function: Callable[..., Any], count: int) -> bool:
    """Whether the function can be called with this many arguments, for all that we can tell."""
    try:
        inspect.signature(function).bind(*range(count))
    except TypeError:
        return False
    except ValueError:  # Some built-in functions have no signature.
        pass
    return True


async def _call_in_thread(function: Callable[[], Any], context: contextvars.Context) -> Any:
    """If this is cancelled, the call is abandoned.

    The thread is a daemon. Those of `anyio.to_thread` are not, so one call that never returns
    would keep the process alive after its run has ended.
    """
    import anyio.from_thread
    import anyio.lowlevel
    import sniffio

    outcome: Future[Any] = Future()
    done, loop = anyio.Event(), anyio.lowlevel.current_token()
    context.run(sniffio.current_async_library_cvar.set, None)  # So it may start a loop of its own.

    # The thread may linger, and must not keep the arguments alive: one may be a whole model.
    unmade = [function]

    def run() -> None:
        try:
            outcome.set_result(context.run(unmade.pop()))
        except BaseException as error:
            outcome.set_exception(error)
        with suppress(RuntimeError):  # The loop has ended, and nobody waits.
            anyio.from_thread.run_sync(done.set, token=loop)

    threading.Thread(target=run, name="bestk sample", daemon=True).start()
    await done.wait()
    return outcome.result()
