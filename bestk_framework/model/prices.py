"""What the user says that a call costs."""

from __future__ import annotations

import math
import numbers
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

import numpy as np

from .arms import index_of
from .errors import InputError
from .vocabulary import Floats


def checked_price(price: Any, what: str) -> float:
    """`price` as a float. `what` names it in the error."""
    is_number = isinstance(price, numbers.Real | Decimal) and not isinstance(price, bool)
    if not (is_number and 0 <= float(price) < math.inf):
        raise InputError(f"{what} must be a finite number, 0 or more, not {price!r}.")
    return float(price)


def arm_prices(cost: float | Mapping[str, float] | None, names: Sequence[str]) -> Floats | None:
    """The setting `cost`, as one price for each of these arms."""
    if cost is None:
        return None
    if not isinstance(cost, Mapping):
        return np.full(len(names), cost)
    known = set(names)
    for name in cost:
        if name not in known:
            index_of(name, names, "--cost")
    if missing := [name for name in names if name not in cost]:
        raise InputError(
            f'--cost has no price for "{missing[0]}". Give one for every arm: 0 if it is free.'
        )
    return np.array([cost[name] for name in names])
