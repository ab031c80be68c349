"""One live line on standard error, in a terminal or a notebook."""

from __future__ import annotations

import time
from collections.abc import Mapping
from typing import Any

import click
from rich.console import Console
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from bestk_framework import Event
from bestk_framework.cli import money, printable, rounded_up

from .ties import TieWarning

#: A notebook keeps all that is written to it, so its line changes at most this often, in seconds.
NOTEBOOK_PAUSE = 0.5


class _TerminalLine:
    def __init__(self, console: Console) -> None:
        self._spinner = Spinner("dots", "starting")
        self._live = Live(self._spinner, console=console, transient=True, redirect_stdout=False)
        self._live.start()

    def show(self, text: str) -> None:
        self._spinner.update(text=Text(text))

    def close(self, text: str) -> None:
        self._live.stop()


class _NotebookLine:
    """Notebooks honour a carriage return, where rich's live display would need widgets."""

    def __init__(self) -> None:
        self._width = 0
        self._due = 0.0

    def show(self, text: str) -> None:
        if (now := time.monotonic()) >= self._due:
            self._due = now + NOTEBOOK_PAUSE
            self._write(text, end="")

    def close(self, text: str) -> None:
        self._write(text, end="\n")

    def _write(self, text: str, end: str) -> None:
        self._width = max(self._width, len(text))
        click.echo(f"\r{text:{self._width}}{end}", err=True, nl=False)


class Progress:
    def __init__(self) -> None:
        self._line: _TerminalLine | _NotebookLine | None = None
        self._unit, self._sample_cost, self._budget = "samples", 1, ""
        self._failures = 0
        self._cost: float | None = None
        self._max_cost = ""
        self._ties = TieWarning()

    def on_event(self, event: Event) -> None:
        self._ties.on_event(event)
        fields = event.fields
        self._cost = fields.get("cost", self._cost)
        if event.name == "run_started":
            self._start(fields)
        elif event.name == "sample_failed":
            self._failures += 1
        elif self._line and event.name in ("progress", "heartbeat"):
            settled = fields["accepted"] + fields["rejected"]
            arms = f"{settled:,} of {settled + fields['open']:,} arms settled"
            self._line.show(self._text(fields, arms))
        elif self._line and event.name == "run_finished":
            self._line.close(self._text(fields, f"ended: {fields['status']}"))

    def _start(self, fields: Mapping[str, Any]) -> None:
        for note in fields["notes"]:
            click.echo(printable(note), err=True)
        self._unit, self._sample_cost = fields["unit"], fields["sample_cost"]
        if budget := fields["settings"]["budget"]:
            self._budget = f" (budget {budget:,})"
        if max_cost := fields["settings"].get("max_cost"):
            self._max_cost = f" of {money(max_cost)}"
        console = Console(stderr=True)
        if console.is_jupyter:
            self._line = _NotebookLine()
        elif console.is_terminal:
            self._line = _TerminalLine(console)

    def _text(self, fields: Mapping[str, Any], standing: str) -> str:
        epsilon = fields["epsilon"]
        parts = [
            f"{fields['samples'] * self._sample_cost:,} {self._unit}{self._budget}",
            *([] if self._cost is None else [f"cost {money(self._cost)}{self._max_cost}"]),
            standing,
            "nothing certified yet" if epsilon is None else f"certified to {rounded_up(epsilon)}",
            *[f"{self._failures:,} failed"] * bool(self._failures),
        ]
        return " · ".join(parts)
