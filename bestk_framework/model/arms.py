"""One arm: what it must offer, what it may return, and what it can know of the draw it serves."""

from __future__ import annotations

import hashlib
import math
import reprlib
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from typing import Any, Protocol

import attrs

from .errors import InputError, SampleError
from .noise import Bounded, Noise, sample_range


@attrs.frozen
class Sample:
    """A value, with notes for the journal. `meta` is stored as JSON."""

    value: float
    meta: Mapping[str, Any] | None = None
    #: How many earlier calls for this slot were cut off, as when a cluster loses a worker.
    repeats: int = attrs.field(default=0, kw_only=True)
    #: What the call really cost. It takes the place of the arm's declared price.
    cost: float | None = attrs.field(default=None, kw_only=True)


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
    #: The row's number, if all arms are scored on the same cases.
    row: int | None = attrs.field(default=None, kw_only=True)
    #: With a list of cases: the one to score, and its index in the list.
    case: Any = attrs.field(default=None, kw_only=True, eq=False)
    case_index: int | None = attrs.field(default=None, kw_only=True)
    #: In a duel, `arm` is shown first and this one second.
    rival: str | None = attrs.field(default=None, kw_only=True)
    #: The length of the list, if an arm's cases in this run are no random sample of it.
    picked_from: int | None = attrs.field(default=None, kw_only=True, eq=False, repr=False)

    @property
    def seed(self) -> int:
        """63 bits that depend only on the run's seed, the arm and the slot; or on the row alone."""
        if self.row is not None:
            return seed_of(f"{self.run_seed}:row:{self.row}")
        arms = self.arm if self.rival is None else f"{self.arm}\0{self.rival}"
        return seed_of(f"{self.run_seed}:{self.slot}:{arms}")

    def __enter__(self) -> Draw:
        CURSOR.set(Cursor(lambda stream, slot: self, outer=CURSOR.get()))
        return self

    def __exit__(self, *exception: object) -> None:
        cursor = CURSOR.get()
        CURSOR.set(cursor.outer if cursor else None)


@attrs.define(on_setattr=attrs.setters.NO_OP)
class Cursor:
    """Where a worker is. It is moved in place: a new record per sample would double the cost."""

    draw: Callable[[int, int], Draw]
    stream: int = 0
    slot: int = 0
    outer: Cursor | None = None


CURSOR: ContextVar[Cursor | None] = ContextVar("bestk_cursor", default=None)


def current_draw() -> Draw:
    """The arm, slot, seed and case of the sample that is being drawn. Call it inside `sample()`."""
    cursor = CURSOR.get()
    if cursor is None:
        raise RuntimeError("current_draw() works only inside an arm's sample(), during a run.")
    return cursor.draw(cursor.stream, cursor.slot)


def index_of(name: str, names: Sequence[str], flag: str) -> int:
    """The arm that an option names."""
    if name not in names:
        known = ", ".join(f'"{name}"' for name in names[:10]) + ", …" * (len(names) > 10)
        raise InputError(f'{flag} names "{name}", which is no arm. The arms: {known}.')
    return list(names).index(name)


def seed_of(key: str) -> int:
    digest = hashlib.blake2b(key.encode(errors="surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest) >> 1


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
