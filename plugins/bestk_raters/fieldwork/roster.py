"""Who came, what they were given and what they answered: in the journal, and mirrored in memory.

A *turn* is what a rater holds: a block for one slot, or a session for one row. A *task* is one
screen of a turn, or a check. Every change is made here, to both copies, inside a transaction that
the caller holds.
"""

from __future__ import annotations

import json
import secrets
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

import attrs

from bestk_framework.plugin import Answer, Journal, amendments

from ..design.screens import Credit, Screen
from ..design.study import Outcome
from .tables import read_rows, stored_state

#: `lapsed`: the lease has ended, and the rater may still come back.
#: `cut`: the rater was at work when the study ended, and was sent home.
#: `screened`: it was finished, and its ratings of the hidden reference rule it out.
TurnState = Literal["held", "lapsed", "counted", "dropped", "cut", "screened"]
TaskState = Literal["open", "answered", "late", "skipped", "withdrawn"]
#: An answer to one question: a value for each stimulus, or None for one that was skipped.
Values = Sequence[float | None]
#: Starts the ID of someone whose link had none.
GUEST = "guest-"
SCREENED = "screened out by the hidden reference"
#: The keys of a tally.
COUNTS = ("ratings", "counted", "late", "skipped", "checks", "misses")


@attrs.define(eq=False)
class Rater:
    id: str
    token: str
    #: What the recruiting panel put in the link.
    parameters: Mapping[str, str]
    outcome: Outcome | None = None
    #: The code that goes with the outcome. Format 1 kept neither it nor the next three.
    code: str | None = None
    #: Whether the study's end cut the session short.
    study_over: bool = attrs.field(default=False, converter=bool)
    began: float | None = None
    ended: float | None = None
    comment: str = ""
    comment_row: int | None = None
    #: The codes that they were given before the study file changed, the oldest first.
    earlier_codes: Sequence[str] = ()
    #: Whether their ratings of the hidden reference ruled their session out.
    screened: bool = False
    turn: Turn | None = None
    task: Task | None = None
    #: The keys of the checks and the single stimuli that they have been shown.
    seen: set[str] = attrs.Factory(set)
    #: For each item, the turns of which the rater has been shown something.
    turns: Counter[str] = attrs.Factory(Counter)
    tally: Counter[str] = attrs.Factory(Counter)
    tasks_done: int = 0


@attrs.define(eq=False)
class Turn:
    id: int
    rater: Rater
    #: Empty for a session.
    item: str
    #: For a session, the number of its row.
    slot: int
    state: TurnState
    #: All of a session, fixed at its start. A block's stimuli are drawn as it goes.
    screens: Sequence[Screen]
    tasks: list[Task] = attrs.Factory(list)

    @property
    def has_skips(self) -> bool:
        return any(task.state == "skipped" for task in self.tasks)

    def ratings(self, question: str | None = None) -> Iterator[tuple[Credit, float | None]]:
        """Those of its tasks so far, with None for each that was not given in time.

        `question` names one after the first.
        """
        for task in self.tasks:
            values = task.further.get(question, ()) if question else task.values
            for credit in task.screen.credits:
                yield credit, values[credit.position] if task.state == "answered" else None

    def values(self) -> list[float]:
        """The answers that were given in time."""
        return [value for _, value in self.ratings() if value is not None]


@attrs.define(eq=False)
class Task:
    number: int
    id: str
    rater: Rater
    #: None for a check, whose screen credits nobody.
    turn: Turn | None
    screen: Screen
    issued: float
    state: TaskState = "open"
    missed: bool = False
    #: Empty until it is answered. None is a stimulus that was skipped.
    values: Sequence[float | None] = ()
    #: The export's rows that hold those values.
    export_rows: Sequence[int] = ()
    #: The same for each question after the first, by its name.
    further: Mapping[str, Sequence[float | None]] = attrs.Factory(dict)

    def given(self) -> list[float]:
        return [value for value in self.values if value is not None]


