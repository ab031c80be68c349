"""Waiting for a run from synchronous code, where Ctrl-C means "stop, and keep what we have"."""

from __future__ import annotations

import asyncio
import math
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial

import anyio

from ..results.result import Result
from .runner import Job


def wait_for(job: Job, signals: Sequence[signal.Signals]) -> tuple[Result, int | None]:
    """The job's result, and the signal that ended it, if one did."""
    job.on_waiting = partial(_say_waiting, job)
    with _stopping_on(job, signals) as caught:
        try:
            asyncio.get_running_loop()
        except RuntimeError:
            in_a_loop = False
        else:
            in_a_loop = True
        if in_a_loop:  # A notebook's, say: the run needs a loop, and so a thread, of its own.
            with ThreadPoolExecutor(1) as thread:
                result = thread.submit(anyio.run, job.carry_out).result()
        else:
            result = anyio.run(job.carry_out)
    return result, caught[0] if caught else None


def _say_waiting(job: Job, calls: int) -> None:
    failed = job.run and job.run.stopping == "failed"
    way = "The run has failed. Ctrl-C" if failed else "A second Ctrl-C"
    with suppress(OSError):
        print(
            f"Stopping once the calls under way have finished: {calls:,}. "
            f"{way} or SIGTERM ends them at once.",
            file=sys.stderr,
            flush=True,
        )


@contextmanager
def _stopping_on(job: Job, signals: Sequence[signal.Signals]) -> Iterator[list[int]]:
    caught: list[int] = []

    def handle(number: int, frame: object) -> None:
        run = job.run
        if run is None or run.result or len(caught) == 2:  # An arm may be blocking the loop.
            raise KeyboardInterrupt
        # Calls under way are paid for, and they are the slow ones, so the first signal waits.
        # After a hang-up nobody is there to send a second.
        waits = not (caught or run.stopping) and number in (signal.SIGINT, signal.SIGTERM)
        caught.append(number)
        run.control.stop(patience=math.inf if waits else 0.0)

    if threading.current_thread() is not threading.main_thread():
        signals = ()
    before = {number: signal.signal(number, handle) for number in signals}
    try:
        yield caught
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
