"""Ratings from a file: the `replay` backend."""

from __future__ import annotations

from typing import Any

import click

from bestk_analyze import analyze  # Released under this package's name.
from bestk_framework import InputError, hookimpl
from bestk_framework.plugin import BackendSpec
from bestk_reading import Sources, reading_keywords, reading_params

from .backend import Replay

__all__ = ["Replay", "analyze"]


def _create(file: Sources, no_resample: bool, **values: Any) -> Replay:
    try:
        return Replay(file, resample=not no_resample, **reading_keywords(**values))
    except InputError as error:
        if values["votes"] is not None:
            raise
        # The command has taken that option over, since it has no use for votes.
        elsewhere = "This command takes no votes, so use `bestk analyze FILE --votes -k K`"
        raise InputError(str(error).replace("Add --votes", elsewhere)) from None


@hookimpl
def bestk_backends() -> list[BackendSpec]:
    once = click.Option(
        ["--no-resample"], is_flag=True, help="Use each rating once, in seeded random order."
    )
    return [
        BackendSpec(
            name="replay",
            help="Ratings or votes from a CSV, JSON or xlsx file, resampled.\n\nThis rehearses "
            "a study: the result is about the means in FILE. For what its ratings prove about "
            "people, use `bestk analyze`. A plain file needs no option to be read.",
            create=_create,
            params=[*reading_params(), once],
        )
    ]
