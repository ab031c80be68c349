"""Rows of totals and averages below the ratings, which must not count as ratings."""

from __future__ import annotations

import re

import numpy as np

from ..columns.describe import Column
from ..tables import fold
from .layout import Layout, Shape
from .scan import Scan

TOTALS_LABEL = re.compile(
    r"((grand |sub ?)?totals?|sum|mean|average|avg|median|overall|count|sd|std( ?dev)?|min|max):?"
)
_SUMMARY = re.compile(r"total|mean|average|avg|median|sd|std( ?dev)?")


def find_summaries(scan: Scan, cases: Column) -> frozenset[str]:
    """Words such as "mean" that stand among the names of cases, near either end of the table."""
    if not scan.keys.size:  # With a column for each item, they stand below the ratings.
        return frozenset()
    texts = {*cases.texts, *(row[cases.index] for row in scan.tail)}
    return frozenset(text for text in map(fold, texts) if _SUMMARY.fullmatch(text))


def count_rows_of_totals(scan: Scan, layout: Layout) -> int:
    """How many of the last rows, with blank ones among them, summarise those above."""
    found: list[int] = []
    for back in range(1, min(len(scan.tail), len(scan.values) - 1) + 1):
        if np.isnan(scan.values[-back]).all():
            continue
        if not _is_total(scan, layout, back):
            break
        found.append(back)
    # By itself, "Max" is more likely the last of the raters.
    if len(found) == 1 and _first_cell(scan.tail[-found[0]])[1] in ("min", "max"):
        return 0
    return max(found, default=0)


def _first_cell(row: list[str]) -> tuple[int, str]:
    return next((index, fold(cell)) for index, cell in enumerate(row) if cell.strip())


def _is_total(scan: Scan, layout: Layout, back: int) -> bool:
    row, own, above = scan.tail[-back], scan.values[-back], scan.values[:-back]
    index, label = _first_cell(row)
    rated = {c.index for c, value in zip(layout.sources, own, strict=True) if not np.isnan(value)}
    is_labelled = (
        bool(TOTALS_LABEL.fullmatch(label))
        and index not in rated
        and sum(fold(other[index]) == label for other in scan.tail) == 1
    )
    is_named = layout.key is not None and bool(row[layout.key.index].strip())
    if is_named and not is_labelled:
        return False
    if is_labelled and layout.shape is Shape.WIDE:
        return True
    if is_labelled and layout.shape is Shape.LONG:
        return not is_named or int((scan.keys == scan.keys[-back]).sum()) == 1

    if not is_labelled and np.nanmax(abs(own)) <= 2 * np.nanmax(abs(above[-500:]), initial=0):
        return False

    # An item may well be called "Total", and a row without a label may be anyone's answers.
    given = ~np.isnan(own)
    own, above = own[given], above[:, given]
    sums, sizes = np.nansum(above, axis=0), (~np.isnan(above)).sum(axis=0)
    is_sum = bool(np.allclose(own, sums, rtol=1e-6))
    if is_labelled:
        return is_sum or bool(np.allclose(own, sums / np.maximum(sizes, 1), rtol=0, atol=0.051))
    return is_sum and bool(sizes.min() >= 3)
