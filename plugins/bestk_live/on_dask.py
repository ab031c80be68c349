"""Drawing another backend's samples on a Dask cluster."""

from __future__ import annotations

from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from types import ModuleType
from typing import Any

import attrs

from bestk_framework import InputError
from bestk_framework.plugin import Arms, ArmSet, Settings, as_backend


class OnDask:
    """A backend that draws the samples of `arms` on a Dask cluster.

    `cluster` is a scheduler's address, "local" for a cluster that lasts as long as the run, or a
    synchronous `distributed.Client`, which is left open. Each worker gets a copy of the arms. The
    code that they use from the modules in `send` goes with them; other modules are imported there.
    """

    def __init__(
        self, arms: Arms, cluster: Any = "local", *, send: Iterable[ModuleType] = ()
    ) -> None:
        if not isinstance(cluster, str) and getattr(cluster, "asynchronous", True):
            raise InputError(
                'cluster must be an address, "local" or a synchronous distributed.Client, '
                f"not {cluster!r}."
            )
        self._backend = as_backend(arms)
        self._cluster = cluster
        self._send = list(send)

    @asynccontextmanager
    async def open(self, settings: Settings) -> AsyncIterator[ArmSet]:
        from bestk_dask.cluster import require_dask

        require_dask()
        from .dask_arms import RemoteArm, deployed
        from .dask_worker import Parcel
        from .shipping import check_cases, direct_call, pack

        async with self._backend.open(settings) as arm_set:
            arms = [arm_set.judge] if arm_set.judge else arm_set.arms
            if not arms:
                raise InputError(
                    "Only arms with a sample() can be drawn on Dask, and this backend has none. "
                    "Run it without Dask."
                )
            check_cases(settings.cases or arm_set.cases or ())
            functions = {arm.name: direct_call(arm) for arm in arms}
            parcel = Parcel(pack(functions, self._send), settings.resident)
            async with deployed(parcel, self._cluster) as deployment:
                threads = deployment.threads
                note = f"Drawing on a Dask cluster with {threads:,} worker threads."
                if not threads:
                    note = "The Dask cluster has no workers yet. The run waits for them."
                # A second task for each thread hides the round trip, but its wait in the queue
                # would count towards a timeout.
                tasks = threads * (1 if settings.timeout else 2)
                # A timeout or a rate is for one call of the user's function, so they keep theirs.
                adapts = not (settings.timeout or settings.rate)
                remote = [
                    RemoteArm(arm.name, deployment, getattr(arm, "batch_size", 1), adapts=False)
                    if hasattr(arm, "sample_batch")
                    else RemoteArm(arm.name, deployment, adapts=adapts)
                    for arm in arms
                ]
                yield attrs.evolve(
                    arm_set,
                    arms=() if arm_set.judge else remote,
                    judge=arm_set.judge and remote[0],
                    concurrency=tasks or arm_set.concurrency,
                    notes=[*arm_set.notes, note],
                )
