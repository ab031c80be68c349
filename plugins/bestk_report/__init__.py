"""One self-contained HTML page about a run: `--report FILE` and `bestk report`."""

from __future__ import annotations

import os
from pathlib import Path

import click

from bestk_framework import Event, Observer, hookimpl
from bestk_framework.cli import OutputFile
from bestk_framework.plugin import Journal, ObserverSpec, Settings

from .format_1 import brought_up_to_date
from .record import History, Record


class _Report:
    """Writes the page when the run ends, however it ends."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._history = History()

    def on_event(self, event: Event) -> None:
        self._history.add(event)
        if event.name == "run_started":
            self._started = event
        elif event.name == "run_finished" and event.result:
            from .page import write_page

            settings = Settings.from_dict(self._started.fields["settings"])
            record = Record(event.result, self._history, settings, self._started.recipe)
            write_page(self._path, brought_up_to_date(record))


def _observer(report: str | os.PathLike[str] | None = None) -> Observer | None:
    return None if report is None else _Report(OutputFile.check(report))


@click.command("report")
@click.argument("journal")
@click.option("-o", "--output", type=OutputFile(), required=True, help="The HTML file to write.")
def _command(journal: str, output: Path) -> None:
    """Write a journal's standings as one HTML page."""
    from .page import write_page

    with Journal(journal) as stored:
        history = History.of(stored.events())
        record = Record(stored.result(), history, stored.settings(), stored.get("recipe"))
        fingerprint = stored.get("fingerprint")
    write_page(output, brought_up_to_date(record, fingerprint))


@hookimpl
def bestk_observers() -> list[ObserverSpec]:
    option = click.Option(["--report"], type=OutputFile(), help="Write an HTML report here.")
    return [
        ObserverSpec(
            name="report", help="One self-contained HTML page.", create=_observer, params=[option]
        )
    ]


@hookimpl
def bestk_commands() -> list[click.Command]:
    return [_command]
