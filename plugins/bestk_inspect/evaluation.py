"""One Inspect evaluation with a task for each model, which is fed samples as the race asks.

Inspect allows one evaluation in a process at a time, and a sample's ID once in a task.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from contextvars import Context, copy_context
from typing import Any

import anyio
from inspect_ai import SampleSource, Task, TaskSource, enqueue_sample, eval_async, task_with
from inspect_ai._eval.task.images import capture_task_input_media, materialize_sample_input
from inspect_ai.dataset import MemoryDataset
from inspect_ai.dataset import Sample as InspectSample
from inspect_ai.log import EvalLog, EvalSample
from inspect_ai.util._display import display_type, display_type_initialized, init_display_type

from bestk_framework import BackendError, Sample, current_draw

from .loading import cause
from .scoring import SampleFailed, Scoring

#: The logs are not read back. Inspect's control server would take over Ctrl-C.
DEFAULTS: dict[str, Any] = {"log_header_only": True, "ctl_server": False}
#: Used up in making the tasks and their models.
LOADING_OPTIONS = ("task_args", "model_args", "model_base_url")


class Evaluation:
    """It starts with the first call, so that a run that is refused or complete writes no log."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        self._options = {name: x for name, x in options.items() if name not in LOADING_OPTIONS}
        self.arms: list[ModelArm] = []
        self.wanted = anyio.Event()
        self.has_started = self.is_closed = False
        self._fault: BaseException | None = None
        self._scope = anyio.CancelScope()

    async def run(self) -> None:
        await self.wanted.wait()
        if self.is_closed:
            return
        self.has_started = True
        tasks = TaskSource.from_tasks([arm.task for arm in self.arms], task_complete=self._ended)
        # Every task has to be running, or a call would wait for ever.
        fixed: dict[str, Any] = {"model": None, "max_tasks": len(self.arms), "fail_on_error": False}
        with _no_display(), self._scope:
            try:
                await eval_async(tasks, **(DEFAULTS | self._options | fixed))
            except Exception as error:
                raise BackendError(f"Inspect could not run the task. {cause(error)}") from error
        if self._fault:
            raise self._fault

    def start(self, picked_from: int | None) -> None:
        """The logs say if their samples are no random ones, so that nobody averages them."""
        if picked_from and not self.wanted.is_set():
            given = self._options.get("metadata") or {}
            self._options["metadata"] = {**given, "bestk_picked_from": picked_from}
        self.wanted.set()

    def abort(self, fault: BaseException) -> None:
        """End the whole run. As the failure of a call, a fault could be given a failure score."""
        self._fault = self._fault or fault
        self._scope.cancel()

    def close(self) -> None:
        self.is_closed = True
        self.wanted.set()
        for arm in self.arms:
            arm.wake()
        if any(arm.is_busy for arm in self.arms):
            self._scope.cancel()

    def warnings(self) -> list[str]:
        return [
            f'Inspect ran {arm.retried:,} of the samples of "{arm.name}" again after an error.'
            for arm in self.arms
            if arm.retried
        ]

    async def _ended(self, log: EvalLog) -> None:
        if log.error or not self.is_closed:
            why = log.error.message if log.error else f"its status is {log.status}"
            self.abort(BackendError(f"Inspect ended the task for {log.eval.model}: {why}"))


@contextmanager
def _no_display() -> Iterator[None]:
    """It would fight with bestk's progress. Turning it off silences `rich.print` too."""
    before = display_type() if display_type_initialized() else "plain"
    init_display_type("none")
    try:
        yield
    finally:
        init_display_type(before)


@asynccontextmanager
async def evaluation(options: Mapping[str, Any]) -> AsyncIterator[Evaluation]:
    """On leaving, Inspect finishes its logs. They say "cancelled" if a sample was cut off."""
    running = Evaluation(options)
    async with anyio.create_task_group() as group:
        group.start_soon(running.run)
        try:
            yield running
        finally:
            running.close()


class ModelArm:
    def __init__(
        self,
        name: str,
        evaluation: Evaluation,
        task: Task,
        samples: Mapping[str, InspectSample],
        scoring: Scoring,
    ) -> None:
        self.name, self._evaluation, self._samples, self._scoring = (
            name,
            evaluation,
            samples,
            scoring,
        )
        source = SampleSource.from_samples(
            [],
            next_samples=self._idle,
            sample_complete=self._completed,
            sample_abandoned=self._abandoned,
        )
        dataset = task.dataset
        self.task = task_with(task, dataset=source, epochs=scoring.epochs)
        self.task.dataset = MemoryDataset([], dataset.name, dataset.location)
        evaluation.arms.append(self)
        #: How many samples Inspect retried with success.
        self.retried = 0
        #: The running task's context, in which alone samples can be added to it.
        self._context: Context | None = None
        self._ready, self._woken = anyio.Event(), anyio.Event()
        self._running: dict[str, anyio.Event] = {}
        self._epochs: defaultdict[str, list[EvalSample]] = defaultdict(list)
        self._outcomes: dict[str, Sample | SampleFailed] = {}

    @property
    def is_busy(self) -> bool:
        return bool(self._running)

    async def sample(self) -> Sample:
        """After a failure, every further try gets the same one: Inspect has retried already."""
        case = current_draw().case
        if case not in self._outcomes:
            await self._run(case)
        if isinstance(outcome := self._outcomes[case], SampleFailed):
            raise outcome
        return outcome

    def wake(self) -> None:
        self._woken.set()

    async def _run(self, case: str) -> None:
        sample = self._samples[case]
        # Inspect reads the media files of a dataset, but not those of a sample that is added later.
        sample = await materialize_sample_input(sample, capture_task_input_media([sample]))
        self._evaluation.start(current_draw().picked_from)
        done = self._running[case] = anyio.Event()
        await self._ready.wait()
        assert self._context is not None
        self._context.run(enqueue_sample, sample)
        self.wake()
        await done.wait()

    async def _idle(self) -> list[InspectSample] | None:
        """Inspect asks this only when nothing is running, so samples are not handed over here."""
        self._context = self._context or copy_context()
        self._ready.set()
        if not self._evaluation.is_closed:
            await self._woken.wait()
            self._woken = anyio.Event()
        return None if self._evaluation.is_closed else []

    async def _completed(self, epoch: EvalSample) -> None:
        case = str(epoch.id)
        self._epochs[case].append(epoch)
        if case not in self._running or len(self._epochs[case]) < self._scoring.epochs.epochs:
            return
        epochs = self._epochs.pop(case)
        try:
            self._outcomes[case] = Sample(self._scoring.value(epochs), cost=_cost(epochs))
            self.retried += any(epoch.error_retries for epoch in epochs)
        except SampleFailed as failure:
            self._outcomes[case] = SampleFailed(f"sample {case}: {failure}")
        except BackendError as fault:
            return self._evaluation.abort(fault)
        self._running.pop(case).set()

    async def _abandoned(self, sample: InspectSample, epoch: int) -> None:
        if done := self._running.pop(case := str(sample.id), None):
            self._outcomes[case] = SampleFailed(f"sample {case} was cancelled in Inspect")
            done.set()


def _cost(epochs: list[EvalSample]) -> float | None:
    """Of all models that the sample used, graders too, if Inspect has a price for each."""
    costs = [usage.total_cost for epoch in epochs for usage in epoch.model_usage.values()]
    return float(sum(filter(None, costs))) if costs and None not in costs else None
