"""One run, put together. It has no event loop: whoever drives `solve` decides how it waits."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import attrs
import numpy as np

from ..model.errors import SampleError
from ..model.events import Audience, Observer
from ..model.sampler import Row, Sampler, Stopped
from ..model.vocabulary import Status
from ..questions.choosing import question_of
from ..questions.posing import rescaled
from ..results.result import Result
from ..sampling.backend import ArmSet
from ..sampling.budget import Budget
from ..sampling.control import Control
from ..sampling.duels import Verdicts
from ..sampling.ledger import CallLedger
from ..sampling.lists import ListFetch
from ..sampling.people import PeopleSource
from ..sampling.source import RunTerms, Source
from ..sampling.stand_ins import StandIns
from ..storage.journal import Journal
from .further import FurtherRun
from .preparation import Prepared
from .recorder import Recorder
from .regressions import Regressions
from .standings import Standings
from .tally import Tally

_FINISHED = (
    *("status", "selected", "guarantee", "epsilon", "samples", "rounds", "error", "warnings"),
    *("calls_unfinished", "cost"),
)


class Execution:
    """Backends get it as a `Run`."""

    def __init__(
        self,
        prepared: Prepared,
        arm_set: ArmSet,
        journal: Journal | None,
        make_source: Callable[[RunTerms], Source],
        observers: Iterable[Observer] = (),
    ) -> None:
        self.names, self.journal = arm_set.names, journal
        self.settings, self.noise, self.problem = (
            prepared.settings,
            prepared.noise,
            prepared.problem,
        )
        self.result: Result | None = None
        self.control = Control()
        self._prepared, self._arm_set = prepared, arm_set
        self._warnings: list[str] = []
        self._recorder = journal and Recorder(journal)
        self._audience = Audience(
            [*observers, self._recorder] if self._recorder else observers,
            lambda most=None: self._standings.figures(most),
        )
        self._tally = tally = Tally(len(self.names))
        self._regressions = None
        reference = question_of(self.problem).reference
        if reference is not None and self.problem.cases and not self.problem.duels:
            index = prepared.slot_map.index[reference]
            self._regressions = Regressions(prepared.slot_map, index, self.settings.minimize)
        self._board = self.problem.board(self._audience, lambda: tally.used)
        budget = Budget.of(self.settings, self.problem, prepared.slot_map, arm_set.sample_cost)
        ledger = CallLedger(prepared.slot_map, journal, budget, self._audience.emit)
        if self.settings.retry_failed:
            ledger.forget_scored()
        self._terms = terms = RunTerms(
            slot_map=prepared.slot_map,
            settings=self.settings,
            noise=self.noise,
            problem=self.problem,
            budget=budget,
            together=self.problem.drift,
            adaptive_prefetch=prepared.adaptive_prefetch,
            stand_ins=StandIns(
                ledger, self.settings, self.problem, prepared.slot_map, prepared.algorithm
            ),
            control=self.control,
            ledger=ledger,
            journal=journal,
            board=self._board,
        )
        self.source = make_source(terms)
        self._standings: Standings = Standings(prepared, arm_set, terms, self.source, tally)
        self._further: dict[str, FurtherRun] = {}
        if isinstance(people := self.source, PeopleSource):
            self._further = {q: FurtherRun(q, prepared, people, Execution) for q in people.further}

    @property
    def stopping(self) -> Status | None:
        return self.control.stopping

    def stop(self, status: Status = "interrupted") -> None:
        self.control.stop(status)

    def standings(self) -> Result:
        return self.result or self._result("running")

    def start(self, recipe: Mapping[str, Any] | None = None) -> None:
        prepared, arm_set = self._prepared, self._arm_set
        fields = {
            "arms": len(self.names),
            "settings": self.settings.to_dict(),
            "guarantee": prepared.guarantee,
            "scope": prepared.scope,
            "notes": arm_set.notes,
            "declared": prepared.declared,
            "cases": self.problem.cases,
            "people": self.problem.people,
            "unit": arm_set.unit,
            "sample_cost": arm_set.sample_cost,
        }
        self._audience.emit("run_started", fields, recipe=recipe)

    async def solve(self) -> Status:
        """Run the algorithm, and say how the run ended if it turns out not to be certified."""
        problem = self.problem
        try:
            if problem.has_question or self._prepared.algorithm.exhaustive:
                await self._prepared.algorithm.run(problem, self._sampler(), self._board)
        except Stopped as stop:
            self._warnings += filter(None, [stop.warning])
            return stop.status
        finally:
            self.control.ended = True
        if self._board.cycle is not None:
            return "cycle"
        spent = problem.budget is not None and problem.budget - self._tally.used < problem.n
        return "budget" if spent else "exhausted"

    def finish(self, ending: Status) -> Result:
        board, control = self._board, self.control
        control.ended = True
        if isinstance(control.error, SampleError):  # The noise model is false, and so is its proof.
            ending = "failed"
        elif board.leaders is not None or not self._prepared.algorithm.exhaustive:
            board.close()
            if board.tolerance <= self.settings.epsilon:
                ending, control.error = "certified", None
        result = self._result(ending)
        if self._regressions:
            result = attrs.evolve(result, regressions=self._regressions.by_arm())
        fields = {name: getattr(result, name) for name in _FINISHED}
        self._audience.emit("run_finished", fields, result=result)
        late = [warning for warning in self._audience.warnings if warning not in result.warnings]
        self.result = attrs.evolve(result, warnings=result.warnings + late)
        self.save()
        return self.result

    def heartbeat(self) -> None:
        if self._audience.observers:
            by_arm, samples = self.source.received()
            cost = self._terms.budget.spent(by_arm)[1]
            fields = self._board.progress() | {"samples": samples, "cost": cost}
            self._board.emit("heartbeat", **fields)

    def save(self) -> None:
        if self._recorder:
            self._recorder.save(self.standings())

    def _result(self, status: Status) -> Result:
        result = self._standings.result(status, self._warnings + self._audience.warnings)
        further = {name: run.result(result) for name, run in self._further.items()}
        return attrs.evolve(result, further=further)

    def _sampler(self) -> Sampler:
        tally, slot_map = self._tally, self._prepared.slot_map

        async def row() -> Row:
            tally.add_row(given := await self.source.row())
            return given

        rng = np.random.default_rng([slot_map.order_seed, 0, 1])
        sampler = Sampler(self.source.fetch, self.noise, rng, row)
        if slot_map.duels:
            verdicts = Verdicts(sampler.watched(tally.count_verdicts).fetch, slot_map)
            return attrs.evolve(sampler, fetch=verdicts).watched(tally.add_verdicts)
        sampler = sampler.watched(tally.count_calls)
        if slot_map.cases is not None:
            listed = ListFetch(
                sampler.fetch, self.source.limit, slot_map, self.journal, self._warnings.append
            )
            sampler = attrs.evolve(sampler, fetch=listed, line_up=listed.line_up)
        sampler = sampler.watched(tally.add_samples)
        if self._regressions:
            sampler = sampler.watched(self._regressions.add)
        if (factors := question_of(self.problem).factors(self.problem)) is not None:
            sampler = rescaled(sampler, factors)
        return sampler.scaled(-1) if self.settings.minimize else sampler
