"""One run's state, from which its standings can be read at any moment. No event loop here."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import attrs
import numpy as np

from ..model.board import ACCEPTED, Board
from ..model.errors import SampleError
from ..model.events import Audience, Event, Observer, describe
from ..model.result import ArmResult, Result
from ..model.sampler import Batch, Sampler, Stopped
from ..model.vocabulary import Floats, Ints, State, Status, weakest
from ..sampling.backend import ArmSet
from ..sampling.source import Source
from ..storage.journal import Journal
from .preparation import Prepared

_STATES: tuple[State, ...] = ("open", "accepted", "rejected")


class _Recorder:
    """Keeps the events that the journal does not have yet."""

    def __init__(self) -> None:
        self.saved = 0
        self.unsaved: list[Event] = []

    def on_event(self, event: Event) -> None:
        if event.name != "heartbeat":
            self.unsaved.append(event)


class Run:
    """A run as `ArmSet.attend` sees it.

    A backend may read `names`, `settings`, `noise`, `journal` and `result`, and call `standings`
    and `stop`. The rest is the core's.
    """

    source: Source

    def __init__(
        self,
        prepared: Prepared,
        arm_set: ArmSet,
        journal: Journal | None,
        observers: Iterable[Observer] = (),
        warnings: Iterable[str] = (),
    ) -> None:
        self.names = arm_set.names
        self.settings = prepared.settings
        self.noise = prepared.noise
        self.problem = prepared.problem
        self.journal = journal
        #: None until the run has ended.
        self.result: Result | None = None
        self.stopping: Status | None = None
        self.error: str | SampleError | None = None
        self._prepared = prepared
        self._arm_set = arm_set
        self._warnings = [*prepared.warnings, *warnings]
        self._guarantee = prepared.guarantee
        if journal and (bad_sample := journal.get("bad_sample")):
            self._guarantee = weakest(self._guarantee, "approximate")
            self._warnings.append(
                f"A value was left out, so the noise model is in doubt. {bad_sample}"
            )
        self._failures = Counter(journal.failures() if journal else {})
        self._recorder = _Recorder()
        self._audience = Audience([*observers, self._recorder] if journal else observers)
        self._counts = np.zeros(len(self.names), dtype=np.int64)
        self._sums = np.zeros(len(self.names))
        self._used = 0
        self._board = Board(self.names, self.settings.k, self._audience, lambda: self._used)

    def stop(self, status: Status = "interrupted") -> None:
        """End the run with the answer so far. Safe in a signal handler or another thread."""
        self.stopping = self.stopping or status

    def fail(self, error: str | SampleError) -> None:
        if self.error is None or (isinstance(error, SampleError) and isinstance(self.error, str)):
            self.error = error
        if self.journal and isinstance(error, SampleError):
            self.journal.put("bad_sample", str(error))
        self.stop("failed")

    def count_failure(self, arm: int, slot: int, error: Exception) -> None:
        self._failures[arm] += 1
        if self.journal:
            self.journal.add_failure(arm, slot, describe(error))
        self._board.emit("sample_failed", arm=self.names[arm], slot=slot, cause=describe(error))

    def start(self, recipe: Mapping[str, Any] | None = None) -> None:
        fields = {
            "arms": len(self.names),
            "settings": self.settings.to_dict(),
            "guarantee": self._guarantee,
            "scope": self._arm_set.scope,
            "notes": self._arm_set.notes,
        }
        self._audience.emit("run_started", fields, recipe=recipe)

    async def solve(self) -> Status:
        """Run the algorithm, and say how the run ended if it turns out not to be certified."""
        settings, problem = self.settings, self.problem
        rng = np.random.default_rng([settings.seed, 0, 1])
        sampler = Sampler(self.source.fetch, self.noise, rng).watched(self._tally)
        try:
            if problem.k < problem.n:
                oriented = sampler.scaled(-1) if settings.minimize else sampler
                await self._prepared.algorithm.run(problem, oriented, self._board)
        except Stopped as stop:
            self._warnings += filter(None, [stop.warning])
            return stop.status
        spent = problem.budget is not None and problem.budget - self._used < problem.n
        return "budget" if spent else "exhausted"

    def finish(self, ending: Status) -> Result:
        board = self._board
        if isinstance(self.error, SampleError):  # The noise model is false, and so is its proof.
            ending = "failed"
        else:
            board.close()
            if board.tolerance <= self.settings.epsilon:
                ending, self.error = "certified", None
        result = self._build(ending)
        fields = {name: getattr(result, name) for name in _FINISHED}
        self._audience.emit("run_finished", fields, result=result)
        late = [warning for warning in self._audience.warnings if warning not in result.warnings]
        self.result = attrs.evolve(result, warnings=result.warnings + late)
        self.save()
        return self.result

    def standings(self) -> Result:
        """The answer so far."""
        return self.result or self._build("running")

    def heartbeat(self) -> None:
        if self._audience.observers:
            fields = self._board.progress() | {"samples": int(self.source.received().sum())}
            self._board.emit("heartbeat", **fields)

    def save(self) -> None:
        if self.journal:
            recorder = self._recorder
            self.journal.save(self.standings(), recorder.unsaved, recorder.saved)
            recorder.saved += len(recorder.unsaved)
            recorder.unsaved.clear()

    def _tally(self, batch: Batch) -> None:
        np.add.at(self._counts, batch.arms, batch.counts)
        np.add.at(self._sums, batch.arms, batch.sums)
        self._used += int(batch.counts.sum())

    def _answer(self, merit: Floats) -> Ints:
        """The selected arms, best first. With no leaders posted, the best means stand in."""
        board = self._board
        leaders = board.leaders
        if leaders is None:
            leaders = board.active[np.argsort(-merit[board.active], kind="stable")[: board.k_large]]
        chosen = np.union1d(np.flatnonzero(board.state == ACCEPTED), leaders)
        if len(chosen) != self.settings.k:
            raise ValueError(f"{self._prepared.algorithm.name} named one leader twice.")
        return chosen[np.argsort(-merit[chosen], kind="stable")]

    def _build(self, status: Status) -> Result:
        board, settings = self._board, self.settings
        means = np.full(len(self.names), np.nan)
        np.divide(self._sums, self._counts, out=means, where=self._counts > 0)
        chosen = self._answer(-means if settings.minimize else means)
        selected = np.zeros(len(self.names), dtype=bool)
        selected[chosen] = True
        bounds = (-board.upper, -board.lower) if settings.minimize else (board.lower, board.upper)
        received = self.source.received()
        void = isinstance(self.error, SampleError)
        result = Result(
            selected=board.names(chosen),
            status=status,
            guarantee="heuristic" if void else self._guarantee,
            scope=self._arm_set.scope,
            algorithm=self._prepared.algorithm.name,
            delta=settings.delta,
            epsilon=None if void or math.isinf(board.tolerance) else board.tolerance,
            epsilon_requested=settings.epsilon,
            samples=int(received.sum()),
            samples_unused=int(received.sum()) - self._used,
            rounds=board.rounds,
            seed=settings.seed,
            minimize=settings.minimize,
            drift=bool(settings.drift),
            noise=self.noise,
            error=None if self.error is None else str(self.error),
            warnings=[*self._warnings, *self._failure_warnings(), *self._audience.warnings],
            arms=list(
                map(
                    ArmResult,
                    self.names,
                    selected.tolist(),
                    [_STATES[state] for state in board.state.tolist()],
                    received.tolist(),
                    [self._failures.get(arm, 0) for arm in range(len(self.names))],
                    *(_known(numbers) for numbers in (means, *bounds)),
                )
            ),
        )
        if self._arm_set.review:
            result.warnings.extend(self._arm_set.review(result))
        if self._arm_set.doubts and (doubts := list(self._arm_set.doubts(result))):
            guarantee = weakest(result.guarantee, "approximate")
            return attrs.evolve(result, guarantee=guarantee, warnings=result.warnings + doubts)
        return result

    def _failure_warnings(self) -> list[str]:
        if not self._failures:
            return []
        ((arm, most),) = self._failures.most_common(1)
        return [
            f"Attempts that failed or timed out: {self._failures.total():,}, of which {most:,} on "
            f'"{self.names[arm]}". Dropping slow or failed samples can bias a mean: the guarantee '
            "covers the means of the samples that complete."
        ]


_FINISHED = ("status", "selected", "guarantee", "epsilon", "samples", "rounds", "error", "warnings")


def _known(numbers: Floats) -> list[float | None]:
    return [number + 0.0 if math.isfinite(number) else None for number in numbers.tolist()]
