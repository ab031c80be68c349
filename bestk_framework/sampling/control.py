"""Whether a run is to end, why, and how soon."""

from __future__ import annotations

import math

import attrs

from ..model.errors import SampleError
from ..model.vocabulary import Status

#: When a run ends by itself, calls under way get this many seconds to arrive. They are paid for.
LAST_CALL = 2.0
#: When it fails they get their timeout, or else this long, or as long as the run has taken.
LONGEST_CALL = 600.0


@attrs.define
class Control:
    """Its methods only set fields, so they are safe in a signal handler or another thread."""

    stopping: Status | None = None
    #: After a stop, how many seconds the calls under way may take.
    patience: float = math.inf
    error: str | SampleError | None = None
    #: Whether the algorithm has returned.
    ended: bool = False

    def stop(self, status: Status = "interrupted", patience: float = 0.0) -> None:
        """The first status stands, and the least patience."""
        self.patience = min(self.patience, patience)
        self.stopping = self.stopping or status

    def fail(self, error: str | SampleError) -> None:
        if self.error is None or (isinstance(error, SampleError) and isinstance(self.error, str)):
            self.error = error
        self.stop("failed", math.inf)
