"""Drawing from a simulator: a whole request in one call, with no waiting and nothing to store."""

from __future__ import annotations

import time

import anyio.lowlevel
import numpy as np

from ..model.arms import checked_value
from ..model.errors import SampleError
from ..model.noise import LARGEST, Bounded, sample_range
from ..model.sampler import Batch, Stopped
from ..model.vocabulary import Ints
from .backend import Simulator
from .source import RunTerms, Source

#: How often a simulation lets the rest of the event loop run.
YIELD_SECONDS = 0.05


class SimulatedSource(Source):
    def __init__(self, terms: RunTerms, simulator: Simulator) -> None:
        self._terms = terms
        self._simulator = simulator
        self._sums = getattr(simulator, "sums", None)
        self._sizes: Ints | None = getattr(simulator, "sizes", None)
        self._drawn = np.zeros(len(terms.slot_map.names), dtype=np.int64)
        if self._sizes is None and terms.slot_map.size:
            self._sizes = np.full_like(self._drawn, terms.slot_map.size)
        self._rng = np.random.default_rng([terms.settings.seed, 0])
        self._yielded = time.monotonic()

    def received(self) -> tuple[Ints, int]:
        return self._drawn, int(self._drawn.sum())

    async def fetch(self, arms: Ints, counts: Ints, sums_only: bool) -> Batch:
        if time.monotonic() > self._yielded + YIELD_SECONDS:
            await anyio.lowlevel.checkpoint()
            self._yielded = time.monotonic()
        if stopping := self._terms.control.stopping:
            raise Stopped(stopping)
        if self._sizes is not None:
            counts = np.clip(self._sizes[arms] - self._starts(arms, counts), 0, counts)
        paid = self._terms.budget.reserve_share(arms, counts, self._rng)
        try:
            batch = self._draw(arms, paid, sums_only)
        except SampleError as error:
            self._terms.fail(error)
            raise Stopped("failed") from error
        if paid is not counts:
            limited = self._terms.settings.budget or self._terms.settings.max_cost
            raise Stopped("budget", batch, "" if limited else "The run stopped at 2⁶² samples.")
        return batch

    def _draw(self, arms: Ints, counts: Ints, sums_only: bool) -> Batch:
        starts, seed = self._starts(arms, counts), self._terms.settings.seed
        noise = self._terms.noise
        if sums_only and self._sums:
            batch = Batch(arms, counts, self._sums(arms, starts, counts, seed), None)
        else:
            batch = Batch.of(arms, counts, self._simulator.draw(arms, starts, counts, seed))
        values, (low, high) = batch.values, sample_range(noise)
        if values is None:
            values = batch.sums / np.maximum(counts, 1)
            if isinstance(noise, Bounded):  # Rounding may put a mean just off the scale.
                low, high = -LARGEST, LARGEST
        if len(values) and not low <= values.min() <= values.max() <= high:
            owners = arms if batch.values is None else arms.repeat(counts)
            first = np.argmin((low <= values) & (values <= high))
            checked_value(self._terms.slot_map.names[owners[first]], float(values[first]), noise)
        np.add.at(self._drawn, arms, counts)
        return batch

    def _starts(self, arms: Ints, counts: Ints) -> Ints:
        """Each batch's first slot. An arm that is named again goes on where it left off."""
        starts: Ints = self._drawn[arms]
        if (arms[1:] > arms[:-1]).all():
            return starts
        order = arms.argsort(kind="stable")
        before = counts[order].cumsum() - counts[order]
        starts[order] += before - before[arms[order].searchsorted(arms[order])]
        return starts
