"""All that an algorithm sees of the arms."""

from __future__ import annotations

from collections.abc import Awaitable, Callable

import attrs
import numpy as np
from numpy.typing import ArrayLike

from .noise import Noise
from .slots import pair_numbers
from .vocabulary import Flags, Floats, Ints, Status

#: Counts are 64-bit integers, so no run may go beyond this many samples.
MOST_SAMPLES = 2**62


@attrs.frozen(eq=False)
class Batch:
    """The next `counts[i]` samples of each `arms[i]`.

    `values` has them end to end, each arm's in slot order. It is None if only sums were drawn.
    """

    arms: Ints
    counts: Ints
    sums: Floats
    values: Floats | None
    #: Beside `values`, or None for none: those whose first call was cut off. Slow calls may score
    #: differently, so such a value is no fair stand-in, and a proof must allow for any other.
    repeated: Flags | None = None

    @classmethod
    def of(cls, arms: Ints, counts: Ints, values: Floats, repeated: Flags | None = None) -> Batch:
        """The batch with these values."""
        return cls(arms, counts, sum_by_arm(values, counts), values, repeated)

    def scaled(self, factor: float) -> Batch:
        """The batch of the values times `factor`."""
        values = None if self.values is None else self.values * factor
        return Batch(self.arms, self.counts, self.sums * factor, values, self.repeated)

    def merged(self) -> Batch:
        """The batch with each arm once. If an arm stood twice, only the sums remain."""
        arms, place = np.unique(self.arms, return_inverse=True)
        if len(arms) == len(self.arms):
            return self
        counts = np.zeros(len(arms), dtype=np.int64)
        np.add.at(counts, place, self.counts)
        return Batch(arms, counts, np.bincount(place, self.sums).astype(float), None)


@attrs.frozen(eq=False)
class Row:
    """What one person gave. The arrays have an entry for each rating."""

    arms: Ints
    #: NaN where the person skipped.
    values: Floats
    #: Ratings with the same number here are of the same content.
    contents: Ints
    #: For duels, the other arm. `values` are then verdicts for `arms`, from 0 to 1.
    rivals: Ints | None = None


def sum_by_arm(values: Floats, counts: Ints) -> Floats:
    """Sum the last axis of `values` in runs of `counts`."""
    starts = counts.cumsum() - counts
    if len(counts) and counts.all():
        return np.add.reduceat(values, starts, axis=-1)
    sums = np.zeros((*values.shape[:-1], len(counts)))
    if counts.any():
        sums[..., counts > 0] = np.add.reduceat(values, starts[counts > 0], axis=-1)
    return sums


class Stopped(Exception):
    """The run ends here. An algorithm may post what `partial` tells it, and must re-raise.

    `partial` holds each requested arm's next samples, as far as they have come without a gap.
    """

    def __init__(self, status: Status, partial: Batch | None = None, warning: str = "") -> None:
        super().__init__(status)
        self.status = status
        nothing = np.zeros(0, dtype=np.int64)
        self.partial = partial or Batch.of(nothing, nothing, np.zeros(0))
        self.warning = warning


#: (arms, counts, whether sums will do) to a batch, which is short where an arm has run out.
Fetch = Callable[[Ints, Ints, bool], Awaitable[Batch]]


async def _no_row() -> Row:
    raise TypeError("This run's rows are not people. Draw its samples with Sampler.draw.")


def _no_order(arm: int, cases: Ints) -> tuple[Ints, bool]:
    raise TypeError("In this run an arm cannot have an order of its own: see Problem.begun.")


@attrs.frozen(eq=False)
class Sampler:
    """Hands out fresh samples: no value is handed out twice."""

    fetch: Fetch
    #: The model of the values that this sampler gives.
    noise: Noise
    #: The only randomness that an algorithm may use, so that a run can be replayed.
    rng: np.random.Generator
    #: Where a person is a row: the next who finished, in the order that they began.
    row: Callable[[], Awaitable[Row]] = _no_row
    #: `line_up(arm, cases)` makes these cases, by their indices, the arm's next samples. Lined-up
    #: cases may be drawn ahead. A run that lines up any case must line up all, and no known one.
    #: It gives back the cases, since a journal's own come first; and whether, for every arm so
    #: far, they were those asked for.
    line_up: Callable[[int, Ints], tuple[Ints, bool]] = _no_order

    async def draw(
        self,
        arms: ArrayLike,
        counts: ArrayLike,
        *,
        allow_short: bool = False,
        sums_only: bool = False,
    ) -> Batch:
        """`counts` more samples of each arm: one number for all, or one for each.

        Raises `Stopped` when the run must end. That includes an arm running out, unless
        `allow_short` is set. With `sums_only` the batch may come without its values.
        """
        index = np.asarray(arms, dtype=np.int64)
        wanted = np.asarray(counts)
        if wanted.dtype != np.int64:
            wanted = np.minimum(np.ceil(wanted.astype(float)), MOST_SAMPLES).astype(np.int64)
        if wanted.shape != index.shape:
            wanted = np.full(index.shape, wanted)
        batch = await self.fetch(index, wanted, sums_only)
        if not allow_short and batch.counts is not wanted and (batch.counts < wanted).any():
            raise Stopped("exhausted", batch)
        return batch

    async def sums(self, arms: ArrayLike, counts: ArrayLike) -> Floats:
        """The sum of `counts` more samples of each arm. An arm may be named more than once."""
        return (await self.draw(arms, counts, sums_only=True)).sums

    async def duel(self, firsts: ArrayLike, seconds: ArrayLike, counts: ArrayLike) -> Batch:
        """`counts` more verdicts for each of `firsts` against its `seconds`, from 0 to 1.

        Name a pair once in a call. The batch has `firsts` as its arms, and is short where a pair
        has run out. So has the `partial` of a `Stopped`.
        """
        first, second = (np.asarray(arms, dtype=np.int64) for arms in (firsts, seconds))

        def oriented(batch: Batch) -> Batch:
            if batch.values is None or not len(batch.values):
                return Batch.of(first, np.zeros_like(first), np.zeros(0))
            turned = (first > second).repeat(batch.counts)
            values = np.where(turned, 1 - batch.values, batch.values)
            return Batch.of(first, batch.counts, values, batch.repeated)

        try:
            return oriented(await self.draw(pair_numbers(first, second), counts, allow_short=True))
        except Stopped as stop:
            stop.partial = oriented(stop.partial)
            raise

    def scaled(self, factor: float) -> Sampler:
        """The same arms with every value times `factor`. With −1 it is the mirror image."""

        async def fetch(arms: Ints, counts: Ints, sums_only: bool) -> Batch:
            try:
                return (await self.fetch(arms, counts, sums_only)).scaled(factor)
            except Stopped as stop:
                stop.partial = stop.partial.scaled(factor)
                raise

        async def row() -> Row:
            given = await self.row()
            return attrs.evolve(given, values=given.values * factor)

        return attrs.evolve(self, fetch=fetch, noise=self.noise.scaled(factor), row=row)

    def watched(self, watch: Callable[[Batch], None]) -> Sampler:
        """The same sampler, but `watch` sees every batch, a last partial one included."""

        async def fetch(arms: Ints, counts: Ints, sums_only: bool) -> Batch:
            try:
                batch = await self.fetch(arms, counts, sums_only)
            except Stopped as stop:
                watch(stop.partial)
                raise
            watch(batch)
            return batch

        return attrs.evolve(self, fetch=fetch)
