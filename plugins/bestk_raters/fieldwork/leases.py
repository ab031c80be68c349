"""Who has given a sign of life lately, and what becomes of the turns of those who have not."""

from __future__ import annotations

from .roster import Rater, Roster, Turn, TurnState
from .supply import Supply


class Leases:
    """A rater keeps their place in the study, and their turn, for `seconds` after each sign."""

    def __init__(self, supply: Supply, roster: Roster, seconds: float, now: float) -> None:
        self.seconds = seconds
        self._supply, self._roster = supply, roster
        #: Each one's last sign, the oldest first.
        # All start afresh after a restart: the time that the server was down is not the rater's.
        self.signs = {turn.rater: now for turn in roster.turns.values() if turn.state == "held"}

    def renew(self, rater: Rater, now: float) -> None:
        self.signs.pop(rater, None)
        self.signs[rater] = now

    def regain(self, turn: Turn) -> None:
        """Hold a turn whose lease has ended, if its slot is still to be had."""
        if turn.state == "lapsed" and self._supply.regain(turn):
            self._roster.move_turn(turn, "held")

    def expire(self, now: float) -> None:
        while self.signs:
            rater, sign = next(iter(self.signs.items()))
            if sign + self.seconds > now:
                break
            del self.signs[rater]
            if rater.turn:
                self.give_up(rater.turn, "lapsed")

    def give_up(self, turn: Turn, state: TurnState) -> None:
        if turn.state == "held":
            self._supply.release(turn)
        self._roster.move_turn(turn, state)

    def held(self) -> list[Turn]:
        """The turns that are held, with that of the longest silent rater first."""
        return [rater.turn for rater in self.signs if rater.turn and rater.turn.state == "held"]
