"""What `promptfoo eval --output` writes, as JSON or JSON Lines."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bestk_framework.plugin import Format, Metric, Score

from ..logs.parsing import has_keys, prefixed, records
from ..logs.rows import shortened

#: A custom assertion may give any score, so that has no scale.
_METRICS = [
    Metric("score"),
    Metric("success", scale=(0, 1), is_main=False),
    Metric("latencyMs", minimize=True, unit="ms", is_main=False),
    Metric("cost", minimize=True, is_main=False),
]
#: The `failureReason` of a call that failed. 1 is an answer that failed an assertion.
_ERROR = 2
#: promptfoo adds these to a test's variables, and they differ between providers.
_RUNTIME_VARS = {"_conversation", "sessionId"}


def _recognises(path: Path, head: str) -> bool:
    return (
        has_keys(head, "results", "evalId")
        or has_keys(head, "results", "version", "prompts", "testPassCount")
        or has_keys(head, "results", "version", "raw", "vars", "success")
        or has_keys(head, "provider", "promptIdx|gradingResult")
    )


def _rows(path: Path) -> Iterator[Any]:
    is_whole = False
    for row in records(path, "results.results.*"):
        is_whole = True
        yield row
    if not is_whole:
        for row in records(path):
            if isinstance(results := row.get("results", [row]), list):
                yield from results


def _read(path: Path) -> Iterator[Score]:
    columns: dict[tuple[str, str], list[Any]] = defaultdict(list)
    tests: dict[str, list[str]] = defaultdict(list)
    for row in _rows(path):
        provider = row.get("provider") or ""  # The first versions name it within the prompt.
        if isinstance(provider, dict):
            provider = provider.get("label") or provider["id"]
        given = row.get("prompt") or {}
        prompt = given.get("label") or given.get("display") or given.get("raw") or ""
        arm = (provider or prompt) + _number(columns[provider, prompt], row.get("promptIdx"))
        # Each repeat has a new testIdx, so a test is known by its variables and assertions.
        test = row.get("testCase") or {}
        values = test.get("vars") or row.get("vars") or {}
        values = {key: value for key, value in values.items() if key not in _RUNTIME_VARS}
        name = next(iter(values.values())) if len(values) == 1 else values
        name = name if isinstance(name, str) else json.dumps(name, sort_keys=True)
        checks = json.dumps([test.get("description"), test.get("assert")], sort_keys=True)
        about: dict[str, Any] = {
            "case": name + _number(tests[shortened(name)], shortened(checks)),
            "content": values,
            "fields": {
                "provider": provider,
                "prompt": prompt,
                "description": test.get("description"),
                **prefixed("vars", values),
                **prefixed("metadata", test.get("metadata")),
            },
        }
        # Older versions have no failureReason, and call a failed assertion an "error" too.
        has_answer = (
            row.get("gradingResult") or (row.get("response") or {}).get("output") is not None
        )
        is_ungraded = row.get("error") and not has_answer
        if row.get("failureReason", _ERROR if is_ungraded else 0) == _ERROR:
            yield Score(arm, None, metric=None, error=str(row.get("error") or "error"), **about)
            continue
        named = row.get("namedScores") or {}
        for metric in _METRICS:
            if metric.name not in named and (value := row.get(metric.name)) is not None:
                yield Score(arm, float(value), metric=metric, **about)
        for name, value in named.items():
            yield Score(arm, value, metric=Metric(name, is_main=name == "score"), **about)


def _number(seen: list[Any], key: Any) -> str:
    """Nothing for the first of several things with one name, and then " #2" and so on."""
    if key not in seen:
        seen.append(key)
    return f" #{place + 1}" if (place := seen.index(key)) else ""


FORMAT = Format(
    name="promptfoo",
    help="promptfoo's results, as JSON or JSON Lines.",
    recognises=_recognises,
    read=_read,
    noun="case",
    variants=["prompt"],
    advice="Save them with `promptfoo eval --output results.json`.",
)
