"""The geometry of the charts: SVG paths in a box of 100 by 100, with y upwards."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import attrs

from bestk_framework import ArmResult, Result
from bestk_framework.plugin import View

from . import axes
from .axes import Axis
from .record import History

#: Up to this many points have a label.
RANKED_LABELS = 40


@attrs.frozen
class Chart:
    x: Axis
    y: Axis
    #: Each path's classes and outline.
    paths: list[tuple[str, str]]
    #: Places of the boundary along x, and of the aim along y.
    boundary: float | None = None
    aim: float | None = None
    #: Text at places along x and y.
    labels: Sequence[tuple[float, float, str]] = ()


def extent(arms: Iterable[ArmResult], *marks: float) -> Axis | None:
    """An axis that holds these arms' means and intervals, if they have any, and the marks."""
    known = [x for arm in arms for x in (arm.mean, arm.lower, arm.upper) if x is not None]
    return axes.linear(min([*known, *marks]), max([*known, *marks])) if known else None


def interval(arm: ArmResult, axis: Axis) -> tuple[float, float]:
    """An end that is unknown is at the edge."""
    low = 0 if arm.lower is None else axis(arm.lower)
    return low, 100 if arm.upper is None else axis(arm.upper)


def intervals(ranked: Sequence[ArmResult], k: int) -> Chart | None:
    x, y = axes.ranks(len(ranked), k), extent(ranked)
    if y is None:
        return None
    paths = []
    for side, left, right, arms in _columns(ranked, x, k):
        lows, highs = zip(*(interval(arm, y) for arm in arms), strict=True)
        paths.append((f"band {side}", _box(left, right, min(lows), max(highs))))
        if means := [y(arm.mean) for arm in arms if arm.mean is not None]:
            paths.append((f"solid {side}", _box(left, right, min(means) - 0.6, max(means) + 0.6)))
    return Chart(x, y, _merged(paths), boundary=_boundary(x, k, len(ranked)))


def spending(ranked: Sequence[ArmResult], k: int) -> Chart:
    x, y = axes.ranks(len(ranked), k), axes.counting(max(arm.samples for arm in ranked))
    paths = []
    for side, left, right, arms in _columns(ranked, x, k):
        height = y(sum(arm.samples for arm in arms) / len(arms))
        paths.append((f"solid {side}", _box(left, right, 0, height)))
    return Chart(x, y, _merged(paths), boundary=_boundary(x, k, len(ranked)))


def prices(view: View) -> Chart | None:
    """Each arm's mean and interval against its price, which is on a logarithmic axis."""
    arms = [(place, arm) for place, arm in enumerate(view.rows, 1) if arm.mean is not None]
    means = [arm.mean or 0 for _, arm in arms]
    if not arms:
        return None
    # The wide interval of an arm that was soon out would squeeze the close ones together.
    chosen = view.rows[0]
    reach = max(max(means) - min(means), (chosen.upper or 0) - (chosen.lower or 0)) / 2
    whole = extent(arm for _, arm in arms) or axes.linear(0, 1)
    y = axes.linear(max(whole.low, min(means) - reach), min(whole.high, max(means) + reach))
    paid = [arm.price for _, arm in arms if arm.price] or [1.0]
    is_free = any(not arm.price for _, arm in arms)
    x = axes.logarithmic(min(paid), max(paid), with_zero=is_free)
    paths, labels = [], []
    for (place, arm), mean in zip(arms, means, strict=True):
        side, at = "in" if view.is_chosen(arm) else "out", x(arm.price or 0)
        low, high = interval(arm, y)
        paths += [(f"stem {side}", f"M{at} {low}V{high}"), (f"point {side}", f"M{at} {y(mean)}h0")]
        labels.append((at, y(mean), str(place)))
    return Chart(x, y, _merged(paths)[::-1], labels=labels[:RANKED_LABELS])


def settling(view: View, history: History) -> Chart:
    still_open = sum(view.state(arm) != "reference" for arm in view.rows)
    x, y = axes.counting(view.result.samples), axes.counting(still_open)
    outline = "M0 0V100"
    for samples, settled in sorted(Counter(history.settled.values()).items()):
        still_open -= settled
        outline += f"H{x(samples)}V{y(still_open)}"
    return Chart(x, y, [("band in", f"{outline}H100V0Z"), ("line", f"M0 100{outline[8:]}H100")])


def tolerance(result: Result, history: History) -> Chart | None:
    """None if the result has no tolerance: one that was posted earlier may have been void."""
    if result.epsilon is None or not result.has_claim:
        return None
    steps = history.tolerances | {result.samples: result.epsilon}
    positive = [value for value in (*steps.values(), result.epsilon_requested) if value]
    x = axes.counting(result.samples)
    y = axes.logarithmic(
        min(positive, default=1), max(positive, default=1), with_zero=0 in steps.values()
    )
    outline, drawing = "", False
    for samples, value in steps.items():
        outline += f"H{x(samples)}" * drawing
        if value is not None:
            outline += f"V{y(value)}" if drawing else f"M{x(samples)} {y(value)}"
        drawing = value is not None
    paths = [("line", outline), ("dot", f"M100 {y(result.epsilon)}h0")]
    return Chart(x, y, paths, aim=y(result.epsilon_requested) if result.epsilon_requested else None)


def _boundary(x: Axis, k: int, n: int) -> float | None:
    return x(k + 0.5) if 0 < k < n else None


def _columns(
    ranked: Sequence[ArmResult], x: Axis, k: int
) -> Iterator[tuple[str, float, float, list[ArmResult]]]:
    """Arms that are too close to be drawn apart share a column, unless the boundary parts them."""
    first = 0.5
    for (selected, _), group in itertools.groupby(
        enumerate(ranked, 1), lambda pair: (pair[0] <= k, int(3 * x(pair[0])))
    ):
        arms = [arm for _, arm in group]
        left, right = x(first), x(first + len(arms))
        gap = 0.1 * (right - left) * (right - left > 1)
        yield "in" if selected else "out", left + gap, right - gap, arms
        first += len(arms)


def _box(left: float, right: float, low: float, high: float) -> str:
    return f"M{left:.2f} {low:.2f}V{high:.2f}H{right:.2f}V{low:.2f}Z"


def _merged(paths: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """One path of each kind, so that no seams show between its boxes."""
    kinds = sorted({kind for kind, _ in paths})
    return [(kind, "".join(box for own, box in paths if own == kind)) for kind in kinds]
