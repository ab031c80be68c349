"""Where an algorithm posts what it knows. The result is built from the board alone."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .events import Audience
from .vocabulary import Ints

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
    ) -> None:
        self._names = names
        self._audience = audience or Audience(())
        self._samples = samples
        self.state = np.full(len(names), OPEN, dtype=np.int8)
        self.lower = np.full(len(names), -np.inf)
        self.upper = np.full(len(names), np.inf)
        #: The open arms, in increasing order.
        self.active: Ints = np.arange(len(names))
        #: The places that are still open.
        self.k_large = k
        self.leaders: Ints | None = None
        self.tolerance = math.inf
        self.rounds = 0
        self._next_progress = 0.0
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

    def lead(self, leaders: ArrayLike, tolerance: float) -> None:
        """The answer so far is the accepted arms and these `k_large` open ones, to `tolerance`."""
        chosen = np.asarray(leaders, dtype=np.int64)
        if len(chosen) != self.k_large or self.state[chosen].any():
            raise ValueError(f"The leaders must be {self.k_large} open arms.")
        self.leaders = chosen
        self.tolerance = math.inf if math.isnan(tolerance) else max(0.0, float(tolerance))
        if self.progress_due:
            self._next_progress = 1.05 * self._samples()
            self.emit("progress", **self.progress())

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
        if self.k_large == 0 or self.k_small == 0:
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
        if len(arms) > room or self.state[arms].any():
            raise ValueError(f"Only open arms can be settled, and at most {room} on this side.")
        self.state[arms] = state
        before = len(self.active)
        self.active = self.active[self.state[self.active] == OPEN]
        if state == ACCEPTED:
            self.k_large -= before - len(self.active)
        if self.leaders is not None:
            self.leaders = self.leaders[self.state[self.leaders] == OPEN]
            if len(self.leaders) != self.k_large:  # The tolerance was that of another answer.
                self.leaders, self.tolerance = None, math.inf
        if self._audience.observers:
            self.emit(
                "arms_settled",
                state="accepted" if state == ACCEPTED else "rejected",
                arms=self.names(arms),
                samples=self._samples(),
            )
