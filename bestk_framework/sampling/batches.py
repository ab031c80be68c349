"""Arms that score many cases in one call."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..model.arms import Arm
from ..model.vocabulary import Ints


def batch_sizes(arms: Sequence[Arm]) -> Ints | None:
    """How many slots each arm takes in one call as the run begins. None if each takes one."""
    sizes = np.array([batch_size(arm) for arm in arms], dtype=np.int64)
    return sizes if (sizes > 1).any() else None


def batch_size(arm: Arm) -> int:
    return int(getattr(arm, "batch_size", 1)) if hasattr(arm, "sample_batch") else 1
