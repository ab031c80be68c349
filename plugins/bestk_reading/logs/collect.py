"""The scores of one tool's files, less the fields that no option asks for."""

from __future__ import annotations

import json
from collections.abc import Iterable
from functools import cache
from typing import Any

import attrs

from bestk_framework import InputError
from bestk_framework.plugin import Format, Metric, Score, TableFormat

from ..options import Reading
from ..tables import fold
from ..tables.grids import cell_text
from .rows import RowWriter, shortened

#: The columns that every log has.
OWN = ("arm", "case", "rater", "metric", "value", "error", "file")
#: The fields that say whether the arms' plain means can be compared.
_DESIGN = ("task", "picked_from", "under_drift", "raters_excluded")


class Pace(str):
    """The remark on how long people took, which keeps its figure."""

    seconds: float

    def __new__(cls, seconds: float) -> Pace:
        remark = super().__new__(cls, f"A rating took {seconds:.3g} s, with its share of checks.")
        remark.seconds = seconds
        return remark


class Log:
    def __init__(self, tool: Format | TableFormat, reading: Reading, *, contents: bool) -> None:
        """With `contents`, each case is kept in full."""
        self.tool = tool
        self.writer = RowWriter()
        self.metrics: dict[str, Metric] = {}
        self.remarks: dict[str, None] = {}
        #: The files with no scores.
        self.empty: list[str] = []
        #: Every column's name, kept or not.
        self.names = dict.fromkeys(OWN)
        self.has_contents = contents
        named = [reading.item, reading.case, reading.rater, *reading.where, *_DESIGN]
        self._wanted = {fold(name) for name in (*named, *tool.choices, *tool.variants) if name}
        self._is_wanted = cache(self._note_name)

    def add(self, place: str, label: str, scores: Iterable[Score | str]) -> None:
        """`place` names the file in messages, and `label` in the column "file"."""
        before, last = self.writer.size, None
        try:
            for score in scores:
                if isinstance(score, str):
                    self.remarks[score] = None
                    continue
                if score.metric is not last:
                    last, metric = score.metric, self._note_metric(score.metric)
                self.writer.add(self._row(score, metric if last else "", label))
        except InputError:
            raise
        except Exception as error:  # Whatever a format trips over, the user needs the file's name.
            cause = f"it has no {error}" if isinstance(error, KeyError) else error
            raise InputError(
                f"{place} looks like a file of {self.tool.name}, but cannot be read: {cause}. "
                "If it was cut off or edited, write it again or leave it out."
            ) from error
        if self.writer.size == before:
            self.empty.append(place)

    def _row(self, score: Score, metric: str, label: str) -> dict[str, str]:
        row = {name: _text(value) for name, value in score.fields.items() if self._is_wanted(name)}
        has_value = score.value is not None and score.value == score.value and score.value != ""
        row["value"] = _text(score.value) if has_value else "NA"
        row["arm"], row["metric"], row["file"] = _text(score.arm), metric, label
        if score.case is not None:
            row["case"] = _text(score.case) if self.has_contents else shortened(_text(score.case))
        if score.rater is not None:
            row["rater"] = _text(score.rater)
        if score.error is not None and not has_value:
            row["error"] = score.error[:200].strip() or "failed"
        if self.has_contents and score.content is not None:
            row["content"] = _text(score.content)
        return row

    def _note_name(self, name: str) -> bool:
        self.names[name] = None
        return fold(name) in self._wanted

    def _note_metric(self, given: Metric | str | None) -> str:
        """Of what a log says about a metric, only that stands on which all its rows agree."""
        if given is None:
            return ""
        metric = Metric(given) if isinstance(given, str) else given
        if (old := self.metrics.setdefault(metric.name, metric)) != metric:
            self.metrics[metric.name] = attrs.evolve(
                old,
                minimize=old.minimize if old.minimize == metric.minimize else None,
                scale=old.scale if old.scale == metric.scale else None,
                is_main=old.is_main or metric.is_main,
            )
        return metric.name


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, sort_keys=True)
    if isinstance(value, float):  # Also NumPy's, whose repr names its type.
        return cell_text(float(value))
    return "" if value is None else str(value)
