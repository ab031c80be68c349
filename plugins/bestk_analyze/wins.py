"""Who wins head to head in each row: from votes, or from which of two scores is higher."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

import attrs
import numpy as np

from bestk_framework import Bounded, InputError
from bestk_framework.plugin import (
    Differences,
    Floats,
    Ints,
    MatrixBounds,
    Problem,
    counter_rng,
)
from bestk_reading import Ratings

from .method import Compared, Method
from .panel import Panel, mean_by_key
from .t_tests import Estimates, TTests

#: The most votes, or comparisons of two ratings, that are gone through.
MOST_VOTES = 20_000_000
MOST_COMPARISONS = 500_000_000

Leads = tuple[int, Ints, Floats]
"""An item, a later item for each row that has both, ascending, and the first's lead in [−1, 1]."""


class ByWins(Method):
    """Two items are compared in the rows that have both, and no chain stands in for that."""

    span = 1.0

    def __init__(self, ratings: Ratings, panel: Panel | None, problem: Problem) -> None:
        super().__init__(ratings, panel, problem)
        n = problem.n
        self._rows: Callable[[], Iterator[Leads]]
        if ratings.are_votes:
            self._rows = partial(leads_by_votes, ratings, panel)
        elif panel:
            self._rows = partial(leads_by_scores, panel, self.sign)
        else:
            raise InputError(
                f"{ratings.source} does not say which ratings belong together, so there are no "
                "wins. Name the column that does with --rater or --case, or leave out --by wins."
            )
        totals = np.zeros((4, n, n))
        for item, rivals, leads in self._rows():
            parts = None, leads, leads**2, leads != 0
            totals[:, item] = [np.bincount(rivals, part, n) for part in parts]
        counts, squares, nonzero = (part + part.T for part in totals[[0, 2, 3]])
        sums = totals[1] - totals[1].T
        means = sums / np.maximum(counts, 1)
        self.met = counts
        self._estimates = Estimates.of_sums(
            counts, means, squares - counts * means**2, nonzero, self.span
        )
        self.scores = strengths(counts, means)
        #: The share of its votes that each item won, or its mean rating. Each row counts once.
        self.means = (1 + (counts * means).sum(axis=1) / counts.sum(axis=1).clip(1)) / 2
        #: How many rows lack a comparison of each pair. A vote is asked of a pair, and leaves none.
        self._lacking = np.zeros((n, n), dtype=np.int64)
        if panel and not ratings.are_votes:
            self.means = panel.once_each.means
            self._lacking = np.triu(panel.size - counts.astype(np.int64), 1)
        self.lacks_pairs = bool(self._lacking.any())
        self.can_charge = bool(self._lacking.sum() < counts.sum())

    def proven(self, *, charge_gaps: bool = False) -> Compared:
        """Among the rows that have both items; or with each missing rating as a loss."""
        table = self._table(self.problem.delta, Bounded(0, 1))
        ends = ((each, each) for each in self._rows())
        if charge_gaps and self.blanks:
            panel = self.blanks.filled(np.inf)
            lows, highs = (leads_by_scores(panel, self.sign, blank) for blank in (-1, 1))
            ends = (pair for pair in zip(lows, highs, strict=True))
        for (item, rivals, low), (_, _, high) in ends:
            if charge_gaps:
                gaps = np.arange(self.problem.n).repeat(self._lacking[item])
                order = (rivals := np.append(rivals, gaps)).argsort(kind="stable")
                ones = np.ones(len(gaps))
                low, high = np.append(low, -ones)[order], np.append(high, ones)[order]
            differences = Differences((low + high) / 2, low, high)
            table.add(item, *np.unique(rivals, return_counts=True), differences)
        items = np.arange(self.problem.n)
        bounds = MatrixBounds(table.lower(items[:, None], items))
        return Compared(bounds=bounds, table=table if self._aims is None else None)

    def _leads(self, firsts: Ints, seconds: Ints) -> Floats:
        return self._estimates.means[firsts, seconds]

    def t_tests(self) -> tuple[TTests, None]:
        return TTests.of(attrs.evolve(self._estimates, are_wins=True)), None


