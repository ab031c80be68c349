"""`bestk export`."""

from __future__ import annotations

import io
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TextIO

import click

from ..extension.hooks import Export
from ..model.errors import InputError
from ..results.tables import printable
from ..storage.export import write_export
from ..storage.journal import Journal
from .options import OutputFile, current_registry


def export_command() -> click.Command:
    exports: dict[str, Export] = {}
    for spec in current_registry().all("backend").values():
        exports |= spec.exports
    flags = [
        click.Option([f"--{name}", f"table_{place}"], is_flag=True, help=export.help)
        for place, (name, export) in enumerate(exports.items())
    ]

    def export(journal: str, output: Path | None, **tables: bool) -> None:
        chosen = [name for place, name in enumerate(exports) if tables[f"table_{place}"]]
        if len(chosen) > 1:
            raise InputError(f"Export one table at a time: --{chosen[0]} or --{chosen[1]}.")
        with Journal(journal) as stored:
            if stored.get("kind") == "simulation":
                click.echo("This run was simulated, so its journal keeps no samples.", err=True)
            _write(exports[chosen[0]].write if chosen else write_export, stored, output)

    output = click.Option(
        ["-o", "--output"], type=OutputFile(), help="Write here, not to standard output."
    )
    return click.Command(
        "export",
        help="Write every score or rating in a journal as CSV.",
        params=[click.Argument(["journal"]), output, *flags],
        callback=export,
    )


def _write(write: Callable[[Journal, TextIO], None], journal: Journal, output: Path | None) -> None:
    if output:  # Excel takes a file for UTF-8 only if it begins with the byte order mark.
        with output.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
            write(journal, file)
    elif sys.stdout.isatty():
        write(journal, _Terminal())
    else:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", errors="replace", newline="")
        write(journal, sys.stdout)


class _Terminal(io.StringIO):
    """Shows each record on one line, with its control characters spelt out."""

    def write(self, record: str) -> int:
        click.echo(printable(record.removesuffix("\r\n")))
        return len(record)
