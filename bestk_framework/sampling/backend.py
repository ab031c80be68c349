"""A source of arms, and what it tells the core about them."""

from __future__ import annotations

import inspect
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from functools import partial
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

import attrs

from ..model.algorithm import Problem
from ..model.arms import Arm
from ..model.errors import InputError
from ..model.noise import Noise
from ..model.sampler import Row
from ..model.settings import Settings
from ..model.vocabulary import Floats, Guarantee, Ints, Scope
from ..results.result import Result
from .batches import Batched, BatchedArm, PlainBatchArm, needs_loading
from .desk import Desk
from .functions import FunctionArm, case_arguments
from .people import RowDesk
from .run import Run


class Simulator(Protocol):
    """Many arms in one NumPy call, for samples that cost nothing and can be made again.

    Two members are optional. `sums`, with the arguments of `draw`, returns each batch's sum in
    time that does not grow with the count; an arm may stand in one call many thousands of times,
    with slots that do not overlap. `sizes` is an array of how many samples each arm has.
    """

    def draw(self, arms: Ints, starts: Ints, counts: Ints, seed: int) -> Floats:
        """Slots `starts[i]` to `starts[i] + counts[i] - 1` of each `arms[i]`, end to end.

        A value depends only on the seed, the arm and the slot.
        """
        ...


class Observed(Protocol):
    """Ratings that were really given, from which a study can be forecast."""

    def ratings(self, arm: int) -> tuple[Floats, Ints]:
        """The arm's distinct ratings, and how often each was given."""
        ...

    def rows(self) -> list[Row] | None:
        """What each person gave, if that is known."""
        ...


@attrs.frozen(eq=False)
class ArmSet:
    """What a backend yields. Give `arms`, or `names` with a `simulator`, a `desk` or a `judge`."""

    arms: Sequence[Arm] = ()
    names: Sequence[str] = attrs.field(
        kw_only=True,
        default=attrs.Factory(lambda self: [arm.name for arm in self.arms], takes_self=True),
    )
    simulator: Simulator | None = attrs.field(default=None, kw_only=True)
    #: Makes the slots offers that wait for an answer, rather than work in progress.
    desk: Desk | RowDesk | None = attrs.field(default=None, kw_only=True)
    #: Makes the samples duels. It gives the verdict for `current_draw().arm` against `.rival`.
    judge: Arm | None = attrs.field(default=None, kw_only=True)
    #: The backend's own list of cases. Slot s is the case at `case_order(len(cases), seed)[s]`.
    cases: Sequence[Any] | None = attrs.field(default=None, kw_only=True)

    #: The true means, if the backend knows them and its arms never run out.
    means: Floats | None = attrs.field(default=None, kw_only=True)
    scope: Scope = attrs.field(default="population", kw_only=True)
    guarantee: Guarantee = attrs.field(default="proven", kw_only=True)
    observed: Observed | None = attrs.field(default=None, kw_only=True)
    #: No sample is under this, so no reported bound is.
    floor: float | None = attrs.field(default=None, kw_only=True)
    #: What the budget counts, and how much of it one sample takes.
    unit: str = attrs.field(default="samples", kw_only=True)
    sample_cost: int = attrs.field(default=1, kw_only=True)
    #: Text that changes when the arms change behind their names, so that resuming is refused.
    fingerprint: str | None = attrs.field(default=None, kw_only=True)

    # Defaults for the settings that the user leaves open.
    noise: Noise | None = attrs.field(default=None, kw_only=True)
    drift: bool = attrs.field(default=False, kw_only=True)
    #: Less is better, as in a log of times, whether or not the user says so.
    minimize: bool = attrs.field(default=False, kw_only=True)
    concurrency: int = attrs.field(default=8, kw_only=True)
    ahead: int | None = attrs.field(default=None, kw_only=True)
    journal: Path | None = attrs.field(default=None, kw_only=True)

    #: Lines for the user to read before the run, such as what was read from a file.
    notes: Sequence[str] = attrs.field(default=(), kw_only=True)
    #: Warnings about a result.
    review: Callable[[Result], Iterable[str]] | None = attrs.field(default=None, kw_only=True)
    #: Signs that an assumption has failed. Each is a warning, and a result with one is not proven.
    doubts: Callable[[Result], Iterable[str]] | None = attrs.field(default=None, kw_only=True)
    #: Sentences to follow a result's summary.
    remarks: Callable[[Result], Iterable[str]] | None = attrs.field(default=None, kw_only=True)
    #: What a report should say of the study, by label.
    facts: Callable[[], Mapping[str, str]] | None = attrs.field(default=None, kw_only=True)
    #: A context around the run: entered once the journal is open, left after the result is out.
    attend: Callable[[Run], AbstractAsyncContextManager[object]] | None = attrs.field(
        default=None, kw_only=True
    )

    def __attrs_post_init__(self) -> None:
        if not self.names:
            raise InputError("There are no arms to choose from.")
        for name in self.names:
            if not isinstance(name, str):
                raise InputError(f"An arm's name must be text, and {name!r} is not.")
        if len(set(self.names)) < len(self.names):
            name, times = Counter(self.names).most_common(1)[0]
            raise InputError(f'Duplicate arm name: {times} arms are called "{name}". Rename them.')

    @property
    def has_duels(self) -> bool:
        return self.judge is not None or bool(self.desk and self.desk.duels)

    @property
    def has_people(self) -> bool:
        """Whether a person is a row."""
        return isinstance(self.desk, RowDesk)

    def check_costs(self, settings: Settings, problem: Problem) -> None:
        """Raise `InputError` for a limit on money or memory that could not be kept."""
        if settings.max_cost and self.has_people:
            raise InputError("People are paid by the session. Give --people, not --max-cost.")
        if settings.max_cost and settings.cost is None and (self.simulator or self.desk):
            raise InputError("--max-cost needs the price of a sample. Give --cost.")
        if problem.resident and problem.duels:
            raise InputError("A duel calls the judge, and loads no arm. Leave out --resident.")
        if problem.resident and problem.drift:
            raise InputError(
                "To allow for drift, all arms are called side by side, so all must be loaded. "
                "Leave out --resident, or give --no-drift."
            )

    @asynccontextmanager
    async def open(self, settings: Settings) -> AsyncIterator[ArmSet]:
        """Arms that need no setting up are their own backend."""
        yield self


