"""The `cv_results_` of a scikit-learn search, as a table."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import pairwise

from bestk_framework.plugin import Metric, Score, TableFormat

from ..columns.groups import OVERLAP
from ..tables import is_missing

_SPLIT = re.compile(r"split_?(\d+)_(test|train)_(.+)")


def _recognises(header: Sequence[str]) -> bool:
    has_scores = any(re.match(r"(split ?\d+|mean) test ", name) for name in header)
    return has_scores and any(re.match(r"params?\b", name) for name in header)


@cache
def _key(column: str) -> str:
    """As scikit-learn spells it, in case a spreadsheet has restyled the header."""
    return column if column.startswith("param_") else column.lower().replace(" ", "_")


def _has_failed(row: Mapping[str, str]) -> bool:
    return any(is_missing(text) for name, text in row.items() if name.startswith("mean_test_"))


def _picked_from(rows: Sequence[Mapping[str, str]]) -> int | None:
    """The number of splits, if a race gave each setting an order of its own."""
    splits = [name for name in rows[0] if _SPLIT.fullmatch(name)]
    fitted = sorted(
        ({name for name in splits if not is_missing(row[name])} for row in rows), key=len
    )
    is_shared = all(fewer <= more for fewer, more in pairwise(fitted))
    return None if is_shared else len({name.partition("_t")[0] for name in splits})


def _read(table: Iterable[Mapping[str, str]]) -> Iterator[Score]:
    rows = [{_key(name): text for name, text in cells.items()} for cells in table]
    # RaceSearchCV leaves out the fits that it has no need for. A failed one spoils the mean.
    raced = [row for row in rows if "n_fits" in row and not _has_failed(row)]
    picked_from = _picked_from(raced) if raced else None
    for row in rows:
        has_gaps = bool(raced) and not _has_failed(row)
        fields: dict[str, object] = {
            name: text for name, text in row.items() if name.startswith("param_") and text
        }
        settings = (f"{name.removeprefix('param_')}={text}" for name, text in fields.items())
        arm = row.get("params") or ", ".join(settings)
        # A halving search scores a setting anew in each round, on more data.
        fields |= {"params": arm, "iter": row.get("iter", ""), "picked_from": picked_from}
        for column, text in row.items():
            if (split := _SPLIT.fullmatch(column)) and not (has_gaps and is_missing(text)):
                fold, side, name = split.groups()
                # Every scorer of scikit-learn's is one for which more is better.
                metric = Metric(name if side == "test" else f"train_{name}", is_main=side == "test")
                value = None if is_missing(text) else text
                yield Score(arm, value, metric=metric, case=fold, error="no fit", fields=fields)


FORMAT = TableFormat(
    name="scikit-learn",
    help="The cv_results_ of a search, as a table or a data frame.",
    recognises=_recognises,
    read=_read,
    noun="fold",
    choices=["iter"],
    variants=["file"],
    caveat=OVERLAP,
    lists_skips=True,
    advice="Save all of cv_results_, with its columns split0_test_score and so on.",
)
