"""Where raters' turns come from: the dispatcher's view of a run's desk."""

from __future__ import annotations

from typing import Literal, Protocol

from ..design.study import Outcome
from .roster import Rater, Turn, TurnState


class Supply(Protocol):
    """A turn is `held` exactly while the desk keeps its slot or row for it."""

    #: What the export calls a turn.
    turn_name: str
    #: What becomes of someone who first comes after the study's end.
    latecomers: Outcome
    #: The most people who may finish, if the desk has such a limit.
    places: int | None
    #: Whether the study ends once its answer is certified, or fills every place.
    stops_early: bool

    async def ready(self) -> None:
        """Wait until the run has acted on what it was told."""

    def finished(self) -> int:
        """How many people have taken a place for good."""
        ...

    def begin(self, rater: Rater) -> Turn | Literal["busy", "full"]:
        """A new turn. Else `busy` if waiting may bring one, and `full` if it will not."""
        ...

    def has_turn_for(self, rater: Rater) -> bool:
        """Whether `begin` would give one."""
        ...

    def tasks_left(self, rater: Rater) -> int:
        """About how many more tasks the rater could be shown, besides checks and an open one."""
        ...

    def next_stimulus(self, turn: Turn) -> str:
        """The key of the turn's next task, which is about to be shown."""
        ...

    def checks_in(self, tasks: int) -> int:
        """How many checks go with this many other tasks."""
        ...

    def check_due(self, rater: Rater) -> bool:
        """Whether the rater's next task should be a check, if one is left."""
        ...

    def regain(self, turn: Turn) -> bool:
        """Hold a lapsed turn again, if that is still possible."""
        ...

    def release(self, turn: Turn) -> None:
        """Give a held turn's slot or row back."""

    def is_spent(self, turn: Turn) -> bool:
        """Whether a turn without an open task has no more tasks to give."""
        ...

    def hand_in(self, turn: Turn, has_failed: bool) -> TurnState:
        """Offer the run a held turn that is spent, and say what becomes of it."""
        ...

    def is_last(self, turn: Turn) -> bool:
        """Whether its rater is done with it, and is owed their code without asking for more."""
        ...

    def is_awaited(self, turn: Turn) -> bool:
        """Whether the run cannot take its next step without this held turn."""
        ...
