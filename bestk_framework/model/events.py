"""What a run tells its observers."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Protocol

import attrs
import numpy as np

ArmFigures = Callable[..., list[dict[str, Any]]]


def _no_arms(most: int | None = None) -> list[dict[str, Any]]:
    return []


@attrs.frozen
class Event:
    """Something that happened. `fields` is plain JSON."""

    name: str
    fields: Mapping[str, Any]
    #: On `run_finished`: the `Result`.
    result: Any = None
    #: On `run_started` in a command: the `backend` and its `options`, secrets and all.
    recipe: Mapping[str, Any] | None = attrs.field(default=None, repr=False)
    #: On `progress`, while it is being told: each arm's name, samples, mean, lower and upper.
    #: Given a number, only that many: those nearest the boundary.
    arms: ArmFigures = attrs.field(default=_no_arms, repr=False, eq=False)


class Observer(Protocol):
    """Watches a run. It is called in the event loop, so it should be quick."""

    def on_event(self, event: Event) -> None: ...


class Audience:
    """A run's observers. One that raises costs a warning, never the run."""

    def __init__(self, observers: Iterable[Observer], arms: ArmFigures = _no_arms) -> None:
        self.observers = list(observers)
        self._arms = arms
        self._faults: dict[int, str] = {}

    @property
    def warnings(self) -> list[str]:
        return list(self._faults.values())

    def emit(self, name: str, fields: Mapping[str, Any], **attached: Any) -> None:
        if not self.observers:
            return
        event = Event(name, plain(fields), arms=self._arms, **attached)
        for observer in self.observers:
            try:
                observer.on_event(event)
            except Exception as error:
                self._faults.setdefault(
                    id(observer),
                    f"The observer {type(observer).__name__} failed on {name}: {describe(error)}",
                )


def describe(error: BaseException) -> str:
    """An exception's type and message."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return f"{type(error).__name__}: {error}" if str(error) else type(error).__name__


def plain(value: Any) -> Any:
    """`value` as strict JSON has it: no NumPy types, and None for an unknown or infinite number."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return str(value)
