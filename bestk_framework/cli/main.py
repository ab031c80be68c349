"""The `bestk` command. Exit status: 0 result, 1 failure, 2 bad input, 130 Ctrl-C.

With `--require`: 3 certified out, 4 undecided.
"""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Sequence

import click

from ..extension.registry import Registry
from ..model.errors import BestkError, InputError
from ..model.events import describe
from ..results.tables import printable
from .export import export_command
from .options import current_registry, run_options
from .plugins import plugins
from .resume import resume_command
from .run import run
from .score import score
from .status import status

_OWN = {command.name: command for command in (run, score, status, plugins)}
#: These depend on the plugins.
_MADE = {"resume": resume_command, "export": export_command}


class _MainGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        own = ["run", "resume", "status", "export", "score", "plugins"]
        return own + sorted(current_registry().all("command").keys() - own)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name in _MADE:
            return _MADE[cmd_name]()
        if cmd_name in _OWN:
            return _OWN[cmd_name]
        registry = current_registry()
        if not any((e.kind, e.name) == ("command", cmd_name) for e in registry.entries):
            known = ", ".join(self.list_commands(ctx))
            raise InputError(f'There is no command "{cmd_name}". Known: {known}.')
        command: click.Command = registry.get("command", cmd_name)
        return command


@click.group(
    "bestk",
    cls=_MainGroup,
    params=[*run_options("plugin")],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="bestk", message="bestk %(version)s")
def bestk() -> None:
    """Find the best k of n options from noisy, costly samples."""


def main(args: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # A result must not be lost to one character.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        files, rest = _plugin_files(sys.argv[1:] if args is None else args)
        registry = Registry(files)
        for problem in registry.problems + _shadowed(registry):
            click.echo(f"Warning: {printable(problem)}", err=True)
        return int(bestk.main(rest, "bestk", standalone_mode=False, obj=registry) or 0)
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except (click.Abort, KeyboardInterrupt):
        click.echo("Interrupted.", err=True)
        return 130
    except Exception as error:
        if os.environ.get("BESTK_TRACEBACK"):
            raise
        message = str(error)
        if not isinstance(error, BestkError):
            message = f"{describe(error)} (set BESTK_TRACEBACK=1 to see where)"
        click.echo("Error: " + "\n".join(map(printable, message.split("\n"))), err=True)
        return 2 if isinstance(error, InputError) else 1


def _shadowed(registry: Registry) -> list[str]:
    return [
        f'The command "{entry.name}" of {entry.origin} cannot be used: bestk has its own.'
        for entry in registry.entries
        if entry.kind == "command" and entry.name in (*_OWN, *_MADE)
    ]


def _plugin_files(args: Sequence[str]) -> tuple[list[str], list[str]]:
    """`--plugin` is read first, wherever it stands: the rest of the line may depend on it."""
    files, rest = [], []
    words = iter(args)
    for word in words:
        if word.startswith("--plugin="):
            files.append(word.partition("=")[2])
        elif word == "--plugin" and (file := next(words, None)):
            files.append(file)
        else:
            rest.append(word)
    return files, rest
