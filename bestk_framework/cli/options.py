"""The options that commands share."""

from __future__ import annotations

import copy
import os
from pathlib import Path
from typing import Any

import click

from ..extension.registry import Registry
from ..model.errors import InputError
from ..questions.choosing import BUILT_IN
from ..storage.cases import read_cases
from ..storage.journal_file import is_database


def current_registry() -> Registry:
    """The plugins of the command that is running, those of `--plugin` included."""
    registry: Registry = click.get_current_context().find_root().obj
    return registry


def question_options(*, built_in: bool = False) -> list[click.Option]:
    """The options of the plugins' questions. With `built_in`, also `-k` and the core's others."""
    kinds = current_registry().all("question").values()
    params = {p.name: p for kind in kinds if built_in or not kind.is_built_in for p in kind.params}
    return [copy.copy(param) for param in params.values()]


class AskingCommand(click.Command):
    """A command that takes every question's options. The plugins' are known only once it runs."""

    def __init__(self, *args: Any, **keywords: Any) -> None:
        super().__init__(*args, **keywords)
        own = {param.name for param in self.params}
        built_in = (param for kind in BUILT_IN for param in kind.params if param.name not in own)
        self.params = [*built_in, *self.params]

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        with ctx.scope(cleanup=False):
            return [*question_options(), *super().get_params(ctx)]


class OutputFile(click.Path):
    """A file to write. Refused at once if it cannot be written, or would replace a journal."""

    def __init__(self) -> None:
        super().__init__(dir_okay=False)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Path:
        return self.check(value)

    @staticmethod
    def check(file: str | os.PathLike[str]) -> Path:
        """The same test, for a path that comes from Python. Raises `InputError`."""
        path = Path(file).absolute()
        if path.is_dir():
            raise InputError(f"{file} is a folder. Name a file to write.")
        if not path.parent.is_dir():
            raise InputError(f"{file} cannot be written: its folder does not exist.")
        if not os.access(path if path.exists() else path.parent, os.W_OK):
            raise InputError(f"{file} cannot be written: permission denied.")
        if is_database(path):
            raise InputError(f"{file} is a journal or a database. Name another file.")
        return path


def _slots(ctx: click.Context, param: click.Parameter, pairs: tuple[str, ...]) -> Any:
    use: dict[str, str] = {}
    for pair in pairs:
        slot, equals, name = pair.partition("=")
        if not equals or slot in use:
            raise click.BadParameter(f'give each slot once, as SLOT=NAME, not "{pair}".')
        use[slot] = name
    return use or None


def _prices(ctx: click.Context, param: click.Parameter, pairs: tuple[str, ...]) -> Any:
    prices: dict[str, float] = {}
    for pair in pairs:
        name, equals, price = pair.rpartition("=")
        if not equals and len(pairs) == 1:
            return click.FLOAT(price, param, ctx)
        if not equals or name in prices:
            raise click.BadParameter(f'give one price for all, or each once as NAME=X: "{pair}".')
        prices[name] = click.FLOAT(price, param, ctx)
    return prices or None


def _cases(ctx: click.Context, param: click.Parameter, file: str | None) -> list[str] | None:
    if file is None:
        return None
    ctx.meta["bestk.cases_file"] = file
    return read_cases(Path(file))


def _option(*names: str, metavar: str | None = None, help: str, **more: Any) -> click.Option:
    return click.Option(names, metavar=metavar, help=help, default=None, **more)


def run_options(*names: str) -> list[click.Option]:
    """The options of `bestk run` with these keywords, or all. One not given has the value None."""
    options = [
        *(copy.copy(param) for kind in BUILT_IN for param in kind.params),
        _option("--delta", type=float, help="The chance of a wrong answer that you allow [0.05]."),
        _option("--epsilon", type=float, help="A difference too small to matter [0]."),
        _option("--budget", type=int, help="The most samples (scores) to take in all."),
        click.Option(
            ["--cost"],
            metavar="[NAME=]X",
            multiple=True,
            callback=_prices,
            help="The price of one call. Give X for all arms, or NAME=X for each.",
        ),
        _option("--max-cost", type=float, metavar="X", help="The most money to spend."),
        _option("--minimize", is_flag=True, help="Lower scores are better."),
        _option("--seed", type=int, help="Makes the run repeatable [0; on --cases, a new one]."),
        _option(
            "--scale",
            metavar="LOW:HIGH",
            help="The range of any possible score, such as 0:1. It makes the result proven.",
        ),
        _option(
            "--sigma",
            type=float,
            help="In place of --scale: an upper limit on the standard deviation of normal noise.",
        ),
        _option(
            "--drift/--no-drift",
            help="Allow for all scores shifting over time, as when a machine warms up.",
        ),
        _option(
            "--cases",
            metavar="FILE",
            callback=_cases,
            help="Score the arms on the test cases in this file, one on each line.",
        ),
        _option("--known", metavar="PATH", help="Reuse the scores in this journal or file."),
        _option(
            "--paired", is_flag=True, help="Score the arms on the same seeds, or a file's rows."
        ),
        _option(
            "--generalize",
            is_flag=True,
            help="Make the result hold for new cases like these, not just for this list.",
        ),
        _option(
            "--approximate",
            is_flag=True,
            help="Use paired t-tests, which need fewer samples but prove nothing.",
        ),
        _option(
            "--by",
            type=click.Choice(["mean", "wins"]),
            help="Better means a higher mean, or a higher score on more cases [mean].",
        ),
        _option("--algorithm", metavar="NAME", help="See `bestk plugins` [bilateral-race]."),
        _option(
            "--subroutines",
            metavar="SET",
            help="Run the paper's Algorithm 1 with these subroutines [sequential].",
        ),
        click.Option(
            ["--use"],
            metavar="SLOT=NAME",
            multiple=True,
            callback=_slots,
            help="Replace one of its subroutines: partition, estimate or eliminate.",
        ),
        _option(
            "--parallel-simulation", is_flag=True, help="Run it as in the paper's Theorem 1.2."
        ),
        _option("--concurrency", type=int, help="How many calls run at once [8]."),
        _option("--resident", type=int, metavar="N", help="The most arms to have loaded at once."),
        _option("--ahead", type=int, help="The most samples to prefetch [24% of those needed]."),
        _option("--timeout", type=float, metavar="SECONDS", help="Cancel and retry a slower call."),
        _option("--retries", type=int, help="How often to retry a failed call [3]."),
        _option("--rate", type=float, help="Rate limit, in calls a second."),
        _option("--failure-score", type=float, help="The score of a case that keeps failing."),
        _option(
            "--retry-failed",
            is_flag=True,
            help="On resuming, retry the cases that got the --failure-score.",
        ),
        _option(
            "--trust-repeats",
            is_flag=True,
            help="Count calls that are redone after a crash like any other. Safe if a score "
            "depends only on its case or seed.",
        ),
        _option("--journal", metavar="FILE", help="Keep the run here, so that it can be resumed."),
        click.Option(
            ["--require"],
            metavar="NAME",
            multiple=True,
            help="Exit with 0 if this arm passes, 3 if it fails, and 4 if that is undecided.",
        ),
        click.Option(["--json", "as_json"], is_flag=True, help="Print the result as JSON."),
        # `main` has read this one already: its plugins may add backends and options.
        click.Option(
            ["--plugin"],
            metavar="FILE.py",
            multiple=True,
            expose_value=False,
            help="Load a plugin without installing it.",
        ),
    ]
    by_name = {option.name: option for option in options}
    return [by_name[name] for name in names] if names else options
