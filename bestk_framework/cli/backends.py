"""Commands that take a backend, as `bestk run BACKEND` does."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from typing import Any

import click

from ..extension.hooks import BackendSpec
from ..model.errors import InputError
from ..sampling.backend import Backend, as_backend
from .options import current_registry

Params = Sequence[click.Parameter]


def backend_group(
    name: str,
    *,
    help: str,
    params: Params | Callable[[], Params],
    callback: Callable[[Backend, dict[str, Any]], None],
    takes_over: Collection[str] = (),
) -> click.Group:
    """A command with a subcommand for each backend, which takes its own options and `params`.

    `callback` gets the backend and the values of `params`. A backend's option whose name is in
    `takes_over` gives way to the command's, and reaches the backend as None.
    """
    return _BackendGroup(name, help, params, callback, takes_over)


def current_backend() -> tuple[str, dict[str, Any]]:
    """In such a callback: the backend's name and its options' values, to make it again from."""
    chosen: tuple[str, dict[str, Any]] = click.get_current_context().meta["bestk.backend"]
    return chosen


class _BackendGroup(click.Group):
    def __init__(
        self,
        name: str,
        help: str,
        params: Params | Callable[[], Params],
        callback: Callable[[Backend, dict[str, Any]], None],
        takes_over: Collection[str],
    ) -> None:
        super().__init__(
            name, help=help, options_metavar="", subcommand_metavar="BACKEND [OPTIONS]"
        )
        self._shared = params
        self._act = callback
        self._takes_over = takes_over

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(current_registry().all("backend"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        spec: BackendSpec = current_registry().get("backend", cmd_name)
        kept = [param for param in spec.params if param.name not in self._takes_over]

        def act(**values: Any) -> None:
            own = {p.name: None for p in spec.params if p.name and p not in kept}
            own |= {p.name: values.pop(p.name) for p in kept if p.name in values}
            ctx.meta["bestk.backend"] = spec.name, own
            self._act(as_backend(spec.create(**own)), values)

        params = [*kept, *self._shared_params()]
        return _BackendCommand(spec.name, help=spec.help, params=params, callback=act)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        backends = [self.get_command(ctx, name) for name in self.list_commands(ctx)]
        with formatter.section("Backends (each has its own --help)"):
            formatter.write_dl([(b.name or "", b.get_short_help_str(70)) for b in backends])
        with formatter.section("Options for every backend"):
            records = (param.get_help_record(ctx) for param in self._shared_params())
            formatter.write_dl([record for record in records if record])

    def _shared_params(self) -> Params:
        return self._shared() if callable(self._shared) else self._shared


class _BackendCommand(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if clash := first_clash(self.params):
            raise InputError(f'The backend "{self.name}" cannot be used: {clash} is taken already.')
        return super().parse_args(ctx, args)


def first_clash(params: Params) -> str | None:
    """A flag that two of these parameters share, if any."""
    seen: set[str | None] = set()
    for param in params:
        claims = {param.name, *param.opts, *param.secondary_opts}
        if claims & seen:
            return param.opts[0]
        seen |= claims
    return None
