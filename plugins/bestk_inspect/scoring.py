"""From the scores that Inspect gives a sample's epochs to one number."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from inspect_ai import Epochs, Task
from inspect_ai.log import EvalSample
from inspect_ai.scorer import Score, mean_score, value_to_float
from inspect_ai.scorer._reducer.registry import reducer_log_name, validate_reducer
from inspect_ai.scorer._scorer import unique_scorer_name
from inspect_ai.util import registry_info

from bestk_framework import BackendError, InputError

from .loading import cause

#: The text that Inspect has a number for. It takes any other text for 0, which we must not.
GRADES, WORDS = ("C", "I", "P", "N"), ("yes", "no", "true", "false")
#: Inspect's scorers that give 0 to 1, and report that as a mean rather than an accuracy.
PROPORTIONS = ("inspect_ai/exact", "inspect_ai/f1")
ACCURACY, MEAN = "inspect_ai/accuracy", "inspect_ai/mean"


class SampleFailed(Exception):
    """Inspect ran a sample, and it has no score."""


class Scoring:
    """Which score of a task counts, and how its epochs are combined."""

    def __init__(self, task: Task, metric: str | None, epochs: Any, reducer: str | None) -> None:
        scorers: dict[str, Any] = {}
        for scorer in task.scorer or ():
            scorers[unique_scorer_name(scorer, list(scorers))] = scorer
        self._scorer, self._key = _chosen(task, list(scorers), metric)
        self.epochs = _epochs(task, epochs, reducer)
        self._reduce = _reducer(task, self.epochs)
        self.name = ".".join(filter(None, [self._scorer, self._key]))
        self.description = self.name
        if (count := self.epochs.epochs) > 1:
            self.description += f", the {reducer_log_name(self._reduce)} of {count} epochs"

        info = registry_info(scorers[self._scorer])
        metrics = list(_metric_names(info.metadata.get("metrics", ()), self._key))
        self.is_proportion = ACCURACY in metrics or info.name in PROPORTIONS
        self.warnings = []
        if metrics and not {ACCURACY, MEAN} & set(metrics):
            self.warnings.append(
                f"The models were compared by their mean of {self.name}. The task reports "
                f"{metrics[0].removeprefix('inspect_ai/')}, which may order them otherwise."
            )

    def notes(self, declared: bool) -> list[str]:
        notes = [f"A call runs one sample, and its score is {self.description}."]
        if not declared:
            notes.append(
                "The task's scores are proportions, so the scale is 0:1."
                if self.is_proportion
                else "The task does not say what range its scores have. Give --scale for a proof."
            )
        return notes

    def value(self, epochs: Sequence[EvalSample]) -> float:
        """Raises `SampleFailed`, or `BackendError` for a score that is no number."""
        scores = [self._score(epoch) for epoch in sorted(epochs, key=lambda one: one.epoch)]
        return self._number(self._reduce(scores).value, epochs[0])

    def _score(self, sample: EvalSample) -> Score:
        score = (sample.scores or {}).get(self._scorer)
        if score is None:
            raise SampleFailed(sample.error.message if sample.error else "the scorer gave no score")
        value: Any = score.value
        if self._key and isinstance(value, Mapping) and self._key in value:
            value = value[self._key]
        elif isinstance(value, Mapping):
            choices = " or ".join(f"{self._scorer}.{key}" for key in value)
            raise BackendError(f"{self._scorer} gives several scores. Give --metric {choices}.")
        elif self._key and value == value:  # A sample that is unscored has NaN for all keys.
            raise BackendError(f"{self._scorer} gives one score. Give --metric {self._scorer}.")
        self._number(value, sample)
        return score.model_copy(update={"value": value})

    def _number(self, value: Any, sample: EvalSample) -> float:
        if value in GRADES or str(value).lower() in WORDS:
            return float(value_to_float()(value))
        try:
            number = math.nan if value is None else float(value)
        except (TypeError, ValueError):
            raise BackendError(
                f"{self.name} gave sample {sample.id} the score {value!r}, which is no number. "
                "Have it give a number, or one of C, I, P and N."
            ) from None
        if math.isnan(number):
            raise SampleFailed("the scorer left it unscored")
        return number


def _chosen(task: Task, scorers: list[str], metric: str | None) -> tuple[str, str | None]:
    """A scorer's name, and a key of its values."""
    headline = task.headline_metric
    if not scorers:
        raise InputError(
            f"The task {task.name} has no scorer, so nothing can be compared. Add one."
        )
    if metric is None and headline and (headline.scorer or headline.score):
        metric = ".".join(dict.fromkeys(filter(None, [headline.scorer, headline.score])))
    if metric in scorers:
        return metric, None
    for scorer in scorers:
        if metric and metric.startswith(f"{scorer}."):
            return scorer, metric.removeprefix(f"{scorer}.")
    if len(scorers) == 1:
        return scorers[0], metric
    raise InputError(
        f"The task {task.name} has {len(scorers)} scorers. Give --metric {' or '.join(scorers)}."
    )


def _epochs(task: Task, given: Any, reducer: str | None) -> Epochs:
    """What was given, and otherwise the task's own."""
    try:
        asked = given if isinstance(given, Epochs) else Epochs(given or task.epochs or 1)
        epochs = Epochs(asked.epochs, reducer or asked.reducer or task.epochs_reducer)
        for one in epochs.reducer or ():
            validate_reducer(epochs.epochs, one)
    except Exception as error:
        raise InputError(f"Check --epochs and --epochs-reducer. {cause(error)}") from error
    return epochs


def _reducer(task: Task, epochs: Epochs) -> Any:
    reducers = {reducer_log_name(one): one for one in epochs.reducer or [mean_score()]}
    if len(reducers) == 1:
        return reducers.popitem()[1]
    if task.headline_metric and task.headline_metric.reducer in reducers:
        return reducers[task.headline_metric.reducer]
    raise InputError(
        f"The task {task.name} combines its epochs in {len(reducers)} ways. "
        f"Give --epochs-reducer {' or '.join(reducers)}."
    )


def _metric_names(metrics: Any, key: str | None) -> Iterator[str]:
    """A scorer's metrics are a list, a mapping from its keys to lists, or a list of both."""
    for one in [metrics] if isinstance(metrics, Mapping) else metrics:
        if isinstance(one, Mapping):
            yield from _metric_names(one.get(key) or one.get("*", ()), None)
        else:
            yield registry_info(one).name
