"""The trials of a comparison summed up, as JSON and as a table."""

from __future__ import annotations

import math
import statistics
from collections import Counter
from collections.abc import Sequence
from typing import Any

import attrs
import click

from bestk_framework.cli import printable
from bestk_framework.plugin import Settings

from ..terminal import print_table
from .trials import Trial


@attrs.frozen(eq=False)
class Summary:
    """One variant's trials, in the order of their seeds."""

    name: str
    trials: Sequence[Trial]

    @property
    def mean(self) -> float:
        return statistics.fmean(trial.samples for trial in self.trials)

    @property
    def standard_error(self) -> float | None:
        if len(self.trials) < 2:
            return None
        return statistics.stdev(t.samples for t in self.trials) / math.sqrt(len(self.trials))

    @property
    def share_of_full(self) -> float | None:
        """The mean, as a share of scoring every arm on a whole list of cases."""
        in_full = self.trials[0].calls_in_full
        return self.mean / in_full if in_full else None

    @property
    def endings(self) -> Counter[str]:
        return Counter(trial.status for trial in self.trials)

    @property
    def cut_short(self) -> int:
        """The runs that ended with no certified answer or cycle, and so would have needed more."""
        return len(self.trials) - self.endings["certified"] - self.endings["cycle"]

    def wrong(self, certified_only: bool = False) -> int | None:
        if self.trials[0].wrong is None:
            return None
        counted = (t for t in self.trials if t.status == "certified" or not certified_only)
        return sum(bool(trial.wrong) for trial in counted)


@attrs.frozen(kw_only=True, eq=False)
class Comparison:
    settings: Settings
    #: The question, in words.
    asked: str
    arms: int
    #: The fewest samples that any algorithm with a guarantee can average, if that is known.
    lower_bound: float | None
    summaries: Sequence[Summary]

    @property
    def title(self) -> str:
        settings = self.settings
        budget = f", budget {settings.budget:,}" if settings.budget else ""
        question = self.asked[0].upper() + self.asked[1:]
        question += ", on shared cases" * (settings.has_rows and settings.by == "mean")
        return f"{question}, δ = {settings.delta:g}, ε = {settings.epsilon:g}{budget}"

    def ratio(self, summary: Summary) -> float | None:
        return summary.mean / self.lower_bound if self.lower_bound else None

    def to_dict(self) -> dict[str, Any]:
        echoed = ("k", "delta", "epsilon", "budget", "minimize", "by", "order", "versus")
        return {
            "schema": 1,
            **{name: getattr(self.settings, name) for name in echoed},
            **self.settings.asked,
            "arms": self.arms,
            "lower_bound": self.lower_bound,
            "variants": [self._variant_dict(summary) for summary in self.summaries],
        }

    def print(self) -> None:
        rows = [self._row(summary) for summary in self.summaries]
        headings = [heading for heading in rows[0] if any(row[heading] for row in rows)]
        click.echo(f"{printable(self.title)}\n")
        print_table(headings, ([row[heading] for heading in headings] for row in rows), labels=2)
        notes = []
        if self.lower_bound:
            notes.append(f"The lower bound is {samples_text(self.lower_bound)} samples.")
        if any(summary.cut_short for summary in self.summaries):
            notes.append(
                "≥: some runs ended uncertified, and count with the samples that they had."
            )
        if "wrong" not in headings:
            truth = "chances of winning" if self.settings.by == "wins" else "means"
            notes.append(f"The true {truth} are not known, so wrong answers cannot be counted.")
        if notes:
            click.echo("\n" + "\n".join(notes))

    def _variant_dict(self, summary: Summary) -> dict[str, Any]:
        own = attrs.filters.exclude("variant", "guarantee", "calls_in_full")
        return {
            "name": summary.name,
            "guarantee": summary.trials[0].guarantee,
            "mean_samples": summary.mean,
            "standard_error": summary.standard_error,
            "ratio": self.ratio(summary),
            "share_of_full": summary.share_of_full,
            "wrong": summary.wrong(),
            "wrong_certified": summary.wrong(certified_only=True),
            **{end: summary.endings[end] for end in ("certified", "budget", "exhausted", "cycle")},
            "runs": [attrs.asdict(trial, filter=own) for trial in summary.trials],
        }

    def _row(self, summary: Summary) -> dict[str, str]:
        error, ratio, wrong = summary.standard_error, self.ratio(summary), summary.wrong()
        share = summary.share_of_full
        at_least = "≥ " if summary.cut_short else ""
        certified = f" ({summary.wrong(True)} certified)" if wrong and summary.cut_short else ""
        has_budget = self.settings.budget or summary.endings["budget"]
        return {
            "variant": summary.name,
            "guarantee": summary.trials[0].guarantee,
            "runs": f"{len(summary.trials):,}",
            "mean samples": at_least + samples_text(summary.mean),
            "std. error": "" if error is None else samples_text(error),
            "× lower bound": "" if ratio is None else f"{at_least}{_ratio_text(ratio)}",
            "of all calls": "" if share is None else f"{at_least}{share:.1%}",
            "wrong": "" if wrong is None else f"{wrong}{certified}",
            "at budget": str(summary.endings["budget"]) if has_budget else "",
            "exhausted": str(summary.endings["exhausted"] or ""),
            "cycle": str(summary.endings["cycle"] or ""),
        }


def samples_text(samples: float) -> str:
    return f"{samples:,.0f}" if samples < 1e9 else f"{samples:.2e}"


def _ratio_text(ratio: float) -> str:
    return f"{ratio:.{2 if ratio < 1 else 1}f}" if ratio < 1000 else samples_text(ratio)
