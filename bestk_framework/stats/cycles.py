"""Who must stand above whom, when wins need not be transitive."""

from __future__ import annotations

import graphlib

import numpy as np

from ..model.vocabulary import Ints

#: Finding k unbeaten arms among many cycles is as hard as a knapsack, so the search has a limit.
MOST_TRIES = 1000


class WinGraph:
    """The proven wins among n arms. An answer that holds an arm must hold all that beat it."""

    def __init__(self, n: int, winners: Ints, losers: Ints) -> None:
        self.n = n
        self._beaters: dict[int, list[int]] = {}
        for winner, loser in zip(winners.tolist(), losers.tolist(), strict=True):
            self._beaters.setdefault(loser, []).append(winner)

    def above(self, arm: int, most: int) -> set[int] | None:
        """The arm and all from which a chain of wins leads to it. None if more than `most`."""
        found, queue = {arm}, [arm]
        while queue:
            new = set(self._beaters.get(queue.pop(), ())) - found
            found |= new
            if len(found) > most:
                return None
            queue += new
        return found

    def top(self, k: int, ranking: Ints) -> Ints | None:
        """k arms that no other arm beats, as early in `ranking` as may be. None if there are none.

        Beyond `MOST_TRIES` sets of arms the search gives up, and gives the first k.
        """
        seen: set[frozenset[int]] = set()
        # Each entry is the arms chosen so far, and the place in the ranking to go on from.
        stack: list[tuple[frozenset[int], int]] = [(frozenset(), 0)]
        while stack and len(seen) < k + MOST_TRIES:
            chosen, start = stack.pop()
            if len(chosen) == k:
                return ranking[np.isin(ranking, list(chosen))]
            for place in range(start, self.n):
                if (arm := int(ranking[place])) in chosen or not (needs := self.above(arm, k)):
                    continue
                if len(larger := chosen | needs) <= k and larger not in seen:
                    seen.add(larger)
                    stack += [(chosen, place + 1), (larger, place + 1)]
                    break
        return ranking[:k] if stack else None

    def order(self, k: int, ranking: Ints) -> Ints | None:
        """k arms in an order in which none is beaten by a later or a missing one, or None."""
        placed: dict[int, None] = {}
        waiting = ranking.tolist()
        while len(placed) < k:
            free = (arm for arm in waiting if all(a in placed for a in self._beaters.get(arm, ())))
            if (arm := next(free, None)) is None:
                return None
            placed[arm] = None
            waiting.remove(arm)
        return np.array(list(placed), dtype=np.int64)

    def cycle(self, ranking: Ints) -> Ints:
        """Arms of which each beats the next and the last the first, near the top of `ranking`."""
        size = 3
        while True:
            arms = set(ranking[:size].tolist())
            graph = {arm: sorted(arms.intersection(self._beaters.get(arm, ()))) for arm in arms}
            try:
                graphlib.TopologicalSorter(graph).prepare()
            except graphlib.CycleError as error:
                return np.array(error.args[1][:-1], dtype=np.int64)
            if size >= self.n:
                return ranking[:0]
            size += 1 + size // 8
