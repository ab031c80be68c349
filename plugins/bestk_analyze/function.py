"""`analyze`, from Python and for the command."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

import attrs

from bestk_framework import Event, InputError, Result
from bestk_framework.plugin import Registry
from bestk_reading import Reading, Sources, paths_of, read_ratings
from bestk_reading.wording import listed

if TYPE_CHECKING:
    from .analysis import Analysis

#: The models that can be fitted to votes.
MODELS = ("bradley-terry",)
#: The options of `bestk run` that apply, beside those that say what is asked.
SETTINGS = (
    *("delta", "epsilon", "minimize", "scale", "sigma", "approximate", "by", "generalize"),
    *("failure_score", "cost"),
)


def analyze(
    source: Sources,
    k: int | None = None,
    *,
    plugins: Iterable[object] | Registry = (),
    **options: Any,
) -> Result:
    """What the ratings or votes in files or a pandas data frame prove, each being used once.

    `options` are those of `bestk analyze`, such as `scale`, `delta`, `model` and `report`, those
    of any question, and the keywords of `Replay` that say how to read the file. `facts["Read"]` of
    the result says what was read and what was skipped.
    """
    registry = plugins if isinstance(plugins, Registry) else Registry(plugins)
    outputs = (param.name for param in registry.get("observer", "report").params)
    known = {*SETTINGS, *registry.question_keywords(), *outputs, *attrs.fields_dict(Reading)}
    if unknown := sorted(options.keys() - known - {"noise", "model"}):
        raise InputError(
            f'analyze has no option "{unknown[0]}". It takes model, {", ".join(sorted(known))}.'
        )
    notes: list[str] = []
    result = analyze_source(source, {"k": k, **options}, notes.append, registry).result
    return attrs.evolve(result, facts={"Read": " ".join(notes)})


def analyze_source(
    source: Sources,
    options: Mapping[str, Any],
    tell: Callable[[str], object],
    registry: Registry,
    recipe: Mapping[str, Any] | None = None,
) -> Analysis:
    """`tell` gets each note on the reading. `recipe` serves the report."""
    given = {name: value for name, value in options.items() if value is not None}
    if (model := given.pop("model", None)) not in (None, *MODELS):
        raise InputError(f'There is no model "{model}". There is {listed(list(MODELS))}.')
    # A model with no question ranks all the items, and so does --order with no k.
    asked = {name for name in registry.question_keywords() if given.get(name, False) is not False}
    ranks_all = bool(model or asked) and asked <= {"order"}
    settings, others = registry.settings(given | {"k": 1, "order": True} if ranks_all else given)
    report = registry.get("observer", "report")
    outputs = {param.name: others.pop(param.name, None) for param in report.params}
    for name, path in outputs.items():
        if path and os.path.realpath(path) in map(os.path.realpath, paths_of(source)):
            raise InputError(f"--{name} would overwrite {path}. Name another file.")
    observer = report.create(**outputs)
    reading = Reading(**others, failure_score=settings.failure_score, plugins=registry)
    ratings = read_ratings(source, reading)
    if ranks_all:
        settings = attrs.evolve(settings, k=len(ratings.names))
    if ratings.minimize and "minimize" not in given:
        settings = attrs.evolve(settings, minimize=True)
    for note in (notes := ratings.notes_with_authors):
        tell(note)
    named = [name for name, value in given.items() if value is not False]
    from .analysis import analyze_ratings  # Only now, so that every other command starts sooner.

    analysis = analyze_ratings(ratings, settings, registry.question(settings), model, named)
    if observer:
        fields = {"settings": settings.to_dict(), "notes": notes, "one_look": True}
        observer.on_event(Event("run_started", fields, recipe=recipe))
        observer.on_event(Event("run_finished", {}, result=analysis.result))
    return analysis
