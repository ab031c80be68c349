"""`bilateral-race`, the default algorithm."""

from __future__ import annotations

from bestk_framework import hookimpl
from bestk_framework.plugin import Algorithm

from .race import race


@hookimpl
def bestk_algorithms() -> list[Algorithm]:
    return [
        Algorithm(
            name="bilateral-race",
            run=race,
            guarantee="proven",
            help="The default: eliminates on both sides like Algorithm 1, and keeps every sample.",
            handles_drift=True,
            handles_rows=True,
            handles_duels=True,
            handles_questions=True,
            handles_goals=True,
            charges_repeats=True,
        )
    ]
