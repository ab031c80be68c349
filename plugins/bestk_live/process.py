"""Running one command in a process group of its own, of which nothing is left afterwards."""

from __future__ import annotations

import os
import selectors
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import IO

import anyio
import anyio.to_thread
import attrs

#: A command that is cut short has this many seconds between SIGTERM and SIGKILL.
GRACE = 1.0
#: How much is kept of the end of each stream, in bytes, and how much more for a line of input.
TAIL, LINE = 1 << 16, 1 << 10
#: More than a pipe holds, so one read empties it.
_CHUNK = 1 << 20
_POLL = 0.01


@attrs.frozen
class Outcome:
    #: The exit status, or minus the number of the signal that ended it.
    status: int
    seconds: float
    output: str
    errors: str
    #: Whether a process of its group outlived it.
    left_behind: bool


async def execute(
    words: Sequence[str],
    environment: Mapping[str, str],
    *,
    keep_output: bool,
    lines: Sequence[str] = (),
) -> Outcome:
    """Run a command to its end, with `lines` as its input. If this is cancelled, it is ended."""
    group = _Group(words, environment, keep_output, lines)
    try:
        # In a thread, so that the clock does not count the event loop's other work.
        return await anyio.to_thread.run_sync(
            group.run, abandon_on_cancel=True, limiter=anyio.CapacityLimiter(1)
        )
    finally:
        await group.end()


class _Group:
    def __init__(
        self,
        words: Sequence[str],
        environment: Mapping[str, str],
        keep_output: bool,
        lines: Sequence[str],
    ) -> None:
        self._words = words
        self._environment = environment
        self._keep_output = keep_output
        self._lines = lines
        self._starting = threading.Lock()
        self._ended = False
        self._process: subprocess.Popen[bytes] | None = None

    def run(self) -> Outcome:
        with self._starting, self._input() as stdin:
            if self._ended:
                raise ChildProcessError("cancelled before it started")
            started = time.perf_counter()
            self._process = process = subprocess.Popen(
                self._words,
                env=self._environment,
                stdin=stdin,
                stdout=subprocess.PIPE if self._keep_output else subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                start_new_session=True,
            )
        with process:
            output, errors = _tails(process, TAIL + LINE * len(self._lines))
            status, seconds = process.wait(), time.perf_counter() - started
            return Outcome(status, seconds, output, errors, left_behind=_signal(process, 0))

    def _input(self) -> IO[bytes]:
        """A file, since a pipe would fill up if the command printed before it had read all."""
        file = tempfile.TemporaryFile() if self._lines else open(os.devnull, "r+b")  # noqa: SIM115
        file.writelines(os.fsencode(f"{line}\n") for line in self._lines)
        file.seek(0)
        return file

    async def end(self) -> None:
        with self._starting:
            self._ended = True
        if (process := self._process) is None:
            return
        try:
            if process.returncode is None:
                _signal(process, signal.SIGTERM)
                with anyio.move_on_after(GRACE, shield=True):
                    while _signal(process, 0):
                        await anyio.sleep(_POLL)
        finally:
            _signal(process, signal.SIGKILL)


def _signal(leader: subprocess.Popen[bytes], number: int) -> bool:
    """Signal a process group, and say whether anything was left of it."""
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader.pid, number)
        return True
    return False


def _tails(process: subprocess.Popen[bytes], size: int) -> list[str]:
    """The ends of standard output and error. A child left behind may hold them open for ever."""
    streams = process.stdout, process.stderr
    tails = [b"", b""]
    with selectors.DefaultSelector() as selector:
        for index, stream in enumerate(streams):
            if stream:
                selector.register(stream, selectors.EVENT_READ, index)
        running = True
        while running and selector.get_map():
            running = process.poll() is None
            for key, _ in selector.select(_POLL if running else 0):
                if chunk := os.read(key.fd, _CHUNK):
                    tails[key.data] = (tails[key.data] + chunk)[-size:]
                else:
                    selector.unregister(key.fileobj)
    return [tail.decode("utf-8-sig", "replace") for tail in tails]
