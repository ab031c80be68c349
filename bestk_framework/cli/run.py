"""`bestk run`."""

from __future__ import annotations

import os
import shlex
import signal
import sys
from collections.abc import Mapping
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import click

from ..engine.selection import job_for
from ..extension.registry import Registry
from ..model.errors import BackendError, InputError
from ..model.settings import Settings
from ..results.result import Result
from ..sampling.backend import Arms, Backend
from .backends import backend_group, current_backend, first_clash
from .options import current_registry, question_options, run_options
from .output import check_required, exit_unless_passed, print_result


def observer_options(taken: list[click.Option]) -> list[click.Option]:
    """`taken`, and the options that observers add. One whose flag is in use is left out."""
    options = list(taken)
    for spec in current_registry().all("observer").values():
        if clash := first_clash([*options, *spec.params]):
            click.echo(f'Warning: the observer "{spec.name}" cannot have {clash}.', err=True)
        else:
            options += spec.params
    return options


def carry_out(
    arms: Arms, options: dict[str, Any], registry: Registry, recipe: Mapping[str, Any]
) -> None:
    """Run, print the result, and end with the exit status that goes with it."""
    from ..engine.blocking import wait_for

    as_json, required = options.pop("as_json"), options.pop("require", None) or ()
    _refuse_overwriting(options, recipe)
    job = job_for(arms, options | {"plugins": registry})
    job.recipe = recipe
    job.check = lambda names: check_required(required, names, registry.question(job.settings))
    stdout = sys.stdout

    def show(result: Result) -> None:
        with redirect_stdout(stdout):
            print_result(result, as_json)

    job.on_result = show
    try:
        with redirect_stdout(sys.stderr if as_json else stdout):  # An arm's prints are not JSON.
            result, caught = wait_for(job, _stop_signals())
    finally:
        run = job.run
        if run and run.journal and run.result and run.result.status != "certified":
            more = _limit_to_raise(run.result, run.settings) * (run.result.status == "budget")
            if run.result.status not in ("exhausted", "cycle"):
                path = shlex.quote(str(run.journal.path))
                click.echo(f"To go on: bestk resume {path}{more}", err=True)
    if caught:
        raise click.exceptions.Exit(128 + caught)
    if result.status == "failed":
        raise BackendError(result.error)
    exit_unless_passed(result, required)


def _limit_to_raise(result: Result, settings: Settings) -> str:
    calls = (result.samples + result.calls_unfinished + len(result.arms)) * result.sample_cost
    if settings.max_cost and calls <= (settings.budget or calls):
        return " --max-cost X"
    return " --budget N" if result.people is None else " --people N"


def _stop_signals() -> list[signal.Signals]:
    """A closed terminal stops a run too, unless it was started under nohup."""
    signals = [signal.SIGINT, signal.SIGTERM]
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signals.append(signal.SIGHUP)
    return signals


def _refuse_overwriting(options: Mapping[str, Any], recipe: Mapping[str, Any]) -> None:
    """An output file, which `OutputFile` gives as a path, must be no other file of this run."""
    others = [options.get("journal"), options.get("known"), recipe.get("cases_file")]
    others += recipe["options"].values()
    taken = {os.path.realpath(name) for name in others if isinstance(name, str) and name}
    for name, value in options.items():
        if isinstance(value, Path) and (value.is_file() or not value.exists()):
            if os.path.realpath(value) in taken:
                raise InputError(f"--{name} would overwrite {value}, which this run also uses.")
            taken.add(os.path.realpath(value))


def start(backend: Backend, options: dict[str, Any]) -> None:
    registry = current_registry()
    name, own = current_backend()
    recipe = {"backend": name, "options": own, "folder": os.getcwd(), "plugins": registry.files}
    if cases_file := click.get_current_context().meta.get("bestk.cases_file"):
        recipe["cases_file"] = cases_file
    recipe |= {name: options[name] for name in ("known", "journal") if options[name]}
    carry_out(backend, options, registry, recipe)


run = backend_group(
    "run",
    help="Score the options (arms) until the best k are certain.",
    params=lambda: observer_options([*run_options(), *question_options()]),
    callback=start,
)
