"""A result on standard output, and as an exit status."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence

import click

from ..model.arms import index_of
from ..model.errors import InputError
from ..questions.question import Question
from ..results.result import Result
from ..results.tables import Table, printable
from ..results.view import View

#: The exit statuses for `--require`.
CERTIFIED_OUT, UNDECIDED = 3, 4


def print_result(
    result: Result,
    as_json: bool = False,
    noun: str = "arm",
    *,
    extra: Mapping[str, Mapping[str, str]] | None = None,
) -> None:
    """The JSON, or else a table and a sentence, with warnings on standard error.

    `noun` and `extra` are as for a `View`.
    """
    if as_json:
        click.echo(json.dumps(result.to_dict(), allow_nan=False))
        return
    for view in View(result, noun, extra=extra or {}).with_further():
        _print(view)


def _print(view: View) -> None:
    from rich.console import Console

    result, noun, table, console = view.result, view.noun, Table.of(view), Console()
    if view.title:
        click.echo(f"\n{printable(view.title)}")
    if not console.is_terminal:
        console.width = 400
    console.print(table.for_terminal(noun))
    if table.hidden:
        click.echo(f"… and {table.hidden:,} more; --json lists them all.")
    for line in *view.legend, "", view.status_line, view.summary, *result.remarks:
        click.echo(printable(line))
    for warning in view.warnings:
        click.echo(f"Warning: {printable(warning)}", err=True)


def check_required(required: Sequence[str], names: Sequence[str], question: Question) -> None:
    """Refuse a `--require` that no result could meet, before anything is spent."""
    for name in required:
        index_of(name, names, "--require")
        if name == question.reference:
            raise InputError(f'--require names "{name}", which the others are held against.')


def exit_unless_passed(result: Result, required: Sequence[str]) -> None:
    """End with the status for `--require`, unless every one of these arms is certified in."""
    for name in required:
        index_of(name, [arm.name for arm in result.arms], "--require")
    verdicts = [result.passed(name) for name in required]
    if not all(verdicts):
        raise click.exceptions.Exit(CERTIFIED_OUT if False in verdicts else UNDECIDED)
