"""The hooks that plugins implement, and the records that they return."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import attrs
import pluggy

if TYPE_CHECKING:
    import click

    from ..model.algorithm import Algorithm, Subroutine
    from ..model.events import Observer
    from ..questions.question import Question
    from ..sampling.backend import Arms
    from ..storage.journal import Journal
    from .formats import Format, Reader, TableFormat

hookspec = pluggy.HookspecMarker("bestk")
hookimpl = pluggy.HookimplMarker("bestk")


@attrs.frozen
class Export:
    """Another table that `bestk export` can write from a backend's journals."""

    help: str
    #: The file was opened with `newline=""`.
    write: Callable[[Journal, TextIO], None]


@attrs.frozen
class BackendSpec:
    """A backend as the command line offers it: `bestk run NAME`."""

    name: str
    help: str
    #: Called with the values of `params` as keywords. Returns what `select` takes as `arms`.
    create: Callable[..., Arms]
    #: The journal keeps their values for `bestk resume`, so they must be JSON: paths as text.
    params: Sequence[click.Parameter] = ()
    #: Options that `bestk resume` gains. One that is given replaces the stored value of its name.
    resume_params: Sequence[click.Option] = ()
    #: Called by `bestk resume` with the journal and the values for `create`, which it may change.
    #: Returns the journal to go on with.
    before_resume: Callable[[Path, dict[str, Any]], Path] | None = None
    #: By the name of the flag that asks for each.
    exports: Mapping[str, Export] = attrs.Factory(dict)


@attrs.frozen
class ObserverSpec:
    """An observer that options switch on. Each is also a keyword of `select`."""

    name: str
    help: str
    #: Called for every run, with those of `params` that were given. Returns None to stay out.
    create: Callable[..., Observer | None]
    params: Sequence[click.Option] = ()


class Hooks:
    """Hooks are synchronous: they register named things, whose objects do the awaiting."""

    @hookspec
    def bestk_backends(self) -> Iterable[BackendSpec]:
        """Sources of arms."""
        return ()

    @hookspec
    def bestk_subroutines(self) -> Iterable[Subroutine]:
        """Ways to fill the slots of Algorithm 1. Three of one name make a set."""
        return ()

    @hookspec
    def bestk_algorithms(self) -> Iterable[Algorithm]:
        """Whole algorithms."""
        return ()

    @hookspec
    def bestk_questions(self) -> Iterable[type[Question]]:
        """Things to ask of the arms, each a class."""
        return ()

    @hookspec
    def bestk_observers(self) -> Iterable[ObserverSpec]:
        """Observers, with the options that switch them on."""
        return ()

    @hookspec
    def bestk_formats(self) -> Iterable[Format | TableFormat]:
        """Other tools' logs, for every command that reads scores from a file."""
        return ()

    @hookspec
    def bestk_readers(self) -> Iterable[Reader]:
        """Readers of whole files, which the core finds by name."""
        return ()

    @hookspec
    def bestk_commands(self) -> Iterable[click.Command]:
        """Subcommands of `bestk`."""
        return ()
