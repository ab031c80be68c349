"""A result on standard output."""

from __future__ import annotations

import json
import re

import click

from ..model.result import Result
from ..model.tables import legend
from ..model.wording import effort

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Users' text with its control characters spelt out, so that a terminal only shows it."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text)


def print_result(result: Result, as_json: bool = False, noun: str = "arm") -> None:
    """The JSON, or else a table and a sentence, with warnings on standard error.

    `noun` is what they call an arm.
    """
    if as_json:
        click.echo(json.dumps(result.to_dict(), allow_nan=False))
        return
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    headings, rows, hidden = result.table()
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading in headings:
        wraps = heading in ("arm", "beats")
        is_text = wraps or heading in ("", "state")
        table.add_column(
            noun if heading == "arm" else heading,
            justify="left" if is_text else "right",
            no_wrap=not wraps,
            overflow="fold",
        )
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row), style="bold" if row[0] else None)
    console = Console()
    if not console.is_terminal:
        console.width = 400
    console.print(table)
    if hidden:
        click.echo(f"… and {hidden:,} more; --json lists them all.")
    for line in legend(result, noun):
        click.echo(printable(line))
    click.echo(f"\n{result.status}: {effort(result)}, by {result.algorithm}.")
    for sentence in result.summary(noun), *result.remarks:
        click.echo(printable(sentence))
    for warning in result.warnings:
        click.echo(f"Warning: {printable(warning)}", err=True)
