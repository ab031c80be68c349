"""The samples that the algorithm has been given."""

from __future__ import annotations

import numpy as np

from ..model.sampler import Batch, Row
from ..model.slots import pair_of
from ..model.vocabulary import Floats, Ints


class Tally:
    def __init__(self, n: int) -> None:
        self.counts = np.zeros(n, dtype=np.int64)
        self._sums = np.zeros(n)
        self.used = 0
        #: Whether some verdict was other than a win, a loss or a tie.
        self.graded = False

    def means(self) -> Floats:
        """NaN for an arm with no sample. For duels, the share that it has won."""
        means = np.full(len(self.counts), np.nan)
        np.divide(self._sums, self.counts, out=means, where=self.counts > 0)
        return means

    def count_calls(self, batch: Batch) -> None:
        self.used += int(batch.counts.sum())

    def count_verdicts(self, batch: Batch) -> None:
        """Of the judge's own answers, before the two of a case are averaged."""
        self.count_calls(batch)
        self._note_grades(batch.values)

    def add_samples(self, batch: Batch) -> None:
        self._add(batch.arms, batch.counts, batch.sums)

    def add_verdicts(self, batch: Batch) -> None:
        pairs = np.array([pair_of(pair) for pair in batch.arms.tolist()], dtype=np.int64)
        low, high = pairs.reshape(-1, 2).T
        self._add(low, batch.counts, batch.sums)
        self._add(high, batch.counts, batch.counts - batch.sums)

    def add_row(self, row: Row) -> None:
        given = ~np.isnan(row.values)
        self.used += int(given.sum())
        self._add(row.arms[given], 1, row.values[given])
        if row.rivals is not None:
            self._note_grades(row.values[given])
            self._add(row.rivals[given], 1, 1 - row.values[given])

    def _note_grades(self, verdicts: Floats | None) -> None:
        self.graded |= verdicts is not None and bool((2 * verdicts % 1).any())

    def _add(self, arms: Ints, counts: Ints | int, sums: Floats) -> None:
        np.add.at(self.counts, arms, counts)
        np.add.at(self._sums, arms, sums)
