"""What a page is made from: a run's result, and how it went as its events tell it."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import attrs

from bestk_framework import Event, Result
from bestk_framework.plugin import Settings, View


@attrs.define
class History:
    """Time is counted in samples."""

    #: What the backend said before the run, such as what it read.
    notes: Sequence[str] = ()
    #: The keywords that the user gave, as against those that a backend filled in. None if unknown.
    declared: Collection[str] | None = None
    #: Whether this is an analysis of a finished file, which has no course to tell.
    one_look: bool = False
    #: For each arm that was accepted or rejected, after how many samples.
    settled: dict[str, int] = attrs.Factory(dict)
    #: From counts of samples, in increasing order, to the tolerance then, or None.
    tolerances: dict[int, float | None] = attrs.Factory(dict)
    #: The fields of each `round_finished`.
    rounds: list[Mapping[str, Any]] = attrs.Factory(list)

    @classmethod
    def of(cls, events: Iterable[Event]) -> History:
        history = cls()
        for event in events:
            history.add(event)
        return history

    def add(self, event: Event) -> None:
        fields = event.fields
        if event.name == "run_started":
            self.notes = fields["notes"]
            self.declared = fields.get("declared")
            self.one_look = fields.get("one_look", False)
        elif event.name == "arms_settled":
            self.settled |= dict.fromkeys(fields["arms"], fields["samples"])
        elif event.name == "progress":
            self.tolerances[fields["samples"]] = fields["epsilon"]
        elif event.name == "round_finished":
            self.rounds.append(fields)
            self.tolerances[fields["total_samples"]] = fields["epsilon"]


@attrs.frozen
class Record:
    result: Result
    history: History
    settings: Settings
    #: How a command was given, or None for a call from Python.
    recipe: Mapping[str, Any] | None

    def views(self) -> dict[str, View]:
        """Of the result, and then of each further question that the study asked, by name."""
        facts = self.result.facts
        first = facts.get("Question's name") or facts.get("Question", "")
        return {
            name: View(x, "option")
            for name, x in {first: self.result, **self.result.further}.items()
        }

    def in_budget_units(self) -> Record:
        """With every count in the budget's unit, where one sample takes several of those."""
        result, history, cost = self.result, self.history, self.result.sample_cost
        if cost == 1:
            return self
        result = attrs.evolve(
            result,
            sample_cost=1,
            samples=cost * result.samples,
            samples_unused=cost * result.samples_unused,
            arms=[attrs.evolve(arm, samples=cost * arm.samples) for arm in result.arms],
        )
        history = attrs.evolve(
            history,
            settled={name: cost * samples for name, samples in history.settled.items()},
            tolerances={cost * samples: x for samples, x in history.tolerances.items()},
            rounds=[
                {**fields, **{name: cost * fields[name] for name in ("samples", "total_samples")}}
                for fields in history.rounds
            ],
        )
        return attrs.evolve(self, result=result, history=history)
