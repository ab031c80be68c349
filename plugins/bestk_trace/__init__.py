"""Observers: the structured trace, and live progress with a warning of ties."""

from __future__ import annotations

import os

import click

from bestk_framework import Observer, hookimpl
from bestk_framework.cli import OutputFile
from bestk_framework.plugin import ObserverSpec

from .ties import TieWarning


def _trace(trace: str | os.PathLike[str] | None = None) -> Observer | None:
    if trace is None:
        return None
    from .trace import Trace

    return Trace(OutputFile.check(trace))


def _progress(progress: bool | None = None) -> Observer | None:
    """To turn progress off, as `--no-progress` does, still leaves the warning."""
    if progress is None:
        return None
    if not progress:
        return TieWarning()
    from .progress import Progress

    return Progress()


@hookimpl
def bestk_observers() -> list[ObserverSpec]:
    return [
        ObserverSpec(
            name="trace",
            help="Each event as a line of JSON, through structlog.",
            create=_trace,
            params=[
                click.Option(
                    ["--trace"], type=OutputFile(), help="Log the run's events here, as JSON Lines."
                )
            ],
        ),
        ObserverSpec(
            name="progress",
            help="What the backend read and, in a terminal or notebook, how far the run is.",
            create=_progress,
            params=[
                click.Option(
                    ["--progress/--no-progress"],
                    default=True,
                    help="Report on standard error as the run goes [on].",
                )
            ],
        ),
    ]
