"""`analyze`, from Python and for the command."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from typing import Any

import attrs

from bestk_framework import Estimated, Event, InputError, Result
from bestk_framework.plugin import Registry, Settings
from bestk_reading import Reading, Sources, paths_of, read_ratings
from bestk_reading.wording import listed

from .verdicts import Analysis, analyze_ratings

MODELS = ("bradley-terry",)
SETTINGS = (
    "k",
    "delta",
    "epsilon",
    "minimize",
    "scale",
    "sigma",
    "approximate",
    "by",
    "order",
    "versus",
    "generalize",
    "failure_score",
)


def analyze(source: Sources, k: int | None = None, **options: Any) -> Result:
    """What the ratings or votes in a file or a pandas data frame prove, each being used once.

    `options` are those of `bestk analyze`: `delta`, `epsilon`, `minimize`, `scale`, `sigma` or
    `noise`, `approximate`, `by`, `order`, `versus` and `report`, and the keywords of `Replay` that
    say how to read the file. `facts["Read"]` of the result says what was read and what was skipped.
    """
    known = {*SETTINGS, "noise", "report", "model", *attrs.fields_dict(Reading)}
    if unknown := sorted(options.keys() - known):
        raise InputError(
            f'analyze has no option "{unknown[0]}". It takes {", ".join(sorted(known))}.'
        )
    notes: list[str] = []
    result = analyze_source(source, {"k": k, **options}, notes.append).result
    return attrs.evolve(result, facts={"Read": " ".join(notes)})


def analyze_source(
    source: Sources,
    options: Mapping[str, Any],
    tell: Callable[[str], object],
    registry: Registry | None = None,
    recipe: Mapping[str, Any] | None = None,
) -> Analysis:
    """`tell` gets each note on the reading. The last two arguments serve the report."""
    given = {name: value for name, value in options.items() if value is not None}
    if (model := given.pop("model", None)) not in (None, *MODELS):
        raise InputError(f'There is no model "{model}". There is {listed(MODELS)}.')
    # With no question, a model ranks all the items, and so does --order with no k.
    ranks_all = bool(model or given.get("order")) and not given.keys() & {"k", "versus"}
    settings, others = Settings.from_options(
        given | {"k": 1, "order": True} if ranks_all else given
    )
    if isinstance(settings.noise, Estimated):
        settings = attrs.evolve(settings, noise=None)
    observer = None
    if (report := others.pop("report", None)) is not None:
        if os.path.realpath(report) in map(os.path.realpath, paths_of(source)):
            raise InputError(f"--report would overwrite {report}. Name another file.")
        observer = (registry or Registry()).get("observer", "report").create(report=report)
    ratings = read_ratings(source, Reading(**others, failure_score=settings.failure_score))
    if ranks_all:
        settings = attrs.evolve(settings, k=len(ratings.names))
    if ratings.minimize and "minimize" not in given:
        settings = attrs.evolve(settings, minimize=True)
    for note in (notes := ratings.notes_with_authors):
        tell(note)
    analysis = analyze_ratings(ratings, settings, model)
    if observer:
        fields = {"settings": settings.to_dict(), "notes": notes, "one_look": True}
        observer.on_event(Event("run_started", fields, recipe=recipe))
        observer.on_event(Event("run_finished", {}, result=analysis.result))
    return analysis
