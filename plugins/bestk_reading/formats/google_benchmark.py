"""Google Benchmark's repetitions, as JSON or CSV."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from bestk_framework.plugin import Format, Metric, Score, TableFormat

from ..logs.parsing import has_keys, records
from ..tables import NumberReader

_NANOSECONDS = {"ns": 1, "us": 1e3, "ms": 1e6, "s": 1e9}
_TIMES = {
    "real_time": Metric("real_time", minimize=True, unit="ns"),
    "cpu_time": Metric("cpu_time", minimize=True, unit="ns", is_main=False),
}
#: CSV and older JSON mark an aggregate only by its name.
_AGGREGATE = re.compile(r".+_(mean|median|stddev|cv|BigO|RMS)")
_NOT_COUNTERS = re.compile(r".*(name|_index)|repetitions|threads|iterations|label")
_ADVICE = "Run with --benchmark_repetitions=30, and without --benchmark_report_aggregates_only."


def _read(rows: Iterable[Mapping[str, Any]]) -> Iterator[Score | str]:
    numbers, names, has_repeats = NumberReader(), set(), False
    for row in rows:
        arm = row["name"]
        kind = row.get("run_type") or ("aggregate" if _AGGREGATE.fullmatch(arm) else "iteration")
        if kind == "aggregate":
            continue
        has_repeats |= arm in names
        names.add(arm)
        fields = {"name": arm, "run_name": arm, "run_type": kind, "label": row.get("label")}
        if "true" in (str(row.get(key)).lower() for key in ("error_occurred", "skipped")):
            error = row.get("error_message") or row.get("skip_message") or "skipped"
            yield Score(arm, None, metric=None, error=error, fields=fields)
            continue
        for key, cell in row.items():
            value = numbers.read(str(cell))
            if metric := _TIMES.get(key):
                time = value and value * _NANOSECONDS[row.get("time_unit") or "ns"]
                yield Score(arm, time, metric=metric, error="no time", fields=fields)
            elif value is not None and not _NOT_COUNTERS.fullmatch(key):
                yield Score(arm, value, metric=Metric(key, is_main=False), fields=fields)
    if names and not has_repeats:
        yield f"Each benchmark ran once, which proves nothing. {_ADVICE}"


_SHARED: dict[str, Any] = {"noun": "run", "variants": ["file"], "advice": _ADVICE}
FORMATS: list[Format | TableFormat] = [
    Format(
        name="google-benchmark",
        help="Google Benchmark's JSON.",
        recognises=lambda _, head: has_keys(head, "benchmarks", "real_time", "cpu_time"),
        read=lambda path: _read(records(path, "benchmarks.*")),
        **_SHARED,
    ),
    TableFormat(
        name="google-benchmark-csv",
        help="Google Benchmark's CSV.",
        recognises=lambda header: {"name", "real time", "cpu time", "time unit"} <= set(header),
        read=_read,
        **_SHARED,
    ),
]
