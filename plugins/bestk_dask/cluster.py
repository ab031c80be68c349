"""Reaching a Dask cluster, or starting one on this machine."""

from __future__ import annotations

import asyncio
import logging
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from bestk_framework import BackendError, InputError

#: How long a scheduler has to answer, in seconds.
PATIENCE = 10.0


@contextmanager
def connect(address: str) -> Iterator[Any]:
    """A `distributed.Client` of the scheduler at `address`, closed at the end.

    For "local", of a new cluster on loopback with one single-threaded process a core.
    It blocks: inside an event loop, enter it from a thread.
    """
    distributed = require_dask()
    with ExitStack() as stack:
        if address == "local":
            with _deaf_to_ctrl_c():
                cluster = stack.enter_context(_local_cluster(distributed))
            client = distributed.Client(cluster, set_as_default=False)
        else:
            # Faults reach the caller as errors. Dask would also log each with a traceback.
            stack.enter_context(distributed.utils.silence_logging_cmgr(logging.CRITICAL))
            client = _remote_client(distributed, address)
        stack.callback(client.close)
        yield client


def require_dask() -> Any:
    """The `distributed` module, or an `InputError` that says how to install it."""
    try:
        import distributed
    except ImportError:
        raise InputError(
            'Dask is not installed. In a clone of bestk, run: pip install ".[dask]"'
        ) from None
    return distributed


@contextmanager
def _deaf_to_ctrl_c() -> Iterator[None]:
    """Threads started here, and the processes that they start later, never get SIGINT.

    A terminal sends Ctrl-C to the workers too, but it is for the run, which closes them in order.
    """
    if sys.platform == "win32":
        yield
        return
    from multiprocessing import resource_tracker

    resource_tracker.ensure_running()  # Whichever thread starts it has the signal unblocked.
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _local_cluster(distributed: Any) -> Any:
    try:
        return distributed.LocalCluster(
            host="127.0.0.1",
            threads_per_worker=1,
            dashboard_address=None,
            # Even with no dashboard, a scheduler would take port 8787 for its health checks.
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            silence_logs=logging.CRITICAL,
            # What a worker prints must not mix with the result on standard output.
            preload=["import os\nos.dup2(2, 1)\n"],
        )
    except RuntimeError as error:
        raise BackendError(
            f"The local Dask cluster did not start: {error} A script that starts one needs "
            'the guard `if __name__ == "__main__":`.'
        ) from error


def _remote_client(distributed: Any, address: str) -> Any:
    way_out = 'Give a running scheduler\'s address, as in tcp://127.0.0.1:8786, or "local".'
    if ":" not in address:
        raise InputError(f'"{address}" is not the address of a Dask scheduler. {way_out}')

    # A Client that fails to connect prints a traceback when it is collected, so knock first.
    async def knock() -> None:
        security = distributed.Security().get_connection_args("client")
        async with distributed.rpc(
            address, timeout=PATIENCE, connection_args=security
        ) as scheduler:
            await scheduler.identity()

    try:
        asyncio.run(asyncio.wait_for(knock(), PATIENCE))
        return distributed.Client(address, timeout=PATIENCE, set_as_default=False)
    except ValueError as error:
        raise InputError(f'"{address}" is not a Dask address ({error}). {way_out}') from error
    except OSError as error:
        raise InputError(
            f"No Dask scheduler answered at {address} within {PATIENCE:g} s. {way_out}"
        ) from error
