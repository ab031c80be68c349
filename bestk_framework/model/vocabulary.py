"""The vocabulary that every module shares."""

from __future__ import annotations

from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]

#: "void": ratings were removed from the journal, and the run has not gone through the rest yet.
Status = Literal[
    "certified", "budget", "exhausted", "interrupted", "failed", "running", "cycle", "void"
]
State = Literal["accepted", "rejected", "open"]
Scope = Literal["population", "file", "cases"]
Guarantee = Literal["proven", "approximate", "heuristic"]
#: What a row is: a case that any arm can still be scored on, or a moment or a person, which pass.
Rows = Literal["cases", "moments", "people"]
By = Literal["mean", "wins"]
Slot = Literal["partition", "estimate", "eliminate"]

GUARANTEES: tuple[Guarantee, ...] = get_args(Guarantee)
SLOTS: tuple[Slot, ...] = get_args(Slot)


def weakest(*guarantees: Guarantee) -> Guarantee:
    """What a whole is worth when its parts carry these guarantees."""
    return max(guarantees, key=GUARANTEES.index)
