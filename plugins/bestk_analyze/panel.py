"""The independent rows of a file: its people, or else its cases, each counted once."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Literal

import attrs
import numpy as np

from bestk_framework.plugin import Floats, Ints
from bestk_reading import Grouping, Ratings, Responses

if TYPE_CHECKING:
    from scipy.sparse import csc_array


@attrs.frozen(eq=False, slots=False)
class Panel:
    ratings: Ratings
    responses: Responses
    kind: Literal["people", "cases"]
    #: The row of each of the responses' values, from 0.
    rows: Ints

    @classmethod
    def of(cls, ratings: Ratings) -> Panel | None:
        """None if the file does not say which ratings belong together."""
        responses = ratings.responses
        if responses is None:
            return None
        if responses.raters:
            people, _ = responses.numbered(responses.raters)
            # A single judge, such as a model, is no sample of people.
            if people.any() or not responses.cases:
                return cls(ratings, responses, "people", people)
        if responses.cases:
            return cls(ratings, responses, "cases", responses.numbered(responses.cases)[0])
        return None

    @property
    def noun(self) -> str:
        """What one row is called."""
        return self.ratings.noun or ("person" if self.kind == "people" else "case")

    def by_case(self) -> Panel:
        """The same ratings with a case as a row."""
        assert self.inner
        return Panel(self.ratings, self.responses, "cases", self.responses.numbered(self.inner)[0])

    @property
    def grouping(self) -> Grouping:
        """What makes a row."""
        grouping = self.responses.raters if self.kind == "people" else self.responses.cases
        assert grouping
        return grouping

    @property
    def inner(self) -> Grouping | None:
        """The cases within a row, if a row is a person and the file names them."""
        return self.responses.cases if self.kind == "people" else None

    @cached_property
    def shared_cases(self) -> int | None:
        """How many cases there are, if people have them in common and so do not sample them."""
        if not self.inner:
            return None
        cases, codes = self.responses.numbered(self.inner)
        someone = np.zeros(len(codes), dtype=np.int64)
        someone[cases] = self.rows
        return len(codes) if (someone[cases] != self.rows).any() else None

    @cached_property
    def size(self) -> int:
        return int(self.rows.max()) + 1

    @cached_property
    def _cells(self) -> tuple[Ints, Ints, Floats]:
        """Items, rows and each row's mean rating of each item that it rated, item after item."""
        responses = self.responses
        items = responses.beside(responses.items)
        # Rows mostly come in order, and then sorting by item alone, which is fast, does the work.
        order = items.astype(np.min_scalar_type(len(self.ratings.names))).argsort(kind="stable")
        cells, scores = mean_by_key((items * self.size + self.rows)[order], responses.values[order])
        return *np.divmod(cells, self.size), scores

    @property
    def scores(self) -> Floats:
        """One for each item and row that met, in the order in which `matrix` takes values."""
        return self._cells[2]

    @property
    def owners(self) -> Ints:
        """The item of each of `scores`."""
        return self._cells[0]

    @property
    def scored_rows(self) -> Ints:
        """The row of each of `scores`."""
        return self._cells[1]

    @cached_property
    def repeats(self) -> Ints:
        """How many ratings each of `scores` is the mean of."""
        if len(self.scores) == len(self.rows):
            return np.ones(len(self.rows), dtype=np.int64)
        keys = self.responses.beside(self.responses.items) * self.size + self.rows
        return np.unique(keys, return_counts=True)[1]

    @cached_property
    def _edges(self) -> Ints:
        return self.owners.searchsorted(np.arange(len(self.ratings.names) + 1))

    def matrix(self, values: Floats) -> csc_array:
        """A row for each row and a column for each item, with `values` in place of `scores`."""
        from scipy.sparse import csc_array

        shape = self.size, len(self.ratings.names)
        return csc_array((values, self._cells[1], self._edges), shape=shape)

    def column(self, item: int) -> Floats:
        """The item's score in each row, or NaN."""
        column, own = np.full(self.size, np.nan), slice(*self._edges[item : item + 2])
        column[self._cells[1][own]] = self.scores[own]
        return column

    @property
    def has_gaps(self) -> bool:
        return len(self.scores) < self.size * len(self.ratings.names)

    @cached_property
    def once_each(self) -> Ratings:
        """The ratings, with a row's several ratings of an item averaged into one."""
        if len(self.scores) == len(self.rows):
            return self.ratings
        levels = self.scores.copy()
        for own in np.split(levels, self._edges[1:-1]):
            own.sort()
        firsts = np.union1d(np.flatnonzero(np.diff(levels)) + 1, self._edges[:-1])
        counts, edges = np.diff(firsts, append=len(levels)), firsts.searchsorted(self._edges)
        return attrs.evolve(self.ratings, levels=levels[firsts], counts=counts, edges=edges)


def mean_by_key(keys: Ints, values: Floats, weights: Floats | None = None) -> tuple[Ints, Floats]:
    """The distinct keys in ascending order, and the mean of the values of each."""
    order = keys.argsort(kind="stable")
    keys, values = keys[order], values[order]
    firsts = np.flatnonzero(np.diff(keys, prepend=-1))
    if len(firsts) == len(keys):
        return keys, values
    weights = np.ones(len(keys)) if weights is None else weights[order]
    means = np.add.reduceat(values * weights, firsts) / np.add.reduceat(weights, firsts)
    # Rounding must not part two items that were given the same ratings.
    least, most = np.minimum.reduceat(values, firsts), np.maximum.reduceat(values, firsts)
    return keys[firsts], means.clip(least, most)
