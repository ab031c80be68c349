"""A result as a file to pass on: `--report`, `--markdown` and `bestk report`."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

import click

from bestk_framework import Event, Observer, hookimpl
from bestk_framework.cli import OutputFile
from bestk_framework.plugin import Journal, ObserverSpec, Settings

from .format_1 import brought_up_to_date
from .record import History, Record

_File = str | os.PathLike[str]
_FORMS = "HTML, or by its ending .md, .tex, .csv, .txt (methods), or a figure as .svg, .pdf or .png"


class _Report:
    """Writes its files when the run ends, however it ends."""

    def __init__(self, writers: list[Callable[[Record], None]]) -> None:
        self._writers = writers
        self._history = History()

    def on_event(self, event: Event) -> None:
        self._history.add(event)
        if event.name == "run_started":
            self._started = event
        elif event.name == "run_finished" and event.result:
            settings = Settings.from_dict(self._started.fields["settings"])
            record = Record(event.result, self._history, settings, self._started.recipe)
            for write in self._writers:
                write(brought_up_to_date(record))


def _writer(file: _File, form: Path | None = None) -> Callable[[Record], None]:
    """`form` stands in for the file's name, as what says the form."""
    from .exports import writer_for
    from .page import write_page

    path = OutputFile.check(file)
    return partial(writer_for(form or path) or write_page, path)


def _observer(report: _File | None = None, markdown: _File | None = None) -> Observer | None:
    writers = [] if report is None else [_writer(report)]
    writers += [] if markdown is None else [_writer(markdown, Path("summary.md"))]
    return _Report(writers) if writers else None


@click.command("report")
@click.argument("journal")
@click.option(
    "-o", "--output", type=OutputFile(), required=True, multiple=True, help=f"The file: {_FORMS}."
)
def _command(journal: str, output: tuple[Path, ...]) -> None:
    """Write a journal's result as a page, a table or a figure."""
    writers = [_writer(file) for file in output]
    with Journal(journal) as stored:
        history, recipe = History.of(stored.events()), stored.get("recipe")
        record = Record(stored.result(), history, stored.settings(), recipe)
        fingerprint = stored.get("fingerprint")
    for write in writers:
        write(brought_up_to_date(record, fingerprint))


@hookimpl
def bestk_observers() -> list[ObserverSpec]:
    report = click.Option(["--report"], type=OutputFile(), help=f"Write a report here: {_FORMS}.")
    markdown = click.Option(
        ["--markdown"], type=OutputFile(), help="Write a short summary here, for a pull request."
    )
    return [ObserverSpec("report", "The result as a file.", _observer, [report, markdown])]


@hookimpl
def bestk_commands() -> list[click.Command]:
    return [_command]
