"""What can go wrong, and whose fault it is."""

from __future__ import annotations

import math
import time
from typing import Any


class BestkError(Exception):
    """The base of the errors that bestk raises."""


class InputError(BestkError, ValueError):
    """The caller's settings or files cannot be used. The message names the cause and a way out."""


class BackendError(BestkError):
    """A backend could not do its work, though the input was sound."""


class SampleError(BackendError, ValueError):
    """An arm gave a value that is no finite number or is off the declared scale.

    `result` is the `Result` at that moment.
    """

    result: Any = None


class MiscountError(SampleError):
    """A batch did not give one answer for each of its cases, so none can be matched to its case."""


class LoadError(BackendError):
    """An arm could not be loaded. The run ends, and can be resumed."""


class Interrupted(KeyboardInterrupt):
    """Ctrl-C ended `select_sync`. `result` holds the answer so far."""

    def __init__(self, result: Any) -> None:
        super().__init__(result.summary())
        self.result = result


class Exhausted(Exception):
    """Raised by `sample()`: this arm has no more samples."""


class RetryAfter(Exception):
    """Raised by `sample()`: this attempt failed, and the arm must be left alone for `seconds`.

    `seconds` may be a `Retry-After` header as it came: a number as text, a date, or None.
    """

    def __init__(self, seconds: float | str | None, reason: str = "") -> None:
        self.seconds = _seconds(seconds)
        super().__init__(self.seconds, reason)
        self.reason = reason

    def __str__(self) -> str:
        return f"{self.reason or 'the arm is busy'} (asked to wait {self.seconds:g} s)"


def _seconds(wait: float | str | None) -> float:
    from email.utils import mktime_tz, parsedate_tz

    try:
        seconds = float(wait or 0)
    except (TypeError, ValueError):
        date = parsedate_tz(wait) if isinstance(wait, str) else None
        seconds = mktime_tz(date) - time.time() if date else math.nan
    if math.isnan(seconds):
        raise ValueError(f"RetryAfter takes a number of seconds or an HTTP date, not {wait!r}")
    return max(seconds, 0.0)
