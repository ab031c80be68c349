"""Arms that score many cases in one call."""

from __future__ import annotations

import reprlib
from collections.abc import AsyncIterator, Callable, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager
from numbers import Integral
from typing import Any

import attrs
import numpy as np

from ..model.arms import Arm, Draw, current_draw
from ..model.errors import InputError, MiscountError
from ..model.vocabulary import Ints
from .functions import call, entered, takes


@attrs.frozen
class Batched:
    """An arm that scores up to `size` cases in one call. Give it in place of a function.

    `fn(cases)` returns a score or a `Sample` for each case, or an exception in its place. `load()`
    returns a context manager, such as one that puts a model on a GPU; `fn(loaded, cases)` then gets
    its value first. Each may be plain or async. With no list, `fn` gets a `Draw` for each case.
    """

    fn: Callable[..., Any]
    size: int = 32
    load: Callable[[], Any] | None = None

    def __attrs_post_init__(self) -> None:
        if not isinstance(self.size, Integral) or self.size < 1:
            raise InputError(f"size must be a whole number, 1 or more, not {self.size!r}.")
        if self.load is not None and not (callable(self.load) and takes(self.load, 0)):
            raise InputError(
                "load must be a function of no arguments that returns a context manager, as in "
                "load=lambda: open_model(name)."
            )
        if not (callable(self.fn) and takes(self.fn, 1 if self.load is None else 2)):
            wanted = "fn(cases)" if self.load is None else "fn(loaded, cases), since it has a load"
            raise InputError(f"Batched needs a function that can be called as {wanted}.")


@attrs.define(eq=False)
class BatchedArm:
    name: str
    batched: Batched
    #: What the function gets before its cases. Empty while the arm is not loaded.
    _loaded: list[Any] = attrs.field(factory=list, init=False)

    @property
    def batch_size(self) -> int:
        return self.batched.size

    @asynccontextmanager
    async def loaded(self) -> AsyncIterator[None]:
        if self.batched.load is None:
            yield
            return
        async with entered(self.batched.load()) as self._loaded:
            yield

    async def sample(self) -> Any:
        return await sample_alone(self)

    async def sample_batch(self, draws: Sequence[Draw]) -> Any:
        if self.batched.load and not self._loaded:  # Outside a run, as in `check_backend`.
            async with self.loaded():
                return await self.sample_batch(draws)
        cases = [draw if draw.case_index is None else draw.case for draw in draws]
        return await call(self.batched.fn, *self._loaded, cases)


@attrs.frozen
class PlainBatchArm:
    """An arm with `sample_batch` whose `sample` is a plain function."""

    name: str
    arm: Any

    @property
    def batch_size(self) -> int:
        return batch_size(self.arm)

    async def sample(self) -> Any:
        return await call(self.arm.sample)

    async def sample_batch(self, draws: Sequence[Draw]) -> Any:
        return await call(self.arm.sample_batch, draws)


def needs_loading(arm: Arm) -> bool:
    return isinstance(arm, BatchedArm) and arm.batched.load is not None


def batch_sizes(arms: Sequence[Arm]) -> Ints | None:
    """How many slots each arm takes in one call as the run begins. None if each takes one."""
    sizes = np.array([batch_size(arm) for arm in arms], dtype=np.int64)
    return sizes if (sizes > 1).any() else None


def batch_size(arm: Arm) -> int:
    return int(getattr(arm, "batch_size", 1)) if hasattr(arm, "sample_batch") else 1


async def sample_batch(arm: Any, draws: Sequence[Draw]) -> list[Any]:
    """The arm's answer for each draw. Raises `MiscountError`."""
    given = await call(arm.sample_batch, draws)
    given = given.tolist() if hasattr(given, "tolist") else given
    listed = isinstance(given, Iterable) and not isinstance(given, str | bytes | Mapping | set)
    if not listed or len(given := list(given)) != len(draws):
        what = f"{len(given):,} scores" if listed else reprlib.repr(given)
        raise MiscountError(
            f'Arm "{arm.name}" gave {what} for a batch of {len(draws):,}. It must give a list with '
            "one score for each case, in order, and an exception in the place of one that failed."
        )
    return list(given)


async def sample_alone(arm: Any) -> Any:
    """`sample()` for an arm that has `sample_batch`: a batch of one."""
    (answer,) = await sample_batch(arm, [current_draw()])
    if isinstance(answer, Exception):
        raise answer
    return answer
