"""A file as a pilot study, from which `bestk plan` forecasts a larger one."""

from __future__ import annotations

import numpy as np

from bestk_framework.plugin import Floats, Ints, Row
from bestk_reading import Ratings


class ObservedRatings:
    def __init__(self, ratings: Ratings) -> None:
        self._ratings = ratings
        #: How long one rating took, if the file says.
        self.seconds = ratings.seconds

    def ratings(self, arm: int) -> tuple[Floats, Ints]:
        """The arm's distinct ratings, and how often the file has each."""
        own = slice(*self._ratings.edges[arm : arm + 2])
        return self._ratings.levels[own], self._ratings.counts[own]

    def rows(self) -> list[Row] | None:
        """What each rater gave, with NaN for a cell that says there is no rating."""
        responses = self._ratings.responses
        if responses is None or responses.raters is None:
            return None
        contents = responses.cases.codes if responses.cases else 0
        rivals = 0 if responses.rivals is None else responses.rivals
        times = 1 if responses.weights is None else np.nan_to_num(responses.weights).astype(int)
        is_offered = ~responses.is_unasked & (responses.items >= 0) & (rivals >= 0)
        parts = responses.raters.codes, responses.items, responses.cells, contents, rivals
        repeats = np.broadcast_to(times, is_offered.shape)[is_offered]
        raters, *columns = (
            np.broadcast_to(part, is_offered.shape)[is_offered].repeat(repeats) for part in parts
        )
        order = raters.argsort(kind="stable")
        starts = np.flatnonzero(np.diff(raters[order])) + 1
        people = zip(*(np.split(column[order], starts) for column in columns), strict=True)
        return [
            Row(arms, values, cases, others if self._ratings.are_votes else None)
            for arms, values, cases, others in people
            if not np.isnan(values).all()
        ]
