"""What a study buys: blocks that fill slots, or whole sessions. Each says what the run is to be."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator

import attrs

from bestk_framework import Bounded, InputError
from bestk_framework.plugin import ArmSet, Desk, FurtherQuestion, RowDesk, Run, Settings

from ..design.allocation import ALLOCATIONS
from ..design.screens import Arranger
from ..design.stimuli import Items
from ..design.study import Design
from .blocks import Blocks
from .roster import Roster
from .sessions import Sessions

#: While an abandoned task holds the run back, others work ahead: up to this many ratings.
MOST_AHEAD = 1000
USUAL_SESSION = 60
#: In one session. Nobody gives more, and each is laid out beforehand.
MOST_RATINGS = 10_000


def needs_sessions(design: Design, settings: Settings) -> bool:
    """Whether the screen or the question compares items within one person's answers."""
    compares = settings.has_rows or settings.approximate or settings.asked.keys() != {"k"}
    several = design.screen != "single" or len(design.questions) > 1
    return several or compares


def _checks_that_fail_nobody(design: Design, count: int) -> Iterator[str]:
    """`count` is the most checks that one rater is shown."""
    if 0 < count <= design.allowed_misses:
        more = "lower `every`" if count < len(design.checks) else "add [[checks]]"
        yield (
            f"Warning: nobody can fail by their answers to the checks. A rater gets {count}, and "
            f"may miss {design.allowed_misses}. Under [attention], set allowed_misses = "
            f"{count - 1}, or {more}."
        )


@attrs.define
class BlockTerms:
    items: Items
    design: Design
    settings: Settings
    desk: Desk = attrs.Factory(Desk)
    usual_lease = 120.0

    def __attrs_post_init__(self) -> None:
        for item, stimuli in self.items.stimuli.items():
            if len(stimuli) < self.design.block_size:
                raise InputError(
                    f'A block is {self.design.block_size} different stimuli, and "{item}" has only '
                    f"{len(stimuli)}. Lower block_size, or list more stimuli."
                )

    def arm_set(self) -> ArmSet:
        items, design = self.items, self.design
        # What a sample means. Instructions, checks, codes and caps may change between runs.
        meaning = [items.fingerprint(), design.question, design.block_size, design.samples_per_item]
        ratings_ahead = min(MOST_AHEAD, (self.settings.budget or 4 * MOST_AHEAD) // 4)
        return ArmSet(
            names=list(items.stimuli),
            desk=self.desk,
            sample_cost=design.block_size,
            fingerprint=json.dumps(meaning),
            drift=True,
            ahead=max(64, 2 * len(items.stimuli), ratings_ahead // design.block_size),
            notes=[*items.notes, *self._notes()],
        )

    def _notes(self) -> Iterator[str]:
        yield from _checks_that_fail_nobody(self.design, len(self.design.checks))
        if (self.design.ratings_per_rater or math.inf) >= 2 * self.design.block_size:
            yield (
                "A rater may rate several items, so the result will be approximate. For a proof, "
                "give --people or --session."
            )

    def supply(self, run: Run, roster: Roster) -> Blocks:
        return Blocks(run, self.desk, roster, self.items, self.design)

    def caveats(self) -> Iterator[str]:
        """Each reason for the label `approximate`."""
        if self.design.samples_per_item > 1:
            yield (
                f"A rater may give {self.design.samples_per_item} samples of one item. They are "
                "counted as independent and are not, so the result is approximate."
            )
        if uneven := self.items.unevenly_drawn():
            yield (
                f'Some stimuli are listed under several items, such as "{uneven[0]}". No rater '
                "gets one twice, so they are drawn a little less often than the items' others, "
                "and the result is approximate."
            )


class SessionTerms:
    """`people` and `session` are what the user asked for, if anything. `allocation` is --design."""

    #: A lease that ends costs a whole session, which is paid for all the same.
    usual_lease = 300.0

    def __init__(
        self,
        items: Items,
        design: Design,
        settings: Settings,
        people: int | None,
        session: int | None,
        allocation: str,
        early_stop: bool,
    ) -> None:
        self._items, self._design = items, design
        duels = design.screen == "choice"
        same_content = duels or settings.by == "wins"
        self._arranger = Arranger(items, design.per_screen, same_content)
        if same_content and (apart := self._arranger.strangers()):
            raise InputError(
                f'"{apart[0]}" and "{apart[1]}" have no content in common, so nobody could compare '
                'them on one. Give them a row with the same "content", or remove that column.'
            )
        budget = settings.budget
        asked = session or design.ratings_per_rater or min(USUAL_SESSION, budget or USUAL_SESSION)
        if asked > MOST_RATINGS:
            raise InputError(f"A session may have {MOST_RATINGS:,} ratings at most, not {asked:,}.")
        if asked < 2 and not duels:
            raise InputError("A session compares items, so it needs --session 2 or more.")
        further = {
            each.name: FurtherQuestion(
                each.text, Bounded(each.scale.low, each.scale.high), each.minimize
            )
            for each in design.questions[1:]
        }
        self.desk = RowDesk(people, duels, early_stop=early_stop, further=further)
        names = list(items.stimuli)
        self._allocation = ALLOCATIONS[allocation](self._arranger, names, self.desk, asked)
        self._size = self._allocation.size
        if budget is not None:
            if budget < self._size:
                raise InputError(
                    f"--budget {budget} is less than one session of {self._size} ratings. "
                    "To count in people, give --people in its place."
                )
            self.desk.people = min(budget // self._size, people or budget)
        if not (early_stop or self.desk.people):
            raise InputError("--no-early-stop runs to a fixed number of people. Give --people.")

    def arm_set(self) -> ArmSet:
        items, design = self._items, self._design
        # What a rating means. Sessions of different sizes may stand in one study.
        meaning = [
            items.fingerprint(),
            items.contents_fingerprint(),
            design.question,
            design.screen,
            *([q.name, q.text, q.scale.low, q.scale.high] for q in design.questions[1:]),
        ]
        return ArmSet(
            names=list(items.stimuli),
            desk=self.desk,
            fingerprint=json.dumps(meaning),
            notes=[*items.notes, *self._notes()],
        )

    def supply(self, run: Run, roster: Roster) -> Sessions:
        return Sessions(run, self.desk, roster, self._arranger, self._design, self._allocation)

    def caveats(self) -> Iterator[str]:
        yield from ()

    def _notes(self) -> Iterator[str]:
        people, what = self.desk.people, "choices" if self.desk.duels else "ratings"
        who = f"{'Up to ' * self.desk.early_stop}{people:,} people" if people else "People"
        yield f"{who} get a session of {self._size:,} {what} each."
        if roles := self._items.roles:
            listed = " and ".join(f'"{item}" ({role})' for item, role in roles.items())
            yield f"Besides those, every screen has {listed}, which cannot be selected."
        yield from _checks_that_fail_nobody(
            self._design, self._design.checks_in_session(self._size)
        )
        if self._design.block_size > 1 or self._design.samples_per_item > 1:
            yield "block_size and samples_per_item do not apply to sessions, and are not used."
