"""Each option's estimate and interval, as a figure for a paper."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from bestk_framework.cli import printable
from bestk_framework.plugin import View

from ..ranking import Ranking
from ..record import Record

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_CHOSEN, _OTHER, _MARK = "#0f6b63", "#66727f", "#b4470f"
_LONGEST_NAME = 40


def write(path: Path, record: Record) -> None:
    """A panel for each question."""
    import matplotlib as mpl
    from matplotlib.figure import Figure

    views = record.views()
    heights = [0.9 + 0.25 * len(Ranking(view).places) for view in views.values()]
    # Names are text, and publishers ask for TrueType fonts.
    with mpl.rc_context({"text.parse_math": False, "pdf.fonttype": 42, "font.size": 9}):
        figure = Figure(figsize=(5.5, sum(heights)), layout="constrained")
        panels = figure.subplots(len(views), squeeze=False, height_ratios=heights)[:, 0]
        for (question, view), panel in zip(views.items(), panels, strict=True):
            _draw(panel, view)
            panel.set_title(printable(question) * (len(views) > 1), loc="left")
        figure.savefig(path, dpi=200)


def _draw(panel: Axes, view: View) -> None:
    ranking = Ranking(view)
    arms = [view.rows[place - 1] for place in ranking.places]
    low, high = (ranking.axis.low, ranking.axis.high) if ranking.axis else (0, 1)
    for y, arm in enumerate(arms):
        drawn, is_chosen = ranking.drawn(arm), view.is_chosen(arm)
        colour = _CHOSEN if is_chosen else _OTHER
        if drawn.mean is None:
            continue
        if ranking.has_bounds or ranking.draws_differences:
            ends = (
                low if drawn.lower is None else drawn.lower,
                high if drawn.upper is None else drawn.upper,
            )
            panel.plot(ends, [y, y], color=colour, linewidth=1.2)
        panel.plot(
            drawn.mean, y, "o", color=colour, markersize=5, mfc=colour if is_chosen else "white"
        )
    label = view.measure.heading.capitalize()
    if ranking.draws_differences:
        panel.axvline(ranking.bar, color=_MARK, linestyle="--", linewidth=0.8)
        label = f"Difference from {view.description.differences_from}"
        label += " (the margin is dashed)" * bool(ranking.bar)
    names = [printable(arm.name) for arm in arms]
    names = [x if len(x) <= _LONGEST_NAME else x[: _LONGEST_NAME - 1] + "…" for x in names]
    panel.set_yticks(range(len(arms)), names)
    panel.set(xlim=(low, high), ylim=(len(arms) - 0.5, -0.5))
    shown = f", for {len(arms)} of {len(view.rows):,} options" * (len(arms) < len(view.rows))
    panel.set_xlabel(printable(label) + shown)
    panel.spines[["top", "right"]].set_visible(False)
    panel.grid(axis="x", color="#e2e6eb", linewidth=0.6)
