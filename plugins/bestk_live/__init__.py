"""The `python` and `command` backends: samples that your own code draws, here or on a cluster."""

from __future__ import annotations

from typing import Any

import click

from bestk_framework import InputError, hookimpl
from bestk_framework.plugin import BackendSpec

from .commands import Commands
from .on_dask import OnDask
from .target import Target

__all__ = ["Commands", "OnDask"]


def _commands(arm: list[str], **options: Any) -> Commands:
    commands: dict[str, str] = {}
    for pair in arm:
        name, equals, command = (part.strip() for part in pair.partition("="))
        if not (name and equals):
            raise InputError(f'--arm takes NAME=COMMAND, as in "fast=gzip -1 log", not "{pair}".')
        if name in commands:
            raise InputError(f'Duplicate arm name: two arms are called "{name}". Rename one.')
        commands[name] = command
    return Commands(commands, **options)


def _dask_option() -> click.Option:
    return click.Option(
        ["--dask"],
        metavar="ADDRESS",
        help='Draw on the Dask cluster at this address, or on a new "local" one.',
    )


@hookimpl
def bestk_backends() -> list[BackendSpec]:
    return [
        BackendSpec(
            name="python",
            help="Your own Python functions.\n\nMODULE:NAME or FILE.py:NAME names what `select` "
            "takes as arms, such as a dict from names to functions.",
            create=Target,
            params=[click.Argument(["target"], metavar="MODULE:NAME"), _dask_option()],
            resume_params=[_dask_option()],
        ),
        BackendSpec(
            name="command",
            help="Commands that print a number, or are timed.\n\nA sample is the last line "
            "printed. Each command finds BESTK_ARM, BESTK_SLOT and BESTK_SEED in its environment, "
            "and with --cases BESTK_CASE.",
            create=_commands,
            params=[
                click.Option(
                    ["--arm"],
                    metavar="NAME=COMMAND",
                    multiple=True,
                    required=True,
                    help="One arm; repeat it for each.",
                ),
                click.Option(
                    ["--time"],
                    is_flag=True,
                    help="The sample is the run time in seconds, and commands run one at a time, "
                    "with --drift. Add --minimize to find the fastest.",
                ),
                click.Option(
                    ["--batch"],
                    metavar="N",
                    type=click.IntRange(1),
                    help="Give a command up to N cases at once, one on each line of its input. "
                    "It prints one score a line.",
                ),
                click.Option(
                    ["--shell"],
                    is_flag=True,
                    help="Run the commands with /bin/sh, for pipes, redirection and variables.",
                ),
                click.Option(
                    ["--warmup"],
                    metavar="N",
                    type=click.IntRange(0),
                    default=0,
                    help="First run each command N times without counting them.",
                ),
                click.Option(
                    ["--prepare"],
                    metavar="COMMAND",
                    help="Run this before each run of an arm, without timing it.",
                ),
                click.Option(
                    ["--accept-status"],
                    metavar="N",
                    type=click.IntRange(0, 255),
                    multiple=True,
                    help="Take this exit status for success too, such as grep's 1. Repeatable.",
                ),
            ],
        ),
    ]
