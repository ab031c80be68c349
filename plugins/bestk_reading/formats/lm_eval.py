"""lm-evaluation-harness's samples: a row for each document and filter, in a folder a model."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from bestk_framework.plugin import Format, Metric, Score

from ..logs.parsing import has_keys, records, settings_text, walk
from ..tables import is_number

_NAME = re.compile(r"samples_(?P<task>.+?)(_(?P<date>\d{4}-\d\d-\d\dT[-\d.]+))?")
_SHARES = re.compile(r"(.+_)?acc(_norm)?|exact_match|math_verify")
_NOT_METRICS = re.compile(r"doc(_id)?|target|arguments|(filtered_)?resps|filter|model|.+_hash")


def _recognises(path: Path, head: str) -> bool:
    if has_keys(head, "doc_id", "doc"):
        return path.name.startswith("samples_") or has_keys(head, "arguments|(filtered_)?resps")
    return has_keys(head, "results", "group_subtasks|n-shot|alias")


def _older_task(path: Path) -> str:
    """Older versions write MODEL_TASK.jsonl, beside a results.json that lists the tasks."""
    results = path.with_name("results.json")
    tasks = (task for (_, task), _ in walk(results, "results.*")) if results.is_file() else ()
    return max((task for task in tasks if path.stem.endswith(f"_{task}")), key=len, default="")


def _read(path: Path) -> Iterator[Score | str]:
    named = _NAME.fullmatch(path.stem)
    task = named["task"] if named else _older_task(path)
    results = path.with_name(f"results_{named['date']}.json") if named else None
    run: dict[str, Any] = {}
    if results and results.is_file():
        run = {key: each for (key,), each in walk(results, "higher_is_better", "n-shot", "config")}
    # The harness writes "org__model" for "org/model".
    model = (
        path.absolute().parent.name.replace("__", "/")
        if named
        else path.stem.removesuffix(f"_{task}")
    )
    config = run.get("config", {})
    settings = {"shots": run.get("n-shot", {}).get(task)}
    for given in config.get("model_args"), config.get("gen_kwargs"):
        settings |= (
            given if isinstance(given, dict) else re.findall("([^,=]+)=([^,]*)", given or "")
        )
    folder = path.absolute().parent.parent.name
    shared = {"task": task, "settings": settings_text(settings), "folder": folder}

    @cache
    def metric(name: str) -> Metric:
        # A document's "perplexity" is its log-likelihood, so more is better.
        is_higher = name == "perplexity" or run.get("higher_is_better", {}).get(task, {}).get(name)
        scale = (0, 1) if _SHARES.fullmatch(name) else None
        return Metric(name, None if is_higher is None else not is_higher, scale)

    passes: Counter[tuple[str, str]] = Counter()
    for row in records(path):
        if "doc_id" not in row:
            return
        arm, case = str(row.get("model", model)), str(row["doc_id"])
        if "filter" not in row:  # Older versions repeat the documents, and name no filter.
            passes[arm, case] += 1
        fields = shared | {"model": arm, "filter": row.get("filter") or passes[arm, case]}
        about = {"case": case, "content": row.get("doc"), "fields": fields, "error": "not scored"}
        for name in row.get("metrics") or [key for key in row if not _NOT_METRICS.fullmatch(key)]:
            if isinstance(value := row.get(name), int | float | None) or is_number(str(value)):
                yield Score(
                    arm, None if value is None else float(value), metric=metric(name), **about
                )
            else:
                yield f'Skipped the metric "{name}", which has no single number for a document.'


FORMAT = Format(
    name="lm-evaluation-harness",
    help="The samples_*.jsonl of lm-evaluation-harness, in a folder for each model.",
    recognises=_recognises,
    read=_read,
    noun="case",
    choices=["task", "filter"],
    variants=["settings", "folder"],
    advice="Run lm_eval with --log_samples, and give the folder that --output_path names.",
)
