"""Scores nested by model and task: `{"model": {"task": 0.5}}`, or with metrics in each task."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from bestk_framework.plugin import Format, Metric, Score

from ..columns.describe import PEOPLE
from ..columns.names import words_of
from ..logs.parsing import walk

#: With fewer bare numbers under a key, it is more likely a person with ratings of some items.
_FEWEST_TASKS = 10
_PERSON = re.compile(rf"({PEOPLE}|[prsu]) ?\d*")


def _recognises(path: Path, head: str) -> bool:
    if not re.match(r'\s*\{\s*"[^"]*"\s*:\s*\{\s*"', head):
        return False
    try:
        found = list(islice(walk(path, "*.*"), 2_000))
    except (ValueError, RecursionError):
        return False
    keys = [key for key, _ in found]
    models = Counter(model for model, _ in keys)
    if len(set(keys)) < len(keys) or (len(models) < 2 and len(found) < 2_000):
        return False  # JSON Lines, or one table under a key
    tasks = max(models.values())
    if any(_PERSON.fullmatch(words_of(model)) for model in models):
        return False
    values = [value for _, value in found if value is not None]
    if values and all(isinstance(value, dict) for value in values):
        return len(models) < max(_FEWEST_TASKS, 3 * tasks)  # or else the outer keys are the rows
    return (
        all(isinstance(value, int | float) for value in values)
        and tasks >= max(_FEWEST_TASKS, 2 * len(models))
        and not all(task.isdigit() for _, task in keys)  # a table from pandas
    )


def _read(path: Path) -> Iterator[Score | str]:
    yield "Took the outer keys as the items; --item case takes the inner ones."
    for (model, task), result in walk(path, "*.*"):
        parts = result if isinstance(result, dict) else {"score": result}
        numbers = {name: x for name, x in parts.items() if isinstance(x, int | float)}
        fields = {name: x for name, x in parts.items() if isinstance(x, str) and name != "task"}
        about: dict[str, Any] = {
            "case": task,
            "fields": fields,
            "error": str(parts.get("error") or "no score"),
        }
        if not numbers:
            yield Score(model, None, metric=None, **about)
            continue
        for name, value in numbers.items():
            scale = (0, 1) if isinstance(value, bool) else None
            yield Score(model, float(value), metric=Metric(name, scale=scale), **about)
        for name in (name for name, value in parts.items() if value is None):
            yield Score(model, None, metric=Metric(name, scale=(0, 1), is_main=False), **about)


FORMAT = Format(
    name="nested",
    help="JSON of scores by model, and then by task.",
    recognises=_recognises,
    read=_read,
    noun="task",
)
