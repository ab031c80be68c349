"""What the user knows about the samples' spread. Every guarantee rests on one of these."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, ClassVar

import attrs

from .errors import InputError
from .records import restored, too_new
from .vocabulary import Guarantee

#: Beyond this, squares of samples could overflow.
LARGEST = 1e100
#: This many σ from 0, a float's rounding is a thousandth of σ and begins to pass for evidence.
MOST_SIGMAS = 1e13


def _number(value: float) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        raise InputError(f"A noise model takes numbers, not {value!r}.") from None


@attrs.frozen
class Bounded:
    """Every sample lies from `low` to `high`, both included."""

    low: float = attrs.field(converter=_number)
    high: float = attrs.field(converter=_number)
    guarantee: ClassVar[Guarantee] = "proven"

    def __attrs_post_init__(self) -> None:
        if not 0 < self.high - self.low < math.inf:
            raise InputError(
                f"The scale {self.low:g}:{self.high:g} must run from a lower finite number "
                "to a higher one, as in 1:5."
            )
        if max(-self.low, self.high) > min(LARGEST, MOST_SIGMAS * self.sigma):
            raise InputError(
                f"The scale {self.low!r}:{self.high!r} lies too far from 0 to compute with. "
                "Subtract an offset from the samples, or change their units."
            )

    @property
    def sigma(self) -> float:
        """Half the range: by Hoeffding's lemma, the samples are sub-Gaussian with this σ."""
        return (self.high - self.low) / 2

    def scaled(self, factor: float) -> Bounded:
        """The model of the samples times `factor`."""
        return Bounded(*sorted((self.low * factor, self.high * factor)))

    def __str__(self) -> str:
        return f"on the scale {self.low:g} to {self.high:g}"


@attrs.frozen
class SubGaussian:
    """Each arm's tails are no heavier than a normal distribution's with deviation `sigma`."""

    sigma: float = attrs.field(converter=_number)
    guarantee: ClassVar[Guarantee] = "proven"

    def __attrs_post_init__(self) -> None:
        if not 0 < self.sigma < math.inf:
            raise InputError(f"sigma must be a finite number above 0, not {self.sigma:g}.")

    def scaled(self, factor: float) -> SubGaussian:
        """The model of the samples times `factor`."""
        return SubGaussian(self.sigma * abs(factor))

    def __str__(self) -> str:
        return f"sub-Gaussian with σ = {self.sigma:g}"


@attrs.frozen
class Estimated:
    """The spread is learnt from the samples, so a rare value never seen cannot be allowed for."""

    guarantee: ClassVar[Guarantee] = "approximate"

    def scaled(self, factor: float) -> Estimated:
        """The model of the samples times `factor`."""
        return self

    def __str__(self) -> str:
        return "about as spread out as those seen"


Noise = Bounded | SubGaussian | Estimated


def sample_range(noise: Noise) -> tuple[float, float]:
    """The least and the greatest sample that a run can take under this model."""
    if isinstance(noise, Bounded):
        return noise.low, noise.high
    largest = min(LARGEST, MOST_SIGMAS * noise.sigma) if isinstance(noise, SubGaussian) else LARGEST
    return -largest, largest


_MODELS: dict[str, type[Noise]] = {
    "bounded": Bounded,
    "sub-gaussian": SubGaussian,
    "estimated": Estimated,
}


def noise_to_dict(noise: Noise) -> dict[str, Any]:
    name = next(name for name, model in _MODELS.items() if isinstance(noise, model))
    return {"model": name, **attrs.asdict(noise)}


def noise_from_dict(stored: Mapping[str, Any]) -> Noise:
    fields = dict(stored)
    name = fields.pop("model")
    if name not in _MODELS or fields.keys() - attrs.fields_dict(_MODELS[name]):
        raise too_new(f'The stored noise model "{name}"')
    return restored(_MODELS[name], fields, "noise model")
