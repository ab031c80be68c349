"""After the study, the server stays up so that raters in mid-session still get their codes."""

from __future__ import annotations

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import anyio

from .dispatch import Dispatcher

#: In seconds: about as long as a panel lets a short session last.
USUAL_GRACE = 3600.0
#: With nobody to wait for, the server stays only until an open dashboard has seen the end.
QUIET = 3.0


async def linger(dispatcher: Dispatcher, seconds: float, say: Callable[[str], object]) -> None:
    """Until the time is up, or a signal comes.

    Silence says nothing: a phone may be asleep, and someone who has their code may reload the page.
    """
    start = dispatcher.clock()
    with _signals_noted() as caught:
        if _last_seen(dispatcher) > start - max(seconds, USUAL_GRACE):
            how_long = f"{seconds / 60:.0f} minutes" if seconds >= 120 else f"{seconds:g} s"
            say(
                f"Serving for {how_long} more, so that everyone who began can get "
                "their code. Close recruiting now. Ctrl-C ends this at once."
            )
        else:
            seconds = min(seconds, QUIET)
        while not caught and dispatcher.clock() < start + seconds:
            await anyio.sleep(0.1)


def _last_seen(dispatcher: Dispatcher) -> float:
    roster = dispatcher.roster
    times = [
        *dispatcher.leases.signs.values(),
        *(task.issued for task in roster.tasks.values()),
        *(rater.ended or rater.began or 0 for rater in roster.raters.values()),
    ]
    return max(times, default=0)


@contextmanager
def _signals_noted() -> Iterator[list[int]]:
    """The result is out, so Ctrl-C is now an ordinary way to end."""
    caught: list[int] = []
    on_main = threading.current_thread() is threading.main_thread()
    before = {
        number: signal.signal(number, lambda number, frame: caught.append(number))
        for number in ((signal.SIGINT, signal.SIGTERM) if on_main else ())
    }
    try:
        yield caught
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
