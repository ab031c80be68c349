"""What a run's timings show besides the answer: how many times as fast, and what looks wrong."""

from __future__ import annotations

import math
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterator

import numpy as np

from bestk_framework import Result, Sample
from bestk_framework.plugin import Journal, median_interval

#: The note on a sample whose command ended before a process that it had started.
LEFT_BEHIND = "left_behind"
#: A first run is cold if it is the slowest, takes this many times the median of the later ones,
#: and this many seconds more.
_COLD_FACTOR, _COLD_SECONDS = 2, 0.02
_LEAST_LATER_RUNS = 3
_MOST_RATIOS = 5


class Timings:
    """The times of one run, those from before it was resumed included."""

    def __init__(self) -> None:
        self._seconds: defaultdict[str, dict[int, float]] = defaultdict(dict)
        self._untidy: set[str] = set()

    def add(self, arm: str, slot: int, sample: Sample) -> None:
        self._seconds[arm][slot] = sample.value
        if sample.meta and sample.meta.get(LEFT_BEHIND):
            self._untidy.add(arm)

    def recall(self, journal: Journal) -> None:
        for answer in journal.answers():
            if answer.status == "counted" and answer.slot is not None and answer.value is not None:
                self.add(answer.arm, answer.slot, Sample(answer.value, answer.meta))

    def processes_left_behind(self) -> Iterator[str]:
        for arm in sorted(self._untidy):
            yield (
                f'Arm "{arm}" left a process behind, which was not timed and was killed. End the '
                "command with `; wait` to time it. In /bin/sh, `&>` may start a command in the "
                "background: write `> FILE 2>&1`."
            )

    def cold_starts(self) -> Iterator[str]:
        for arm, seconds in self._seconds.items():
            first, *later = (seconds[slot] for slot in sorted(seconds))
            if len(later) < _LEAST_LATER_RUNS:
                continue
            usual = statistics.median(later)
            if first > max(*later, _COLD_FACTOR * usual, usual + _COLD_SECONDS):
                yield (
                    f'The first run of "{arm}" took {first:.3g} s, and later ones {usual:.3g} s. '
                    "If it filled a cache, start afresh with --warmup 1. To time every run cold, "
                    "empty the cache with --prepare."
                )

    def ratios(self, result: Result) -> Iterator[str]:
        """The best arm, or the one to beat, against those nearest the top.

        Every ordered pair has a share of δ, since the timings choose which pairs are shown.
        """
        ranked = [arm.name for arm in result.ranked()]
        anchor = ranked[0] if result.baseline is None else result.baseline
        alpha = result.delta / max(len(ranked) * (len(ranked) - 1), 1)
        for other in [name for name in ranked if name != anchor][:_MOST_RATIOS]:
            ours, theirs = self._seconds.get(anchor, {}), self._seconds.get(other, {})
            slots = ours.keys() & theirs.keys()
            if not slots:
                continue
            with np.errstate(divide="ignore", invalid="ignore"):  # A declared score may be 0.
                ratios = np.divide([theirs[s] for s in slots], [ours[s] for s in slots])
            if not np.isfinite(ratios).all() or ratios.min() <= 0:
                continue
            fast, slow = anchor, other
            if np.median(ratios) < 1:
                fast, slow, ratios = other, anchor, 1 / ratios
            holes = max(slots) + 1 - len(slots)
            bounds = median_interval(ratios, alpha, holes + result.calls_unfinished)
            low, high = bounds or (ratios.min(), ratios.max())
            span = f"{_figure(low, math.floor)} to {_figure(high, math.ceil)}"
            level = f"{100 - 100 * result.delta:.12g}%"
            interval = f"{level} interval: {span}"
            if bounds is None:
                interval = f"seen: {span}; too few runs for a {level} interval"
            middle = _figure(float(np.median(ratios)), round)
            yield f'In a typical run, "{fast}" is {middle} times as fast as "{slow}" ({interval}).'


def _figure(ratio: float, rounding: Callable[[float], int]) -> str:
    """Two decimals near 1, where they matter, and fewer for a larger ratio."""
    decimals = 2 if ratio < 1.5 else 1 if ratio < 10 else 0
    return f"{rounding(ratio * 10**decimals) / 10**decimals:,.{decimals}f}"
