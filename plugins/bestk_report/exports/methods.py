"""A paragraph on how the result was reached, from the run's own facts."""

from __future__ import annotations

import importlib.metadata
from pathlib import Path

from bestk_framework.cli import printable
from bestk_framework.plugin import View

from ..record import Record


def write(path: Path, record: Record) -> None:
    path.write_text(printable(paragraph(record)) + "\n", encoding="utf-8")


def paragraph(record: Record) -> str:
    view = View(record.result, "option")
    result, version = view.result, importlib.metadata.version("bestk")
    compared = f", comparing options on {view.layout.label}" if view.layout.label else ""
    tolerance = f" and a tolerance of {result.epsilon_requested:g}" * bool(result.epsilon_requested)
    rule = "" if result.is_analysis else f" (algorithm {result.algorithm}, seed {result.seed})"
    sentences = [
        result.facts.get("Methods", ""),
        f"We used bestk {version}{rule} to find {view.description.asked}, by "
        f"{view.measure.label(result)}{compared}, with a chance of error of {result.delta:g}"
        f"{tolerance}.",
        "The guarantee allows for looking at the data as they came, and for stopping early."
        * (result.guarantee == "proven" and not result.is_analysis),
        f"The result rests on {view.effort}.",
        view.verdict,
        *view.details,
    ]
    for name, further in list(record.views().items())[1:]:
        sentences += [f'The question "{name}" was analysed by itself.', further.verdict]
    return " ".join(filter(None, sentences))
