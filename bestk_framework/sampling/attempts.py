"""Calling an arm that may be slow, rate-limited or failing."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import anyio
import tenacity

from ..model.arms import Arm
from ..model.errors import Exhausted, RetryAfter
from ..model.settings import Settings

#: Waits are drawn from a range that starts at 0.1 to 0.5 s and doubles, up to 30 s.
BACKOFF = tenacity.wait_random_exponential(multiplier=0.5, min=0.1, max=30)


class Attempts:
    """The timeout, rate and retries of one run."""

    def __init__(self, settings: Settings, stopping: Callable[[], bool]) -> None:
        self._timeout = settings.timeout
        self._gap = 1 / settings.rate if settings.rate else 0.0
        self._retries = settings.retries
        self._stopping = stopping
        self._turn = anyio.Lock()
        self._last_start = -float("inf")
        self._resting: dict[str, float] = {}
        #: Whether a first attempt must go through `once`. A bare call is ten times as fast.
        self.guarded = bool(self._timeout or self._gap)

    async def once(self, arm: Arm) -> Any:
        """One attempt, when its turn has come."""
        while True:
            await anyio.sleep_until(self._resting.get(arm.name, -float("inf")))
            if self._gap:
                async with self._turn:
                    await anyio.sleep_until(self._last_start + self._gap)
                    self._last_start = anyio.current_time()
            if self._resting.get(arm.name, -float("inf")) <= anyio.current_time():
                break
        with anyio.move_on_after(self._timeout):
            return await arm.sample()
        raise TimeoutError(f"no answer within the timeout of {self._timeout:g} s")

    async def again(self, arm: Arm, error: Exception, count: Callable[[Exception], None]) -> Any:
        """Retry after `error`, passing each failure to `count`. Raises the last one."""
        first = [error]

        async def attempt() -> Any:
            try:
                if first:
                    raise first.pop()
                return await self.once(arm)
            except Exhausted:
                raise
            except Exception as failure:
                count(failure)
                if isinstance(failure, RetryAfter):
                    until = anyio.current_time() + failure.seconds
                    self._resting[arm.name] = max(self._resting.get(arm.name, until), until)
                    self.guarded = True
                raise

        return await tenacity.AsyncRetrying(
            sleep=anyio.sleep,
            wait=BACKOFF,
            stop=lambda state: state.attempt_number > self._retries or self._stopping(),
            retry=tenacity.retry_if_exception(
                lambda failure: (
                    isinstance(failure, Exception) and not isinstance(failure, Exhausted)
                )
            ),
            reraise=True,
        )(attempt)
