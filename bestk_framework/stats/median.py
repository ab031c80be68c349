"""An interval for a median that holds whenever a run stops, and assumes nothing of the shape.

A value is at or under the median at least half of the time. So a bet that the next one is above it
is at best fair, and by Ville's inequality its wealth ever reaches 1/α with probability at most α.
The wealth depends only on how many values were above, so the bound is one of the sorted values.
"""

from __future__ import annotations

import math

import numpy as np

from ..model.vocabulary import Floats

#: The share of its wealth that each bet stakes, and its share of α. The first is for gaps that are
#: plain after a few values, and the last for runs of many thousands.
_STAKES = np.array([0.9999, 0.7, 0.4, 0.2, 0.08, 0.03])
_WEIGHTS = np.array([0.65, 0.12, 0.1, 0.06, 0.04, 0.03])


def median_interval(values: Floats, alpha: float, doubtful: int = 0) -> tuple[float, float] | None:
    """Bounds that each ever fail with probability at most `alpha`, or None for too few values.

    The values are independent, but for any `doubtful` of them, which count against both bounds.
    """
    under = np.arange(len(values))[:, None]
    logs = (len(values) - under) * np.log1p(_STAKES) + under * np.log1p(-_STAKES)
    wealth = np.logaddexp.reduce(logs + np.log(_WEIGHTS), axis=1)
    rank = int(np.count_nonzero(wealth >= -math.log(alpha))) - doubtful
    if rank < 1:
        return None
    ordered = np.sort(values)
    return float(ordered[rank - 1]), float(ordered[-rank])
