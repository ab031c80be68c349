"""What a finished file proves: `bestk analyze`, and the function of that name."""

from __future__ import annotations

import click

from bestk_framework import hookimpl

from .command import analyze_command
from .function import analyze

__all__ = ["analyze"]


@hookimpl
def bestk_commands() -> list[click.Command]:
    return [analyze_command()]
