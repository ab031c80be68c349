"""Turns that are sessions: all of one person's ratings, which make one row.

Invariant: a session's screens are fixed before its first is shown, and a skipped one is never
replaced. Someone who goes on after their lease has ended finishes it, and it does not count.
"""

from __future__ import annotations

import random
from typing import Literal

import numpy as np

from bestk_framework.plugin import Row, RowDesk, Run

from ..design.allocation import Allocation
from ..design.roles import HIDDEN_REFERENCE
from ..design.screens import Arranger
from ..design.study import Design, Outcome
from .roster import Rater, Roster, Turn, TurnState


class Sessions:
    turn_name = "session"
    latecomers: Outcome = "full"  # Nobody is paid for a session after the end.

    def __init__(
        self,
        run: Run,
        desk: RowDesk,
        roster: Roster,
        arranger: Arranger,
        design: Design,
        allocation: Allocation,
    ) -> None:
        self.places, self.stops_early = desk.people, desk.early_stop
        self._names, self._seed = run.names, run.settings.seed
        self._desk, self._roster, self._arranger = desk, roster, arranger
        self._allocation, self._screening = allocation, design.screening
        self._index = {name: arm for arm, name in enumerate(run.names)}
        self._checks = design.checks_in_session(allocation.size)
        if allocation.name not in (designs := roster.state["designs"]):
            roster.remember(designs=[*designs, allocation.name])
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
        if self._desk.duels:
            screens = self._arranger.choices(self._allocation.choices(self._names, rng), dice)
        else:
            screens = self._arranger.ratings(self._allocation.ratings(self._names, rng), dice)
        return self._roster.add_turn(rater, "", number, screens)

    def has_turn_for(self, rater: Rater) -> bool:
        return True

    def tasks_left(self, rater: Rater) -> int:
        turn = rater.turn
        return len(turn.screens) - len(turn.tasks) if turn else self._allocation.size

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
        hidden = [x for c, x in turn.ratings() if c.role == HIDDEN_REFERENCE and x is not None]
        if self._screening and not self._screening.passes(hidden):
            return "screened"
        further = {name: self._row(turn, name).values for name in self._desk.further}
        return "counted" if self._desk.finish(turn.slot, self._row(turn), further) else "dropped"

    def is_last(self, turn: Turn) -> bool:
        return True

    def is_awaited(self, turn: Turn) -> bool:
        return self._desk.waiting_for == turn.slot

    def _row(self, turn: Turn, question: str | None = None) -> Row:
        """The answers to the first question, or to the further one with this name."""
        ratings = (pair for pair in turn.ratings(question) if not pair[0].role)
        credits, values = zip(*ratings, strict=True)
        return Row(
            np.array([self._index[credit.item] for credit in credits]),
            np.array(values, dtype=float),
            np.array([credit.match for credit in credits]),
            np.array([self._index[c.rival] for c in credits]) if self._desk.duels else None,
        )
