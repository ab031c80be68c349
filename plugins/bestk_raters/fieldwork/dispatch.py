"""Who is given what, and what becomes of their answers. No HTTP here, and nothing is awaited.

Invariants:

1. A turn has its slot or row before its first stimulus is shown. Neither that nor whether a rating
   counts ever depends on the rating's value, or on how fast it came within its lease.
2. A turn counts whole or not at all, and what has counted stays counted.
3. A rater has one open task at most, and its first answer stands.
4. Nobody is given a code before their outcome and that code are stored.
"""

from __future__ import annotations

import math
import random
import secrets
import time
from collections import deque
from collections.abc import Callable, Mapping
from typing import Any, Literal

import attrs

from bestk_framework.plugin import Run

from ..design.stimuli import Items, Shown
from ..design.study import Design, Ending, Outcome
from .export_rows import ExportRows
from .leases import Leases
from .roster import GUEST, SCREENED, Rater, Roster, Task, TaskState, Turn, Values
from .supply import Supply

#: A rater without a task is present for this many seconds after their last call.
PRESENT = 10.0
_BROKEN_OFF = ("interrupted", "failed")
_REASONS = {"failed": "failed the checks", "no_consent": "consent taken back"}

Wait = Literal["paused", "busy"]


@attrs.frozen
class Farewell:
    outcome: Outcome
    #: Whether the study's end cut the session short.
    study_over: bool = False


