"""Finding plugins. A broken plugin or a contested name spoils nothing else."""

from __future__ import annotations

import functools
import hashlib
import importlib.metadata
import importlib.util
import os
import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import attrs
import click
import pluggy

from ..model.algorithm import Algorithm, Subroutine
from ..model.errors import InputError
from ..model.events import describe
from ..model.settings import Settings
from ..model.vocabulary import SLOTS
from ..paper.bilateral import BILATERAL
from ..questions.choosing import BUILT_IN, chosen, keywords_of
from ..questions.question import Question
from .formats import Format, Reader, TableFormat
from .hooks import BackendSpec, Hooks, ObserverSpec

_HOOKS: dict[str, tuple[str, Any]] = {
    "bestk_backends": ("backend", BackendSpec),
    "bestk_algorithms": ("algorithm", Algorithm),
    "bestk_subroutines": ("subroutine", Subroutine),
    "bestk_questions": ("question", Question),
    "bestk_observers": ("observer", ObserverSpec),
    "bestk_formats": ("format", Format | TableFormat),
    "bestk_readers": ("reader", Reader),
    "bestk_commands": ("command", click.Command),
}
#: A subroutine's kind is its slot.
KINDS = ("backend", "question", "algorithm", *SLOTS, "observer", "format", "reader", "command")


@attrs.frozen
class Entry:
    kind: str
    name: str
    origin: str
    item: Any


@functools.cache
def _installed() -> tuple[importlib.metadata.EntryPoint, ...]:
    """Scanning every distribution takes longer than a small simulation, so it is done once."""
    return tuple(sorted(importlib.metadata.entry_points(group="bestk"), key=lambda e: e.value))


class Registry:
    """The installed plugins, and any others: objects with hooks, or paths of Python files."""

    def __init__(self, plugins: Iterable[object] = ()) -> None:
        self.entries: list[Entry] = []
        #: The plugins that were loaded from files.
        self.files: list[str] = []
        self._broken: list[str] = []
        self._manager = pluggy.PluginManager("bestk")
        self._manager.add_hookspecs(Hooks)
        self.entries.append(Entry("algorithm", BILATERAL.name, "bestk_framework", BILATERAL))
        self.entries += [Entry("question", kind.name, "bestk_framework", kind) for kind in BUILT_IN]
        for point in _installed():
            self._add(point.value, point.load)
        for plugin in [plugins] if isinstance(plugins, str | os.PathLike) else plugins:
            self._add_given(plugin)

    @property
    def problems(self) -> list[str]:
        """Plugins that could not be loaded, and names that more than one claims."""
        claims: dict[tuple[str, str], list[Entry]] = {}
        for entry in self.entries:
            claims.setdefault((entry.kind, entry.name), []).append(entry)
        return self._broken + [_contest(rivals) for rivals in claims.values() if len(rivals) > 1]

    def all(self, kind: str) -> dict[str, Any]:
        """The usable things of one kind, by name."""
        entries = [entry for entry in self.entries if entry.kind == kind]
        names = [entry.name for entry in entries]
        return {entry.name: entry.item for entry in entries if names.count(entry.name) == 1}

    def get(self, kind: str, name: str) -> Any:
        """The thing of this kind and name. A subroutine's kind is its slot."""
        found = [entry for entry in self.entries if (entry.kind, entry.name) == (kind, name)]
        if len(found) > 1:
            raise InputError(_contest(found))
        if not found:
            what = f"{kind} subroutine" if kind in SLOTS else kind
            known = ", ".join(sorted(self.all(kind))) or "none"
            raise InputError(
                " ".join([f'There is no {what} "{name}". Known: {known}.', *self._broken])
            )
        return found[0].item

    def question_keywords(self) -> list[str]:
        """The keywords of `select` that say what is asked."""
        kinds = self.all("question").values()
        return list(dict.fromkeys(name for kind in kinds for name in keywords_of(kind)))

    def settings(self, options: Mapping[str, Any]) -> tuple[Settings, dict[str, Any]]:
        """`Settings.from_options`, which here knows every plugin's question and checks it."""
        settings, others = Settings.from_options(options, self.question_keywords())
        self.question(settings)
        return settings, others

    def question(self, settings: Settings) -> Question:
        """What these settings ask."""
        return chosen(settings.asked, self.all("question").values())

    def prefer(self, items: Iterable[Algorithm | Subroutine]) -> None:
        """Have their names mean these objects, whatever the plugins offer."""
        for item in items:
            key = getattr(item, "slot", "algorithm"), item.name
            rivals = [entry for entry in self.entries if (entry.kind, entry.name) == key]
            if [entry.item for entry in rivals] != [item]:
                self.entries = [entry for entry in self.entries if entry not in rivals]
                self.entries.append(Entry(*key, "the caller", item))

    def _add_given(self, plugin: object) -> None:
        if isinstance(plugin, str | os.PathLike):
            origin = str(Path(plugin).resolve())
            if origin in self.files:
                return
            self.files.append(origin)
            loaded = self._add(origin, lambda: _import_file(origin))
        else:
            loaded = self._add(getattr(plugin, "__name__", type(plugin).__name__), lambda: plugin)
        if not loaded:  # This one was asked for by name, so going on without it would mislead.
            raise InputError(self._broken[-1])

    def _add(self, origin: str, load: Callable[[], object]) -> bool:
        try:
            plugin = load()
            if not self._manager.is_registered(plugin):
                self.entries += self._register(origin, plugin)
        except (Exception, SystemExit) as error:
            self._broken.append(f"The plugin {origin} could not be loaded: {describe(error)}")
            return False
        return True

    def _register(self, origin: str, plugin: object) -> list[Entry]:
        self._manager.register(plugin, name=f"{origin}@{id(plugin)}")
        entries = []
        for hook in self._manager.get_hookcallers(plugin) or ():
            if hook.name not in _HOOKS:
                raise ValueError(f"there is no hook {hook.name}; there are {', '.join(_HOOKS)}")
            kind, expected = _HOOKS[hook.name]
            # One plugin at a time, so that each name has an origin and each fault an owner.
            (own,) = {id(i): i for i in hook.get_hookimpls() if i.plugin is plugin}.values()
            items: Any = own.function()
            for item in items or ():
                if not _is_a(item, expected):
                    name = getattr(expected, "__name__", kind.title())
                    what = "subclasses made with attrs" if expected is Question else "objects"
                    raise TypeError(f"{hook.name} must give {name} {what}")
                named: Any = item
                entries.append(Entry(getattr(item, "slot", kind), named.name, origin, item))
        return entries


def _is_a(item: Any, expected: type) -> bool:
    if expected is Question:
        return isinstance(item, type) and issubclass(item, Question) and attrs.has(item)
    return isinstance(item, expected)


def _contest(rivals: list[Entry]) -> str:
    return (
        f'The {rivals[0].kind} "{rivals[0].name}" is claimed by '
        f"{' and '.join(entry.origin for entry in rivals)}, so it cannot be used. "
        "Remove or rename one of them."
    )


def _import_file(path: str) -> object:
    name = f"bestk_plugin_{hashlib.sha256(os.fsencode(path)).hexdigest()[:12]}"
    spec = importlib.util.spec_from_file_location(name, path)
    if spec is None or spec.loader is None:
        raise ImportError("a plugin file's name ends in .py")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