def votes_by_row(ratings: Ratings, panel: Panel | None) -> tuple[Ints, Ints, Floats, Floats]:
    """Each pair as first × n + second, ascending; its row; the first's lead; and its weight.

    A row's several votes on a pair are averaged. Without rows, each vote is one.
    """
    votes, n = ratings.responses, len(ratings.names)
    assert votes is not None
    assert votes.rivals is not None
    items, rivals = votes.beside(votes.items), votes.beside(votes.rivals)
    pairs = np.minimum(items, rivals) * n + np.maximum(items, rivals)
    leads = np.where(items < rivals, 1, -1) * (2 * votes.values - 1)
    if panel:
        keys, leads = mean_by_key(pairs * panel.size + panel.rows, leads, votes.counts)
        return *np.divmod(keys, panel.size), leads, np.ones(len(leads))
    order = pairs.argsort(kind="stable")
    return pairs[order], order, leads[order], votes.counts[order]


def leads_by_votes(ratings: Ratings, panel: Panel | None) -> Iterator[Leads]:
    pairs, _, leads, weights = votes_by_row(ratings, panel)
    if (total := weights.sum()) > MOST_VOTES:
        raise InputError(f"{ratings.source} has {total:,.0f} votes; the limit is {MOST_VOTES:,}.")
    times = weights.astype(np.int64)
    pairs, leads = pairs.repeat(times), leads.repeat(times)
    n = len(ratings.names)
    edges = pairs.searchsorted(np.arange(n + 1) * n)
    for item in range(n):
        own = slice(*edges[item : item + 2])
        yield item, pairs[own] % n, leads[own]


def leads_by_scores(panel: Panel, sign: int, blank: float = 0.0) -> Iterator[Leads]:
    """The mean sign over every two of a row's ratings, of the same case if cases are named.

    The sign of two means would not do: its expectation changes with the number of ratings. An
    infinite rating is a blank, and a comparison with one counts as `blank`.
    """
    responses, rows = panel.responses, panel.rows
    units = rows
    if panel.inner:
        keys = rows * len(panel.inner.names) + responses.beside(panel.inner.codes)
        units = np.unique(keys, return_inverse=True)[1]
    items = responses.beside(responses.items)
    order = np.lexsort((items, units))
    units, rows, items, values = units[order], rows[order], items[order], responses.values[order]
    # A rating is compared with the rest of its unit, from the next item on.
    keys = units * len(panel.ratings.names) + items
    starts = keys.searchsorted(keys, "right")
    counts = units.searchsorted(units, "right") - starts
    _check_comparisons(panel, int(counts.sum()))
    by_item = items.argsort(kind="stable")
    values = np.where(np.isinf(values), np.nan, values)
    for item, own in enumerate(np.split(by_item, np.bincount(items).cumsum()[:-1])):
        ours, theirs = counter_rng.slots_of(own, starts[own], counts[own])
        signs = np.nan_to_num(sign * np.sign(values[ours] - values[theirs]), nan=blank)
        keys, leads = mean_by_key(items[theirs] * panel.size + rows[ours], signs)
        yield item, keys // panel.size, leads


def _check_comparisons(panel: Panel, comparisons: int) -> None:
    source = panel.ratings.source
    if comparisons > MOST_COMPARISONS:
        raise InputError(
            f"--by wins would compare {comparisons:,} pairs of ratings in {source}, and the limit "
            f"is {MOST_COMPARISONS:,}. Choose fewer items, or leave out --by wins."
        )
    if not comparisons and len(panel.ratings.names) > 1:
        is_matched = panel.inner
        way_out = "Give --case none to compare across cases, or leave" if is_matched else "Leave"
        raise InputError(
            f"No {panel.noun} in {source} has ratings of two items"
            f"{' on one case' * bool(is_matched)}, "
            f"so there are no wins. {way_out} out --by wins."
        )


def strengths(counts: Floats, leads: Floats) -> Floats:
    """A Bradley–Terry fit, which allows for who met whom. It only orders the guess."""
    wins = (counts * (1 + leads) / 2).sum(axis=1) + 0.5
    strength = np.ones(len(counts))
    for _ in range(100):  # Each item also has one tie with an item of strength 1.
        met = (counts / np.add.outer(strength, strength)).sum(axis=1) + 1 / (strength + 1)
        strength = wins / met
    return np.log(strength).round(9)
