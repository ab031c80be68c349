"""The `gaussian` backend: simulated arms with normal noise."""

from __future__ import annotations

import click

from bestk_framework import InputError, hookimpl
from bestk_framework.plugin import BackendSpec

from .simulator import Gaussian

__all__ = ["Gaussian"]


def _create(means: str | None, means_file: str | None) -> Gaussian:
    if means is not None and means_file is None:
        try:
            numbers = [float(word) for word in means.strip().removesuffix(",").split(",")]
        except ValueError:
            raise InputError(
                f'--means takes numbers with commas between, as in 0.5,0.4,0.1, not "{means}".'
            ) from None
        return Gaussian(numbers)
    if means_file is not None and means is None:
        from bestk_reading.tables import read_numbers

        return Gaussian(read_numbers(means_file))
    raise InputError("Give the arms' means, with either --means 0.5,0.4,0.1 or --means-file FILE.")


@hookimpl
def bestk_backends() -> list[BackendSpec]:
    return [
        BackendSpec(
            name="gaussian",
            help="Simulated arms with normal noise.\n\nThey are named 0, 1, …; σ is --sigma or 1.",
            create=_create,
            params=[
                click.Option(["--means"], metavar="A,B,…", help="The arms' means."),
                click.Option(["--means-file"], metavar="FILE", help="The means, one a line."),
            ],
        )
    ]
