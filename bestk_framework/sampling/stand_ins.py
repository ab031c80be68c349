"""Values that stand in for a call that was cut off, or that kept failing.

Neither is a fair draw. Where the algorithm can count a value at its worst, these are marked in
`Batch.repeated`, and the answer holds whatever the calls would have given. docs/method/stops.md
has the argument.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Literal

import attrs
import numpy as np

from ..model.algorithm import Algorithm, Problem
from ..model.noise import Bounded
from ..model.settings import Settings
from ..model.slots import Place, SlotMap
from ..model.vocabulary import Flags
from ..questions.choosing import question_of
from ..results.result import ArmResult, Result
from .failures import LEAST_OUTAGE, OWN_SCORE
from .ledger import CallLedger

#: What is done when a call that was cut off is made again. "trust": nothing. "charge": the
#: algorithm counts it at its worst. "set aside": it cannot, so the stream's later samples go,
#: which leaves the bias of one sample. "keep": it cannot, and no case may be scored twice.
RepeatPolicy = Literal["trust", "charge", "set aside", "keep"]


@attrs.define
class StandIns:
    _ledger: CallLedger
    _settings: Settings
    _problem: Problem
    _slot_map: SlotMap
    _algorithm: Algorithm
    #: Of the values that were handed over, by stream: the repeated calls and the failure scores.
    _repeats: Counter[int] = attrs.Factory(Counter)
    _scores: Counter[int] = attrs.Factory(Counter)
    #: How far each stream has been handed over, since the first of either.
    _handed: dict[int, int] = attrs.Factory(dict)
    #: Whether failure scores have come to be taken as they stand.
    _believed: bool = False

    @property
    def _charges(self) -> bool:
        """Whether the algorithm counts a marked value at its worst."""
        has_worst = isinstance(self._problem.noise, Bounded) or self._problem.by == "wins"
        return self._algorithm.charges_repeats and has_worst

    @property
    def policy(self) -> RepeatPolicy:
        # Under drift, no value is its seed's alone.
        if self._settings.trust_repeats and not self._problem.drift:
            return "trust"
        if self._charges:
            return "charge"
        return "keep" if self._problem.rows == "cases" else "set aside"

    def marks(self, places: Iterable[Place]) -> Flags | None:
        """Which of these values, handed over in this order, count at their worst."""
        repeated, scored = self._ledger.repeated, self._ledger.scored
        if repeated and self.policy == "trust":
            repeated = set()
        if not (repeated or scored):
            return None
        marks = []
        for place in places:
            if place in repeated:
                self._repeats[place[0]] += 1
            self._handed[place[0]] = place[1] + 1
            marks.append((place in scored and self._mark_score(*place)) or place in repeated)
        return np.array(marks) if any(marks) else None

    def _mark_score(self, stream: int, slot: int) -> bool:
        """A steady share of values at their worst could hide a gap for ever. A root cannot."""
        self._scores[stream] += 1
        too_many = self._scores[stream] > LEAST_OUTAGE + math.sqrt(slot)
        self._believed |= too_many or not self._charges
        return not self._believed

    def warnings(self, result: Result) -> Iterator[str]:
        if self._repeats and self._charges:
            yield self._on_repeats(result, "so each counts at its worst, which takes more samples")
            if ended := self._ended(self._repeats):
                yield (
                    "Repeated calls that count as stored, since their arms have scored the whole "
                    f"list: {sum(self._repeats[stream] for stream in ended):,}. The result is "
                    "about the stored scores, as a full evaluation that was resumed would be."
                )
        if self._ledger.scored and not self._rests_on_scores(result):
            holds = "The guarantee holds whatever their real scores."
            yield f"{self._scores_are} {holds} {self._retry_advice}"

    def doubts(self, result: Result) -> Iterator[str]:
        """Each is a reason why the result is not proven."""
        if self._repeats and not self._charges:
            only = "which only the default algorithm on a known scale can allow for"
            yield self._on_repeats(result, f"{only}, so the result is approximate")
        if self._rests_on_scores(result):
            yield (
                f"{self._scores_are} The answer may rest on them, so it is approximate. "
                f"{self._retry_advice} {OWN_SCORE}"
            )

    def _ended(self, streams: Iterable[int]) -> list[int]:
        """Those that have reached the end of a list that the result is about."""
        if not self._slot_map.size or self._problem.generalize:
            return []
        sizes = self._slot_map.sizes()
        return [stream for stream in streams if self._handed[stream] >= sizes[stream]]

    def _rests_on_scores(self, result: Result) -> bool:
        """At the end of a list a stream's scores count as stored, failure scores included."""
        if self._believed or not (self._scores and self._slot_map.size):
            return self._believed
        ended, arms = self._ended(self._scores), result.arms
        if result.duels or result.order or not isinstance(noise := result.noise, Bounded):
            return bool(ended)
        if self._settings.failure_score != (noise.high if result.minimize else noise.low):
            return bool(ended)
        # An arm that was selected in spite of the worst score would be with any other.
        step = (noise.high - noise.low) / self._slot_map.size
        return any(
            not arms[arm].selected and self._lag(arms[arm], result) < self._scores[arm] * step
            for arm in ended
        )

    def _lag(self, arm: ArmResult, result: Result) -> float:
        """How far the mean of a complete arm is sure to be from changing the answer."""
        if result.by != "mean" or not question_of(self._problem).is_top or arm.mean is None:
            return 0.0
        sign, lags = -1 if result.minimize else 1, []
        for other in (other for other in result.arms if other.selected):
            if other.lower is None or other.upper is None or other.upper - other.lower > 1e-12:
                return 0.0
            lags.append(sign * (other.lower - arm.mean))
        return min(lags) + (result.epsilon or 0) + 1e-12

    def _on_repeats(self, result: Result, so: str) -> str:
        count = self._repeats.total()
        if result.unit == "ratings":
            return (
                f"Ratings that were skipped, or cut off and made again: {count:,}. The "
                f"first rater may have thought otherwise, {so}."
            )
        advice = " If a value depends only on its seed, give --trust-repeats."
        return (
            f"Calls that were cut off and made again: {count:,}. Slow calls may score "
            f"differently, {so}.{advice * (not (self._problem.drift or self._slot_map.orders))}"
        )

    @property
    def _scores_are(self) -> str:
        return (
            f"Calls that kept failing, and got the --failure-score: {len(self._ledger.scored):,}."
        )

    @property
    def _retry_advice(self) -> str:
        """Where arms have their own orders, a replay with other scores would end the bets."""
        if self._slot_map.orders:
            return "To do without them, start a new run with this run's journal as --known."
        return "To make those calls again, resume the journal with --retry-failed."
