"""Arms whose samples are Dask tasks.

Dask runs a task again when it loses the worker. The calls that this cuts off may be the slow ones,
which may score differently, so the core is told which values replace such calls.
"""

from __future__ import annotations

import itertools
import uuid
from collections import Counter
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import ExitStack, asynccontextmanager, suppress
from functools import partial
from typing import Any

import anyio
import anyio.to_thread
import attrs
import distributed

from bestk_dask.cluster import connect
from bestk_framework import BackendError, Draw, Sample, current_draw

from .dask_worker import Drawn, Parcel, draw_batch

#: The work in one task, in seconds: long beside Dask's overhead, and little to lose.
BATCH_SECONDS = 0.1
LARGEST_BATCH = 2000


@attrs.frozen
class Deployment:
    """A cluster whose workers hold a run's arms."""

    client: Any
    parcel: str
    threads: int
    _tasks: Iterator[int] = attrs.field(factory=itertools.count, init=False)

    async def draw(self, name: str, draws: Sequence[Draw]) -> Drawn:
        if self.client.status != "running":
            raise BackendError("the connection to the Dask scheduler was lost")
        # Bound, or Dask would search the draws for futures. Impure, or a retry would get the
        # failure that Dask remembers.
        task = next(self._tasks)
        future = self.client.submit(partial(draw_batch, self.parcel, task, name, draws), pure=False)
        try:
            return await anyio.to_thread.run_sync(
                partial(self._result, future, task, len(draws)),
                abandon_on_cancel=True,
                limiter=anyio.CapacityLimiter(1),
            )
        finally:
            future.release()

    def _result(self, future: distributed.Future[Drawn], task: int, size: int) -> Drawn:
        try:
            return future.result()
        except BaseException as error:  # Dask's own cancellations must not pass for the run's.
            failure = BackendError(f"Dask did not finish the task: {error!r}")
            if not isinstance(error, distributed.KilledWorker):
                raise failure from error
            return [failure] * size, 0.0, self.client.get_metadata([self.parcel, task], 0)


@asynccontextmanager
async def deployed(parcel: Parcel, cluster: Any) -> AsyncIterator[Deployment]:
    """Connect, and leave the arms with the workers for as long as this lasts."""
    stack = ExitStack()
    try:
        yield await anyio.to_thread.run_sync(_deploy, stack, parcel, cluster)
    finally:
        with anyio.CancelScope(shield=True):
            await anyio.to_thread.run_sync(stack.close)


def _deploy(stack: ExitStack, parcel: Parcel, cluster: Any) -> Deployment:
    client = stack.enter_context(connect(cluster)) if isinstance(cluster, str) else cluster
    name = f"bestk-{uuid.uuid4().hex}"

    @stack.callback
    def withdraw() -> None:
        with suppress(Exception):  # A lost scheduler must not cost the result.
            if client.status == "running":
                client.unregister_worker_plugin(name)
                client.set_metadata(name, None)

    try:
        client.register_plugin(parcel, name=name)
    except ImportError as error:
        raise BackendError(f"The Dask cluster needs bestk installed: {error}.") from error
    return Deployment(client, name, sum(client.nthreads().values()))


@attrs.define
class RemoteArm:
    """If it `adapts`, its batches grow, at most fourfold at a time, to take `BATCH_SECONDS`."""

    name: str
    deployment: Deployment
    batch_size: int = 1
    adapts: bool = True
    #: The calls that were cut off, of draws that have no value yet.
    _cut_off: Counter[Draw] = attrs.field(factory=Counter, init=False)

    async def sample(self) -> Any:
        (answer,) = await self.sample_batch([current_draw()])
        if isinstance(answer, Exception):
            raise answer
        return answer

    async def sample_batch(self, draws: Sequence[Draw]) -> list[Any]:
        answers, seconds, earlier = await self.deployment.draw(self.name, draws)
        if earlier:
            self._cut_off.update(dict.fromkeys(draws, earlier))
        if isinstance(answers, Exception):
            raise answers
        if self.adapts:
            failed = any(isinstance(answer, Exception) for answer in answers)
            fitting = 1 if failed else int(BATCH_SECONDS * len(draws) / max(seconds, 1e-9))
            self.batch_size = max(1, min(fitting, 4 * self.batch_size, LARGEST_BATCH))
        return list(map(self._with_repeats, draws, answers)) if self._cut_off else answers

    def _with_repeats(self, draw: Draw, answer: Any) -> Any:
        if isinstance(answer, Exception) or draw not in self._cut_off:
            return answer
        sample = answer if isinstance(answer, Sample) else Sample(answer)
        return attrs.evolve(sample, repeats=sample.repeats + self._cut_off.pop(draw))
