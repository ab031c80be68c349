"""For a backend that calls arms in other processes, where they must also be loaded."""

from __future__ import annotations

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from typing import Any

from ..model.arms import Arm, Draw
from .batches import sample_batch


@asynccontextmanager
async def batch_caller(
    resident: int | None,
) -> AsyncIterator[Callable[[Arm, Sequence[Draw]], Awaitable[list[Any]]]]:
    """Gives `call(arm, draws)`, which loads the arm as a run would. Leaving releases all."""
    import anyio

    from .loading import Loader

    async def call(arm: Arm, draws: Sequence[Draw]) -> list[Any]:
        async with loader.holding(arm):
            with draws[0]:
                return await sample_batch(arm, draws)

    async with anyio.create_task_group() as tasks:
        loader = Loader(tasks, resident)
        yield call
        tasks.cancel_scope.cancel()