class Roster:
    """Making one only reads the journal. To change it, its tables must be up to date."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self.state = stored_state(journal)
        self.raters: dict[str, Rater] = {}
        self.by_token: dict[str, Rater] = {}
        self.turns: dict[int, Turn] = {}
        self.tasks: dict[str, Task] = {}
        #: The sum of the raters' tallies.
        self.tally: Counter[str] = Counter()
        self.outcomes: Counter[Outcome | None] = Counter()
        #: For each item: how many of its ratings count, and their sum.
        self.counts: Counter[str] = Counter()
        self.sums: dict[str, float] = {}
        #: For each item, the tasks that showed it.
        self.showings: Counter[str] = Counter()
        self._load()
        #: The sessions that the end of an earlier run cut short.
        self.cut_earlier = [turn for turn in self.turns.values() if turn.state == "cut"]

    def remember(self, **changes: Any) -> None:
        self.state |= changes
        self._journal.put("raters", self.state)

    def stored_signs(self) -> tuple[dict[int, float], float]:
        """For each turn that was held, its rater's last sign; and when those were stored."""
        signs, time = self._journal.get("raters_signs") or ([], 0.0)
        return dict(signs), time

    def store_signs(self, signs: Mapping[int, float], now: float) -> None:
        self._journal.put("raters_signs", [list(signs.items()), now])

    def add_rater(self, id: str, parameters: Mapping[str, str], now: float) -> Rater:
        rater = Rater(id, secrets.token_urlsafe(24), parameters, began=now)
        query = "INSERT INTO raters_people VALUES (?, ?, ?, NULL, NULL, 0, ?, NULL, '', NULL, '[]')"
        self._write(query, id, rater.token, json.dumps(parameters), now)
        self._take_in_rater(rater)
        return rater

    def set_outcome(
        self,
        rater: Rater,
        outcome: Outcome | None,
        code: str | None = None,
        study_over: bool = False,
        ended: float | None = None,
    ) -> None:
        self._write(
            "UPDATE raters_people SET outcome = ?, code = ?, study_over = ?, ended = ?"
            " WHERE id = ?",
            *(outcome, code, study_over, ended, rater.id),
        )
        self.outcomes[rater.outcome] -= 1
        self.outcomes[outcome] += 1
        rater.outcome, rater.code, rater.study_over, rater.ended = outcome, code, study_over, ended

    def replace_code(self, rater: Rater, code: str | None) -> None:
        """They may have handed the old one in already, so it stays on record."""
        rater.earlier_codes = [*rater.earlier_codes, *filter(None, [rater.code])]
        rater.code = code
        query = "UPDATE raters_people SET code = ?, earlier_codes = ? WHERE id = ?"
        self._write(query, code, json.dumps(rater.earlier_codes), rater.id)

    def change_reason(self, rater: Rater, old: str, new: str) -> None:
        amendments.change_reason(self._journal, rater.id, old, new)

    def set_comment(self, rater: Rater, text: str, answer: Answer) -> None:
        """`answer` takes the place of an earlier comment in the export."""
        if rater.comment_row is not None:
            amendments.remove_answers(self._journal, [rater.comment_row])
        rater.comment, rater.comment_row = text, self._journal.note(answer) if text else None
        query = "UPDATE raters_people SET comment = ?, comment_row = ? WHERE id = ?"
        self._write(query, text, rater.comment_row, rater.id)

    def add_turn(self, rater: Rater, item: str, slot: int, screens: Sequence[Screen] = ()) -> Turn:
        query = "INSERT INTO raters_blocks VALUES (NULL, ?, ?, ?, 'held', ?)"
        stored = json.dumps([attrs.asdict(screen) for screen in screens])
        id = self._write(query, rater.id, item, slot, stored)
        rater.turn = self.turns[id] = Turn(id, rater, item, slot, "held", screens)
        return rater.turn

    def move_turn(self, turn: Turn, state: TurnState) -> None:
        self._write("UPDATE raters_blocks SET state = ? WHERE id = ?", state, turn.id)
        turn.state = state
        turn.rater.screened |= state == "screened"
        if state not in ("held", "lapsed"):
            turn.rater.turn = None
        if state == "counted":
            self._count_turn(turn)
            answered = (task for task in turn.tasks if task.state == "answered")
            ids = [id for task in answered for id in task.export_rows]
            amendments.count_answers(self._journal, ids, turn.slot)

    def add_task(self, rater: Rater, turn: Turn | None, key: str, now: float) -> Task:
        """`key` is the stimulus, or the first of a session's next screen."""
        id = secrets.token_urlsafe(16)
        query = "INSERT INTO raters_tasks VALUES (NULL, ?, ?, ?, ?, ?, 'open', 0, '[]', '[]', '{}')"
        number = self._write(query, id, rater.id, turn and turn.id, key, now)
        task = Task(number, id, rater, turn, _next_screen(turn, key), now)
        self._take_in_task(task)
        return task

    def close_task(
        self,
        task: Task,
        state: TaskState,
        values: Sequence[float | None] = (),
        answers: Sequence[Answer] = (),
        missed: bool = False,
        further: Mapping[str, Sequence[float | None]] | None = None,
    ) -> None:
        """`answers` become rows of the export."""
        self._count_task(task, -1)  # A skipped task can still be answered, from a second tab.
        task.state, task.missed, task.values = state, missed or task.missed, list(values)
        task.further = further or {}
        noted = [(self._journal.note(answer), answer.value) for answer in answers]
        task.export_rows = [id for id, value in noted if value is not None]
        self._write(
            "UPDATE raters_tasks SET state = ?, missed = ?, answer = ?, export_rows = ?,"
            " further = ? WHERE number = ?",
            *(state, task.missed, json.dumps(values), json.dumps(task.export_rows)),
            *(json.dumps(task.further), task.number),
        )
        self._count_task(task, 1)
        if task.rater.task is task:
            task.rater.task = None

    def _take_in_rater(self, rater: Rater) -> None:
        self.raters[rater.id] = self.by_token[rater.token] = rater
        self.outcomes[rater.outcome] += 1

    def _take_in_task(self, task: Task) -> None:
        rater = task.rater
        self.tasks[task.id] = task
        rater.seen.add(task.screen.keys[0])
        if task.state == "open":
            rater.task = task
        if task.turn:
            rater.turns[task.turn.item] += not task.turn.tasks
            task.turn.tasks.append(task)
            self.showings.update(task.screen.items)
        self._count_task(task, 1)

    def _count_task(self, task: Task, sign: int) -> None:
        if task.state in ("open", "withdrawn"):
            return
        rater, given = task.rater, len(task.given())
        rater.tasks_done += sign
        if task.turn is None:
            self._count(rater, "checks", sign)
        else:
            self._count(rater, "ratings", sign * given)
            self._count(rater, "skipped", sign * (task.screen.size - given))
            self._count(rater, "late", sign * given * (task.state == "late"))
        self._count(rater, "misses", sign * task.missed)

    def _count_turn(self, turn: Turn) -> None:
        for task in turn.tasks:
            places = {credit.position for credit in task.screen.credits if not credit.role}
            self._count(turn.rater, "counted", len(places) * (task.state == "answered"))
        for credit, value in turn.ratings():
            if value is not None:
                self._score(credit.item, value)
                if credit.rival:
                    self._score(credit.rival, 1 - value)

    def _score(self, item: str, value: float) -> None:
        self.counts[item] += 1
        self.sums[item] = self.sums.get(item, 0) + value

    def _count(self, rater: Rater, what: str, change: int) -> None:
        rater.tally[what] += change
        self.tally[what] += change

    def _write(self, query: str, *values: object) -> int:
        with self._journal.transaction() as db:
            return db.execute(query, values).lastrowid or 0

    def _load(self) -> None:
        # A study may be running meanwhile. In this order, all that a row refers to is read too.
        tables = ("raters_tasks", "raters_blocks", "raters_people")
        tasks, turns, people = (read_rows(self._journal, table) for table in tables)
        for id, token, parameters, *rest, codes in people:
            rater = Rater(id, token, json.loads(parameters), *rest)
            rater.earlier_codes = json.loads(codes)
            self._take_in_rater(rater)
        for id, who, item, slot, state, stored in turns:
            screens = [Screen.from_dict(screen) for screen in json.loads(stored)]
            self.turns[id] = turn = Turn(id, self.raters[who], item, slot, state, screens)
            if state in ("held", "lapsed"):
                turn.rater.turn = turn
            turn.rater.screened |= state == "screened"
        for number, id, who, part_of, key, issued, state, missed, *lists in tasks:
            owner = self.turns.get(part_of)
            head = number, id, self.raters[who], owner, _next_screen(owner, key)
            self._take_in_task(Task(*head, issued, state, bool(missed), *map(json.loads, lists)))
        for turn in self.turns.values():
            if turn.state == "counted":
                self._count_turn(turn)


def _next_screen(turn: Turn | None, key: str) -> Screen:
    if turn and turn.screens:
        return turn.screens[len(turn.tasks)]
    return Screen([key], [Credit(turn.item)] if turn else [])
