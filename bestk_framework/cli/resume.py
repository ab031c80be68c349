"""`bestk resume`."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

import attrs
import click

from ..extension.hooks import BackendSpec
from ..extension.registry import Registry
from ..model.errors import InputError
from ..storage.journal import Journal
from .backends import first_clash
from .options import current_registry, run_options
from .run import carry_out, observer_options

CHANGEABLE: tuple[str, ...] = (
    "budget",
    "epsilon",
    "concurrency",
    "ahead",
    "timeout",
    "retries",
    "rate",
)
CHANGEABLE += ("failure_score", "retry_failed", "trust_repeats", "cost", "max_cost", "resident")
#: Taken only so that a change can be refused by name.
FIXED = ("k", "delta", "scale", "sigma", "seed", "minimize")


def _resume(journal: str, **values: Any) -> None:
    path = Path(journal).absolute()
    with Journal(path) as stored:
        recipe, settings, kind = stored.get("recipe"), stored.settings(), stored.get("kind")
        declared = stored.get("declared") or ["noise"]
    if recipe is None:
        way = "Study.open" if kind == "study" else "select(..., journal=...) with the same arms"
        raise InputError(f"{journal} was begun from Python, so resume it there: call {way}.")
    installed = current_registry()
    files = [*filter(os.path.exists, recipe["plugins"]), *installed.files]
    registry = Registry(files) if files != installed.files else installed
    spec: BackendSpec = registry.get("backend", recipe["backend"])

    own = dict(recipe["options"])
    for param in _backend_options():
        value = values.pop(param.name or "")
        if click.get_current_context().get_parameter_source(param.name or "") != _DEFAULT:
            if param.name not in [option.name for option in spec.resume_params]:
                raise InputError(f"{param.opts[0]} does not apply to a {spec.name} run.")
            own[param.name] = value
    options = attrs.asdict(settings, recurse=False)
    # The backend must not take its own default for the user's word.
    if values["scale"] is not None or values["sigma"] is not None or "noise" not in declared:
        del options["noise"]
    options |= {name: value for name, value in values.items() if value is not None}
    registry.settings(options)

    # The backend's files and commands were named from the folder where the run began.
    if os.path.isdir(recipe["folder"]):
        os.chdir(recipe["folder"])
    if spec.before_resume:
        path = spec.before_resume(path, own)
    recipe |= {"options": own, "plugins": registry.files}
    carry_out(spec.create(**own), options | {"journal": str(path)}, registry, recipe)


_DEFAULT = click.core.ParameterSource.DEFAULT


def _backend_options() -> list[click.Option]:
    options: list[click.Option] = []
    for spec in current_registry().all("backend").values():
        options += [p for p in spec.resume_params if not first_clash([*run_options(), *options, p])]
    return options


def resume_command() -> click.Command:
    fixed = run_options(*FIXED)
    for option in fixed:
        option.hidden, option.required = True, False
    options = [
        *run_options(*CHANGEABLE, "require", "as_json", "plugin"),
        *fixed,
        *_backend_options(),
    ]
    return click.Command(
        "resume",
        help="Go on with the run in a journal, reusing every sample.",
        params=[click.Argument(["journal"]), *observer_options(options)],
        callback=_resume,
    )
