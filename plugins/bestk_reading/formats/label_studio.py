"""Label Studio's JSON export: tasks, each with its annotators' answers."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bestk_framework.plugin import Format, Score, TableFormat

from ..logs.parsing import has_keys, prefixed, records


def _read(path: Path) -> Iterator[Score | str]:
    for task in records(path):
        fields = {**prefixed("data", task.get("data")), "id": task.get("id")}
        for annotation in task.get("annotations") or task.get("completions") or ():
            who = annotation.get("completed_by")
            who = who.get("email") or who.get("id") if isinstance(who, dict) else who
            about: dict[str, Any] = {"rater": None if who is None else str(who), "fields": fields}
            if annotation.get("was_cancelled") or annotation.get("skipped"):
                yield Score("", None, metric=None, **about)
                continue
            for answer in annotation.get("result") or ():
                kind = answer.get("type")
                name, value = answer.get("from_name") or kind, answer.get("value", {}).get(kind)
                if kind == "choices" and len(value) == 1:
                    yield Score("", value[0], metric=name, **about)
                elif kind in ("rating", "number"):
                    yield Score("", value, metric=name, **about)
                else:
                    yield f'Skipped answers to "{name}" that are no rating, number or one choice.'


_JSON = Format(
    name="label-studio",
    help="Label Studio's JSON export.",
    recognises=lambda _, head: has_keys(
        head, "annotations|completions", "completed_by|was_cancelled", "result"
    ),
    read=_read,
    advice="For pairwise answers, export CSV and give --votes.",
)
_FLAT = TableFormat(
    name="label-studio-csv",
    help="Label Studio's CSV and JSON-MIN exports.",
    recognises=lambda header: {"annotation id", "annotator", "lead time"} <= set(header),
    housekeeping="annotation id|lead time|(created|updated) at|agreement",
)
FORMATS: list[Format | TableFormat] = [_JSON, _FLAT]
