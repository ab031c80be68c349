"""How often one person rates each item, or judges each pair: the choices of --design.

The guarantee is the same for each, since none looks at the person who gets the session.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import accumulate, combinations, islice
from typing import Protocol

import numpy as np

from bestk_framework import InputError
from bestk_framework.plugin import RowDesk, session_duels, session_ratings

from .screens import Arranger

Pair = tuple[str, str]


class Allocation(Protocol):
    #: As --design spells it.
    name: str
    #: The ratings, or the choices, in a session.
    size: int

    def ratings(self, names: Sequence[str], rng: np.random.Generator) -> dict[str, int]:
        """`names` are in the run's order."""
        ...

    def choices(self, names: Sequence[str], rng: np.random.Generator) -> dict[Pair, int]: ...


def _most(arranger: Arranger, names: Sequence[str], duels: bool) -> Iterator[int]:
    """How often one person could rate each item, or judge each pair, with no stimulus twice."""
    if duels:
        return (arranger.most_choices(*pair) for pair in combinations(names, 2))
    return map(arranger.most_ratings, names)


class Adaptive:
    """What the run needs most. A session is shorter than asked only if the stimuli run out."""

    name = "adaptive"

    def __init__(self, arranger: Arranger, names: Sequence[str], desk: RowDesk, asked: int) -> None:
        self._arranger, self._desk = arranger, desk
        self.size = 1
        for total in accumulate(_most(arranger, names, desk.duels)):
            self.size = min(total, asked)
            if total >= asked:
                break

    def ratings(self, names: Sequence[str], rng: np.random.Generator) -> dict[str, int]:
        most = list(_most(self._arranger, names, duels=False))
        counts = session_ratings(self._desk.urgency(), self.size, rng, most)
        return {name: n for name, n in zip(names, counts.tolist(), strict=True) if n}

    def choices(self, names: Sequence[str], rng: np.random.Generator) -> dict[Pair, int]:
        """Where the needed pairs run out of stimuli, any others fill the session."""

        def share(pairs: list[tuple[int, int]], size: int) -> dict[Pair, int]:
            named = [(names[one], names[other]) for one, other in pairs]
            most = [self._arranger.most_choices(*pair) for pair in named]
            counts = session_duels(np.array(pairs, dtype=np.int64), size, rng, most).tolist()
            return {pair: count for pair, count in zip(named, counts, strict=True) if count}

        needed = list(dict.fromkeys((min(p), max(p)) for p in self._desk.pairs().tolist()))
        counts = share(needed, self.size)
        anyhow = combinations(rng.permutation(len(names)).tolist(), 2)
        others = (pair for pair in anyhow if (min(pair), max(pair)) not in needed)
        spare = self.size - sum(counts.values())
        return counts | share(list(islice(others, spare)), spare)


class Balanced:
    """Every item, or every pair, as often as all of them fit."""

    name = "balanced"

    def __init__(self, arranger: Arranger, names: Sequence[str], desk: RowDesk, asked: int) -> None:
        count, what = len(names), "rates all {:,} items"
        if desk.duels:
            count, what = count * (count - 1) // 2, "judges all {:,} pairs"
        if asked < count:
            raise InputError(
                f"With --design balanced every person {what.format(count)}, and a session has room "
                f"for {asked:,}. Give --session {count} or a multiple of it, or leave out --design."
            )
        self._times = min(asked // count, *_most(arranger, names, desk.duels))
        self.size = self._times * count

    def ratings(self, names: Sequence[str], rng: np.random.Generator) -> dict[str, int]:
        return dict.fromkeys(names, self._times)

    def choices(self, names: Sequence[str], rng: np.random.Generator) -> dict[Pair, int]:
        return dict.fromkeys(combinations(names, 2), self._times)


ALLOCATIONS: dict[str, type[Adaptive | Balanced]] = {"adaptive": Adaptive, "balanced": Balanced}
