"""What raters send, as rows of the export."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from itertools import product
from typing import Any

import attrs

from bestk_framework.plugin import Answer

from ..design.stimuli import Items, Shown
from ..design.study import Design
from .roster import Rater, Task, Values

#: Notes that say what a rating is of. A parameter of the link must not pass for one.
_OWN_NOTES = ("content", "question", "role")


class ExportRows:
    def __init__(
        self, items: Items, design: Design, turn_name: str, clock: Callable[[], float]
    ) -> None:
        self._items, self._clock = items, clock
        self._questions = [question.name for question in design.questions] or [""]
        #: Why a rating does not count until its turn does.
        self.unfinished = f"unfinished {turn_name}"

    def ratings(
        self, task: Task, answers: Sequence[Values], in_time: bool, notes: Mapping[str, Any]
    ) -> list[Answer]:
        """`answers` has one for each question. The rows turn to `counted` with their turn."""
        assert task.turn is not None
        rows, screen = [], task.screen
        content = screen.content or self._items.content_of.get(screen.keys[0])
        asked = zip(self._questions, answers, strict=True)
        for (question, values), credit in product(asked, screen.credits):
            value, stimulus = values[credit.position], screen.keys[credit.position]
            own = {
                "content": content,
                "question": question,
                "role": credit.role,
                "rival": credit.rival,
                "position": not credit.rival and len(screen.keys) > 1 and credit.position + 1,
                "reason": "skipped" if value is None else in_time and self.unfinished,
            }
            row = self._row(task, {**notes, **{name: note for name, note in own.items() if note}})
            label = self._items.by_key[stimulus].label
            row = attrs.evolve(row, arm=credit.item, value=value, stimulus=label)
            is_late = not own["reason"]
            rows.append(attrs.evolve(row, status="late", slot=task.turn.slot) if is_late else row)
        return rows

    def check(
        self, task: Task, shown: Shown | None, value: float | None, notes: Mapping[str, Any]
    ) -> Answer:
        label = shown.stimuli[0].label if shown else None
        return attrs.evolve(self._row(task, notes), value=value, status="check", stimulus=label)

    def comment(self, rater: Rater, text: str) -> Answer:
        return self._of(rater, {"reason": "comment", "comment": text})

    def _row(self, task: Task, notes: Mapping[str, Any]) -> Answer:
        seconds = round(self._clock() - task.issued, 2)
        return self._of(task.rater, {"task": task.id, "seconds": seconds, **notes})

    def _of(self, rater: Rater, notes: Mapping[str, Any]) -> Answer:
        given = rater.parameters.items()
        link = {f"{name} (link)" if name in _OWN_NOTES else name: text for name, text in given}
        return Answer(
            "", None, None, "excluded", rater.id, time=self._clock(), meta={**link, **notes}
        )
