"""A file as a finite list of cases, on each of which every item has a score."""

from __future__ import annotations

import numpy as np

from bestk_framework import InputError
from bestk_framework.plugin import Floats, Ints, case_order, counter_rng
from bestk_reading import Ratings
from bestk_reading.wording import counted, quoted

MOST_CELLS = 100_000_000


class CaseScores:
    """A simulator whose slot s is the same case for every item.

    A case is what `--case` names, or else a rater. Several ratings of an item on it are averaged.
    """

    def __init__(self, ratings: Ratings, failure_score: float | None) -> None:
        responses, n = ratings.responses, len(ratings.names)
        grouping = (responses.cases or responses.raters) if responses else None
        if responses is None or grouping is None:
            raise InputError(
                f"{ratings.source} does not say which ratings belong together, so they cannot be "
                "paired. If a column names each rating's question or rater, give it with --case "
                "COL. Otherwise leave out --paired, --by wins and --cases."
            )
        rows, codes = responses.numbered(grouping)
        self.cases = [str(grouping.names[code]) for code in codes.tolist()]
        if (size := len(codes) * n) > MOST_CELLS:
            raise InputError(
                f"{ratings.source} has {len(codes):,} cases of {n:,} items, and --paired takes at "
                f"most {MOST_CELLS:,} scores. Choose fewer with --where or --min-ratings."
            )
        cells = rows * n + responses.beside(responses.items)
        counts = np.bincount(cells, minlength=size)
        scores = np.bincount(cells, responses.values, size) / np.maximum(counts, 1)
        self.notes = [f"Paired on {counted(len(codes), 'case')}, by {grouping.column or 'place'}."]
        if counts.max() > 1:
            self.notes.append("Averaged an item's several ratings on one case.")
            scores = scores.clip(ratings.levels.min(), ratings.levels.max())  # against rounding
        if len(holes := np.flatnonzero(counts == 0)):
            # Where failures have rows, the reader has counted them, and these were never asked.
            if failure_score is None or ratings.lists_skips:
                case, item = divmod(int(holes[0]), n)
                way_out = "Give --failure-score NUMBER to count a missing one as that, or use"
                if ratings.lists_skips and (failure_score is not None or not ratings.failures):
                    way_out = "These were never run, so they are no failures. Use"
                raise InputError(
                    f"{ratings.source}: {quoted(ratings.names[item])} has no score on the case "
                    f"{quoted(self.cases[case])}, and {len(holes):,} of {size:,} are missing in "
                    "all. Pairing needs every item's score on every case. "
                    f"{way_out} `bestk analyze`, which allows for gaps."
                )
            scores[holes] = failure_score
            self.notes.append(
                f"Counted {counted(len(holes), 'missing score')} as {failure_score:g}."
            )
        self.scores = scores.reshape(-1, n)
        self.sizes = np.full(n, len(codes))
        self._orders: dict[int, Ints] = {}

    def draw(self, arms: Ints, starts: Ints, counts: Ints, seed: int) -> Floats:
        if (order := self._orders.get(seed)) is None:
            order = case_order(len(self.cases), seed)
            self._orders = {seed: order}
        owners, slots = counter_rng.slots_of(arms, starts, counts)
        return self.scores[order[slots], owners]
