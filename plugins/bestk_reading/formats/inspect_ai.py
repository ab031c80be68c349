"""Inspect's logs: `.eval`, which is a zip archive, and JSON.

They are read without Inspect, which is a large install.
"""

from __future__ import annotations

import io
import json
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TextIO

from bestk_framework.plugin import Format, Metric, Score

from ..logs.parsing import has_keys, prefixed, records, settings_text, walk

_START = "_journal/start.json"
#: As Inspect counts them. It counts any other text as 0, where bestk asks for a --label.
_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
_TIMES = [Metric(name, True, unit="s", is_main=False) for name in ("total_time", "working_time")]
_TOKENS = Metric("total_tokens", minimize=True, is_main=False)


def _recognises(path: Path, head: str) -> bool:
    if head.startswith("PK"):
        return path.suffix == ".eval" or _START in head
    return bool(re.search(r'"eval"\s*:\s*\{', head)) and has_keys(head, "task", "status|task_id")


def _read(path: Path) -> Iterator[Score | str]:
    with path.open("rb") as file:
        is_archive = file.read(2) == b"PK"
    if is_archive:
        yield from _read_archive(path)
        return
    header = {}
    for (key,), value in walk(path, "status", "eval", "plan"):
        header[key] = value
        if len(header) == 3:
            break
    if "eval" in header:  # An eval set's logs.json has only its logs' headers.
        yield from _scores(path, header, records(path, "samples.*"))


def _read_archive(path: Path) -> Iterator[Score | str]:
    if sys.version_info >= (3, 14):
        import zipfile
    else:
        from backports.zstd import zipfile

    with zipfile.ZipFile(path) as archive:
        names = dict.fromkeys(archive.namelist())

        def text(name: str) -> TextIO:
            return io.TextIOWrapper(archive.open(name), encoding="utf-8")

        def in_full(sample: dict[str, Any]) -> dict[str, Any]:
            name = f"samples/{sample['id']}_epoch_{sample.get('epoch', 1)}.json"
            if name in names and "(content truncated)" in str(sample.get("input")):
                sample["input"] = next(records(text(name), "input"))
            return sample

        # A run that has not ended has neither a header nor summaries yet.
        header = next(records(text("header.json" if "header.json" in names else _START)))
        if "summaries.json" in names:
            samples: Iterable[Any] = map(in_full, records(text("summaries.json")))
        else:
            members = (name for name in names if re.fullmatch(r"samples/.+\.json", name))
            samples = (next(records(text(name))) for name in members)
        yield from _scores(path, header, samples)


def _scores(path: Path, header: Any, samples: Iterable[Any]) -> Iterator[Score | str]:
    spec, status = header["eval"], header.get("status", "started")
    model = spec["model"]
    if status != "success":
        yield f'{path.name} has the status "{status}", so it may lack samples.'
    if reducers := set((spec.get("config") or {}).get("epochs_reducer") or ()) - {"mean"}:
        yield f"A sample's epochs are averaged here, where the task uses {min(reducers)}."
    steps = (header.get("plan") or {}).get("steps") or ()
    settings = {
        **(spec.get("task_args") or {}),
        **(spec.get("model_args") or {}),
        **(spec.get("model_generate_config") or {}),
    }
    shared = {
        "model": model,
        "task": spec.get("task"),
        "picked_from": (spec.get("metadata") or {}).get("bestk_picked_from"),
        "settings": settings_text(settings),
        "solver": ", ".join(step["solver"] for step in steps),
        "solver_args": json.dumps([step.get("params") for step in steps], ensure_ascii=False),
    }
    for sample in samples:
        fields = {"epoch": sample.get("epoch"), **prefixed("metadata", sample.get("metadata"))}
        about = {"case": str(sample["id"]), "content": _input(sample), "fields": shared | fields}
        error = sample.get("error") or "not scored"
        error = str(error.get("message") if isinstance(error, dict) else error)
        if error.startswith("CancelledError"):  # The run was stopped, and the model did not fail.
            continue
        if not sample.get("scores"):
            yield Score(model, None, metric=None, error=error, **about)
            continue
        for metric, value in _values(sample):
            yield Score(model, value, metric=metric, error=error, **about)


def _input(sample: Any) -> Any:
    """One message counts as its text."""
    given = sample.get("input")
    return given[0].get("content") if isinstance(given, list) and len(given) == 1 else given


def _values(sample: Any) -> Iterator[tuple[Metric, Any]]:
    for scorer, score in sample["scores"].items():
        given = score.get("value")
        parts = prefixed(scorer, given) if isinstance(given, dict) else {scorer: given}
        for name, value in parts.items():
            grade = _GRADES.get(str(value), _WORDS.get(str(value).lower()))
            is_graded = grade is not None or value is None or value != value
            yield (
                Metric(name, scale=(0, 1) if is_graded else None),
                value if grade is None else grade,
            )
    yield from ((metric, sample[metric.name]) for metric in _TIMES if metric.name in sample)
    if usage := sample.get("model_usage"):
        yield _TOKENS, sum(each.get("total_tokens", 0) for each in usage.values())


FORMAT = Format(
    name="inspect",
    help="Inspect's logs, as .eval or JSON.",
    recognises=_recognises,
    read=_read,
    noun="case",
    choices=["task"],
    variants=["settings", "solver", "solver_args"],
    advice="Run Inspect with a scorer, and without --no-log-samples.",
    lists_skips=True,
)