@runtime_checkable
class Backend(Protocol):
    """Sets up arms, and cleans up after them. It may be opened many times."""

    def open(self, settings: Settings) -> AbstractAsyncContextManager[ArmSet]:
        """`settings` are the user's: what they left open is None."""
        ...


Arms = Backend | Iterable[Arm] | Mapping[str, Callable[..., Any] | Batched]


def as_backend(arms: Arms) -> Backend:
    """A backend for anything that `select` takes as `arms`."""
    if isinstance(arms, Mapping):
        made = [_function_arm(name, function) for name, function in arms.items()]
        # Two batches at once on a loaded model would take twice the memory, and no less time.
        return ArmSet(made, concurrency=1) if any(map(needs_loading, made)) else ArmSet(made)
    if isinstance(arms, Backend) and not isinstance(arms, Path):
        return arms
    if isinstance(arms, str) or not isinstance(arms, Iterable):
        raise InputError(
            "arms must be a backend, a sequence of objects with `name` and `sample()`, "
            f"or a mapping from names to functions, not {type(arms).__name__}."
        )
    return ArmSet([_object_arm(arm) for arm in arms])


def _function_arm(name: str, function: Callable[..., Any] | Batched) -> Arm:
    if isinstance(function, Batched):
        return BatchedArm(name, function)
    if not callable(function):
        raise InputError(f'Arm "{name}" must be a function, not {type(function).__name__}.')
    return FunctionArm(name, function, partial(case_arguments, function))


def _object_arm(arm: Any) -> Arm:
    if not hasattr(arm, "name") or not callable(getattr(arm, "sample", None)):
        raise InputError(f"{arm!r} is no arm: it needs a `name` and a `sample()` method.")
    checked: Arm = arm
    if inspect.iscoroutinefunction(checked.sample):
        return checked
    if hasattr(checked, "sample_batch"):
        return PlainBatchArm(checked.name, checked)
    return FunctionArm(checked.name, checked.sample)
