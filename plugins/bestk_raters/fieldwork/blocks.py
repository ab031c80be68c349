"""Turns that are blocks: one rater's ratings of one item, whose mean fills one slot.

Invariant: a rater has at most `samples_per_item` turns at an item, whatever became of them, and
never gets a stimulus twice.

A slot in which a rater skipped is filled by another rating, which is no fair stand-in: people may
skip what they hate. So the run is told to count that slot at its worst.
"""

from __future__ import annotations

import random
from collections import Counter, defaultdict
from itertools import count
from statistics import fmean
from typing import Literal

from bestk_framework import Draw
from bestk_framework.plugin import Desk, Run, bearable_skips

from ..design.stimuli import Items
from ..design.study import Design, Outcome
from .roster import Rater, Roster, Turn, TurnState

#: Other items may pass one that was skipped at least this often, and in this share of its turns.
_FEWEST_SKIPS = 3
_SKIPPED_SHARE = 0.1


class Blocks:
    turn_name = "block"
    latecomers: Outcome = "completed"
    places: int | None = None
    stops_early = True

    def __init__(self, run: Run, desk: Desk, roster: Roster, items: Items, design: Design) -> None:
        self._settings, self._desk, self._roster = run.settings, desk, roster
        self._items, self._design = items, design
        self._barred_items: dict[Rater, set[str]] = {}
        #: The items of what a rater was shown since their barred items were last worked out.
        self._unreviewed: dict[Rater, set[str]] = defaultdict(set)
        #: For each item, the slots that are held or filled.
        self._taken: dict[str, set[int]] = defaultdict(set)
        #: For each item, the turns that skips left without a sample.
        self._skipped: Counter[str] = Counter()
        #: How often the end of an earlier run cut a slot's rater off.
        self._cuts = Counter((t.item, t.slot) for t in roster.turns.values() if t.state == "cut")
        self._skipped_slots = {_draw(turn) for turn in roster.turns.values() if turn.has_skips}
        for turn in roster.turns.values():
            if turn.state == "held" and not desk.lease(_draw(turn)):
                roster.move_turn(turn, "lapsed")
            if turn.state in ("held", "counted"):
                self._taken[turn.item].add(turn.slot)
            elif turn.has_skips:
                self._skipped[turn.item] += 1

    async def ready(self) -> None:
        await self._desk.ready()

    def finished(self) -> int:
        return self._roster.outcomes["completed"]

    def begin(self, rater: Rater) -> Turn | Literal["busy"]:
        offered = self._desk.offer(self._barred(rater))
        draw = offered or self._passing(rater)
        if draw is None or not self._lease(draw):
            return "busy"
        if not offered and self._settings.drift and not self._roster.state["out_of_step"]:
            self._roster.remember(out_of_step=True)
        return self._roster.add_turn(rater, draw.arm, draw.slot)

    def has_turn_for(self, rater: Rater) -> bool:
        return bool(self._turns_left(rater) and self._desk.offer(self._barred(rater)))

    def tasks_left(self, rater: Rater) -> int:
        size, turn = self._design.block_size, rater.turn
        if turn is None:
            return size * self._turns_left(rater)
        promised = size - len(turn.values())
        later = max(self._turns_left(rater, promised) - (not turn.tasks), 0)
        return promised - bool(rater.task and rater.task.turn) + size * later

    def next_stimulus(self, turn: Turn) -> str:
        rater = turn.rater
        dice = random.Random(f"{self._settings.seed}:{turn.id}:{len(turn.tasks)}:{rater.id}")
        key = dice.choice(self._unseen(rater, turn.item))
        self._unreviewed[rater].update(self._items.owners[key])
        return key

    def checks_in(self, tasks: int) -> int:
        return min(len(self._design.checks), 1 + tasks // self._design.check_every)

    def check_due(self, rater: Rater) -> bool:
        """One comes first, before anything can count, and then at uneven intervals."""
        checks, every = rater.tally["checks"], self._design.check_every
        early = random.Random(f"{rater.token}:{checks}").randint(0, every // 2)
        return rater.tasks_done - checks >= checks * every - early

    def regain(self, turn: Turn) -> bool:
        return self._desk.is_offered(_draw(turn)) and self._lease(_draw(turn))

    def release(self, turn: Turn) -> None:
        self._desk.release(_draw(turn))
        self._taken[turn.item].remove(turn.slot)
        if turn.has_skips:
            self._skipped_slots.add(_draw(turn))

    def is_spent(self, turn: Turn) -> bool:
        """After a skip comes another stimulus, until there are as many skips as a block's size."""
        size, rated = self._design.block_size, len(turn.values())
        possible = rated + len(self._unseen(turn.rater, turn.item))
        return turn.state != "held" or size in (rated, len(turn.tasks) - rated) or possible < size

    def hand_in(self, turn: Turn, has_failed: bool) -> TurnState:
        """A block that is done counts, whatever becomes of its rater."""
        values, scale, draw = turn.values(), self._design.scale, _draw(turn)
        if len(values) < self._design.block_size:
            self._skipped[turn.item] += 1
            return "dropped"
        mean = min(max(fmean(values), scale.low), scale.high)  # Rounding may overshoot.
        repeats = self._cuts[turn.item, turn.slot]
        if turn.has_skips or draw in self._skipped_slots:
            repeats += self._charges_skips()
        if not self._desk.tell(draw, mean, {"rater": turn.rater.id}, repeats):
            raise RuntimeError(f'Slot {turn.slot} of "{turn.item}" was leased twice.')
        return "counted"

    def is_last(self, turn: Turn) -> bool:
        return False

    def is_awaited(self, turn: Turn) -> bool:
        return self._desk.is_needed(_draw(turn))

    def _charges_skips(self) -> bool:
        """Once there are so many that the study would stall, they are left out for good."""
        roster, skipped = self._roster, self._roster.tally["skipped"]
        is_many = skipped > bearable_skips(skipped + roster.tally["ratings"])
        if is_many or self._settings.trust_repeats:
            roster.remember(skips_left_out=True)
        return not roster.state["skips_left_out"]

    def _passing(self, rater: Rater) -> Draw | None:
        """A slot beyond the desk's offers, if those are held back by an item that raters skip."""
        active, taken = self._desk.active(), self._taken
        wanted = active - self._barred(rater)
        if not wanted or not any(
            skips >= max(_FEWEST_SKIPS, _SKIPPED_SHARE * (skips + len(taken[item])))
            for item, skips in self._skipped.items()
            if item in active
        ):
            return None
        item = min(wanted, key=lambda item: (len(taken[item]), item))
        return Draw(item, next(slot for slot in count() if slot not in taken[item]))

    def _lease(self, draw: Draw) -> bool:
        if leased := self._desk.lease(draw):
            self._taken[draw.arm].add(draw.slot)
        return leased

    def _turns_left(self, rater: Rater, promised: int = 0) -> int:
        """How many more the rater could start, after `promised` further ratings."""
        design = self._design
        items = self._desk.active() - self._barred(rater)
        turns = len(items)
        if design.samples_per_item > 1:
            turns = sum(design.samples_per_item - rater.turns[item] for item in items)
        if design.ratings_per_rater is None:
            return turns
        allowed = design.ratings_per_rater - rater.tally["ratings"] - promised
        return max(min(turns, allowed // design.block_size), 0)

    def _barred(self, rater: Rater) -> set[str]:
        """The items of which the rater may give no more samples."""
        met = self._unreviewed.pop(rater, set())
        if rater not in self._barred_items:
            met = {item for key in rater.seen for item in self._items.owners.get(key, ())}
        barred = self._barred_items.setdefault(rater, set())
        barred.update(item for item in met if not self._may_take(rater, item))
        return barred

    def _may_take(self, rater: Rater, item: str) -> bool:
        return (
            rater.turns[item] < self._design.samples_per_item
            and len(self._unseen(rater, item)) >= self._design.block_size
        )

    def _unseen(self, rater: Rater, item: str) -> list[str]:
        return [each.key for each in self._items.stimuli[item] if each.key not in rater.seen]


def _draw(turn: Turn) -> Draw:
    return Draw(turn.item, turn.slot)
