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
from ..columns.groups import MODEL
from ..columns.names import words_of
from ..logs.parsing import HEAD, open_text, walk
from ..tables.records import flattened

#: With fewer bare numbers under a key, it is more likely a person with ratings of some items.
_FEWEST_TASKS = 10
_SAMPLED = 2_000
_PERSON = re.compile(rf"({PEOPLE}|[prsu]) ?\d*")
#: The keys under which a file may keep its models.
_ROOTS = ("results", "scores", "models")
#: Such a key in place of a task is a summary, which is not averaged with the tasks.
_SUMMARY = re.compile(
    r"acc(uracy)?|f1|precision|recall|cost|latency|time|tokens|n|total|mean|average|avg|overall"
)
_OUTCOMES = dict.fromkeys(["pass", "passed", "resolved", "success", "correct"], True)
_OUTCOMES |= dict.fromkeys(["fail", "failed", "unresolved", "failure", "incorrect"], False)


def _results(path: Path, root: str) -> Iterator[tuple[str, str, Any]]:
    return ((keys[-2], keys[-1], value) for keys, value in walk(path, f"{root}.*.*"))


def _has_models(path: Path, root: str) -> bool:
    try:
        found = list(islice(_results(path, root), _SAMPLED))
    except (ValueError, RecursionError):
        return False
    models, tasks = Counter(model for model, _, _ in found), {task for _, task, _ in found}
    if len({each[:2] for each in found}) < len(found) or (
        len(models) < 2 and len(found) < _SAMPLED
    ):
        return False  # JSON Lines, or one table under a key
    if any(_PERSON.fullmatch(words_of(model)) for model in models):
        return False
    most, values = max(models.values()), [value for _, _, value in found if value is not None]
    are_models = any(map(MODEL.search, models)) and not any(map(MODEL.search, tasks))
    if values and all(isinstance(value, dict) for value in values):
        return are_models or len(models) < max(_FEWEST_TASKS, 3 * most)  # or else they are rows
    if all(map(str.isdigit, tasks)):  # a table from pandas
        return False
    numbers = [x for value in values for x in _repeats(value)]
    if not all(isinstance(x, int | float) for x in numbers):
        return False
    # People seldom rate from 0 to 1.
    tasks_a_model = 1 if all(0 <= x <= 1 for x in numbers) else 2
    return are_models or most >= max(_FEWEST_TASKS, tasks_a_model * len(models))


def _root(path: Path, head: str) -> str | None:
    """The key above the models, or "" if they are at the top. None if the file has none."""
    if not head.lstrip().startswith("{") or re.search(r"\}\s*\n\{", head):  # JSON Lines
        return None
    roots = [root for root in _ROOTS if re.search(rf'"{root}"\s*:\s*\{{', head)]
    roots += [""] * bool(re.match(r'\s*\{\s*"[^"]*"\s*:\s*\{\s*"', head))
    return next((root for root in roots if _has_models(path, root)), None)


def _repeats(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _read(path: Path) -> Iterator[Score | str]:
    yield "Took the outer keys as the items; --item case takes the inner ones."
    with open_text(path) as text:
        root = _root(path, text.read(HEAD)) or ""
    metrics: dict[str, Metric] = {}
    given: list[tuple[str, set[str], dict[str, Any]]] = []
    for model, task, result in _results(path, root):
        if isinstance(result, int | float) and _SUMMARY.fullmatch(words_of(task)):
            yield Score(model, result, metric=Metric(task))
            continue
        parts = dict(flattened(result)) if isinstance(result, dict) else {"score": result}
        fields = {name: x for name, x in parts.items() if isinstance(x, str) and name != "task"}
        about: dict[str, Any] = {
            "case": task,
            "fields": fields,
            "error": str(parts.get("error") or "no score"),
        }
        given.append((model, scored := set(), about))
        parts |= {name: _OUTCOMES.get(text.lower()) for name, text in fields.items()}
        for name, part in parts.items():
            for value in (x for x in _repeats(part) if isinstance(x, int | float)):
                metrics[name] = Metric(name, scale=(0, 1) if isinstance(value, bool) else None)
                scored.add(name)
                yield Score(model, float(value), metric=metrics[name], **about)
    for model, scored, about in given:
        for name in (name for name in metrics if name not in scored):
            yield Score(model, None, metric=metrics[name], **about)


FORMAT = Format(
    name="nested",
    help="JSON of scores by model, and then by task.",
    recognises=lambda path, head: _root(path, head) is not None,
    read=_read,
    noun="task",
)
