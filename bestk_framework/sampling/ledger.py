"""What became of the calls that gave no ordinary sample, and what that means for the result."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any

from ..model.errors import RetryAfter, SampleError
from ..model.events import describe
from ..model.slots import Place, SlotMap
from ..storage.calls import Calls, delete_samples, failure_scores
from ..storage.journal import Journal
from .budget import Budget

#: Tells the observers of an event, by its name and fields.
Emit = Callable[[str, dict[str, Any]], None]


class CallLedger:
    def __init__(
        self, slot_map: SlotMap, journal: Journal | None, budget: Budget, emit: Emit
    ) -> None:
        self._slot_map, self._journal, self._budget, self._emit = slot_map, journal, budget, emit
        self._stored = journal.calls() if journal else Calls()
        #: Failed attempts, by stream.
        self.failures = Counter(journal.failures() if journal else {})
        self.unfinished = self._stored.unfinished
        #: The slots whose first call was cut off.
        self.repeated: set[Place] = set()
        #: By stream: values that were paid for, and that stand in the export as excluded.
        self.set_aside = Counter(self._stored.set_aside)
        #: The slots that have the declared score, since every attempt failed.
        self.scored = set(failure_scores(journal) if journal else ())
        self.split_rows = self._stored.split_rows
        self._bad_sample: str | None = journal.get("bad_sample") if journal else None
        self.catch_up(self._stored)
        budget.forfeit(self.unfinished)
        for stream, count in self.set_aside.items():
            budget.reserve(stream, count)

    def catch_up(self, calls: Calls) -> None:
        """Take in what another process may have stored."""
        self.repeated.update(calls.repeated)
        self._budget.restore(calls.surplus, calls.reported)

    def count_unfinished(self, stream: int, calls: int = 1) -> None:
        self.unfinished += calls
        self._budget.forfeit(calls)
        self._budget.charge(stream, calls)

    def count_scored(self, place: Place) -> None:
        self.scored.add(place)
        self._budget.charge(place[0], -1)  # Its attempts are paid for, and the score is no call.

    def forget_scored(self) -> None:
        """Take the failure scores out of the journal, so that their calls are made again."""
        if self._journal and self.scored:
            with self._journal.transaction():
                delete_samples(self._journal, self.scored)
                while self.scored:
                    self._budget.charge(self.scored.pop()[0])
                self.save()

    def count_failure(self, place: Place, error: Exception) -> None:
        self.failures[place[0]] += 1
        if not isinstance(error, RetryAfter):  # Any other call may have been billed.
            self._budget.charge(place[0])
        if self._journal:
            self._journal.add_failure(*place, describe(error))
        draw = self._slot_map.draw(*place)
        fields = {"arm": draw.arm, "slot": draw.slot, "cause": describe(error)}
        given = {"rival": draw.rival, "case_index": draw.case_index}
        self._emit("sample_failed", fields | {k: v for k, v in given.items() if v is not None})

    def note_bad_sample(self, error: SampleError) -> None:
        if self._journal:
            self._journal.put("bad_sample", str(error))

    def save(self, running: Collection[Place] = (), open_places: Iterable[Place] = ()) -> None:
        """Store the ledger as it would stand if the process died now."""
        calls = Calls(
            unfinished=self.unfinished + len(running),
            repeated=self.repeated.union(open_places),
            set_aside=self.set_aside,
            failure_scores=len(self.scored),
            split_rows=self.split_rows,
            **self._budget.charges(stream for stream, _ in running),
        )
        if self._journal and calls != self._stored:
            calls.store(self._journal)
            self._stored = calls

    def doubts(self) -> Iterator[str]:
        """Each is a reason why the result is not proven."""
        if self._bad_sample:
            yield f"A value was left out, so the noise model is in doubt. {self._bad_sample}"
        if self.split_rows:
            yield (
                "Attempts failed so often that the arms could not always be drawn at the same "
                "time. A drift may then favour an arm, so the result is approximate."
            )

    def warnings(self) -> Iterator[str]:
        if self.failures:
            ((stream, most),) = self.failures.most_common(1)
            names = (f'"{self._slot_map.names[arm]}"' for arm in self._slot_map.arms_of(stream))
            yield (
                f"Attempts that failed or timed out: {self.failures.total():,}, of which {most:,} "
                f"on {' against '.join(names)}. Dropping slow or failed samples can bias a mean: "
                "the guarantee covers the means of the samples that complete."
            )
