"""Waiting for a run from synchronous code, where Ctrl-C means "stop, and keep what we have"."""

from __future__ import annotations

import asyncio
import signal
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import anyio

from ..model.result import Result
from .runner import Job


def wait_for(job: Job, signals: Sequence[signal.Signals]) -> tuple[Result, int | None]:
    """The job's result, and the signal that ended it, if one did."""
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


@contextmanager
def _stopping_on(job: Job, signals: Sequence[signal.Signals]) -> Iterator[list[int]]:
    caught: list[int] = []

    def handle(number: int, frame: object) -> None:
        run = job.run
        if run is None or run.result or caught:  # Nothing to wind down, or asked twice.
            raise KeyboardInterrupt
        caught.append(number)
        run.stop()

    if threading.current_thread() is not threading.main_thread():
        signals = ()
    before = {number: signal.signal(number, handle) for number in signals}
    try:
        yield caught
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
