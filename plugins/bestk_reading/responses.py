"""Each rating or vote by itself, with who gave it and on which case."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import attrs
import numpy as np
from numpy.typing import NDArray

from bestk_framework.plugin import Floats, Ints


@attrs.frozen(eq=False)
class Grouping:
    """Which rater, or which case, each cell belongs to."""

    #: Indices into `names`, in a shape that broadcasts to the cells'.
    codes: Ints
    names: Sequence[str] | range
    #: The column that says so, as a message names it. None if it goes by the cell's place.
    column: str | None = None


@attrs.frozen(eq=False, slots=False)
class Responses:
    """The file's cells, and arrays that broadcast to them. Nothing is copied until asked for."""

    #: NaN where there is no rating, and −NaN if the cell says so.
    #: For votes, the verdict for `items`: 1, ½ or 0.
    cells: Floats
    #: Each cell's item, or −1 for one that was left out.
    items: Ints
    raters: Grouping | None = None
    cases: Grouping | None = None
    #: For votes: the other item, and how many votes the cell stands for.
    rivals: Ints | None = None
    weights: Floats | None = None

    @cached_property
    def _is_given(self) -> NDArray[np.bool_]:
        is_given: NDArray[np.bool_] = ~np.isnan(self.cells) & (self.items >= 0)
        return is_given if self.rivals is None else is_given & (self.rivals >= 0)

    @property
    def is_unasked(self) -> NDArray[np.bool_]:
        """The cells that are empty, as opposed to saying that the rater has no answer."""
        unasked: NDArray[np.bool_] = np.isnan(self.cells) & ~np.signbit(self.cells)
        return unasked

    @cached_property
    def values(self) -> Floats:
        """The ratings that were given, end to end."""
        return self.cells[self._is_given]

    def beside(self, codes: Ints) -> Ints:
        """One entry for each of `values`."""
        return np.broadcast_to(codes, self.cells.shape)[self._is_given]

    @property
    def counts(self) -> Floats:
        """How many times each of `values` counts."""
        return np.ones(len(self.values)) if self.weights is None else self.weights[self._is_given]

    def numbered(self, grouping: Grouping) -> tuple[Ints, Ints]:
        """The group of each of `values`, counting only those that have one, and their old codes."""
        codes = self.beside(grouping.codes)
        is_used = np.bincount(codes) > 0
        return (is_used.cumsum() - 1)[codes], np.flatnonzero(is_used)

    @cached_property
    def has_repeaters(self) -> bool:
        """Whether anyone rated an item, or voted on a pair, more than once."""
        if self.raters is None:
            return False
        if self.raters.column is None:  # Then only columns that were merged can repeat an item.
            items = self.items[self.items >= 0]
            return len(self.items) == 1 and len(set(items.tolist())) < len(items)
        n = int(max(self.items.max(), 0 if self.rivals is None else self.rivals.max())) + 1
        asked = self.beside(self.items)
        if self.rivals is not None:
            rivals = self.beside(self.rivals)
            asked = np.minimum(asked, rivals) * n + np.maximum(asked, rivals)
        keys = np.sort(self.beside(self.raters.codes) * n * n + asked)
        return bool((keys[1:] == keys[:-1]).any())
