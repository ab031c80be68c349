"""Who wins head to head in each row: from votes, or from which of two scores is higher."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from bestk_framework import InputError
from bestk_framework.plugin import Floats, Ints, counter_rng
from bestk_reading import Ratings

from .panel import Panel, mean_by_key

#: The most votes, or comparisons of two ratings, that are gone through.
MOST_VOTES = 20_000_000
MOST_COMPARISONS = 500_000_000

Leads = tuple[int, Ints, Floats]
"""An item, a later item for each row that has both, ascending, and the first's lead in [−1, 1]."""


def leads_by_votes(ratings: Ratings, panel: Panel | None) -> Iterator[Leads]:
    """A row's several votes on a pair are averaged. Without rows, each vote is one."""
    votes, n = ratings.responses, len(ratings.names)
    assert votes is not None
    assert votes.rivals is not None
    items, rivals = votes.beside(votes.items), votes.beside(votes.rivals)
    pairs = np.minimum(items, rivals) * n + np.maximum(items, rivals)
    leads = np.where(items < rivals, 1, -1) * (2 * votes.values - 1)
    if panel:
        keys, leads = mean_by_key(pairs * panel.size + panel.rows, leads, votes.counts)
        pairs = keys // panel.size
    elif (total := votes.counts.sum()) > MOST_VOTES:
        raise InputError(f"{ratings.source} has {total:,.0f} votes; the limit is {MOST_VOTES:,}.")
    else:
        order = pairs.argsort(kind="stable")
        order = order.repeat(votes.counts[order].astype(np.int64))
        pairs, leads = pairs[order], leads[order]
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
        who = "person" if panel.kind == "people" else "case"
        way_out = "Give --case none to compare across cases, or leave" if is_matched else "Leave"
        raise InputError(
            f"No {who} in {source} has ratings of two items{' on one case' * bool(is_matched)}, "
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
