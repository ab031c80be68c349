"""hyperfine's timings of commands."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from bestk_framework.plugin import Format, Metric, Score, TableFormat

from ..logs.parsing import has_keys, prefixed, records

_TIME = Metric("time", minimize=True, unit="s")
_ANY_TIME = Metric("time_of_any_run", minimize=True, unit="s", is_main=False)
_MEMORY = Metric("memory", minimize=True, unit="bytes", is_main=False)
_ADVICE = 'Save the "times" of each command with hyperfine\'s --export-json.'


def _read(path: Path) -> Iterator[Score | str]:
    results = list(records(path, "results.*"))
    times = Counter(result["command"] for result in results)
    has_failures = any(
        str(code) != "0" for each in results for code in each.get("exit_codes") or ()
    )
    if has_failures:
        yield (
            "A run whose exit code is not 0 counts as failed. If that code is expected, give "
            f"--metric {_ANY_TIME.name}."
        )
    for number, result in enumerate(results, 1):
        arm, parameters = result["command"], result.get("parameters") or {}
        fields = {"command": arm, **prefixed("parameters", parameters)}
        if times[arm] > 1:  # A parameter may stand only in --prepare.
            arm += f" ({', '.join(f'{key}={x}' for key, x in parameters.items()) or number})"
        codes = dict(enumerate(result.get("exit_codes") or ()))
        for metric, key in (_TIME, "times"), (_MEMORY, "memory_usage_byte"):
            for run, value in enumerate(result.get(key) or ()):
                code = codes.get(run, 0)
                error = "ended by a signal" if code is None else f"exit code {code}"
                kept = value if str(code) == "0" else None
                yield Score(arm, kept, metric=metric, error=error, fields=fields)
                if has_failures and metric is _TIME:
                    yield Score(arm, value, metric=_ANY_TIME, fields=fields)


FORMATS: list[Format | TableFormat] = [
    Format(
        name="hyperfine",
        help="hyperfine's --export-json.",
        recognises=lambda _, head: has_keys(head, "results", "command", "times|mean"),
        read=_read,
        noun="run",
        variants=["file"],
        advice=_ADVICE,
    ),
    TableFormat(
        name="hyperfine-csv",
        help="hyperfine's --export-csv, which is refused since it has only summaries.",
        recognises=lambda header: {"command", "mean", "stddev", "user", "system"} <= set(header),
        read=lambda _: (),
        advice=_ADVICE,
    ),
]
