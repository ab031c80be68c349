"""What a backend may see of a run, and do to it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

from ..model.noise import Noise
from ..model.settings import Settings
from ..model.vocabulary import Status
from ..results.result import Result
from ..storage.journal import Journal


@runtime_checkable
class Run(Protocol):
    """A run as `ArmSet.attend` sees it."""

    @property
    def names(self) -> Sequence[str]:
        """The arms, in the order that their indices refer to."""

    @property
    def settings(self) -> Settings:
        """With every default filled in."""

    @property
    def noise(self) -> Noise: ...

    @property
    def journal(self) -> Journal | None: ...

    @property
    def result(self) -> Result | None:
        """None until the run has ended."""

    @property
    def stopping(self) -> Status | None:
        """How it is to end, once it has been told to."""

    def standings(self) -> Result:
        """The answer so far."""

    def stop(self, status: Status = "interrupted") -> None:
        """End the run with the answer so far. Safe in a signal handler or another thread."""
