"""`score_all`: a full evaluation, whose scores later runs can be given as `known`."""

from __future__ import annotations

import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from ..model.errors import BackendError
from ..sampling.backend import Arms
from ..stats.full_evaluation import SCORE_ALL
from ..storage.journal import Journal
from .selection import select_sync


def score_all(
    arms: Arms, cases: Iterable[Any] | None = None, **options: Any
) -> dict[str, list[float | None]]:
    """Score every arm on every case, and give each arm's scores in the order of the list.

    It takes the arms and the options of `select_sync`. With `journal` it can be resumed, and the
    journal serves as `known`, as the scores do. A case that only got the `failure_score` is None.
    Raises `BackendError` if the run ends early, as when an arm keeps failing.
    """
    with tempfile.TemporaryDirectory() as folder:
        path = options.pop("journal", None) or Path(folder, "scores.bestk")
        result = select_sync(arms, 1, cases=cases, algorithm=SCORE_ALL, journal=path, **options)
        if result.status != "certified":
            why = result.error or f'The run ended with the status "{result.status}".'
            raise BackendError(f"Not every case was scored. {why}")
        with Journal(path) as journal:
            columns = journal.scores_to_reuse()
    return {
        name: [None if np.isnan(score) else score for score in scores.tolist()]
        for name, scores in columns.items()
    }
