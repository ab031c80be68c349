"""`bestk score`."""

from __future__ import annotations

from typing import Any

import click

from ..sampling.backend import Backend
from ..stats.full_evaluation import SCORE_ALL
from .backends import backend_group
from .options import run_options
from .run import observer_options, start

_OPTIONS = (
    *("cases", "journal", "known", "scale", "minimize", "seed", "concurrency", "timeout"),
    *("retries", "rate", "cost", "max_cost", "resident", "as_json", "plugin"),
)


def _options() -> list[click.Option]:
    options = run_options(*_OPTIONS)
    journal = options[_OPTIONS.index("journal")]
    journal.required, journal.help = True, "Keep the scores here. The same command resumes."
    return observer_options(options)


def _score(backend: Backend, options: dict[str, Any]) -> None:
    start(backend, options | {"k": 1, "algorithm": SCORE_ALL.name})


score = backend_group(
    "score",
    help="Score every arm on every case, and keep the scores for --known.",
    params=_options,
    callback=_score,
)
