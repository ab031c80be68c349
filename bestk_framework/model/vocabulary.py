"""The vocabulary that every module shares."""

from __future__ import annotations

from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

Status = Literal["certified", "budget", "exhausted", "interrupted", "failed", "running"]
State = Literal["accepted", "rejected", "open"]
Scope = Literal["population", "file"]
Guarantee = Literal["proven", "approximate", "heuristic"]
Slot = Literal["partition", "estimate", "eliminate"]

GUARANTEES: tuple[Guarantee, ...] = get_args(Guarantee)
SLOTS: tuple[Slot, ...] = get_args(Slot)


def weakest(*guarantees: Guarantee) -> Guarantee:
    """What a whole is worth when its parts carry these guarantees."""
    return max(guarantees, key=GUARANTEES.index)
