"""Drawing from a file's ratings, with replacement and without."""

from __future__ import annotations

import numpy as np

from bestk_framework import InputError
from bestk_framework.plugin import Floats, Ints, counter_rng
from bestk_reading import Ratings

MOST_SHUFFLED = 50_000_000
_CELLS_AT_ONCE = 1_000_000


class _FileSimulator:
    def __init__(self, ratings: Ratings) -> None:
        self._ratings = ratings
        #: Where each item's ratings begin, if all of them were laid end to end.
        self._firsts = ratings.sizes.cumsum() - ratings.sizes


class Resampler(_FileSimulator):
    """Each sample is one of the item's ratings, picked anew."""

    def __init__(self, ratings: Ratings) -> None:
        super().__init__(ratings)
        self._ends = ratings.counts.cumsum()

    def draw(self, arms: Ints, starts: Ints, counts: Ints, seed: int) -> Floats:
        owners, slots = counter_rng.slots_of(arms, starts, counts)
        sizes = self._ratings.sizes
        picks = (counter_rng.uniforms(seed, len(sizes), owners, slots) * sizes[owners]).astype(
            np.int64
        )
        cells: Ints = self._ends.searchsorted(self._firsts[owners] + picks, "right")
        return self._ratings.levels[cells]

    def sums(self, arms: Ints, starts: Ints, counts: Ints, seed: int) -> Floats:
        """How often a batch holds each level is multinomial, whatever its size."""
        ratings = self._ratings
        sums = np.zeros(len(arms))
        widths = ratings.edges[arms + 1] - ratings.edges[arms]
        is_short = counts <= widths
        short = np.flatnonzero(is_short)
        for part in _parts(short, counts[short].max(initial=1)):
            values = self.draw(arms[part], starts[part], counts[part], seed)
            batches = np.arange(len(part)).repeat(counts[part])
            sums[part] = np.bincount(batches, weights=values, minlength=len(part))
        for width in np.unique(widths[~is_short]):
            for part in _parts(np.flatnonzero(~is_short & (widths == width)), width):
                # No slot is drawn twice, so no other part of the run has this generator.
                rng = np.random.default_rng(
                    [seed, 1, arms[part[0]], *divmod(starts[part[0]], 2**32)]
                )
                cells = ratings.edges[arms[part], None] + np.arange(width)
                shares = ratings.counts[cells] / ratings.sizes[arms[part], None]
                drawn = rng.multinomial(counts[part], shares)
                sums[part] = (drawn * ratings.levels[cells]).sum(axis=1)
        return sums


def _parts(batches: Ints, width: int) -> list[Ints]:
    """Few enough batches at a time to bound the memory."""
    step = max(_CELLS_AT_ONCE // width, 1)
    return [batches[start : start + step] for start in range(0, len(batches), step)]


class Shuffler(_FileSimulator):
    """Each rating once, in an order that the seed decides."""

    def __init__(self, ratings: Ratings) -> None:
        super().__init__(ratings)
        self.sizes = ratings.sizes
        if self.sizes.sum() > MOST_SHUFFLED:
            raise InputError(
                f"{ratings.source} has {self.sizes.sum():,} ratings, and --no-resample takes at "
                f"most {MOST_SHUFFLED:,}. `bestk analyze` has no such limit."
            )
        self._shuffled: dict[int, Floats] = {}

    def draw(self, arms: Ints, starts: Ints, counts: Ints, seed: int) -> Floats:
        if (values := self._shuffled.get(seed)) is None:
            values = self._ratings.levels.repeat(self._ratings.counts)
            rng = np.random.default_rng([seed, 2])
            for own in np.split(values, self._firsts[1:]):
                rng.shuffle(own)
            self._shuffled = {seed: values}
        owners, slots = counter_rng.slots_of(arms, starts, counts)
        places: Ints = self._firsts[owners] + slots
        return values[places]
