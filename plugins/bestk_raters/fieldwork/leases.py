"""Who has given a sign of life lately, and what becomes of the turns of those who have not."""

from __future__ import annotations

from collections.abc import Mapping

from .roster import Rater, Roster, Turn, TurnState
from .supply import Supply

#: An open page reconnects within this many seconds of a restart, however long the server was down.
RECONNECT = 60.0
#: How often the signs are written to the journal, in seconds.
_SAVED_EVERY = 1.0


class Leases:
    """A rater keeps their place in the study, and their turn, for `seconds` after each sign."""

    def __init__(self, supply: Supply, roster: Roster, seconds: float, now: float) -> None:
        self.seconds = seconds
        self._supply, self._roster = supply, roster
        self._saved = now
        held = (turn for turn in roster.turns.values() if turn.state == "held")
        stored = roster.stored_signs()
        signs = {turn.rater: self._take_up(turn, *stored, now) for turn in held}
        #: Each one's last sign, the oldest first.
        self.signs = dict(sorted(signs.items(), key=lambda pair: pair[1]))

    def renew(self, rater: Rater, now: float) -> None:
        self.signs.pop(rater, None)
        self.signs[rater] = now
        turn, stranded = rater.turn, self._roster.state["stranded"]
        if turn and turn.state == "held" and turn.slot in stranded:
            self._roster.remember(stranded=[slot for slot in stranded if slot != turn.slot])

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

    def save(self, now: float) -> None:
        if abs(now - self._saved) >= _SAVED_EVERY and (held := self.held()):
            self._roster.store_signs({turn.id: self.signs[turn.rater] for turn in held}, now)
            self._saved = now

    def give_up(self, turn: Turn, state: TurnState) -> None:
        if turn.state == "held":
            self._supply.release(turn)
        self._roster.move_turn(turn, state)

    def held(self) -> list[Turn]:
        """The turns that are held, with that of the longest silent rater first."""
        return [rater.turn for rater in self.signs if rater.turn and rater.turn.state == "held"]

    def _take_up(self, turn: Turn, signs: Mapping[int, float], saved: float, now: float) -> float:
        """The sign to go on with: a lease runs on while the server is down, but keeps what it takes
        to reconnect. A session that an outage outlasted is stranded until its rater is back.
        """
        sign = max(signs.get(turn.id, 0), turn.tasks[-1].issued if turn.tasks else now)
        went_down = max(saved, sign)
        left, outage = sign + self.seconds - went_down, max(now - went_down, 0)
        if not turn.item and left > 0 and outage > max(self.seconds, RECONNECT):
            self._roster.remember(stranded=sorted({*self._roster.state["stranded"], turn.slot}))
        return now - self.seconds + max(left - outage, min(left, RECONNECT))
