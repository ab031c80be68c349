"""Functions as arms. A plain one is called in a thread."""

from __future__ import annotations

import contextvars
import inspect
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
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
        if inspect.iscoroutinefunction(self.function):
            return await self.function(*arguments)
        answer = await _call_in_thread(partial(self.function, *arguments))
        return await answer if inspect.isawaitable(answer) else answer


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


async def _call_in_thread(function: Callable[[], Any]) -> Any:
    """If this is cancelled, the call is abandoned.

    The thread is a daemon. Those of `anyio.to_thread` are not, so one call that never returns
    would keep the process alive after its run has ended.
    """
    import anyio.from_thread
    import anyio.lowlevel
    import sniffio

    outcome: Future[Any] = Future()
    done, loop, context = anyio.Event(), anyio.lowlevel.current_token(), contextvars.copy_context()
    context.run(sniffio.current_async_library_cvar.set, None)  # So it may start a loop of its own.

    def call() -> None:
        try:
            outcome.set_result(context.run(function))
        except BaseException as error:
            outcome.set_exception(error)
        with suppress(RuntimeError):  # The loop has ended, and nobody waits.
            anyio.from_thread.run_sync(done.set, token=loop)

    threading.Thread(target=call, name="bestk sample", daemon=True).start()
    await done.wait()
    return outcome.result()
