"""`bestk status`."""

from __future__ import annotations

import click

from ..storage.journal import Journal
from .options import run_options
from .output import exit_unless_passed, print_result


@click.command(params=[*run_options("require")])
@click.argument("journal")
@click.option("--json", "as_json", is_flag=True, help="Print the standings as JSON.")
def status(journal: str, as_json: bool, require: tuple[str, ...]) -> None:
    """Show the result so far of the run in a journal."""
    with Journal(journal) as stored:
        result = stored.result()
    print_result(result, as_json)
    exit_unless_passed(result, require)
