"""`select` and `select_sync`."""

from __future__ import annotations

import os
import signal
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from ..model.errors import Interrupted
from ..model.events import Observer
from ..model.noise import Noise
from ..model.vocabulary import By
from ..results.result import Result
from ..sampling.backend import Arms, ArmSet, as_backend

if TYPE_CHECKING:
    from ..extension.registry import Registry
    from .runner import Job


async def select(
    arms: Arms,
    k: int | None = None,
    *,
    cases: Iterable[Any] | None = None,
    scale: str | tuple[float, float] | None = None,
    sigma: float | None = None,
    noise: Noise | None = None,
    delta: float = 0.05,
    epsilon: float = 0.0,
    minimize: bool = False,
    by: By | None = None,
    order: bool = False,
    versus: str | None = None,
    margin: float | str | None = None,
    cheapest: bool = False,
    paired: bool = False,
    generalize: bool = False,
    approximate: bool = False,
    drift: bool | None = None,
    known: Any = None,
    budget: int | None = None,
    cost: float | Mapping[str, float] | None = None,
    max_cost: float | None = None,
    concurrency: int | None = None,
    resident: int | None = None,
    timeout: float | None = None,
    retries: int | None = None,
    seed: int | None = None,
    journal: str | os.PathLike[str] | None = None,
    observers: Iterable[Observer] = (),
    plugins: Iterable[object] | Registry = (),
    **options: Any,
) -> Result:
    """Find the `k` arms with the largest means, or with `minimize` the smallest.

    `arms` is a backend, a sequence of objects with `name` and `async sample()`, or a mapping from
    names to functions. With probability 1 − `delta`, no arm ends on the wrong side by more than
    `result.epsilon`, which is at most `epsilon` when `result.status` is "certified". At most
    `budget` samples are drawn. If `journal` exists, the run goes on from there. Every option of
    `bestk run` is a keyword too: with `cases`, each function is called with a case of that list,
    in an order that is drawn afresh unless `seed` is given. `known` has scores that need no call.

    Raises `InputError` before any sample is drawn, and `SampleError` for a value that is not
    finite or is off the scale. An arm that keeps failing ends the run with the status "failed".
    """
    return await job_for(arms, _given(locals())).carry_out()


def select_sync(
    arms: Arms,
    k: int | None = None,
    *,
    cases: Iterable[Any] | None = None,
    scale: str | tuple[float, float] | None = None,
    sigma: float | None = None,
    noise: Noise | None = None,
    delta: float = 0.05,
    epsilon: float = 0.0,
    minimize: bool = False,
    by: By | None = None,
    order: bool = False,
    versus: str | None = None,
    margin: float | str | None = None,
    cheapest: bool = False,
    paired: bool = False,
    generalize: bool = False,
    approximate: bool = False,
    drift: bool | None = None,
    known: Any = None,
    budget: int | None = None,
    cost: float | Mapping[str, float] | None = None,
    max_cost: float | None = None,
    concurrency: int | None = None,
    resident: int | None = None,
    timeout: float | None = None,
    retries: int | None = None,
    seed: int | None = None,
    journal: str | os.PathLike[str] | None = None,
    observers: Iterable[Observer] = (),
    plugins: Iterable[object] | Registry = (),
    **options: Any,
) -> Result:
    """`select` for synchronous code, a notebook's included.

    Ctrl-C lets the calls under way finish, unless it is pressed again. It then raises
    `Interrupted`, a `KeyboardInterrupt` whose `result` is the answer so far.
    """
    given = _given(locals())
    from .blocking import wait_for

    ours = signal.getsignal(signal.SIGINT) is signal.default_int_handler
    result, caught = wait_for(job_for(arms, given), [signal.SIGINT] * ours)
    if caught:
        raise Interrupted(result)
    return result


def _given(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """All the keywords of a call of `select`, from its arguments by name."""
    named = {name: x for name, x in arguments.items() if name not in ("arms", "options")}
    return named | {"cheapest": named["cheapest"] or None, **arguments["options"]}


def check_options(arm_set: ArmSet, k: int | None = None, **options: Any) -> None:
    """Raise the `InputError` that `select` would for these arms and settings. Nothing is drawn."""
    job = job_for(arm_set, {"k": k, **options})
    job.opening.prepare(job.settings, arm_set, job.registry, None)


def job_for(arms: Arms, options: Mapping[str, Any]) -> Job:
    """The run that these keywords of `select` ask for."""
    from ..extension.registry import Registry
    from .opening import Opening
    from .runner import Job

    plugins = options.get("plugins") or ()
    registry = plugins if isinstance(plugins, Registry) else Registry(plugins)
    settings, others = registry.settings({**options, "plugins": None})
    return Job(
        backend=as_backend(arms),
        settings=settings,
        registry=registry,
        opening=Opening(others.pop("known", None), options.get("seed") is not None),
        observers=others.pop("observers", ()),
        journal=others.pop("journal", None),
        observer_options=others,
    )
