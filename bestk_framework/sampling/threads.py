"""Calling a plain function from the event loop."""

from __future__ import annotations

import contextvars
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

import anyio
import anyio.from_thread
import anyio.lowlevel
import sniffio


async def call_in_thread(function: Callable[[], Any]) -> Any:
    """If this is cancelled, the call is abandoned.

    The thread is a daemon. Those of `anyio.to_thread` are not, so one call that never returns
    would keep the process alive after its run has ended.
    """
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
