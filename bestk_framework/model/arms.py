"""One arm: what it must offer, what it may return, and what it can know of the draw it serves."""

from __future__ import annotations

import hashlib
import inspect
import math
import reprlib
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from typing import Any, Protocol

import attrs

from .errors import SampleError
from .noise import Bounded, Noise, sample_range


@attrs.frozen
class Sample:
    """A value, with notes for the journal. `meta` is stored as JSON."""

    value: float
    meta: Mapping[str, Any] | None = None


class Arm(Protocol):
    """One option. Its samples are independent and come from one distribution.

    An arm may also have `batch_size` (read before each call, so it may adapt) and
    `async sample_batch(draws)`, which returns a value, a `Sample` or an exception for each `Draw`.
    """

    @property
    def name(self) -> str: ...

    async def sample(self) -> float | Sample:
        """One more sample. Raises `Exhausted` when there are no more."""
        ...


@attrs.frozen
class Draw:
    """One numbered slot of one arm. `with draw:` makes it the `current_draw()`."""

    arm: str
    slot: int
    run_seed: int = 0

    @property
    def seed(self) -> int:
        """A 63-bit seed that depends only on the run's seed, the arm and the slot."""
        key = f"{self.run_seed}:{self.slot}:{self.arm}".encode(errors="surrogatepass")
        return int.from_bytes(hashlib.blake2b(key, digest_size=8).digest()) >> 1

    def __enter__(self) -> Draw:
        CURSOR.set(Cursor(self.arm, self.slot, self.run_seed, CURSOR.get()))
        return self

    def __exit__(self, *exception: object) -> None:
        cursor = CURSOR.get()
        CURSOR.set(cursor.outer if cursor else None)


@attrs.define(on_setattr=attrs.setters.NO_OP)
class Cursor:
    """Where a worker is. It is moved in place: a new record per sample would double the cost."""

    arm: str
    slot: int
    run_seed: int
    outer: Cursor | None = None


CURSOR: ContextVar[Cursor | None] = ContextVar("bestk_cursor", default=None)


def current_draw() -> Draw:
    """The arm, slot and seed of the sample that is being drawn. Call it inside `sample()`."""
    cursor = CURSOR.get()
    if cursor is None:
        raise RuntimeError("current_draw() works only inside an arm's sample(), during a run.")
    return Draw(cursor.arm, cursor.slot, cursor.run_seed)


@attrs.frozen
class FunctionArm:
    """An arm made of a function with no arguments. A plain one runs in a thread."""

    name: str
    function: Callable[[], Any]

    async def sample(self) -> Any:
        if inspect.iscoroutinefunction(self.function):
            return await self.function()
        from ..sampling.threads import call_in_thread

        answer = await call_in_thread(self.function)
        return await answer if inspect.isawaitable(answer) else answer


def checked_value(arm: str, value: Any, noise: Noise) -> float:
    """`value` as a float, if it is a finite number on the scale. It is never clipped."""
    try:
        number = float(value) if hasattr(value, "__float__") else math.nan
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not math.isfinite(number):
        shown = value if isinstance(value, float) else reprlib.repr(value)
        raise SampleError(f'Arm "{arm}" gave {shown}, which is not a finite number.')
    if isinstance(noise, Bounded) and not noise.low <= number <= noise.high:
        raise SampleError(
            f'Arm "{arm}" gave {number!r}, which is not {noise}. '
            "Correct the arm, or declare a scale that holds all its values."
        )
    low, high = sample_range(noise)
    if not low <= number <= high:
        raise SampleError(
            f'Arm "{arm}" gave {number!r}, which is too large to compute with: under this noise '
            f"model the limit is ±{high:g}. Subtract an offset, or use a smaller penalty."
        )
    return number
