"""The runs of a comparison, here or on a cluster."""

from __future__ import annotations

from collections.abc import Generator, Mapping, Sequence
from typing import Any

import attrs

from bestk_framework import BackendError, InputError, select_sync
from bestk_framework.plugin import Backend, Registry, as_backend

from ..asking import problem_of
from ..marking import Truth


@attrs.frozen(kw_only=True)
class Trial:
    """One variant on one seed."""

    variant: str
    seed: int
    samples: int
    status: str
    guarantee: str
    selected: list[str]
    #: The tolerance that the run certified.
    epsilon: float | None
    #: The tolerance that the answer truly has, and whether that is over the one asked for.
    miss: float | None
    wrong: bool | None
    #: What scoring a whole list of cases would take.
    calls_in_full: int | None = None


@attrs.frozen(kw_only=True, eq=False)
class Trials:
    """All that a process needs to run any of the trials."""

    #: A backend, or its name and options to make it from.
    source: Backend | tuple[str, dict[str, Any]]
    #: Each variant's keywords for `select`.
    variants: Mapping[str, Mapping[str, Any]]
    plugin_files: Sequence[str]
    truth: Truth

    def run(self, variant: str, seed: int, registry: Registry | None = None) -> Trial:
        registry = registry or Registry(self.plugin_files)
        backend = self.source
        if isinstance(backend, tuple):
            backend = as_backend(registry.get("backend", backend[0]).create(**backend[1]))
        result = select_sync(backend, seed=seed, plugins=registry, **self.variants[variant])
        if result.status == "failed":
            raise BackendError(f'"{variant}" failed on seed {seed}: {result.error}')
        settings = registry.settings(self.variants[variant])[0]
        settings = attrs.evolve(settings, by=result.by, minimize=result.minimize)
        names = [arm.name for arm in result.arms]
        missed = self.truth.miss(result, problem_of(settings, names, registry))
        return Trial(
            variant=variant,
            seed=seed,
            samples=result.samples,
            status=result.status,
            guarantee=result.guarantee,
            selected=result.selected,
            epsilon=result.epsilon,
            miss=missed,
            wrong=None if missed is None else missed > result.epsilon_requested,
            calls_in_full=result.calls_in_full,
        )

    def here(self, seeds: range, registry: Registry) -> Generator[Trial, None, None]:
        """Seed by seed, so that a comparison that is cut short is still even."""
        for seed in seeds:
            for variant in self.variants:
                yield self.run(variant, seed, registry)

    def on_cluster(self, seeds: range, address: str) -> Generator[Trial, None, None]:
        """In the order that they end."""
        from bestk_dask.cluster import connect

        with connect(address) as client:
            from distributed import as_completed

            pairs = [(variant, seed) for seed in seeds for variant in self.variants]
            futures = client.map(self._attempt, pairs, pure=False)
            for future in as_completed(futures, loop=client.loop):  # type: ignore[no-untyped-call]
                outcome = future.result()
                if isinstance(outcome, Exception):
                    raise outcome
                yield outcome

    def _attempt(self, pair: tuple[str, int]) -> Trial | Exception:
        """An error comes back as a value, or each worker would log it with a traceback."""
        try:
            return self.run(*pair)
        except (InputError, BackendError) as error:
            return error
