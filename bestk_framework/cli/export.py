"""`bestk export`."""

from __future__ import annotations

import io
import sys
from pathlib import Path

import click

from ..storage.export import write_export
from ..storage.journal import Journal
from .options import OutputFile


@click.command()
@click.argument("journal")
@click.option("-o", "--output", type=OutputFile(), help="Write here, not to standard output.")
def export(journal: str, output: Path | None) -> None:
    """Write every answer in a journal as CSV."""
    with Journal(journal) as stored:
        if stored.get("kind") == "simulation":
            click.echo("This run was simulated, so its journal keeps no samples.", err=True)
        if output:  # Excel takes a file for UTF-8 only if it begins with the byte order mark.
            with output.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
                write_export(stored, file)
        else:
            if isinstance(sys.stdout, io.TextIOWrapper):
                sys.stdout.reconfigure(encoding="utf-8", errors="replace", newline="")
            write_export(stored, sys.stdout)
