"""Turns that are sessions: all of one person's ratings, which make one row.

Invariant: a session's screens are fixed before its first is shown, and a skipped one is never
replaced. Someone who goes on after their lease has ended finishes it, and it does not count.
"""

from __future__ import annotations

import random
from itertools import combinations, islice
from typing import Literal

import numpy as np

from bestk_framework.plugin import Row, RowDesk, Run, session_duels, session_ratings

from ..design.screens import Arranger, Screen
from ..design.study import Design, Outcome
from .roster import Rater, Roster, Turn, TurnState


class Sessions:
    """`size` is the ratings, or the choices, in a session."""

    turn_name = "session"
    latecomers: Outcome = "full"  # Nobody is paid for a session after the end.

    def __init__(
        self, run: Run, desk: RowDesk, roster: Roster, arranger: Arranger, design: Design, size: int
    ) -> None:
        self.places = desk.people
        self._names, self._seed = run.names, run.settings.seed
        self._desk, self._roster, self._arranger, self._size = desk, roster, arranger, size
        self._index = {name: arm for arm, name in enumerate(run.names)}
        self._most_ratings = [arranger.most_ratings(name) for name in run.names]
        self._checks = design.checks_in_session(size)
        held = {turn.slot for turn in roster.turns.values() if turn.state == "held"}
        for number in desk.under_way - held:  # Their people went home when the study last ended.
            desk.drop(number)

    async def ready(self) -> None:
        await self._desk.ready()

    def finished(self) -> int:
        return self._desk.finished

    def begin(self, rater: Rater) -> Turn | Literal["full"]:
        number = self._desk.begin()
        if number is None:
            return "full"
        rng = np.random.default_rng([self._seed, number, 2])
        dice = random.Random(rng.bytes(16))
        screens = self._choices(rng, dice) if self._desk.duels else self._ratings(rng, dice)
        return self._roster.add_turn(rater, "", number, screens)

    def has_turn_for(self, rater: Rater) -> bool:
        return True

    def tasks_left(self, rater: Rater) -> int:
        return len(rater.turn.screens) - len(rater.turn.tasks) if rater.turn else self._size

    def next_stimulus(self, turn: Turn) -> str:
        return turn.screens[len(turn.tasks)].keys[0]

    def checks_in(self, tasks: int) -> int:
        return self._checks

    def check_due(self, rater: Rater) -> bool:
        """The session has as many equal parts as checks, and each part has one, anywhere."""
        turn, done = rater.turn, rater.tally["checks"]
        if turn is None or done >= self._checks:
            return False
        share = (done + random.Random(f"{rater.token}:{done}").random()) / self._checks
        return len(turn.tasks) >= int(share * len(turn.screens))

    def regain(self, turn: Turn) -> bool:
        return False

    def release(self, turn: Turn) -> None:
        self._desk.drop(turn.slot)

    def is_spent(self, turn: Turn) -> bool:
        return len(turn.tasks) == len(turn.screens)

    def hand_in(self, turn: Turn, has_failed: bool) -> TurnState:
        """Failing the checks drops a session, even with its last answer."""
        if has_failed:
            return "dropped"
        credits, values = zip(*turn.ratings(), strict=True)
        row = Row(
            np.array([self._index[credit.item] for credit in credits]),
            np.array(values, dtype=float),
            np.array([credit.match for credit in credits]),
            np.array([self._index[c.rival] for c in credits]) if self._desk.duels else None,
        )
        return "counted" if self._desk.finish(turn.slot, row) else "dropped"

    def is_last(self, turn: Turn) -> bool:
        return True

    def is_awaited(self, turn: Turn) -> bool:
        return self._desk.waiting_for == turn.slot

    def _ratings(self, rng: np.random.Generator, dice: random.Random) -> list[Screen]:
        counts = session_ratings(self._desk.urgency(), self._size, rng, self._most_ratings)
        wanted = {name: n for name, n in zip(self._names, counts.tolist(), strict=True) if n}
        return self._arranger.ratings(wanted, dice)

    def _choices(self, rng: np.random.Generator, dice: random.Random) -> list[Screen]:
        """Where the needed pairs run out of stimuli, any others fill the session."""
        needed = list(dict.fromkeys((min(p), max(p)) for p in self._desk.pairs().tolist()))
        counts = self._share(needed, self._size, rng)
        anyhow = combinations(rng.permutation(len(self._names)).tolist(), 2)
        others = (pair for pair in anyhow if (min(pair), max(pair)) not in needed)
        spare = self._size - sum(counts.values())
        counts |= self._share(list(islice(others, spare)), spare, rng)
        return self._arranger.choices(counts, dice)

    def _share(
        self, pairs: list[tuple[int, int]], size: int, rng: np.random.Generator
    ) -> dict[tuple[str, str], int]:
        named = [(self._names[one], self._names[other]) for one, other in pairs]
        most = [self._arranger.most_choices(*pair) for pair in named]
        counts = session_duels(np.array(pairs, dtype=np.int64), size, rng, most).tolist()
        return {pair: count for pair, count in zip(named, counts, strict=True) if count}
