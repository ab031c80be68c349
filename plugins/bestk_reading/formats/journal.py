"""bestk's own journals, and what `bestk export` writes from them."""

from __future__ import annotations

import csv
import json
import re
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from bestk_framework import Bounded, InputError
from bestk_framework.plugin import Format, Journal, Metric, Score, TableFormat, write_export

from ..logs.collect import Pace

_NOT_COUNTED = frozenset({"check", "excluded", "late", "practice"})
#: The export puts an apostrophe before what a spreadsheet would run.
_GUARD = re.compile(r"^'(?= ?[-=+@])")
#: The `meta` of a call that got the --failure-score, which is no score of the arm's.
_FAILED = re.compile(r'\{"failed": "(.*)"\}')


def _read_export(
    rows: Iterable[Mapping[str, str]],
    scales: Mapping[str, Any] | None = None,
    minimize: Mapping[str, bool] | None = None,
    shares_slots: bool = False,
) -> Iterator[Score | str]:
    """Each question is a metric. The one that steered the study has the first rows."""
    metrics: dict[str, Metric] = {}
    screens: dict[tuple[str, str], float] = {}
    given: Counter[str] = Counter()
    for cells in rows:
        row = {
            name.casefold().replace(" ", "_"): _GUARD.sub("", text) for name, text in cells.items()
        }
        if row.get("rival"):
            raise InputError(
                "These are duels. Give the CSV file from `bestk export`, with --votes "
                "--columns arm --columns rival --value value --label 1.0=1 --label 0.0=0."
            )
        if row["rater"] and row.get("meta", "").startswith("{"):
            meta = json.loads(row["meta"])
            screens[row["rater"], meta.get("task") or str(len(screens))] = meta.get("seconds") or 0
        if row["status"].casefold() in _NOT_COUNTED:
            yield 'Left out the rows whose "status" is not "counted".'
        elif row.get("role"):
            yield "Left out the anchors and hidden references."
        else:
            name = row.get("question") or "value"
            if name not in metrics:
                scale, lowest = (scales or {}).get(name), (minimize or {}).get(name) or None
                metrics[name] = Metric(name, lowest, scale and tuple(scale), is_main=not metrics)
            given[row["rater"]] += metrics[name].is_main
            failed = _FAILED.fullmatch(row.get("meta", ""))
            yield Score(
                row["arm"],
                None if failed else row["value"],
                error=failed[1] if failed else None,
                metric=metrics[name],
                case=row.get("case_index")
                or row.get("slot" if shares_slots else "content")
                or None,
                content=row.get("case") or None,
                rater=row["rater"] or None,
                fields=row,
            )
    if spent := sum(seconds for (rater, _), seconds in screens.items() if given[rater]):
        yield Pace(spent / given.total())


def _read_journal(path: Path) -> Iterator[Score | str]:
    with tempfile.TemporaryFile("w+", encoding="utf-8", newline="") as file:
        with Journal(path) as journal:
            write_export(journal, file)
            settings, study = journal.settings(), journal.get("raters") or {}
            noise = settings.noise or journal.result().noise
        scale = (noise.low, noise.high) if isinstance(noise, Bounded) else None
        file.seek(0)
        shares_slots = settings.has_rows and not study
        scales = {"value": scale, **study.get("scales", {})}
        minimize = dict.fromkeys(scales, settings.minimize) | study.get("minimize", {})
        yield from _read_export(csv.DictReader(file), scales, minimize, shares_slots)


FORMATS: list[Format | TableFormat] = [
    Format(
        name="bestk-journal",
        help="The journal of a run or a study.",
        recognises=lambda _, head: head.startswith("SQLite format 3"),
        read=_read_journal,
        advice="A simulated or replayed run keeps none: give the file that it replayed.",
        lists_skips=True,
    ),
    TableFormat(
        name="bestk-export",
        help="What `bestk export` writes.",
        recognises=lambda header: {"arm", "slot", "value", "status", "rater"} <= set(header),
        read=_read_export,
        housekeeping="slot|status|stimulus|time|meta",
        status="status",
        marks=_NOT_COUNTED,
        drops_marked=True,
        lists_skips=True,
    ),
]
