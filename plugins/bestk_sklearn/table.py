"""`cv_results_`, where most candidates were fitted on only some of the splits."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np
from scipy.stats import rankdata

from bestk_framework.plugin import Floats, Ints

from .fits import Fits, Outcome


def cv_results(fits: Fits, layout: Callable[[list[Outcome]], dict[str, Any]]) -> dict[str, Any]:
    """GridSearchCV's columns, which `layout` makes, and `n_fits`. A fit not made is NaN."""
    blank = _blank(next(iter(fits.outcomes.values())))
    cells = product(*map(range, fits.done.shape))
    outcomes = [fits.outcomes.get((candidate, split), blank) for candidate, split in cells]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "One or more of the .* scores are non-finite")
        table = layout(outcomes)
    for key in [key.removeprefix("mean_") for key in table if key.startswith("mean_")]:
        if key in ("fit_time", "score_time"):
            values = np.reshape([outcome[key] for outcome in outcomes], fits.done.shape)
        else:
            values = np.column_stack([table[f"split{i}_{key}"] for i in range(fits.done.shape[1])])
        with warnings.catch_warnings(action="ignore"):  # A budget may leave one with no fits.
            table[f"mean_{key}"] = values.mean(axis=1, where=fits.done)
            table[f"std_{key}"] = values.std(axis=1, where=fits.done)
        if f"rank_{key}" in table:
            table[f"rank_{key}"] = _ranks(table[f"mean_{key}"])
    return table | {"n_fits": fits.done.sum(axis=1)}


def race_ranks(fits: Fits, winner: int) -> Ints:
    """The winner first, and the others by how they did against it on the splits that they share.

    Their means would mislead, since one candidate's few splits may be the easy ones.
    """
    shared = fits.done & fits.done[winner] & ~fits.failed[:, None]
    leads = np.full(len(shared), np.nan)
    for i in np.flatnonzero(shared.any(axis=1)).tolist():
        leads[i] = fits.table[i, shared[i]].mean() - fits.table[winner, shared[i]].mean()
    leads[winner] = np.inf
    return _ranks(leads)


def _ranks(scores: Floats) -> Ints:
    ranks: Ints = rankdata(-np.where(np.isnan(scores), -np.inf, scores), "min").astype(np.int32)
    return ranks


def _blank(like: Any) -> Any:
    return {key: _blank(part) for key, part in like.items()} if isinstance(like, dict) else np.nan
