"""`bestk compare` and `bestk plan`: many runs, summed up."""

from __future__ import annotations

import click

from bestk_framework import hookimpl

from .comparing.command import compare
from .planning.command import plan

__all__: list[str] = []


@hookimpl
def bestk_commands() -> list[click.Command]:
    return [compare, plan]
