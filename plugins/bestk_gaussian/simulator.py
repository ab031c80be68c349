"""Arms with normal noise around known means."""

from __future__ import annotations

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

import attrs
import numpy as np

from bestk_framework import InputError, SubGaussian
from bestk_framework.plugin import ArmSet, Floats, Ints, Settings, counter_rng


class Gaussian:
    """A backend of simulated arms named 0, 1, ….

    The noise's deviation is `sigma`, or else the run's `--sigma`, or else 1.
    """

    def __init__(self, means: Sequence[float] | Floats, sigma: float | None = None) -> None:
        self._means = np.array(means, dtype=float)
        if self._means.ndim != 1 or not np.isfinite(self._means).all():
            raise InputError("The means must be a list of finite numbers.")
        self._noise = None if sigma is None else SubGaussian(sigma)

    @asynccontextmanager
    async def open(self, settings: Settings) -> AsyncIterator[ArmSet]:
        declared = settings.noise if isinstance(settings.noise, SubGaussian) else SubGaussian(1)
        noise = self._noise or declared
        yield ArmSet(
            names=list(map(str, range(len(self._means)))),
            simulator=_NormalDraws(self._means, noise.sigma),
            means=self._means,
            noise=noise,
        )


@attrs.frozen(eq=False)
class _NormalDraws:
    means: Floats
    sigma: float

    def draw(self, arms: Ints, starts: Ints, counts: Ints, seed: int) -> Floats:
        owners, slots = counter_rng.slots_of(arms, starts, counts)
        return self.means[owners] + self.sigma * counter_rng.normals(
            seed, len(self.means), owners, slots
        )

    def sums(self, arms: Ints, starts: Ints, counts: Ints, seed: int) -> Floats:
        """A sum of normals is normal, so the batch's first slot can stand for all of it."""
        noise = counter_rng.normals(seed, len(self.means), arms, starts)
        sums: Floats = counts * self.means[arms] + self.sigma * np.sqrt(counts) * noise
        return sums
