"""A task and its samples, made as `inspect eval` would make them."""

from __future__ import annotations

import hashlib
import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import redirect_stdout
from contextvars import copy_context
from copy import copy
from typing import Any

import attrs
from inspect_ai import Task, eval_async, task_with

# Inspect has no public way to load a task without running it.
from inspect_ai._eval.eval import eval_init, eval_resolve_tasks
from inspect_ai._util.config import parse_cli_args
from inspect_ai.dataset import Sample
from inspect_ai.model import GenerateConfig

from bestk_framework import InputError

#: These may change when a run is resumed.
CONNECTION_OPTIONS = {"max_connections", "adaptive_connections", "max_retries", "timeout"}


def parse_pairs(pairs: Iterable[str]) -> dict[str, Any]:
    """NAME=VALUE, with the values read as Inspect's command line reads them."""
    parsed: dict[str, Any] = {}
    for pair in pairs:
        try:
            if "=" not in pair:
                raise ValueError("it has no =")
            parsed |= parse_cli_args([pair])
        except Exception as error:
            raise InputError(f'"{pair}" must be NAME=VALUE, with a YAML value: {error}') from error
    return parsed


def cause(error: BaseException) -> str:
    return f"{type(error).__name__}: {getattr(error, 'message', error)}"


def load_tasks(task: Any, models: Sequence[Any], options: Mapping[str, Any]) -> list[Task]:
    """One for each model, since a task may look up its model while it is being made."""
    for name in options.keys() - {*eval_async.__annotations__, *GenerateConfig.model_fields}:
        raise InputError(f'Inspect\'s eval() has no keyword "{name}". Check its spelling.')
    return [copy_context().run(_load, task, model, options) for model in models]


def _load(spec: Any, model: Any, options: Mapping[str, Any]) -> Task:
    config = {name: options[name] for name in options.keys() & GenerateConfig.model_fields}
    try:
        [made] = eval_init(
            model,
            options.get("model_base_url"),
            options.get("model_args", {}),
            log_level=options.get("log_level"),
            log_level_transcript=options.get("log_level_transcript"),
            **config,
        )
    except Exception as error:
        raise InputError(f'The model "{model}" cannot be used. {cause(error)}') from error
    try:
        with redirect_stdout(sys.stderr):
            found, *_ = eval_resolve_tasks(
                spec,
                options.get("task_args", {}),
                [made],
                options.get("model_roles"),
                GenerateConfig(**config),
                approval=None,
                sandbox=None,
                sample_shuffle=None,
            )
    except Exception as error:
        raise InputError(f"The task {spec} could not be loaded. {cause(error)}") from error
    if not found:
        raise InputError(f"There is no task in {spec}. Give FILE.py, FILE.py@NAME or PACKAGE/NAME.")
    if len(found) > 1:
        choices = ", ".join(f"{one.task_file}@{one.task.registry_name}" for one in found[:10])
        raise InputError(f"{spec} has {len(found)} tasks. Name one of them: {choices}.")
    task = found[0].task
    if task.sample_source or task.early_stopping:
        raise InputError(
            f"The task {task.name} chooses its own samples, and a race needs a fixed list. Give it "
            "a plain dataset, with no early_stopping."
        )
    return task_with(copy(task), model=made)


@attrs.frozen
class TaskSamples:
    by_id: Mapping[str, Sample]
    #: Changes with the task's name and version, the options that shape answers, and the samples.
    fingerprint: str
    notes: Sequence[str]


def task_samples(
    tasks: Sequence[Task], limit: int | None, options: Mapping[str, Any]
) -> TaskSamples:
    """Those of the first task, which all models then get."""
    task = tasks[0]
    by_id = _by_id(task, limit)
    notes = [f"Inspect task {task.name}: {len(by_id):,} samples."]
    content = _content(by_id)
    if _content(_by_id(tasks[-1], limit)) != content:
        notes.append(
            "The task makes other samples each time that it is loaded, so this run cannot be "
            "resumed. All models get the same ones. If it shuffles them, give that a seed."
        )
    shaping = options.keys() & {"task_args", *GenerateConfig.model_fields} - CONNECTION_OPTIONS
    identity = [task.name, task.version, {name: options[name] for name in shaping}, content]
    text = json.dumps(identity, sort_keys=True, default=lambda thing: type(thing).__name__)
    return TaskSamples(by_id, hashlib.sha256(text.encode()).hexdigest(), notes)


def _by_id(task: Task, limit: int | None) -> dict[str, Sample]:
    by_id: dict[str, Sample] = {}
    for place, sample in enumerate(list(task.dataset)[:limit], 1):
        if sample.id is None:  # As Inspect numbers them, so that its other logs match.
            sample = sample.model_copy(update={"id": place})
        if str(sample.id) in by_id:
            raise InputError(f'Two samples of {task.name} have the ID "{sample.id}". Change one.')
        by_id[str(sample.id)] = sample
    # A dataset that was shuffled is still the same list of cases.
    return dict(sorted(by_id.items(), key=lambda pair: (len(pair[0]), pair[0])))


def _content(by_id: Mapping[str, Sample]) -> list[Any]:
    """What is asked. Messages have random IDs, and choices may come in a random order."""
    return [
        [
            name,
            sample.input if isinstance(sample.input, str) else [m.text for m in sample.input],
            sorted(sample.choices) if sample.choices else sample.target,
        ]
        for name, sample in by_id.items()
    ]
