"""Where an algorithm posts what it knows. The result is built from the board alone."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .events import Audience
from .vocabulary import Flags, Floats, Ints

OPEN, ACCEPTED, REJECTED = 0, 1, 2


class Board:
    """The standings of one run. Arms are indices; numbers are as the sampler gives them.

    Whatever is posted must be covered by the algorithm's guarantee from that moment on, since any
    draw may be the last.
    """

    def __init__(
        self,
        names: Sequence[str],
        k: int,
        audience: Audience | None = None,
        samples: Callable[[], int] = int,
        *,
        order: bool = False,
        versus: int | None = None,
    ) -> None:
        self._wants_order, self._any_k = order, versus is not None or k == 0
        self._names = names
        self._audience = audience or Audience(())
        self._samples = samples
        self.state = np.full(len(names), OPEN, dtype=np.int8)
        self.lower = np.full(len(names), -np.inf)
        self.upper = np.full(len(names), np.inf)
        #: The open arms, in increasing order.
        self.active: Ints = np.arange(len(names))
        #: The places that are still open. If any number may pass, as many as there are leaders.
        self.k_large = k
        self.leaders: Ints | None = None
        self.tolerance = math.inf
        self.rounds = 0
        #: All selected arms, best first, if their order is claimed.
        self.order: Ints | None = None
        self.rank_best: Ints | None = None
        self.rank_worst: Ints | None = None
        self.beats: Flags | None = None
        self.reference = versus
        #: Each arm less `reference`: the estimates, the lower bounds and the upper bounds.
        self.differences: Floats | None = None
        self.cycle: Ints | None = None
        self.doubts: list[str] = []
        self.assumptions: list[str] = []
        #: The rule's own estimates of the means, where the samples' means would be biased.
        self.estimates: Floats | None = None
        self.urgency: Floats | None = None
        self.pairs: Ints = np.zeros((0, 2), dtype=np.int64)
        self._next_progress = 0.0
        if versus is not None:
            self.state[versus] = REJECTED
            self.active = np.delete(self.active, versus)
        self._begin_round()

    @property
    def k_small(self) -> int:
        """How many of the open arms must still go."""
        return len(self.active) - self.k_large

    @property
    def progress_due(self) -> bool:
        """Whether the next `lead` is shown to an observer, and so is worth a tight tolerance."""
        return bool(self._audience.observers) and self._samples() >= self._next_progress

    def accept(self, arms: ArrayLike) -> None:
        """These open arms are among the best k."""
        self._settle(np.asarray(arms, dtype=np.int64), ACCEPTED)

    def reject(self, arms: ArrayLike) -> None:
        """These open arms are not among the best k."""
        self._settle(np.asarray(arms, dtype=np.int64), REJECTED)

    def bounds(self, arms: ArrayLike, lower: ArrayLike, upper: ArrayLike) -> None:
        """The intervals to report for these arms."""
        index = np.asarray(arms, dtype=np.int64)
        self.lower[index] = lower
        self.upper[index] = upper

    def lead(self, leaders: ArrayLike, tolerance: float, order: ArrayLike | None = None) -> None:
        """The answer so far is the accepted arms and these `k_large` open ones, to `tolerance`.

        If the tolerance covers an order too, `order` has all those arms, best first.
        """
        chosen = np.asarray(leaders, dtype=np.int64)
        if self._any_k:
            self.k_large = len(chosen)
        if len(chosen) != self.k_large or self.state[chosen].any():
            raise ValueError(f"The leaders must be {self.k_large} open arms.")
        self.leaders = chosen
        self.order = None if order is None else np.asarray(order, dtype=np.int64)
        self.tolerance = math.inf if math.isnan(tolerance) else max(0.0, float(tolerance))
        if self.progress_due:
            self._next_progress = 1.05 * self._samples()
            self.emit("progress", **self.progress())

    def ranks(self, best: ArrayLike, worst: ArrayLike, beats: ArrayLike | None = None) -> None:
        """Every arm's range of ranks, from 1. `beats[i, j]` says that i is shown to beat j."""
        self.rank_best, self.rank_worst = (np.asarray(r, dtype=np.int64) for r in (best, worst))
        self.beats = None if beats is None else np.asarray(beats, dtype=bool)

    def compare(
        self, reference: int, estimates: ArrayLike, lower: ArrayLike, upper: ArrayLike
    ) -> None:
        """By how much every arm exceeds `reference`. What is unknown is NaN or infinite."""
        self.reference = int(reference)
        self.differences = np.array([estimates, lower, upper], dtype=float)

    def name_cycle(self, arms: ArrayLike) -> None:
        """There is no answer: each of these beats the next, and the last beats the first."""
        self.cycle = np.asarray(arms, dtype=np.int64)

    def doubt(self, sentence: str) -> None:
        """An assumption has failed. This is a warning, and the result is no longer proven."""
        if sentence not in self.doubts:
            self.doubts.append(sentence)

    def assume(self, clause: str) -> None:
        """The rule rests on this too. The result prints it after "provided that"."""
        if clause not in self.assumptions:
            self.assumptions.append(clause)

    def want(self, urgency: ArrayLike, pairs: ArrayLike | None = None) -> None:
        """For whoever fills the next rows: how much each arm is needed, and which pairs."""
        self.urgency = np.asarray(urgency, dtype=float)
        self.pairs = np.asarray([] if pairs is None else pairs, dtype=np.int64).reshape(-1, 2)

    def emit(self, event: str, /, **fields: Any) -> None:
        """Tell the observers something."""
        self._audience.emit(event, fields)

    def names(self, arms: ArrayLike) -> list[str]:
        """These arms' names, for an event."""
        return [self._names[arm] for arm in np.asarray(arms, dtype=np.int64).tolist()]

    def finish_round(self, **figures: Any) -> None:
        """Emit `round_finished`, with the algorithm's own figures added."""
        self.rounds += 1
        if self._audience.observers:
            states = self.state[self._round_arms]
            fields = {
                "round": self.rounds,
                "k_large": self._round_k_large,
                "k_small": len(self._round_arms) - self._round_k_large,
                "accepted": self.names(self._round_arms[states == ACCEPTED]),
                "rejected": self.names(self._round_arms[states == REJECTED]),
                "samples": self._samples() - self._round_samples,
                "total_samples": self._samples(),
                "epsilon": self.tolerance,
            }
            self.emit("round_finished", **fields | figures)
        self._begin_round()

    def progress(self) -> dict[str, Any]:
        """The fields of a `progress` event."""
        accepted = int(np.count_nonzero(self.state == ACCEPTED))
        return {
            "samples": self._samples(),
            "accepted": accepted,
            "rejected": len(self.state) - len(self.active) - accepted,
            "open": len(self.active),
            "epsilon": self.tolerance,
        }

    def close(self) -> None:
        """Settle what follows from the standings, and end a round that is under way."""
        decided = not len(self.active) if self._any_k else self.k_large == 0 or self.k_small == 0
        if decided and (not self._wants_order or len(self.state) == 1):
            self.lead(self.active[: self.k_large], 0.0)
        if self.leaders is not None and self.tolerance == 0:
            self.accept(self.leaders)
            self.reject(self.active)
        if self._samples() > self._round_samples:
            self.finish_round()

    def _begin_round(self) -> None:
        self._round_arms = self.active
        self._round_k_large = self.k_large
        self._round_samples = self._samples()

    def _settle(self, arms: Ints, state: int) -> None:
        if not len(arms):
            return
        room = self.k_large if state == ACCEPTED else self.k_small
        if self._any_k:
            room = len(self.active)
        if len(arms) > room or self.state[arms].any():
            raise ValueError(f"Only open arms can be settled, and at most {room} on this side.")
        self.state[arms] = state
        before = len(self.active)
        self.active = self.active[self.state[self.active] == OPEN]
        if state == ACCEPTED:
            self.k_large = max(self.k_large - (before - len(self.active)), 0)
        self.k_large = min(self.k_large, len(self.active))
        if self.leaders is not None:
            led = len(self.leaders)
            self.leaders = self.leaders[self.state[self.leaders] == OPEN]
            # Otherwise the tolerance was that of another answer.
            if led - len(self.leaders) != (before - len(self.active)) * (state == ACCEPTED):
                self.leaders, self.order, self.tolerance = None, None, math.inf
        if self._audience.observers:
            self.emit(
                "arms_settled",
                state="accepted" if state == ACCEPTED else "rejected",
                arms=self.names(arms),
                samples=self._samples(),
            )
