"""What can go wrong, and whose fault it is."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .result import Result


class BestkError(Exception):
    """The base of the errors that bestk raises."""


class InputError(BestkError, ValueError):
    """The caller's settings or files cannot be used. The message names the cause and a way out."""


class BackendError(BestkError):
    """A backend could not do its work, though the input was sound."""


class SampleError(BackendError, ValueError):
    """An arm gave a value that is no finite number or is off the declared scale.

    `result` holds the standings at that moment.
    """

    result: Result | None = None


class Interrupted(KeyboardInterrupt):
    """Ctrl-C ended `select_sync`. `result` holds the answer so far."""

    def __init__(self, result: Result) -> None:
        super().__init__(result.summary())
        self.result = result


class Exhausted(Exception):
    """Raised by `sample()`: this arm has no more samples."""


class RetryAfter(Exception):
    """Raised by `sample()`: this attempt failed, and the arm must be left alone for `seconds`."""

    def __init__(self, seconds: float, reason: str = "") -> None:
        super().__init__(seconds, reason)
        self.seconds = seconds
        self.reason = reason

    def __str__(self) -> str:
        return f"{self.reason or 'the arm is busy'} (asked to wait {self.seconds:g} s)"
