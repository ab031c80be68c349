"""pytest-benchmark's rounds."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from bestk_framework.plugin import Format, Metric, Score

from ..logs.parsing import has_keys, prefixed, records

_TIME = Metric("time", minimize=True, unit="s")


def _read(path: Path) -> Iterator[Score]:
    for test in records(path, "benchmarks.*"):
        fields = {
            "name": test["name"],
            "group": test.get("group"),
            "module": str(test.get("fullname") or "").removesuffix(f"::{test['name']}"),
            **prefixed("params", test.get("params")),
        }
        for time in test["stats"].get("data") or ():
            yield Score(test["name"], time, metric=_TIME, fields=fields)


FORMAT = Format(
    name="pytest-benchmark",
    help="pytest-benchmark's JSON, with the time of each round.",
    recognises=lambda _, head: has_keys(head, "benchmarks", "machine_info|fullname", "stats"),
    read=_read,
    noun="round",
    choices=["group"],
    variants=["module", "file"],
    advice="Run pytest with --benchmark-json=FILE, or add --benchmark-save-data to "
    "--benchmark-save or --benchmark-autosave.",
)
