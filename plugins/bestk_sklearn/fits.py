"""The fits of one search. Each candidate is fitted on a split at most once."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bestk_framework.plugin import Floats

#: A candidate's index, and a split's.
Cell = tuple[int, int]
#: What scikit-learn records of one fit: its scores, its times and its error.
Outcome = dict[str, Any]

#: bestk computes with no larger score. Such a one is a stand-in for a failure.
LARGEST = 1e100


class Fits:
    def __init__(
        self,
        shape: tuple[int, int],
        fit_all: Callable[[list[Cell]], list[Outcome]],
        score_of: Callable[[Outcome], float],
    ) -> None:
        self._fit_all, self._score_of = fit_all, score_of
        self.outcomes: dict[Cell, Outcome] = {}
        #: By candidate and split: whether it was fitted, and if so its score.
        self.done = np.zeros(shape, dtype=bool)
        self.table = np.zeros(shape)

    def scores(self, cells: Iterable[Cell]) -> Floats:
        """The score of each. Those that are new are fitted, in one parallel call."""
        cells = list(cells)
        if new := [cell for cell in cells if not self.done[cell]]:
            for cell, outcome in zip(new, self._fit_all(new), strict=True):
                self.outcomes[cell] = outcome
                self.done[cell], self.table[cell] = True, self._score_of(outcome)
        return np.array([self.table[cell] for cell in cells])

    @property
    def failed(self) -> NDArray[np.bool_]:
        """For each candidate, whether a split left it without a usable score."""
        failed: NDArray[np.bool_] = ~np.all(abs(self.table) <= LARGEST, axis=1)
        return failed
