"""What goes into one person's session. The raters' server and `bestk plan` both ask here.

A session depends on what the rule wants and on chance, and on nothing of the person who gets it.
The guarantee needs that, and nothing else of this module. People who arrive together get sessions
drawn from the same wants, so chance also spreads them over the items.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from ..model.vocabulary import Floats, Ints


def session_ratings(
    urgency: Floats, size: int, rng: np.random.Generator, most: ArrayLike | None = None
) -> Ints:
    """How often one person rates each item: `size` ratings in all, and at most `most` of each.

    Every open item (one with an urgency above 0) is rated if they all fit, and the spare ratings
    go by urgency. If they do not fit, an item's chance of a place goes by its urgency. Settled
    items fill what the open ones cannot, so a session is short only if all stimuli run out.
    """
    room = np.broadcast_to(size if most is None else most, urgency.shape).astype(np.int64)
    counts = _share(urgency, size, np.minimum(room, 1), rng)
    counts += _share(urgency, size - int(counts.sum()), room - counts, rng)
    return counts + _share(np.ones(len(room)), size - int(counts.sum()), room - counts, rng)


def session_duels(
    pairs: Ints, size: int, rng: np.random.Generator, most: ArrayLike | None = None
) -> Ints:
    """How often one person judges each of these pairs, which come with the most needed first."""
    return session_ratings(1 / np.arange(1.0, len(pairs) + 1), size, rng, most)


def bearable_skips(offered: float) -> float:
    """How many of these ratings may be skipped and counted at their worst. More stall a study."""
    return 5 + 0.005 * offered


def _share(weights: Floats, total: int, room: Ints, rng: np.random.Generator) -> Ints:
    """Split `total` in proportion to the weights, as far as each has room."""
    room = np.where(weights > 0, room, 0)
    if total >= room.sum():
        return room
    shares = np.zeros(len(room))
    free = room > 0
    while free.any():
        shares[free] = (total - shares[~free].sum()) * weights[free] / weights[free].sum()
        full = shares > room
        if not full.any():
            break
        shares[full], free[full] = room[full], False
    # Each share is rounded up or down, by one throw for all, so the total stays as it is.
    counts = shares.astype(np.int64)
    order = rng.permutation(len(room))
    ends = (shares - counts)[order].cumsum()
    throws = rng.random() + np.arange(total - counts.sum())
    counts[order[ends.searchsorted(throws, "right").clip(max=len(room) - 1)]] += 1
    return counts
