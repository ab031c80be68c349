"""`bestk status`."""

from __future__ import annotations

import click

from ..storage.journal import Journal
from .output import print_result, printable


@click.command()
@click.argument("journal")
@click.option("--json", "as_json", is_flag=True, help="Print the standings as JSON.")
def status(journal: str, as_json: bool) -> None:
    """Show a journal's standings, also while its run is going."""
    with Journal(journal) as stored:
        result = stored.result()
    print_result(result, as_json)
    if result.error and not as_json:
        click.echo(f"It stopped on this: {printable(result.error)}", err=True)
