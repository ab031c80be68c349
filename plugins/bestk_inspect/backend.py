"""`InspectTask`. Inspect itself is imported only once a run opens it."""

from __future__ import annotations

import os
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import asynccontextmanager
from importlib.util import find_spec
from typing import Any

from bestk_framework import Bounded, InputError
from bestk_framework.plugin import ArmSet, Settings

#: Inspect's usual ten connections a model, for the two models that most of a race is between.
CONCURRENCY = 20
#: The keywords of `eval` that a race has to set itself, and what to do instead.
RESERVED = {
    "sample_id": "Filter the task's dataset, or give --limit.",
    "sample_shuffle": "bestk takes the samples in a random order anyway.",
    "retry_on_error": "Give --retries.",
    "task_retry_attempts": "Give --retries.",
    "fail_on_error": "Give --failure-score to go on after a sample has failed.",
    "model": "Give --model.",
} | dict.fromkeys(("max_tasks", "score", "run_samples", "debug_errors"), "Leave it out.")


def require_inspect() -> None:
    if find_spec("inspect_ai") is None:
        raise InputError(
            'Inspect is not installed. In a clone of bestk, run: pip install ".[inspect]"'
        )


class InspectTask:
    """A backend whose arms are models, and whose cases are the samples of an Inspect task.

    `task` is a `Task`, a `@task` function or a name such as "file.py@name". `models` are names or
    `Model` objects, or a mapping from your own names to those. `metric` is "SCORER" or
    "SCORER.KEY". One call runs all epochs of a sample, and combines them as the task does.
    `options` are keywords of Inspect's `eval`, such as `task_args`, `log_dir` or `temperature`.
    """

    def __init__(
        self,
        task: Any,
        models: str | Iterable[Any] | Mapping[str, Any],
        *,
        metric: str | None = None,
        limit: int | None = None,
        epochs: Any = None,
        epochs_reducer: str | None = None,
        **options: Any,
    ) -> None:
        require_inspect()
        for name in options.keys() & RESERVED.keys():
            raise InputError(f"A race cannot be given Inspect's {name}. {RESERVED[name]}")
        if limit is not None and not (isinstance(limit, int) and limit >= 1):
            raise InputError(f"limit must be a whole number, 1 or more, not {limit!r}.")
        if isinstance(models, str):
            models = [name.strip() for name in models.split(",")]
        named = models.items() if isinstance(models, Mapping) else ((str(m), m) for m in models)
        self._task, self._models = _plain(task), list(named)
        self._metric, self._limit, self._epochs = metric, limit, (epochs, epochs_reducer)
        self._options = {name: _plain(value) for name, value in options.items()}

    @asynccontextmanager
    async def open(self, settings: Settings) -> AsyncIterator[ArmSet]:
        from .evaluation import ModelArm, evaluation
        from .loading import load_tasks, task_samples
        from .scoring import Scoring

        _refuse_second_starts(settings)
        if not self._models:
            raise InputError("Name the models to choose from, with --model.")
        tasks = load_tasks(self._task, [model for _, model in self._models], self._options)
        samples = task_samples(tasks, self._limit, self._options)
        scoring = Scoring(tasks[0], self._metric, *self._epochs)
        folder = self._options.get("log_dir") or os.environ.get("INSPECT_LOG_DIR", "logs")
        # A sample can be started only once, so Inspect has to make the retries.
        options = self._options | {"retry_on_error": settings.retries}
        async with evaluation(options) as running:
            yield ArmSet(
                [
                    ModelArm(name, running, task, samples.by_id, scoring)
                    for (name, _), task in zip(self._models, tasks, strict=True)
                ],
                cases=list(samples.by_id),
                noise=Bounded(0, 1) if scoring.is_proportion else None,
                fingerprint=f"{samples.fingerprint} {scoring.description}",
                concurrency=CONCURRENCY,
                # A sample may take minutes and dollars, and one that is cut off spoils its log.
                ahead=0,
                notes=[*samples.notes, *scoring.notes(declared=settings.noise is not None)],
                review=lambda result: [*scoring.warnings, *running.warnings()],
                remarks=lambda result: [f"Inspect's logs are in {folder}."] * running.has_started,
                facts=lambda: {"Task": tasks[0].name, "Score": scoring.description},
            )


def _plain(value: Any) -> Any:
    """Inspect takes paths as text."""
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _refuse_second_starts(settings: Settings) -> None:
    if settings.timeout is not None:
        raise InputError(
            "Inspect cannot start a sample again after a --timeout. Use its own limit instead: "
            "--eval-option time_limit=SECONDS."
        )
    if settings.drift:
        raise InputError(
            "--drift may need a sample to be run again, which Inspect cannot do. Leave it out."
        )
