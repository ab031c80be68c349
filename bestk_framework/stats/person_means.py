"""Estimates from people's ratings, in which each person counts once."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from ..model.sampler import Row
from ..model.vocabulary import Floats, Ints


class PersonMeans:
    """Each person's mean for each arm that they rated. In duels, the share that it won."""

    def __init__(self, n: int, rows: Iterable[Row]) -> None:
        self._n = n
        keys, values = [np.zeros(0, dtype=np.int64)], [np.zeros(0)]
        for person, row in enumerate(rows):
            keys.append(person * n + row.arms)
            values.append(row.values)
            if row.rivals is not None:
                keys.append(person * n + row.rivals)
                values.append(1 - row.values)
        ratings = np.concatenate(values)
        given = ~np.isnan(ratings)
        pairs, places = np.unique(np.concatenate(keys)[given], return_inverse=True)
        self._people, self._arms = np.divmod(pairs, n)
        self._values = _means(places, ratings[given], len(pairs))

    def means(self) -> Floats:
        """NaN for an arm that nobody rated."""
        return _means(self._arms, self._values, self._n)

    def differences(self, reference: int, factors: Floats | None) -> Floats:
        """Each arm less `reference`, among the people who rated both. `factors` multiply arms."""
        values = self._values if factors is None else self._values * factors[self._arms]
        theirs = np.full(self._people.max(initial=0) + 1, np.nan)
        theirs[self._people[self._arms == reference]] = values[self._arms == reference]
        differences = values - theirs[self._people]
        both = ~np.isnan(differences)
        return _means(self._arms[both], differences[both], self._n)


def _means(groups: Ints, values: Floats, count: int) -> Floats:
    sizes, means = np.bincount(groups, minlength=count), np.full(count, np.nan)
    np.divide(np.bincount(groups, values, count), sizes, out=means, where=sizes > 0)
    return means
