"""Random numbers that depend only on (seed, arm, slot), for many arms in one call."""

from __future__ import annotations

import functools

import numpy as np
from numpy.typing import NDArray

from ..model.vocabulary import Floats, Ints

Bits = NDArray[np.uint64]

# The increment and finaliser of SplitMix64 (Steele, Lea and Flood 2014).
_GAMMA = np.uint64(0x9E3779B97F4A7C15)
_FIRST, _SECOND = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)


def _mix(bits: Bits) -> Bits:
    bits ^= bits >> 30
    bits *= _FIRST
    bits ^= bits >> 27
    bits *= _SECOND
    bits ^= bits >> 31
    return bits


@functools.lru_cache(maxsize=2)
def _keys(seed: int, n: int) -> Bits:
    """Where each arm's stream begins."""
    keys: Bits = np.random.PCG64(seed).random_raw(n)
    return keys


def slots_of(arms: Ints, starts: Ints, counts: Ints) -> tuple[Ints, Ints]:
    """The arm and the slot of each sample in a request."""
    ends = counts.cumsum()
    owners = arms.repeat(counts)
    return owners, np.arange(len(owners)) + (starts + counts - ends).repeat(counts)


def random_bits(seed: int, n: int, arms: Ints, slots: Ints) -> Bits:
    """64 bits for each pair of an arm, out of `n`, and a slot."""
    return _mix(slots.astype(np.uint64) * _GAMMA + _keys(seed, n)[arms])


def uniforms(seed: int, n: int, arms: Ints, slots: Ints) -> Floats:
    """Uniform on [0, 1)."""
    return (random_bits(seed, n, arms, slots) >> 11) * 2.0**-53


def normals(seed: int, n: int, arms: Ints, slots: Ints) -> Floats:
    """Standard normal, by Box and Muller: 40 bits for the radius and 24 for the angle."""
    bits = random_bits(seed, n, arms, slots)
    radius = np.sqrt(-2 * np.log(((bits >> 24) + 0.5) * 2.0**-40))
    angle = (bits & 0xFFFFFF).astype(np.float32) * np.float32(2 * np.pi / 2**24)
    values: Floats = radius * np.cos(angle)
    return values
