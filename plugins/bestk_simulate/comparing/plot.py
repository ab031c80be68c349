"""A comparison as a picture."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from bestk_framework import InputError

from .comparison import Comparison, samples_text

_FORMATS = (".png", ".svg", ".pdf")
_BACKING = {"facecolor": "white", "edgecolor": "none", "pad": 1}
_BLUE, _RED, _GREY = "#2a6fb0", "#c8372d", "#666666"


def check_plot(path: Path) -> None:
    """Refuse before the runs, not after them."""
    if path.suffix.lower() not in _FORMATS:
        raise InputError(f"--plot {path.name}: the name must end in {', '.join(_FORMATS)}.")
    try:
        import matplotlib  # noqa: F401
    except ImportError:
        raise InputError(
            '--plot needs matplotlib. In a clone of bestk, run: pip install ".[plot]"'
        ) from None


def save_plot(comparison: Comparison, path: Path) -> None:
    """A row for each variant: a dot for each run, and the mean with its standard error."""
    from matplotlib.figure import Figure

    summaries = comparison.summaries
    figure = Figure(figsize=(8, 1.8 + 0.45 * len(summaries)), layout="constrained")
    axes = figure.add_subplot(xscale="log", xlabel="samples", ylim=(len(summaries) - 0.5, -0.7))
    for row, summary in enumerate(summaries):
        samples = np.array([trial.samples for trial in summary.trials], dtype=float)
        heights = row + np.linspace(-0.15, 0.15, len(samples) + 2)[1:-1]
        wrong = np.array([bool(trial.wrong) for trial in summary.trials])
        short = np.array([trial.status not in ("certified", "cycle") for trial in summary.trials])
        for shown, label, marker, colour in (
            (~wrong & ~short, "one run", ".", _BLUE),
            (~wrong & short, "ended uncertified", ">", _GREY),
            (wrong, "wrong answer", "x", _RED),
        ):
            if shown.any():
                axes.plot(
                    samples[shown], heights[shown], marker, color=colour, alpha=0.5, label=label
                )
        axes.errorbar(
            summary.mean,
            row,
            xerr=summary.standard_error,
            fmt="D",
            color="black",
            markersize=4,
            capsize=3,
            label="mean ± standard error",
        )
        text = "≥ " * bool(summary.cut_short) + samples_text(summary.mean)
        axes.text(summary.mean, row - 0.22, text, ha="center", fontsize=8, bbox=_BACKING)
    if comparison.lower_bound:
        axes.axvline(comparison.lower_bound, color=_GREY, linestyle="--", label="lower bound")
    axes.set_yticks(range(len(summaries)), [s.name for s in summaries], parse_math=False)
    axes.set_title(comparison.title, loc="left", fontsize=11, parse_math=False)
    axes.margins(x=0.08)
    axes.grid(axis="x", alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)
    handles, labels = axes.get_legend_handles_labels()
    legend = dict(zip(labels, handles, strict=True))
    figure.legend(
        legend.values(), legend, loc="outside lower center", ncols=5, frameon=False, fontsize=9
    )
    figure.savefig(path, dpi=150)
