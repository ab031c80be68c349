"""Calling an arm that may be slow, rate-limited or failing."""

from __future__ import annotations

import math
from collections.abc import Awaitable, Callable
from typing import Any

import anyio
import tenacity

from ..model.arms import Arm
from ..model.errors import BackendError, RetryAfter
from ..model.settings import Settings

#: Waits are drawn from a range that starts at 0.1 to 0.5 s and doubles, up to 30 s.
_BACKOFF = tenacity.wait_random_exponential(multiplier=0.5, min=0.1, max=30)


def backoff(failures: int) -> float:
    """The seconds to wait after this many failures in a row."""
    state = tenacity.RetryCallState(tenacity.Retrying(), None, (), {})
    state.attempt_number = failures
    return _BACKOFF(state)


def as_failure(error: Exception | SystemExit) -> Exception:
    """An arm that exits has failed an attempt. It has not ended the run."""
    if isinstance(error, SystemExit):
        return BackendError(f"it called sys.exit({error.code!r}), and gave no sample")
    return error


class Attempts:
    """The timeout, rate and rests of one run. With `together`, all arms rest when one does."""

    def __init__(self, settings: Settings, together: bool) -> None:
        self._timeout = settings.timeout
        self._gap = 1 / settings.rate if settings.rate else 0.0
        self._together = together
        self._turn = anyio.Lock()
        self._last_start = -math.inf
        self._resting: dict[str | None, float] = {}
        #: How many rests have been asked for.
        self.rests = 0
        #: Whether a first attempt needs `turn` and `call`. A bare call is ten times as fast.
        self.guarded = bool(self._timeout or self._gap)

    async def turn(self, arm: Arm) -> None:
        """Wait until the arm may be called."""
        key = self._key(arm)
        while self.guarded:
            await anyio.sleep_until(self._resting.get(key, -math.inf))
            if self._gap:
                async with self._turn:
                    await anyio.sleep_until(self._last_start + self._gap)
                    self._last_start = anyio.current_time()
            if self._resting.get(key, -math.inf) <= anyio.current_time():
                return

    async def call(self, function: Callable[..., Awaitable[Any]], *arguments: Any) -> Any:
        """One attempt: what the function gave, or the exception that it failed with."""
        try:
            if self._timeout is None:
                return await function(*arguments)
            with anyio.move_on_after(self._timeout):
                return await function(*arguments)
        except (Exception, SystemExit) as error:
            return as_failure(error)
        return TimeoutError(f"no answer within the timeout of {self._timeout:g} s")

    def heed(self, arm: Arm, failure: Exception) -> None:
        """Rest the arm, if that is what it asked for."""
        if isinstance(failure, RetryAfter):
            key, until = self._key(arm), anyio.current_time() + failure.seconds
            self._resting[key] = max(self._resting.get(key, until), until)
            self.rests += 1
            self.guarded = True

    def is_resting(self) -> bool:
        return any(until > anyio.current_time() for until in self._resting.values())

    def _key(self, arm: Arm) -> str | None:
        return None if self._together else arm.name
