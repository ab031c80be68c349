"""What one person says of each pair: a single difference, however many ratings they gave.

A skip that is charged may have been any rating. One that is not is left out, and with it the pairs
that then have nothing to compare.
"""

from __future__ import annotations

import attrs
import numpy as np

from bestk_framework.plugin import Differences, Floats, Ints, Row

#: Tastes do not average out over one person's ratings. Their variance is guessed to be this part
#: of one rating's, which only weighs people against each other in the t-test.
TASTE = 0.1


@attrs.frozen(eq=False)
class Comparisons:
    firsts: Ints
    seconds: Ints
    differences: Differences
    precisions: Floats

    def only(self, kept: Ints) -> Comparisons:
        values, low, high = (part[kept] for part in attrs.astuple(self.differences, recurse=False))
        return Comparisons(
            self.firsts[kept],
            self.seconds[kept],
            Differences(values, low, high),
            self.precisions[kept],
        )


def averages(
    groups: Ints, values: Floats, charged: tuple[float, float] | None = None
) -> tuple[Ints, Ints, Differences]:
    """Each group with its size and its mean. `charged` has the least and most that a NaN is."""
    skipped = np.isnan(values)
    if charged is None:
        groups, values, skipped = groups[~skipped], values[~skipped], skipped[~skipped]
    names, places, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    least, most = charged or (0.0, 0.0)
    middle, low, high = (
        np.bincount(places, np.where(skipped, stand_in, values), len(names)) / sizes
        for stand_in in ((least + most) / 2, least, most)
    )
    return names, sizes, Differences(middle, low, high)


def by_means(row: Row, scale: tuple[float, float] | None) -> Comparisons:
    """The differences between the person's means. Skips are charged if there is a `scale`."""
    arms, sizes, means = averages(row.arms, row.values, scale)
    i, j = np.triu_indices(len(arms), 1)
    differences = Differences(
        means.values[i] - means.values[j],
        means.low[i] - means.high[j],
        means.high[i] - means.low[j],
    )
    return Comparisons(arms[i], arms[j], differences, 1 / (1 / sizes[i] + 1 / sizes[j] + 2 * TASTE))


def by_wins(row: Row, n: int, charge: bool) -> Comparisons:
    """The means of the person's verdicts, or of the signs between ratings of the same content.

    The sign of a difference between means would not do: its expectation changes with the counts.
    """
    if row.rivals is None:
        i, j = np.nonzero((row.contents[:, None] == row.contents) & (row.arms[:, None] < row.arms))
        firsts, seconds, signs = row.arms[i], row.arms[j], np.sign(row.values[i] - row.values[j])
    else:
        firsts, seconds = np.minimum(row.arms, row.rivals), np.maximum(row.arms, row.rivals)
        signs = np.where(row.arms < row.rivals, 1, -1) * (2 * row.values - 1)
    keys, sizes, means = averages(firsts * n + seconds, signs, (-1, 1) if charge else None)
    return Comparisons(keys // n, keys % n, means, 1 / (1 / sizes + TASTE))
