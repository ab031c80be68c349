"""From a scan's matrix to how often each item has each rating."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from bestk_framework.plugin import Floats, Ints

from .layout import Shape
from .scan import Scan

Tally = tuple[Ints, Floats, Ints]
"""The distinct pairs of an item and a rating, in ascending order, and the count of each."""


def tally_ratings(scan: Scan, shape: Shape) -> Tally:
    """Sorting each item's own ratings is several times faster than sorting all the pairs."""
    if shape is Shape.WIDE:
        values = scan.values.T.flatten()
        sizes = np.full(scan.values.shape[1], len(scan.values))
    else:
        order = scan.keys.astype(np.min_scalar_type(len(scan.names))).argsort(kind="stable")
        values = scan.values[order].ravel()
        sizes = np.bincount(scan.keys) * scan.values.shape[1]
    ends = sizes.cumsum()
    for own in np.split(values, ends[:-1]):
        own.sort()
    is_first = np.append(True, values[1:] != values[:-1])
    is_first[ends[:-1]] = True
    is_gap = np.isnan(values)
    # NaN differs from itself, so each item's run of them is cut to its first here.
    is_first[1:] &= ~(is_gap[1:] & is_gap[:-1])
    firsts = np.flatnonzero(is_first)
    counts = np.diff(firsts, append=len(values))[~is_gap[firsts]]
    firsts = firsts[~is_gap[firsts]]
    widths = np.diff(firsts.searchsorted(ends), prepend=0)
    return np.arange(len(ends)).repeat(widths), values[firsts] + 0.0, counts


def tally_counts(scan: Scan, ratings: Iterable[float]) -> Tally:
    """`ratings` says which rating each column of the scan counts."""
    levels, places = np.unique(list(ratings), return_inverse=True)
    counts = np.zeros((len(scan.names), len(levels)), dtype=np.int64)
    np.add.at(counts, (scan.keys[:, None], places), np.nan_to_num(scan.values).astype(np.int64))
    items, used = np.nonzero(counts)
    return items, levels[used], counts[items, used]


def merge_items(tally: Tally, merged: Ints) -> Tally:
    """`merged` gives each item's new number."""
    owners, levels, counts = tally
    pairs, places = np.unique(np.stack([merged[owners], levels]), axis=1, return_inverse=True)
    totals = np.bincount(places.ravel(), counts).astype(np.int64)
    return pairs[0].astype(np.int64), pairs[1], totals