class Dispatcher:
    """Call the methods that change anything inside a transaction of the run's journal."""

    def __init__(
        self,
        run: Run,
        supply: Supply,
        roster: Roster,
        items: Items,
        design: Design,
        lease: float,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self.run, self.supply, self.roster = run, supply, roster
        self.items, self.design, self.clock = items, design, clock
        self.leases = Leases(supply, roster, lease, clock())
        self.stopped_by_owner = False
        self.started = clock()
        #: When each rating of the last minute came.
        self.recent: deque[float] = deque()
        self._checks = {check.stimulus.key: check for check in design.checks}
        self._rows = ExportRows(items, design, supply.turn_name, lambda: self.clock())
        self._waiting_since: dict[Rater, float] = {}
        for rater in roster.raters.values():
            if rater.task and self.shown(rater.task) is None:
                roster.close_task(rater.task, "withdrawn")  # Its check has left the study file.

    @property
    def is_over(self) -> bool:
        """Whether the study has ended, as opposed to going on after a restart."""
        result = None if self.run.stopping else self.run.result
        return self.stopped_by_owner or bool(result and result.status not in _BROKEN_OFF)

    @property
    def is_going_down(self) -> bool:
        return not self.is_over and bool(self.run.stopping or self.run.result)

    def stop(self) -> None:
        if not self.is_over:
            self.stopped_by_owner = True
            self.run.stop()

    def tidy(self) -> None:
        """Let time pass. After the end turns stay as they are, in case the study goes on."""
        now = self.clock()
        if not self.is_over:
            self.leases.expire(now)
        self.leases.save(now)
        while self.recent and self.recent[0] < now - 60:
            self.recent.popleft()

    def free_places(self) -> float:
        """How many more people could be let in now. Whoever has left or failed holds no place."""
        limits = (self.design.max_raters, self.supply.places)
        most = min((limit for limit in limits if limit is not None), default=math.inf)
        here = sum(not rater.turn or rater.turn.state == "held" for rater in self.leases.signs)
        return max(most - self.supply.finished() - here, 0)

    def is_full(self) -> bool:
        """Whether a newcomer would be turned away."""
        return not self.free_places() or (self.is_over and self.supply.latecomers == "full")

    def admit(self, id: str | None, parameters: Mapping[str, str]) -> Rater:
        """The rater with this ID, new or not. Without an ID, a new guest."""
        id = id or GUEST + secrets.token_hex(8)
        rater = self.roster.raters.get(id)
        if rater is None:
            rater = self.roster.add_rater(id, parameters, self.clock())
            if self.is_full():
                self._send_home(rater, "full")
        elif rater.outcome == "full" and not self.is_full():
            self.roster.set_outcome(rater, None)
        self._called(rater)
        return rater

    def next_task(self, rater: Rater) -> Task | Wait | Farewell:
        """The rater's open task, or else a new one. Asking renews their lease."""
        if self.is_over:
            self._send_home(rater, "completed")
        self._called(rater)
        self._settle(rater)
        if not (rater.outcome or rater.turn or rater.task) and (wait := self._begin(rater)):
            return wait
        if rater.outcome:
            if rater.code != (code := self.ending(rater.outcome).code):  # The study file changed.
                self.roster.replace_code(rater, code)
            return Farewell(rater.outcome, rater.study_over)
        if rater.task:
            return rater.task
        assert rater.turn is not None
        return self._check_if_due(rater) or self._rating(rater.turn)

    def answer(
        self, task: Task, values: Values, further: Mapping[str, Values] | None = None
    ) -> None:
        """Store values that are on the scale, unless the task has some or consent is gone.

        There is one for each stimulus, or None to skip it. A choice has one: the first's verdict.
        `further` has the same for each question after the first, which a check does not keep.
        """
        if task.values or task.rater.outcome == "no_consent":
            return
        if all(value is None for value in values):
            self.skip(task)
            return
        rater, turn, now = task.rater, task.turn, self.clock()
        self._called(rater)
        is_open = task.state == "open"
        hasty = is_open and now - task.issued < self.design.min_seconds
        notes: dict[str, Any] = {"too_fast": True} if hasty else {}
        if turn is None:
            passed = self._passes(task, values[0] or 0)
            row = self._rows.check(task, self.shown(task), values[0], {"passed": passed, **notes})
            missed = is_open and (hasty or not passed)
            self.roster.close_task(task, "answered", values, [row], missed)
        else:
            in_time = is_open and turn.state == "held" and not self.is_over
            answers = [values, *(further or {}).values()]
            rows = self._rows.ratings(task, answers, in_time, notes)
            state: TaskState = "answered" if in_time else "late"
            self.roster.close_task(task, state, values, rows, hasty, further)
            self.recent.extend(now for _ in task.given())
        self._settle(rater)

    def skip(self, task: Task, fault: bool = False) -> None:
        """`fault` says that the task's media did not play."""
        if task.state != "open":
            return
        self._called(task.rater)
        notes = {"fault": True} if fault else {}
        if task.turn:
            blanks = [[None] * task.screen.size] * max(len(self.design.questions), 1)
            rows = self._rows.ratings(task, blanks, False, notes)
            self.roster.close_task(task, "skipped", answers=rows)
        else:  # Without a fault it is a miss, or else a rater could skip every check.
            shown = self.shown(task) or Shown([])
            excused = fault and any(
                each and each.path for each in [*shown.stimuli, shown.reference]
            )
            row = self._rows.check(
                task, self.shown(task), None, {"passed": None if excused else False, **notes}
            )
            self.roster.close_task(task, "skipped", answers=[row], missed=not excused)
        self._settle(task.rater)

    def comment(self, rater: Rater, text: str) -> None:
        """The last one stands."""
        if text != rater.comment:
            self.roster.set_comment(rater, text, self._rows.comment(rater, text))

    def decline(self, rater: Rater) -> None:
        """End the session of a rater who takes their consent back. An earlier outcome stands."""
        self._send_home(rater, "no_consent")

    def shown(self, task: Task) -> Shown | None:
        """None for a check that has left the study file."""
        screen = task.screen
        if task.turn:
            content = self.items.contents.get(screen.content)
            stimuli = [self.items.by_key[key] for key in screen.keys]
            return Shown(stimuli, content.reference if content else None)
        check = self._checks.get(screen.keys[0])
        if check is None:
            return None
        stimuli = [check.stimulus, check.rival] if check.rival else [check.stimulus]
        return Shown(stimuli[::-1] if _is_swapped(task) else stimuli, check.reference)

    def ending(self, outcome: Outcome) -> Ending:
        """The study file's, with the journal's own code where the file gives none."""
        ending = self.design.endings[outcome]
        return attrs.evolve(ending, code=ending.code or self.roster.state["codes"].get(outcome))

    def progress(self, rater: Rater) -> tuple[int, int]:
        """The tasks that a rater has done, and about how many they will have done at most."""
        done, task = rater.tasks_done, rater.task
        checks = rater.tally["checks"] + bool(task and not task.turn)
        others = done + bool(task) - checks + self.supply.tasks_left(rater)
        return done, max(others + max(checks, self.supply.checks_in(others)), done + 1)

    def present(self) -> list[Rater]:
        """The raters in mid-session: they hold a turn, or have called in the last seconds."""
        since = self.clock() - PRESENT
        holders = set() if self.is_over else {turn.rater for turn in self.leases.held()}
        return [r for r, sign in self.leases.signs.items() if sign > since or r in holders]

    def lacks_raters(self) -> bool:
        """Whether nobody is at work, and nobody present may take an open task."""
        return not any(rater.turn or self.supply.has_turn_for(rater) for rater in self.present())

    def _begin(self, rater: Rater) -> Wait | None:
        """Give the rater a turn, a reason to wait, or an outcome."""
        now = self.clock()
        since = self._waiting_since.pop(rater, now)
        if not self.supply.tasks_left(rater):
            self._send_home(rater, "completed")
        elif self.roster.state["paused"]:
            return "paused"
        elif (begun := self.supply.begin(rater)) == "full":
            self._send_home(rater, "full")
        elif begun == "busy":
            if now - since < self.design.max_wait and not self.lacks_raters():
                self._waiting_since[rater] = since
                return "busy"
            self._send_home(rater, "completed")
        return None

    def _settle(self, rater: Rater) -> None:
        """Act on what the rater has done so far."""
        turn, has_failed = rater.turn, rater.tally["misses"] > self.design.allowed_misses
        if turn and not (rater.task or self.is_over) and self.supply.is_spent(turn):
            state = self.supply.hand_in(turn, has_failed) if turn.state == "held" else "dropped"
            if state == "counted":
                self.roster.move_turn(turn, state)
            else:
                self.leases.give_up(turn, state)
            if state == "screened":
                self._explain(rater, SCREENED)
            if self.supply.is_last(turn) and not has_failed:
                self._send_home(rater, "completed")
        if has_failed:
            self._send_home(rater, "failed")

    def _send_home(self, rater: Rater, outcome: Outcome) -> None:
        if rater.outcome:
            return
        study_over = self.is_over and outcome == "completed"
        self.roster.set_outcome(rater, outcome, self.ending(outcome).code, study_over, self.clock())
        self.leases.signs.pop(rater, None)
        if rater.turn and self.is_over:  # The desk hears of it if the study goes on.
            was_cut = study_over and rater.turn.state == "held"
            self.roster.move_turn(rater.turn, "cut" if was_cut else "dropped")
        elif rater.turn:
            self.leases.give_up(rater.turn, "dropped")
        if outcome in _REASONS:
            self._explain(rater, _REASONS[outcome])

    def _explain(self, rater: Rater, reason: str) -> None:
        """Say in the export why the ratings of a turn that was under way will never count."""
        self.roster.change_reason(rater, self._rows.unfinished, reason)

    def _called(self, rater: Rater) -> None:
        """Whoever has been shown a task may always go on. Anyone else needs a place."""
        if not (rater.seen or rater in self.leases.signs or self.is_over or self.free_places()):
            self._send_home(rater, "full")
        if rater.outcome is None:
            self.leases.renew(rater, self.clock())
            if rater.turn and not self.is_over:
                self.leases.regain(rater.turn)

    def _check_if_due(self, rater: Rater) -> Task | None:
        unseen = [key for key in self._checks if key not in rater.seen]
        if not unseen or not self.supply.check_due(rater):
            return None
        key = random.Random(f"{rater.token}:{len(unseen)} left").choice(unseen)
        return self.roster.add_task(rater, None, key, self.clock())

    def _rating(self, turn: Turn) -> Task:
        key = self.supply.next_stimulus(turn)
        return self.roster.add_task(turn.rater, turn, key, self.clock())

    def _passes(self, task: Task, value: float) -> bool:
        check = self._checks.get(task.screen.keys[0])
        if check and check.rival and _is_swapped(task):
            value = 1 - value
        return check is None or check.low <= value <= check.high


def _is_swapped(check: Task) -> bool:
    """Whether a check that is a choice shows its rival first."""
    return random.Random(check.id).random() < 0.5
