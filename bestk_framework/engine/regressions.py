"""The cases of a list on which an arm scored worse than the reference."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

import numpy as np

from ..model.sampler import Batch
from ..model.slots import SlotMap, case_order
from ..model.vocabulary import Floats
from ..storage.cases import labels

#: A result keeps this many cases for each arm: those where it fell the furthest.
MOST_CASES = 5


class Regressions:
    """Watches the scores as the algorithm gets them, in the order that all arms share."""

    def __init__(self, slot_map: SlotMap, reference: int, minimize: bool) -> None:
        self._slot_map, self._reference, self._sign = slot_map, reference, -1 if minimize else 1
        self._scores: defaultdict[int, list[Floats]] = defaultdict(list)

    def add(self, batch: Batch) -> None:
        if batch.values is not None and len(batch.values):
            parts = np.split(batch.values, batch.counts.cumsum()[:-1])
            for arm, scores in zip(batch.arms.tolist(), parts, strict=True):
                self._scores[arm].append(scores)

    def by_arm(self) -> dict[str, dict[str, Any]]:
        """As `Result.regressions` has them."""
        scores = {arm: np.concatenate(parts) for arm, parts in self._scores.items()}
        theirs = scores.pop(self._reference, np.zeros(0))
        return {self._slot_map.names[arm]: self._of(ours, theirs) for arm, ours in scores.items()}

    def _of(self, ours: Floats, theirs: Floats) -> dict[str, Any]:
        slot_map, shared = self._slot_map, min(len(ours), len(theirs))
        gains = self._sign * (ours[:shared] - theirs[:shared])
        worse = np.flatnonzero(gains < 0)
        rows = worse[gains[worse].argsort(kind="stable")[:MOST_CASES]].tolist()
        indices = case_order(slot_map.size or 0, slot_map.order_seed)[rows].tolist()
        texts = labels([(slot_map.cases or ())[index] for index in indices])
        cases = [
            {"index": index, "case": text, "score": ours[row].item(), "was": theirs[row].item()}
            for row, index, text in zip(rows, indices, texts, strict=True)
        ]
        better = int((gains > 0).sum())
        return {"compared": shared, "worse": len(worse), "better": better, "cases": cases}
